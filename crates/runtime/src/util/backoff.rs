//! Pauses between the attempts of a call that is never given up.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

pub(crate) struct Backoff(ExponentialBackoff);

impl Backoff {
    /// There is no jitter, which no simulation's seed would decide.
    pub fn new(first: Duration, longest: Duration) -> Self {
        Backoff(ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest).without_max_times().build())
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.0.next().unwrap_or_default()).await;
    }
}
