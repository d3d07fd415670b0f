//! Finds the terminals that have closed with work left, so that this process drives their actors.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{ActorId, AdapterId, PlaceId};
use baton_bot_core::ports::store::{Claimed, Commit, StoreError, Sweep};
use baton_bot_core::settings::Presence;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::lease::holder::Holder;
use crate::store::client::StoreClient;
use crate::store::views::Views;
use crate::util::random::Random;
use crate::util::services::ServicesHandle;

/// How long one is served after it was last found with work. Work that takes longer makes it due again.
const SERVED_FOR: Duration = Duration::from_secs(60);

pub(crate) struct ClosedPlaces {
    pub store: StoreClient,
    pub views: Arc<Views>,
    pub services: ServicesHandle,
    pub holder: Arc<Holder>,
    pub random: Arc<Random>,
    /// Each with when it was last found with work.
    pub served: Mutex<BTreeMap<AdapterId, Instant>>,
}

impl ClosedPlaces {
    /// Returns the places that it has just begun to serve, which have yet to learn that they are closed.
    pub async fn look(&self) -> Result<Vec<ActorId>, StoreError> {
        let settings = &self.services.current().settings;
        let access = self.views.last_access();
        let adapters = access.reachable_places().map(|place| &place.adapter);
        let adapters = BTreeSet::from_iter(adapters.filter(|adapter| settings.presence(adapter) == Presence::Closed));
        let mut served = self.served.lock().clone();
        served.retain(|_, since| since.elapsed() < SERVED_FOR);
        if self.has_work(adapters.iter().copied()).await? {
            for adapter in adapters {
                if self.has_work([adapter].into_iter()).await? {
                    served.insert(adapter.clone(), Instant::now());
                }
            }
        }
        for adapter in Vec::from_iter(served.keys().cloned()) {
            if !self.is_closed(&adapter).await? {
                served.remove(&adapter);
            }
        }
        self.holder.stand_in_for(served.keys().map(AdapterId::queue_name));
        let before = std::mem::replace(&mut *self.served.lock(), served.clone());
        served.retain(|adapter, _| !before.contains_key(adapter));
        Ok(access.reachable_places().filter(|place| served.contains_key(&place.adapter)).map(PlaceId::actor).collect())
    }

    async fn has_work(&self, adapters: impl Iterator<Item = &AdapterId>) -> Result<bool, StoreError> {
        let queues = &Vec::from_iter(adapters.map(AdapterId::queue_name));
        Ok(!queues.is_empty() && !self.store.due(&Sweep { queues, reclaim: None, limit: 1 }).await?.actors.is_empty())
    }

    /// An open one holds its receiver's lease.
    async fn is_closed(&self, adapter: &AdapterId) -> Result<bool, StoreError> {
        let id = ActorId::receiver(adapter);
        let token = self.random.token();
        let queues = [adapter.queue_name()];
        let is_free = matches!(self.store.claim(&self.holder.claim(&id, token, &queues)).await?, Claimed::Held(_));
        if is_free {
            self.store.commit(&Commit::releasing(&id, token, self.random.commit_id(), &queues[0])).await?;
        }
        Ok(is_free)
    }
}
