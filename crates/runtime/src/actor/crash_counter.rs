//! Finds the actor whose step takes the whole process down, by counting attempts in the store.

use baton_bot_core::ids::{ActorId, AdapterId};
use baton_bot_core::ports::store::StoreError;
use tokio::sync::{Mutex, MutexGuard};

use super::error::DriveError;
use crate::store::client::StoreClient;
use crate::store::quarantine;

/// From this many unfinished attempts on, actors step one at a time, so that a crash counts against only one.
const STEP_ALONE_AFTER: u32 = 2;
const MAX_ATTEMPTS: u32 = 5;

pub(crate) struct CrashCounter {
    store: StoreClient,
    ledger: AdapterId,
    alone: Mutex<()>,
}

/// Keeps other suspected actors from stepping.
pub(crate) type Attempt<'a> = Option<MutexGuard<'a, ()>>;

impl CrashCounter {
    pub fn new(store: StoreClient) -> Self {
        CrashCounter { store, ledger: quarantine::attempts(), alone: Mutex::default() }
    }

    /// Stores that the actor is about to step. The count outlives a step that takes the process down.
    pub async fn begin_attempt(&self, actor: &ActorId) -> Result<Attempt<'_>, DriveError> {
        let counts = self.store.retry(|| self.store.bookmarks(&self.ledger)).await?;
        let attempts = counts.get(actor.as_str()).and_then(|count| count.parse().ok()).unwrap_or(0);
        if attempts >= MAX_ATTEMPTS {
            return Err(DriveError::Crashes);
        }
        let attempt = if attempts >= STEP_ALONE_AFTER { Some(self.alone.lock().await) } else { None };
        let count = (attempts + 1).to_string();
        self.store.retry(|| self.store.set_bookmark(&self.ledger, actor.as_str(), Some(&count))).await?;
        Ok(attempt)
    }

    pub async fn clear(&self, actor: &ActorId) -> Result<(), StoreError> {
        self.store.retry(|| self.store.set_bookmark(&self.ledger, actor.as_str(), None)).await
    }
}
