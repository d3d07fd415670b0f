//! Quarantine as the store holds it: a queue that no process serves, and each actor's cause beside it.

use std::any::Any;
use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::actor::Actor;
use baton_bot_core::effect::{Effect, Envelope};
use baton_bot_core::ids::{ActorId, AdapterId, PlaceId, Queue, ReplicaId, SessionId};
use baton_bot_core::place::{self, Place};
use baton_bot_core::ports::store::{
    Claim, Claimed, Commit, CommitId, DedupKey, FencingToken, Held, Store, StoreError, Sweep,
};
use baton_bot_core::session::Session;
use baton_bot_core::space::Space;
use baton_bot_core::time::Time;

use super::loading::{LoadError, Loaded};
use super::records::{self, BadRecord, Position};
use crate::util::random::Random;

/// An actor with this timer is always due. In quarantine that lists it, and outside it restores its own timer.
const LONG_AGO: Time = Time(1);
const MAX_LISTED: usize = 1_000_000;
const OPERATOR_LEASE: Duration = Duration::from_secs(10);

fn queue() -> Queue {
    Queue::new("aside")
}

/// Causes are kept as the bookmarks of this made-up adapter.
fn causes() -> AdapterId {
    AdapterId::new("quarantine")
}

/// So is the count of each actor's unfinished attempts to step.
pub(crate) fn attempts() -> AdapterId {
    AdapterId::new("attempts")
}

#[derive(Debug)]
pub struct Quarantined {
    pub actor: ActorId,
    /// `None` if an older Baton quarantined the actor, and no start has tried it since.
    pub cause: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReleaseError {
    #[error("{0} is not in quarantine, or a replica is trying it just now")]
    NotQuarantined(ActorId),
    #[error("it stays in quarantine, over {0}")]
    Unreadable(#[from] BadRecord),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Sorted by actor.
pub async fn list(store: &dyn Store) -> Result<Vec<Quarantined>, StoreError> {
    let mut actors = actors(store, None).await?;
    actors.sort();
    let mut causes = store.bookmarks(&causes()).await?;
    Ok(actors.into_iter().map(|actor| Quarantined { cause: causes.remove(actor.as_str()), actor }).collect())
}

pub(crate) async fn actors(
    store: &dyn Store,
    reclaim: Option<(&ReplicaId, Duration)>,
) -> Result<Vec<ActorId>, StoreError> {
    Ok(store.due(&Sweep { queues: &[queue()], reclaim, limit: MAX_LISTED }).await?.actors)
}

/// Frees an actor whose records can be read, on an operator's word that its steps work too.
pub async fn release(store: &dyn Store, actor: &ActorId) -> Result<(), ReleaseError> {
    match actor.kind() {
        "place" => release_as::<Place>(store, actor).await,
        "session" => release_as::<Session>(store, actor).await,
        "space" => release_as::<Space>(store, actor).await,
        "access" => release_as::<Access>(store, actor).await,
        _ => Err(ReleaseError::NotQuarantined(actor.clone())),
    }
}

async fn release_as<A: Actor>(store: &dyn Store, actor: &ActorId) -> Result<(), ReleaseError> {
    let transfer = Transfer::new(store, actor, Random::System.token(), &Random::System);
    let operator = ReplicaId::new(format!("operator {:x}", transfer.token.0));
    let held = transfer.claim(&operator, OPERATOR_LEASE).await?;
    let held = held.ok_or_else(|| ReleaseError::NotQuarantined(actor.clone()))?;
    match read_all::<A>(store, actor, held).await {
        Ok(loaded) => Ok(transfer.out_of_quarantine(&loaded).await?),
        Err(LoadError::Store(error)) => Err(error.into()),
        Err(LoadError::Record(record)) => {
            transfer.to_quarantine(&record.to_string()).await?;
            Err(record.into())
        }
    }
}

async fn read_all<A: Actor>(store: &dyn Store, actor: &ActorId, held: Held) -> Result<Loaded<A>, LoadError> {
    for (id, effect) in &held.effects {
        records::decode::<Effect>(actor, Position::Effect(*id), effect)?;
    }
    Loaded::from(store, actor, held.history, None).await
}

/// Moves one actor in or out, under its lease. Each call may be repeated.
pub(crate) struct Transfer<'a> {
    store: &'a dyn Store,
    actor: &'a ActorId,
    token: FencingToken,
    commit_id: CommitId,
}

impl<'a> Transfer<'a> {
    pub fn new(store: &'a dyn Store, actor: &'a ActorId, token: FencingToken, random: &Random) -> Self {
        Transfer { store, actor, token, commit_id: random.commit_id() }
    }

    /// `None` unless the actor is in quarantine, and nobody else holds it.
    pub async fn claim(&self, replica: &ReplicaId, length: Duration) -> Result<Option<Held>, StoreError> {
        match self.store.claim(&Claim::new(self.actor, replica, self.token, length, &[queue()])).await? {
            Claimed::Held(held) => Ok(Some(held)),
            Claimed::Refused => Ok(None),
        }
    }

    pub async fn to_quarantine(&self, cause: &str) -> Result<(), StoreError> {
        self.store.set_bookmark(&causes(), self.actor.as_str(), Some(cause)).await?;
        self.commit(&queue()).await
    }

    /// A session's place is told first, so that it expects what the session goes on to send.
    pub async fn out_of_quarantine<A: Actor>(&self, loaded: &Loaded<A>) -> Result<(), StoreError> {
        if let Some((session, home)) = session_and_home(&*loaded.state) {
            let (to, input) = Envelope::Place(home, place::Input::Restored(session)).seal();
            let key = DedupKey::Key(notice_key("restored", self.actor, loaded.commit_id));
            self.store.append(&to, &key, &input).await?;
        }
        self.store.set_bookmark(&attempts(), self.actor.as_str(), None).await?;
        self.store.set_bookmark(&causes(), self.actor.as_str(), None).await?;
        self.commit(&loaded.state.queue_name()).await
    }

    async fn commit(&self, queue: &Queue) -> Result<(), StoreError> {
        let releasing = Commit::releasing(self.actor, self.token, self.commit_id, queue);
        self.store.commit(&Commit { wake_at: Some(LONG_AGO), ..releasing }).await.map(drop)
    }
}

/// Each transfer is a commit, so the commit before it tells a repeat of its notice from that of a later transfer.
pub(crate) fn notice_key(notice: &str, actor: &ActorId, last_commit: Option<CommitId>) -> String {
    format!("{notice} {actor} {:x}", last_commit.map_or(0, |commit| commit.0))
}

fn session_and_home(state: &dyn Any) -> Option<(SessionId, PlaceId)> {
    let session = state.downcast_ref::<Session>()?;
    let is_unopened = session.home == PlaceId::default();
    let home = if is_unopened { session.id().birthplace() } else { session.home.clone() };
    Some((session.id().clone(), home))
}
