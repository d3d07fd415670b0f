//! Read-only copies of spaces and of the access list, for the steps of other actors.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::actor::Actor;
use baton_bot_core::ids::{ActorId, SpaceId};
use baton_bot_core::record::RecordError;
use baton_bot_core::space::Space;

use crate::loading::{LoadError, Loaded};
use crate::shared::Shared;

/// How old a view may be, where another process makes the change.
const VIEW_LIFETIME: Duration = Duration::from_secs(1);

/// What an actor's steps see of other actors.
pub(crate) struct Views {
    pub access: Arc<Access>,
    pub space: Arc<Space>,
    of: Option<SpaceId>,
}

impl Shared {
    pub async fn access(&self) -> Result<Arc<Access>, LoadError> {
        self.view(&ActorId::access()).await
    }

    /// The access list as it was last read, however long ago.
    pub fn last_access(&self) -> Arc<Access> {
        self.views.get(&ActorId::access()).map(|(loaded, _)| loaded.state).unwrap_or_default()
    }

    /// The access list seldom changes which space is an actor's, so both are read at once.
    pub async fn views_for(&self, actor: &impl Actor) -> Result<Views, LoadError> {
        let likely = actor.space(&self.last_access());
        let (access, space) = futures::try_join!(self.access(), self.space(likely.as_ref()))?;
        let mut views = Views { access, space, of: likely };
        self.keep_up(&mut views, actor).await.map(|()| views)
    }

    /// A step may have given the actor its space, or another.
    pub async fn keep_up(&self, views: &mut Views, actor: &impl Actor) -> Result<(), LoadError> {
        let own = actor.space(&views.access);
        if own != views.of {
            (views.space, views.of) = (self.space(own.as_ref()).await?, own);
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
