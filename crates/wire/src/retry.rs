//! Trying again, on the receiving side. Sends are retried by the runtime.

use std::time::Duration;

use baton_bot_core::ports::adapter::{Incoming, Intake, SendError};
use tokio::time::{Instant, sleep};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// This long without a failure, and the next one counts as the first.
const STEADY_AFTER: Duration = Duration::from_secs(90);

/// Pauses that double, with jitter so that replicas drift apart.
#[derive(Default)]
pub struct Backoff {
    failures: u32,
    last: Option<Instant>,
}

impl Backoff {
    pub fn next_pause(&mut self) -> Duration {
        if self.last.replace(Instant::now()).is_some_and(|last| last.elapsed() > STEADY_AFTER) {
            self.failures = 0;
        }
        let pause = (FIRST_PAUSE * (1 << self.failures.min(10))).min(LONGEST_PAUSE);
        self.failures = self.failures.saturating_add(1);
        pause.mul_f64(0.75 + fastrand::f64() / 4.0)
    }

    /// As long as the platform asks, if it does.
    pub fn pause_after(&mut self, error: &SendError) -> Duration {
        if let SendError::RateLimited(pause) | SendError::OverBudget(pause) = error {
            *pause
        } else {
            self.next_pause()
        }
    }

    /// Logs a failure and waits.
    pub async fn wait_out(&mut self, doing: &str, error: &SendError) {
        let pause = self.pause_after(error);
        tracing::warn!(%error, ?pause, "could not {doing}; trying again");
        sleep(pause).await;
    }
}

pub fn is_passing(error: &SendError) -> bool {
    matches!(error, SendError::RateLimited(_) | SendError::OverBudget(_) | SendError::Failed(_) | SendError::Unknown(_))
}

/// Repeats a harmless call until it succeeds or is refused for good.
pub async fn patiently<T, E, F>(doing: &str, call: impl Fn() -> F) -> Result<T, E>
where
    E: Setback,
    F: Future<Output = Result<T, E>>,
{
    let mut backoff = Backoff::default();
    loop {
        match call().await {
            Err(error) if let Some(passing) = error.passing() => backoff.wait_out(doing, &passing).await,
            outcome => return outcome,
        }
    }
}

/// An error that a later attempt may or may not mend.
pub trait Setback {
    fn passing(&self) -> Option<SendError>;
}

impl Setback for SendError {
    fn passing(&self) -> Option<SendError> {
        is_passing(self).then(|| self.clone())
    }
}

/// Returns once the event is stored. Until then nothing later is taken, which keeps the order.
pub async fn store(intake: &dyn Intake, event: Incoming) {
    let mut backoff = Backoff::default();
    while let Err(error) = intake.accept(event.clone()).await {
        tracing::warn!(%error, "could not store an event; trying again");
        sleep(backoff.next_pause().min(Duration::from_secs(2))).await;
    }
}
