//! From a stored history to a state, for driving an actor or for reading it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use baton_bot_core::actor::Actor;
use baton_bot_core::brief::Brief;
use baton_bot_core::ids::{ActorId, BriefId, EffectId, SessionId};
use baton_bot_core::ports::store::{CommitId, History, Snapshot, Store, StoreError};
use baton_bot_core::record::{self, RecordError};
use baton_bot_core::session;

use super::records::{self, BadRecord, Position};

const JOURNAL_PAGE: usize = 500;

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
    events: u64,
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
                let mut events = Vec::new();
                each_page(store, id, |page| events.extend(page)).await?;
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
    let mut found = None;
    let wanted = |event: &String| match record::decode(event) {
        Ok(session::Event::Briefed(brief)) if brief.id == *id => Some(brief),
        _ => None,
    };
    each_page(store, &session.actor(), |page| found = page.iter().find_map(wanted).or(found.take())).await?;
    Ok(found)
}

/// Reads a whole journal, a page at a time.
pub(crate) async fn each_page(
    store: &dyn Store,
    id: &ActorId,
    mut take: impl FnMut(Vec<String>),
) -> Result<(), StoreError> {
    for from in (0..).step_by(JOURNAL_PAGE) {
        let page = store.journal(id, from, JOURNAL_PAGE).await?;
        let is_last = page.len() < JOURNAL_PAGE;
        take(page);
        if is_last {
            break;
        }
    }
    Ok(())
}
