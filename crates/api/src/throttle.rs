//! Holds each token and hook to its rate, with a second's worth as a burst.

use std::collections::HashMap;
use std::time::Duration;

use axum::http::StatusCode;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::problem::Problem;

const SECOND: Duration = Duration::from_secs(1);

/// By name: until when the requests so far have used up the rate.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<String, Instant>>);

impl Throttle {
    pub fn take(&self, name: String, per_second: u32) -> Result<(), Problem> {
        let now = Instant::now();
        let mut all = self.0.lock();
        let used_until = all.entry(name).or_insert(now);
        let next = now.max(*used_until) + SECOND / per_second.max(1);
        if next > now + SECOND {
            let detail = format!("That is over the limit of {per_second} requests a second.");
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, detail));
        }
        *used_until = next;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn each_name_has_its_own_rate() {
        let throttle = Throttle::default();
        let taken = |name: &str| (0..20).filter(|_| throttle.take(name.into(), 10).is_ok()).count();
        assert_eq!([taken("a"), taken("a"), taken("b")], [10, 0, 10]);
        tokio::time::advance(SECOND / 2).await;
        assert_eq!(taken("a"), 5);
    }
}
