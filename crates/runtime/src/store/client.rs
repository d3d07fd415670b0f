//! The store, with a way to wait out its outages.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ports::store::{Store, StoreError};

use crate::util::backoff::Backoff;
use crate::util::metrics::Metrics;
use crate::util::tasks::Tasks;

#[derive(Clone)]
pub(crate) struct StoreClient {
    pub store: Arc<dyn Store>,
    pub metrics: Arc<Metrics>,
    pub tasks: Tasks,
}

impl StoreClient {
    /// Tries a store call until the store is back. A newer format halts the runtime.
    pub async fn retry<T, F>(&self, mut call: impl FnMut() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let mut backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(1));
        loop {
            match call().await {
                Err(StoreError::Unavailable(why)) => self.metrics.store_is_away(&why),
                Err(error @ StoreError::NewerFormat { .. }) => {
                    self.tasks.halt(&error);
                    return Err(error);
                }
                answer => {
                    self.metrics.store_is_back();
                    self.metrics.set_store_full(self.store.is_full());
                    return answer;
                }
            }
            backoff.wait().await;
        }
    }
}

impl Deref for StoreClient {
    type Target = dyn Store;

    fn deref(&self) -> &Self::Target {
        &*self.store
    }
}
