//! From a stored history to a state, for driving an actor or for reading it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use baton_bot_core::actor::Actor;
use baton_bot_core::brief::Brief;
use baton_bot_core::ids::{ActorId, BriefId, EffectId, SessionId};
use baton_bot_core::ports::store::{CommitId, History, Snapshot, Store, StoreError};
use baton_bot_core::record::{self, RecordError};
use baton_bot_core::session;
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};

use super::records::{self, BadRecord, Position};

const JOURNAL_PAGE: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Record(#[from] BadRecord),
}

#[derive(Clone)]
pub(crate) struct Loaded<A> {
    pub state: Arc<A>,
    /// Shows whether a cached state is still current.
    pub commit_id: Option<CommitId>,
    /// Known only for an actor that was driven here.
    pub last_effect: EffectId,
    /// How many its journal has.
    pub events: u64,
    snapshot_bytes: usize,
    tail_bytes: usize,
}

impl<A: Actor> Loaded<A> {
    pub async fn from(
        store: &dyn Store,
        id: &ActorId,
        history: History,
        known: Option<Self>,
    ) -> Result<Self, LoadError> {
        let History::Changed { last_commit: commit_id, snapshot, events } = history else {
            return Ok(known.unwrap_or_else(|| Loaded::blank(id)));
        };
        match fold(id, snapshot.as_ref(), &events) {
            Ok(state) => Ok(Loaded::of(state, commit_id, snapshot.as_ref(), &events)),
            // A snapshot can be thrown away.
            Err(record) if matches!(record.position, Position::Snapshot) && !record.is_newer() => {
                tracing::warn!("replaying the whole journal, over {record}");
                let events: Vec<_> = journal(store, id).try_collect().await?;
                Ok(Loaded::of(fold(id, None, &events)?, commit_id, None, &events))
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn blank(id: &ActorId) -> Self {
        Loaded::of(A::new(id), None, None, &[])
    }

    fn of(state: A, commit_id: Option<CommitId>, snapshot: Option<&Snapshot>, tail: &[String]) -> Self {
        Loaded {
            state: Arc::new(state),
            commit_id,
            last_effect: EffectId::default(),
            events: snapshot.map_or(0, |snapshot| snapshot.events) + tail.len() as u64,
            snapshot_bytes: snapshot.map_or(0, |snapshot| snapshot.state.len()),
            tail_bytes: tail.iter().map(String::len).sum(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.snapshot_bytes + self.tail_bytes
    }

    /// Counts events that are about to be committed, and returns a snapshot to go with them if one is due.
    /// That is once the events since the last outweigh both it and `after_bytes`, so that its cost is spread evenly.
    pub fn append(&mut self, events: &[String], erase: bool, after_bytes: usize) -> Option<Snapshot> {
        if erase {
            self.events = 0;
            self.snapshot_bytes = 0;
            self.tail_bytes = 0;
        }
        self.events += events.len() as u64;
        self.tail_bytes += events.iter().map(String::len).sum::<usize>();
        (self.tail_bytes > self.snapshot_bytes.max(after_bytes)).then(|| {
            let state = record::encode(&*self.state);
            self.snapshot_bytes = state.len();
            self.tail_bytes = 0;
            Snapshot { events: self.events, state }
        })
    }
}

fn fold<A: Actor>(id: &ActorId, snapshot: Option<&Snapshot>, events: &[String]) -> Result<A, BadRecord> {
    let mut state = match snapshot {
        Some(snapshot) => records::decode(id, Position::Snapshot, &snapshot.state)?,
        None => A::new(id),
    };
    for (position, event) in (snapshot.map_or(0, |snapshot| snapshot.events)..).map(Position::Event).zip(events) {
        let event = records::decode(id, position, event)?;
        if catch_unwind(AssertUnwindSafe(|| state.apply(&event))).is_err() {
            let error = RecordError::Unreadable("applying it panicked".into());
            return Err(BadRecord { actor: id.clone(), position, error });
        }
    }
    Ok(state)
}

/// Reads an actor without taking its lease.
pub async fn read<A: Actor>(store: &dyn Store, id: &ActorId) -> Result<A, LoadError> {
    let loaded = Loaded::<A>::from(store, id, store.read(id, None).await?, None).await?;
    Ok(Arc::unwrap_or_clone(loaded.state))
}

/// `None` once its session has been erased.
pub async fn brief(store: &dyn Store, session: &SessionId, id: &BriefId) -> Result<Option<Brief>, StoreError> {
    let actor = session.actor();
    let mut events = journal(store, &actor);
    while let Some(event) = events.try_next().await? {
        if let Ok(session::Event::Briefed(brief)) = record::decode(&event)
            && brief.id == *id
        {
            return Ok(Some(brief));
        }
    }
    Ok(None)
}

/// A whole journal. Other chats get the thread between any two events, however long it is.
pub(crate) fn journal<'a>(store: &'a dyn Store, id: &'a ActorId) -> BoxStream<'a, Result<String, StoreError>> {
    let pages = stream::try_unfold(Some(0), move |from| async move {
        let Some(from) = from else { return Ok(None) };
        let page = store.journal(id, from, JOURNAL_PAGE).await?;
        let next = (page.len() == JOURNAL_PAGE).then_some(from + JOURNAL_PAGE as u64);
        Ok::<_, StoreError>(Some((stream::iter(page).map(Ok), next)))
    });
    pages.try_flatten().then(|event| tokio::task::yield_now().map(|()| event)).boxed()
}
