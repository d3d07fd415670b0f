//! Background tasks, and the two ways in which they are told to stop.

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

/// The runtime has met what a newer Baton stored. Going on would leave chats unanswered, or do harm.
#[derive(Debug, Clone, thiserror::Error)]
#[error("this Baton is too old for its store, and has stopped: {0}")]
pub struct Halted(pub String);

#[derive(Clone, Default)]
pub(crate) struct Tasks {
    /// Wind down in good order.
    pub stopping: CancellationToken,
    /// Stop where you stand.
    pub ended: CancellationToken,
    halted: Arc<OnceLock<Halted>>,
}

impl Tasks {
    /// Winds down over a newer format. The first cause is kept.
    pub fn halt(&self, cause: impl Display) {
        let halted = Halted(cause.to_string());
        if self.halted.set(halted.clone()).is_ok() {
            tracing::error!("{halted}");
        }
        self.stopping.cancel();
    }

    pub fn halted(&self) -> Option<Halted> {
        self.halted.get().cloned()
    }

    /// Runs a task until it ends or the runtime does.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        // A destructor may ask for one while tokio itself is being dropped.
        let Ok(tokio) = tokio::runtime::Handle::try_current() else { return };
        let ended = self.ended.clone();
        tokio.spawn(async move {
            tokio::select! {
                biased;
                () = ended.cancelled() => {}
                () = task => {}
            }
        });
    }
}
