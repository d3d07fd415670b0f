//! From a stored history to a state, for driving an actor or for reading it.

use std::sync::Arc;

use baton_bot_core::actor::{self, Actor};
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::ports::store::{FencingToken, History, Snapshot, Store, StoreError};
use baton_bot_core::record::{self, RecordError};

const JOURNAL_PAGE: usize = 500;
/// A snapshot is taken once the events since the last one outweigh both it and this, so its cost is spread evenly.
const SNAPSHOT_AFTER_BYTES: usize = 32_000;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Record(#[from] RecordError),
}

#[derive(Clone)]
pub(crate) struct Loaded<A> {
    pub state: Arc<A>,
    pub stamp: Option<FencingToken>,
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
        let History::Changed { stamp, snapshot, events } = history else {
            return Ok(known.unwrap_or_else(|| Loaded::blank(id)));
        };
        match actor::fold(id, snapshot.as_ref(), &events) {
            Ok(state) => Ok(Loaded::of(state, stamp, snapshot.as_ref(), &events)),
            // A snapshot can be thrown away.
            Err(RecordError::Unreadable(_)) if snapshot.is_some() => {
                let mut events = Vec::new();
                each_page(store, id, |page| events.extend(page)).await?;
                Ok(Loaded::of(actor::fold(id, None, &events)?, stamp, None, &events))
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn blank(id: &ActorId) -> Self {
        Loaded::of(A::new(id), None, None, &[])
    }

    fn of(state: A, stamp: Option<FencingToken>, snapshot: Option<&Snapshot>, tail: &[String]) -> Self {
        Loaded {
            state: Arc::new(state),
            stamp,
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
    pub fn append(&mut self, events: &[String], erase: bool) -> Option<Snapshot> {
        if erase {
            (self.events, self.snapshot_bytes, self.tail_bytes) = (0, 0, 0);
        }
        self.events += events.len() as u64;
        self.tail_bytes += events.iter().map(String::len).sum::<usize>();
        (self.tail_bytes > self.snapshot_bytes.max(SNAPSHOT_AFTER_BYTES)).then(|| {
            let state = record::encode(&*self.state);
            (self.snapshot_bytes, self.tail_bytes) = (state.len(), 0);
            Snapshot { events: self.events, state }
        })
    }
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
