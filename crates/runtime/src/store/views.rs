//! Read-only copies of spaces and of the access list, for the steps of other actors.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::actor::Actor;
use baton_bot_core::ids::{ActorId, SpaceId};
use baton_bot_core::space::Space;
use tokio::time::Instant;

use super::cache::Cache;
use super::client::StoreClient;
use super::loading::{LoadError, Loaded};

/// How old a view may be, where another process makes the change.
pub(crate) const VIEW_LIFETIME: Duration = Duration::from_secs(1);

pub(crate) struct Views {
    store: StoreClient,
    cache: Cache,
}

/// What one actor's steps see of other actors.
pub(crate) struct ActorViews {
    pub access: Arc<Access>,
    pub space: Arc<Space>,
    space_id: Option<SpaceId>,
}

impl Views {
    pub fn new(store: StoreClient) -> Self {
        Views { store, cache: Cache::default() }
    }

    pub async fn access(&self) -> Result<Arc<Access>, LoadError> {
        self.view(&ActorId::access()).await
    }

    /// The access list as it was last read, however long ago.
    pub fn last_access(&self) -> Arc<Access> {
        self.cache.get(&ActorId::access()).map(|(loaded, _)| loaded.state).unwrap_or_default()
    }

    /// Has the next step read the access list afresh.
    pub fn forget_access(&self) {
        self.cache.take::<Access>(&ActorId::access());
    }

    /// Shows a commit that was made here at once, if other actors see this one.
    pub fn publish<A: Actor>(&self, id: &ActorId, loaded: &Loaded<A>) {
        if id.space().is_some() || *id == ActorId::access() {
            self.cache.put(id, loaded.clone());
        }
    }

    /// The access list seldom changes which space is an actor's, so both are read at once.
    pub async fn for_actor(&self, id: &ActorId, actor: &impl Actor) -> Result<ActorViews, LoadError> {
        let likely_space = actor.space(&self.last_access());
        let (access, _) = futures::try_join!(self.access(), self.space(likely_space.as_ref()))?;
        let mut views = ActorViews { access, space: Arc::default(), space_id: None };
        self.follow_space(&mut views, id, actor).await?;
        Ok(views)
    }

    /// A step may have given the actor its space, or another space.
    pub async fn follow_space(
        &self,
        views: &mut ActorViews,
        id: &ActorId,
        actor: &impl Actor,
    ) -> Result<(), LoadError> {
        let linked = |space: &SpaceId| views.access.linked_spaces(space);
        // A space needs a view of itself only for what it has from linked ones.
        let space_id = actor.space(&views.access).or_else(|| id.space().filter(|own| !linked(own).is_empty()));
        if space_id != views.space_id {
            let mut space = self.space(space_id.as_ref()).await?;
            for other in Vec::from_iter(space_id.iter().flat_map(linked)) {
                let other = self.space(Some(&other)).await?;
                Arc::make_mut(&mut space).include(&other);
            }
            views.space = space;
            views.space_id = space_id;
        }
        Ok(())
    }

    async fn space(&self, space: Option<&SpaceId>) -> Result<Arc<Space>, LoadError> {
        match space {
            Some(space) => self.view(&space.actor()).await,
            None => Ok(Arc::default()),
        }
    }

    async fn view<A: Actor>(&self, id: &ActorId) -> Result<Arc<A>, LoadError> {
        match self.cache.get::<A>(id) {
            Some((fresh, at)) if at.elapsed() < VIEW_LIFETIME => Ok(fresh.state),
            // Boxed, or every future that may need a view would be as large as a read.
            stale => Box::pin(self.read(id, stale.map(|(loaded, _)| loaded))).await,
        }
    }

    async fn read<A: Actor>(&self, id: &ActorId, known: Option<Loaded<A>>) -> Result<Arc<A>, LoadError> {
        let known_commit = known.as_ref().and_then(|known| known.commit_id);
        let asked_at = Instant::now();
        let history = self.store.retry(|| self.store.read(id, known_commit)).await?;
        let loaded = match Loaded::from(&*self.store, id, history, known).await {
            Err(LoadError::Record(record)) if record.is_newer() => {
                self.store.tasks.halt(&record);
                return Err(record.into());
            }
            // One damaged space must not take all its sessions with it. A damaged access list lets nobody more in.
            Err(LoadError::Record(record)) => {
                tracing::error!("reading {id} as empty, over {record}");
                Loaded::blank(id)
            }
            loaded => loaded?,
        };
        match self.cache.get::<A>(id) {
            // A commit here overtook the read.
            Some((newer, at)) if at >= asked_at && newer.commit_id != known_commit => Ok(newer.state),
            _ => {
                self.cache.put(id, loaded.clone());
                Ok(loaded.state)
            }
        }
    }
}
