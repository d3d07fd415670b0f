//! What `/readyz` and `/metrics` tell.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use baton_bot_core::ids::AdapterId;
use parking_lot::Mutex;

use super::tasks::Halted;

#[derive(Debug, Clone)]
pub struct Health {
    pub halted: Option<Halted>,
    pub store_reachable: bool,
    /// Whether each adapter that receives here is connected, or standing by for another replica.
    pub receivers: BTreeMap<AdapterId, bool>,
    pub actors_driven: usize,
    /// Totals since the start: name, meaning and value.
    pub totals: Vec<(&'static str, &'static str, u64)>,
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Metrics {
    pub events: Counter,
    pub commits: Counter,
    pub model_requests: Counter,
    pub model_failures: Counter,
    pub tool_calls: Counter,
    pub posts: Counter,
    pub dead_letters: Counter,
    pub quarantined: Counter,
    store_away: AtomicBool,
    receivers: Mutex<BTreeMap<AdapterId, bool>>,
}

impl Metrics {
    pub fn store_is_away(&self, why: &str) {
        if !self.store_away.swap(true, Ordering::Relaxed) {
            tracing::warn!("waiting for the store: {why}");
        }
    }

    pub fn store_is_back(&self) {
        if self.store_away.swap(false, Ordering::Relaxed) {
            tracing::info!("the store is back");
        }
    }

    pub fn set_connected(&self, adapter: &AdapterId, connected: bool) {
        self.receivers.lock().insert(adapter.clone(), connected);
    }

    pub fn health(&self, actors_driven: usize, halted: Option<Halted>) -> Health {
        let totals = [
            ("events", "Events received from platforms", &self.events),
            ("commits", "Commits to the store", &self.commits),
            ("model_requests", "Replies asked of models and outside agents", &self.model_requests),
            ("model_failures", "Those that failed after their retries", &self.model_failures),
            ("tool_calls", "Tool calls", &self.tool_calls),
            ("posts", "Messages delivered", &self.posts),
            (
                "dead_letters",
                "Messages that could not be delivered, and inputs that could not be taken",
                &self.dead_letters,
            ),
            ("set_aside", "Actors put or kept in quarantine", &self.quarantined),
        ];
        Health {
            halted,
            store_reachable: !self.store_away.load(Ordering::Relaxed),
            receivers: self.receivers.lock().clone(),
            actors_driven,
            totals: totals.map(|(name, meaning, counter)| (name, meaning, counter.0.load(Ordering::Relaxed))).into(),
        }
    }
}
