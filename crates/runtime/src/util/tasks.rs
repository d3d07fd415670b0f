//! Background tasks, and the two ways in which they are told to stop.

use tokio_util::sync::CancellationToken;

#[derive(Clone, Default)]
pub(crate) struct Tasks {
    /// Wind down in good order.
    pub stopping: CancellationToken,
    /// Stop where you stand.
    pub ended: CancellationToken,
}

impl Tasks {
    /// Runs a task until it ends or the runtime does.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let ended = self.ended.clone();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = ended.cancelled() => {}
                () = task => {}
            }
        });
    }
}
