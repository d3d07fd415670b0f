//! Inboxes, journals, leases and effects. A store knows no feature: every body is opaque text.
//!
//! An actor *has work* while its inbox or its effects are not empty, or its `wake_at` has passed. Leases and `wake_at`
//! are read on the store's clock, and a lease may last a thirtieth longer than was asked. Any call may be repeated after
//! [`StoreError::Unavailable`], even if it took effect.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::base::ids::{ActorId, AdapterId, EffectId, Queue, ReplicaId};
use crate::base::time::Time;

/// How long [`DedupKey::Key`] is remembered: longer than any platform retries.
pub const KEY_LIFETIME: Duration = Duration::from_secs(48 * 3600);
/// The most inputs that one claim or commit returns.
pub const INBOX_PAGE: usize = 64;

#[async_trait]
pub trait Store: Send + Sync {
    /// Adds an input to the end of an inbox, creating the actor if need be. Returns false for a repeat.
    async fn append(&self, to: &ActorId, once: &DedupKey, input: &str) -> Result<bool, StoreError>;

    /// Takes an actor's lease if it is free, lapsed or this replica's own, creating the actor if need be.
    async fn claim(&self, claim: &Claim<'_>) -> Result<Claimed, StoreError>;

    /// Applies all of a commit or none of it. Only the token is checked: a lapsed lease that nobody took still counts.
    async fn commit(&self, commit: &Commit<'_>) -> Result<Committed, StoreError>;

    /// Extends each lease whose token still stands. Answers in the same order.
    async fn renew(&self, leases: &[(ActorId, FencingToken)], length: Duration) -> Result<Vec<Renewed>, StoreError>;

    /// The actors in these lanes that have work and no live lease. Its cost does not grow with idle actors.
    async fn due(&self, sweep: &Sweep<'_>) -> Result<Due, StoreError>;

    /// Waits until another process may have appended to or released an actor, and names it if the store can.
    /// It may miss some and invent others. It is safe to cancel.
    async fn stirred(&self) -> Option<ActorId>;

    /// An actor's history, without taking its lease. An unknown actor has an empty one.
    async fn read(&self, actor: &ActorId, known: Option<FencingToken>) -> Result<History, StoreError>;

    /// Up to `limit` events, from position `from`, counted from 0.
    async fn journal(&self, actor: &ActorId, from: u64, limit: usize) -> Result<Vec<String>, StoreError>;

    /// What an adapter has noted in order to catch up after downtime.
    async fn bookmarks(&self, adapter: &AdapterId) -> Result<BTreeMap<String, String>, StoreError>;

    /// `None` removes the bookmark.
    async fn set_bookmark(&self, adapter: &AdapterId, key: &str, value: Option<&str>) -> Result<(), StoreError>;

    /// Every actor whose id begins with `prefix`, sorted. For people's tools, never for a turn.
    async fn actors(&self, prefix: &str) -> Result<Vec<ActorId>, StoreError>;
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
    pub once: DedupKey,
    pub input: String,
}

/// A random number, only ever compared for equality: a fail-over can rewind a counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FencingToken(pub u64);

#[derive(Debug)]
pub struct Claim<'a> {
    pub actor: &'a ActorId,
    pub replica: &'a ReplicaId,
    pub token: FencingToken,
    pub length: Duration,
    /// The claim is refused unless the actor is in one of these.
    pub lanes: &'a [Queue],
    /// The stamp of the state that the caller has cached.
    pub known: Option<FencingToken>,
    /// Appended first, even if the claim is refused. Only then are other processes stirred.
    pub parcels: &'a [PendingInput],
}

impl<'a> Claim<'a> {
    /// One that knows nothing and brings nothing.
    pub fn new(
        actor: &'a ActorId,
        replica: &'a ReplicaId,
        token: FencingToken,
        length: Duration,
        lanes: &'a [Queue],
    ) -> Self {
        Claim { actor, replica, token, length, lanes, known: None, parcels: &[] }
    }
}

#[derive(Debug, PartialEq)]
pub enum Claimed {
    Held(Held),
    /// Another replica has a live lease, or the actor is in another lane.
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
    /// The actor's stamp is the one that the caller knows.
    Unchanged,
    /// The latest snapshot and the events after it, or with no snapshot all of them.
    Changed { stamp: Option<FencingToken>, snapshot: Option<Snapshot>, events: Vec<String> },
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
    /// Becomes the actor's stamp. A commit whose stamp is already the actor's changes nothing and answers as before.
    pub stamp: FencingToken,
    /// Removes the inputs up to and including this number; 0 removes none.
    pub consumed: u64,
    /// Appended after that, without stirring anyone.
    pub parcels: &'a [PendingInput],
    /// Drops the journal and the snapshot before `events` are added. All else stays.
    pub erase: bool,
    pub events: &'a [String],
    pub snapshot: Option<&'a Snapshot>,
    pub effects: &'a [(EffectId, String)],
    pub done: &'a [EffectId],
    /// Replaces the earlier one.
    pub wake_at: Option<Time>,
    pub lane: &'a Queue,
    pub hold: Hold,
}

impl<'a> Commit<'a> {
    /// One that gives up the lease and any timer, and leaves the actor in `lane`.
    pub fn releasing(actor: &'a ActorId, token: FencingToken, stamp: FencingToken, lane: &'a Queue) -> Self {
        let (consumed, parcels, erase, events, snapshot, effects, done, wake_at) = Default::default();
        Commit {
            actor,
            token,
            stamp,
            consumed,
            parcels,
            erase,
            events,
            snapshot,
            effects,
            done,
            wake_at,
            lane,
            hold: Hold::Release,
        }
    }
}

/// A [`Commit`] that can be kept, or sent to another thread.
pub struct OwnedCommit {
    pub actor: ActorId,
    pub token: FencingToken,
    pub stamp: FencingToken,
    pub consumed: u64,
    pub parcels: Vec<PendingInput>,
    pub erase: bool,
    pub events: Vec<String>,
    pub snapshot: Option<Snapshot>,
    pub effects: Vec<(EffectId, String)>,
    pub done: Vec<EffectId>,
    pub wake_at: Option<Time>,
    pub lane: Queue,
    pub hold: Hold,
}

impl OwnedCommit {
    pub fn of(commit: &Commit<'_>) -> Self {
        OwnedCommit {
            actor: commit.actor.clone(),
            token: commit.token,
            stamp: commit.stamp,
            consumed: commit.consumed,
            parcels: commit.parcels.to_vec(),
            erase: commit.erase,
            events: commit.events.to_vec(),
            snapshot: commit.snapshot.cloned(),
            effects: commit.effects.to_vec(),
            done: commit.done.to_vec(),
            wake_at: commit.wake_at,
            lane: commit.lane.clone(),
            hold: commit.hold,
        }
    }

    pub fn borrowed(&self) -> Commit<'_> {
        Commit {
            actor: &self.actor,
            token: self.token,
            stamp: self.stamp,
            consumed: self.consumed,
            parcels: &self.parcels,
            erase: self.erase,
            events: &self.events,
            snapshot: self.snapshot.as_ref(),
            effects: &self.effects,
            done: &self.done,
            wake_at: self.wake_at,
            lane: &self.lane,
            hold: self.hold,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    /// Extends the lease by this much.
    Keep(Duration),
    /// Releases the lease if the inbox is now empty, and otherwise extends it.
    ReleaseIfNoMail(Duration),
    Release,
}

#[derive(Debug, PartialEq)]
pub enum Committed {
    /// The lease stands; `inbox` is what remains.
    Kept {
        inbox: Vec<InboxEntry>,
    },
    Released,
    /// The token no longer stands. Nothing was changed.
    Fenced,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Renewed {
    Quiet,
    /// The inbox is not empty.
    HasMail,
    Lost,
}

#[derive(Debug)]
pub struct Sweep<'a> {
    pub lanes: &'a [Queue],
    /// At start: also those that this replica holds, whose leases end within this long.
    pub reclaim: Option<(&'a ReplicaId, Duration)>,
    pub limit: usize,
}

#[derive(Debug, Default, PartialEq)]
pub struct Due {
    pub actors: Vec<ActorId>,
    /// No later than the next lease end or `wake_at` in these lanes; it may be earlier.
    pub next: Option<Duration>,
}
