//! Holds the calls that can wait to a part of each method's limit, which leaves the rest for questions and answers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use baton_bot_core::ports::adapter::SendError;
use parking_lot::Mutex;
use tokio::time::Instant;

/// How many calls all replicas together may make ahead of the pace.
const BURST: u32 = 5;

/// How often a minute all replicas together may call a method for what can wait.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub method: &'static str,
    pub per_minute: u32,
}

#[derive(Default)]
pub struct Budget {
    other_replicas: AtomicU32,
    /// By method: until when the calls so far have used it up.
    spent_until: Mutex<HashMap<&'static str, Instant>>,
}

impl Budget {
    pub fn share_among(&self, replicas: u32) {
        self.other_replicas.store(replicas.saturating_sub(1), Ordering::Relaxed);
    }

    /// Takes one call, or says how long to wait. The waits differ, so that no caller always comes last.
    pub fn take(&self, allowance: Allowance) -> Result<(), SendError> {
        let gap = allowance.gap() * (self.other_replicas.load(Ordering::Relaxed) + 1);
        let now = Instant::now();
        let mut spent_until = self.spent_until.lock();
        let until = spent_until.entry(allowance.method).or_insert(now);
        let wait = until.saturating_duration_since(now + allowance.gap() * BURST);
        if !wait.is_zero() {
            return Err(SendError::OverBudget(wait + allowance.gap().mul_f64(fastrand::f64() / 2.0)));
        }
        *until = now.max(*until) + gap;
        Ok(())
    }

    /// The platform has refused a call of this method, and asked us to wait.
    pub fn close(&self, allowance: Allowance, wait: Duration) {
        let until = Instant::now() + wait.min(Duration::from_secs(3600)) + allowance.gap() * BURST;
        self.spent_until.lock().insert(allowance.method, until);
    }
}

impl Allowance {
    fn gap(self) -> Duration {
        Duration::from_secs(60) / self.per_minute
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn replicas_together_keep_within_the_allowance() {
        let edits = Allowance { method: "edit", per_minute: 30 };
        for replicas in [1, 3, 10] {
            let budget = Budget::default();
            budget.share_among(replicas);
            let mut calls = 0;
            for _ in 0..600 {
                calls += u32::from(budget.take(edits).is_ok()) * replicas;
                tokio::time::advance(Duration::from_millis(100)).await;
            }
            assert!((30..=40).contains(&calls), "{replicas} replicas made {calls} calls");
            assert!(budget.take(Allowance { method: "read", ..edits }).is_ok());
        }
    }
}
