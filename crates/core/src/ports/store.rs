//! Inboxes, journals, leases, effects, records and indexes. A store knows no feature: every body is opaque.
//!
//! An actor *has work* while its inbox or its effects are not empty, or its `wake_at` has passed. Leases and `wake_at`
//! are read on the store's clock, and a lease may last a thirtieth longer than was asked. Any call may be repeated after
//! [`StoreError::Unavailable`], even if it took effect.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::base::ids::{ActorId, AdapterId, EffectId, Queue, RecordKey, ReplicaId};
use crate::base::time::Time;
use crate::ports::records::{Listing, Record, RecordChange, Row};

/// How long [`DedupKey::Key`] is remembered: longer than any platform retries.
pub const KEY_LIFETIME: Duration = Duration::from_secs(48 * 3600);
/// The most inputs that one claim or commit returns.
pub const INBOX_PAGE: usize = 64;

#[async_trait]
pub trait Store: Send + Sync {
    /// Adds an input to the end of an inbox, creating the actor if need be. Returns false for a repeat.
    async fn append(&self, to: &ActorId, dedup_key: &DedupKey, input: &str) -> Result<bool, StoreError>;

    /// Takes an actor's lease if it is free, lapsed or this replica's own, creating the actor if need be.
    async fn claim(&self, claim: &Claim<'_>) -> Result<Claimed, StoreError>;

    /// Applies all of a commit or none of it. Only its token or its [`Guess`] is checked: a lapsed lease that nobody
    /// took still counts.
    async fn commit(&self, commit: &Commit<'_>) -> Result<Committed, StoreError>;

    /// Extends each lease whose token still stands. Answers in the same order.
    async fn renew(&self, leases: &[(ActorId, FencingToken)], length: Duration) -> Result<Vec<Renewed>, StoreError>;

    /// The actors in these queues that have work and no live lease. Its cost does not grow with idle actors.
    async fn due(&self, sweep: &Sweep<'_>) -> Result<Due, StoreError>;

    /// Waits until another process may have appended to or released an actor, and names it if the store can.
    /// It may miss some and invent others. It is safe to cancel.
    async fn notified(&self) -> Option<ActorId>;

    /// An actor's history, without taking its lease. An unknown actor has an empty one.
    async fn read(&self, actor: &ActorId, known: Option<CommitId>) -> Result<History, StoreError>;

    /// Up to `limit` events, from position `from`, counted from 0.
    async fn journal(&self, actor: &ActorId, from: u64, limit: usize) -> Result<Vec<String>, StoreError>;

    /// A page of records, latest first. Its cost does not grow with the records that it leaves out.
    async fn records(&self, listing: &Listing) -> Result<Vec<Row>, StoreError>;

    /// One record, with its detail.
    async fn record(&self, key: &RecordKey) -> Result<Option<Record>, StoreError>;

    /// All that each actor's commits have added to its index since it was last erased. Indexes are not exported.
    async fn indexes(&self, actors: &[ActorId]) -> Result<Vec<Vec<u8>>, StoreError>;

    /// Replaces an index, without a lease. Returns false, and changes nothing, unless that is the actor's last commit.
    async fn reindex(&self, actor: &ActorId, last_commit: Option<CommitId>, index: &[u8]) -> Result<bool, StoreError>;

    /// What an adapter has noted in order to catch up after downtime.
    async fn bookmarks(&self, adapter: &AdapterId) -> Result<BTreeMap<String, String>, StoreError>;

    /// `None` removes the bookmark.
    async fn set_bookmark(&self, adapter: &AdapterId, key: &str, value: Option<&str>) -> Result<(), StoreError>;

    /// Every actor whose id begins with `prefix`, sorted. For people's tools, never for a turn.
    async fn actors(&self, prefix: &str) -> Result<Vec<ActorId>, StoreError>;

    /// It had no room for a write just now, and takes writes from a small reserve, which is there for `/forget`.
    fn is_full(&self) -> bool {
        false
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// Worth trying again. The call may or may not have taken effect.
    #[error("the store cannot be reached: {0}")]
    Unavailable(String),
    #[error("the store has format {found}, and this Baton reads up to {supported}: upgrade Baton")]
    NewerFormat { found: u32, supported: u32 },
    #[error("the store has the older format {found}, which this Baton only reads until `baton run` has migrated it")]
    OlderFormat { found: u32 },
    #[error("an import into this store has not finished: wait for it, or run `baton import` again")]
    UnfinishedImport,
    /// Names each setting, and how to mend it.
    #[error("the store could lose data. {0}")]
    Unsafe(String),
    #[error("the store is damaged or set up wrongly: {0}")]
    Broken(String),
}

/// What makes a repeated [`Store::append`] harmless.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DedupKey {
    /// Dropped if this actor was given the same key within [`KEY_LIFETIME`].
    Key(String),
    /// Dropped unless `number` is above every earlier one from this sender.
    Sequence { sender: ActorId, number: EffectId },
}

/// An input that travels with a claim or a commit, which saves it a call of its own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PendingInput {
    pub dedup_key: DedupKey,
    pub input: String,
}

/// A random number, only ever compared for equality: a fail-over can rewind a counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FencingToken(pub u64);

/// A random number that names one commit, and so the state that the commit left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommitId(pub u64);

#[derive(Debug)]
pub struct Claim<'a> {
    pub actor: &'a ActorId,
    pub replica: &'a ReplicaId,
    pub token: FencingToken,
    pub length: Duration,
    /// The claim is refused unless the actor is in one of these.
    pub queues: &'a [Queue],
    /// The last commit of the state that the caller has cached.
    pub known: Option<CommitId>,
    /// Appended first, even if the claim is refused. Only then are other processes notified.
    pub inputs: &'a [PendingInput],
}

impl<'a> Claim<'a> {
    /// A claim with no cached state and no inputs.
    pub fn new(
        actor: &'a ActorId,
        replica: &'a ReplicaId,
        token: FencingToken,
        length: Duration,
        queues: &'a [Queue],
    ) -> Self {
        Claim { actor, replica, token, length, queues, known: None, inputs: &[] }
    }
}

#[derive(Debug, PartialEq)]
pub enum Claimed {
    Held(Held),
    /// Another replica has a live lease, or the actor is in another queue.
    Refused,
}

#[derive(Debug, PartialEq)]
pub struct Held {
    pub history: History,
    pub inbox: Vec<InboxEntry>,
    /// Those not yet done, in order.
    pub effects: Vec<(EffectId, String)>,
    /// The highest ever recorded, even before an erasure.
    pub last_effect: EffectId,
}

#[derive(Debug, PartialEq)]
pub enum History {
    /// The caller knows the actor's last commit.
    Unchanged,
    /// The latest snapshot and the events after it, or with no snapshot all of them.
    Changed { last_commit: Option<CommitId>, snapshot: Option<Snapshot>, events: Vec<String> },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// How many events it folds.
    pub events: u64,
    pub state: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InboxEntry {
    /// Rises within one inbox, from 1, and is never used again.
    pub number: u64,
    pub input: String,
}

#[derive(Debug)]
pub struct Commit<'a> {
    pub actor: &'a ActorId,
    pub token: FencingToken,
    /// A repeat of the actor's last commit changes nothing, and answers as before.
    pub id: CommitId,
    pub guess: Option<&'a Guess>,
    /// Removes the inputs up to and including this number; 0 removes none.
    pub consumed: u64,
    /// Appended after that, without notifying anyone.
    pub inputs: &'a [PendingInput],
    /// Drops the journal, the snapshot and the index before `events` are added. All else stays.
    pub erase: bool,
    pub events: &'a [String],
    pub snapshot: Option<&'a Snapshot>,
    pub effects: &'a [(EffectId, String)],
    pub done: &'a [EffectId],
    /// Applied in order.
    pub records: &'a [RecordChange],
    /// Appended to the actor's index.
    pub index: &'a [u8],
    /// Replaces the earlier one.
    pub wake_at: Option<Time>,
    pub queue: &'a Queue,
    pub hold: Hold,
    /// Something follows that must not be repeated, so a store that can outlast a power cut must do so.
    pub sync: bool,
}

impl<'a> Commit<'a> {
    /// A commit that gives up the lease and any timer, and leaves the actor in `queue`.
    pub fn releasing(actor: &'a ActorId, token: FencingToken, id: CommitId, queue: &'a Queue) -> Self {
        Commit {
            actor,
            token,
            id,
            guess: None,
            consumed: 0,
            inputs: &[],
            erase: false,
            events: &[],
            snapshot: None,
            effects: &[],
            done: &[],
            records: &[],
            index: &[],
            wake_at: None,
            queue,
            hold: Hold::Release,
            sync: false,
        }
    }
}

/// What a commit has assumed, so as to step envelopes without a call that stores them first.
///
/// It also assumes an empty inbox, and that the actor is held under the commit's token or has neither a lease nor
/// effects. If all is so, the commit takes the lease, and the envelopes count as delivered.
#[derive(Debug, Clone)]
pub struct Guess {
    pub replica: ReplicaId,
    /// `None`: the actor does not exist.
    pub last_commit: Option<CommitId>,
    /// The sender and number of each. None is a repeat.
    pub envelopes: Vec<(ActorId, EffectId)>,
}

/// A [`Commit`] that can be kept, or sent to another thread.
pub struct OwnedCommit {
    pub actor: ActorId,
    pub token: FencingToken,
    pub id: CommitId,
    pub guess: Option<Guess>,
    pub consumed: u64,
    pub inputs: Vec<PendingInput>,
    pub erase: bool,
    pub events: Vec<String>,
    pub snapshot: Option<Snapshot>,
    pub effects: Vec<(EffectId, String)>,
    pub done: Vec<EffectId>,
    pub records: Vec<RecordChange>,
    pub index: Vec<u8>,
    pub wake_at: Option<Time>,
    pub queue: Queue,
    pub hold: Hold,
    pub sync: bool,
}

impl OwnedCommit {
    pub fn of(commit: &Commit<'_>) -> Self {
        OwnedCommit {
            actor: commit.actor.clone(),
            token: commit.token,
            id: commit.id,
            guess: commit.guess.cloned(),
            consumed: commit.consumed,
            inputs: commit.inputs.to_vec(),
            erase: commit.erase,
            events: commit.events.to_vec(),
            snapshot: commit.snapshot.cloned(),
            effects: commit.effects.to_vec(),
            done: commit.done.to_vec(),
            records: commit.records.to_vec(),
            index: commit.index.to_vec(),
            wake_at: commit.wake_at,
            queue: commit.queue.clone(),
            hold: commit.hold,
            sync: commit.sync,
        }
    }

