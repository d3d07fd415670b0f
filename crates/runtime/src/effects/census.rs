//! Counts the replicas that call one platform, so that each takes only its share of the limits.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{AdapterId, ReplicaId};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::time::Time;

use crate::store::client::StoreClient;
use crate::util::clock::Clock;

const EVERY: Duration = Duration::from_secs(30);
const GONE_AFTER: Duration = Duration::from_secs(90);

pub(crate) struct Census {
    pub adapter: Arc<dyn Adapter>,
    pub replica: ReplicaId,
    pub store: StoreClient,
    pub clock: Clock,
}

impl Census {
    pub async fn run(self) {
        loop {
            // Without the store, the last count stands.
            if let Ok(replicas) = self.count().await {
                self.adapter.share_limits(replicas);
            }
            tokio::time::sleep(EVERY).await;
        }
    }

    /// Each replica notes the time among the bookmarks of a made-up adapter.
    async fn count(&self) -> Result<u32, StoreError> {
        let (ledger, now) = (AdapterId::new(format!("replicas-of-{}", self.adapter.id())), self.clock.now());
        self.store.set_bookmark(&ledger, self.replica.as_str(), Some(&now.0.to_string())).await?;
        let mut replicas = 0;
        for (replica, seen) in self.store.bookmarks(&ledger).await? {
            if seen.parse().is_ok_and(|seen| now.since(Time(seen)) < GONE_AFTER) {
                replicas += 1;
            } else {
                self.store.set_bookmark(&ledger, &replica, None).await?;
            }
        }
        Ok(replicas)
    }
}
