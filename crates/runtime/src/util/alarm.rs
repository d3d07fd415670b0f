//! The timer of the next sweep, which anyone may bring forward.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

#[derive(Default)]
pub(crate) struct Alarm {
    at: Mutex<Option<Instant>>,
    moved: Notify,
}

impl Alarm {
    pub fn ring_within(&self, wait: Duration) {
        let Some(wanted) = Instant::now().checked_add(wait) else { return };
        let mut at = self.at.lock();
        if at.is_none_or(|at| wanted < at) {
            *at = Some(wanted);
            self.moved.notify_one();
        }
    }

    pub async fn rung(&self) {
        loop {
            let at = self.at.lock().unwrap_or_else(Instant::now);
            if tokio::time::timeout_at(at, self.moved.notified()).await.is_err() {
                *self.at.lock() = None;
                return;
            }
        }
    }
}