    pub fn borrowed(&self) -> Commit<'_> {
        Commit {
            actor: &self.actor,
            token: self.token,
            id: self.id,
            guess: self.guess.as_ref(),
            consumed: self.consumed,
            inputs: &self.inputs,
            erase: self.erase,
            events: &self.events,
            snapshot: self.snapshot.as_ref(),
            effects: &self.effects,
            done: &self.done,
            records: &self.records,
            index: &self.index,
            wake_at: self.wake_at,
            queue: &self.queue,
            hold: self.hold,
            sync: self.sync,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    /// Extends the lease by this much.
    Keep(Duration),
    /// Releases the lease if the inbox is now empty, and otherwise extends it.
    ReleaseIfNoInput(Duration),
    Release,
}

#[derive(Debug, PartialEq)]
pub enum Committed {
    /// The lease stands; `inbox` is what remains.
    Kept {
        inbox: Vec<InboxEntry>,
    },
    Released,
    /// The token no longer stands, or the guess was wrong. Nothing was changed.
    Fenced,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Renewed {
    Quiet,
    /// The inbox is not empty.
    HasInput,
    Lost,
}

#[derive(Debug)]
pub struct Sweep<'a> {
    pub queues: &'a [Queue],
    /// At start: also those that this replica holds, whose leases end within this long.
    pub reclaim: Option<(&'a ReplicaId, Duration)>,
    pub limit: usize,
}

#[derive(Debug, Default, PartialEq)]
pub struct Due {
    pub actors: Vec<ActorId>,
    /// No later than the next lease end or `wake_at` in these queues; it may be earlier.
    pub next: Option<Duration>,
}
