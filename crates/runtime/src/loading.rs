//! From a stored history to a state, for driving an actor or for reading it.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::actor::Actor;
use baton_bot_core::ids::{ActorId, EffectId, SpaceId};
use baton_bot_core::ports::store::{History, Snapshot, Store, StoreError, Token};
use baton_bot_core::record::{self, RecordError};
use baton_bot_core::space::Space;

use crate::shared::Shared;

/// How old a step's view of its space or of the access list may be, where another process changes them.
const VIEW_LIFETIME: Duration = Duration::from_secs(1);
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
    pub stamp: Option<Token>,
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
        match record::fold(id, snapshot.as_ref(), &events) {
            Ok(state) => Ok(Loaded::of(state, stamp, snapshot.as_ref(), &events)),
            // A snapshot can be thrown away.
            Err(RecordError::Unreadable(_)) if snapshot.is_some() => {
                let mut events = Vec::new();
                each_page(store, id, |page| events.extend(page)).await?;
                Ok(Loaded::of(record::fold(id, None, &events)?, stamp, None, &events))
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn blank(id: &ActorId) -> Self {
        Loaded::of(A::new(id), None, None, &[])
    }

    fn of(state: A, stamp: Option<Token>, snapshot: Option<&Snapshot>, tail: &[String]) -> Self {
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

impl Shared {
    pub async fn access(&self) -> Result<Arc<Access>, LoadError> {
        self.view(&ActorId::access()).await
    }

    /// The access list as it was last read, however long ago.
    pub fn last_access(&self) -> Arc<Access> {
        self.views.get(&ActorId::access()).map(|(loaded, _)| loaded.state).unwrap_or_default()
    }

    /// What an actor's steps see. The access list seldom changes which space that is, so both are read at once.
    pub async fn views_for(&self, actor: &impl Actor) -> Result<(Arc<Access>, Arc<Space>), LoadError> {
        let likely = actor.space(&self.last_access());
        let (access, space) = futures::try_join!(self.access(), self.space(likely.as_ref()))?;
        match actor.space(&access) {
            own if own == likely => Ok((access, space)),
            own => Ok((access, self.space(own.as_ref()).await?)),
        }
    }

    async fn space(&self, space: Option<&SpaceId>) -> Result<Arc<Space>, LoadError> {
        match space {
            Some(space) => self.view(&space.actor()).await,
            None => Ok(Arc::default()),
        }
    }

    async fn view<A: Actor>(&self, id: &ActorId) -> Result<Arc<A>, LoadError> {
        match self.views.get::<A>(id) {
            Some((fresh, at)) if at.elapsed() < VIEW_LIFETIME => Ok(fresh.state),
            // Boxed, or every future that may need a view would be as large as a read.
            stale => Box::pin(self.read_view(id, stale.map(|(loaded, _)| loaded))).await,
        }
    }

    async fn read_view<A: Actor>(&self, id: &ActorId, known: Option<Loaded<A>>) -> Result<Arc<A>, LoadError> {
        let (stamp, asked) = (known.as_ref().and_then(|known| known.stamp), tokio::time::Instant::now());
        let history = self.persist(|| self.store.read(id, stamp)).await?;
        let loaded = match Loaded::from(&*self.store, id, history, known).await {
            // One damaged space must not take all its sessions with it. A damaged access list lets nobody more in.
            Err(LoadError::Record(RecordError::Unreadable(why))) => {
                tracing::error!(actor = %id, "reading it as empty: {why}");
                Loaded::blank(id)
            }
            loaded => loaded?,
        };
        match self.views.get::<A>(id) {
            // A commit here overtook the read.
            Some((newer, at)) if at >= asked && newer.stamp != stamp => Ok(newer.state),
            _ => {
                self.views.put(id, loaded.clone());
                Ok(loaded.state)
            }
        }
    }
}
