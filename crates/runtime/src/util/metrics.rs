//! What `/readyz` and `/metrics` tell.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use baton_bot_core::ids::{ActorId, AdapterId};
use baton_bot_core::place::{Child, ChildState, Place};
use baton_bot_core::spending::Spent;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::series::{ByName, Family, Histogram, Sample};
use super::tasks::Halted;

/// How late a place may be woken before its count of waiting children is taken to be another replica's.
const LATE: Duration = Duration::from_secs(2);
const REASONS_TO_WAIT: [&str; 3] = ["model", "room", "task"];

#[derive(Debug, Clone)]
pub struct Health {
    pub halted: Option<Halted>,
    pub store_reachable: bool,
    /// Whether each adapter that receives here is connected, or standing by for another replica.
    pub receivers: BTreeMap<AdapterId, bool>,
    pub actors_driven: usize,
    /// Totals since the start: name, meaning and value.
    pub totals: Vec<(&'static str, &'static str, u64)>,
    /// The metrics with labels.
    pub families: Vec<Family>,
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// A sum of shares, which those who hold them keep up to date.
#[derive(Default)]
pub(crate) struct Gauge(AtomicUsize);

impl Gauge {
    pub fn set(&self, value: usize) {
        self.0.store(value, Ordering::Relaxed);
    }

    pub fn replace_share(&self, share: &mut usize, new: usize) {
        self.0.fetch_add(new.wrapping_sub(std::mem::replace(share, new)), Ordering::Relaxed);
    }
}

/// One place's children, by [`REASONS_TO_WAIT`].
struct WaitingChildren {
    counts: [usize; 3],
    known_until: Instant,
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
    /// By the kind of actor.
    pub commit_time: ByName<Histogram>,
    pub model_time: ByName<Histogram>,
    pub tool_time: ByName<Histogram>,
    /// By platform.
    pub post_time: ByName<Histogram>,
    /// By model.
    pub spent: ByName<Spent>,
    pub due_actors: Gauge,
    pub unsent_posts: Gauge,
    pub open_calls: Gauge,
    waiting_children: Mutex<BTreeMap<ActorId, WaitingChildren>>,
    store_away: AtomicBool,
    store_full: AtomicBool,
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

    pub fn set_store_full(&self, is_full: bool) {
        if !self.store_full.swap(is_full, Ordering::Relaxed) && is_full {
            tracing::error!("the store is full: no model is asked until `/forget` or more memory makes room");
        }
    }

    pub fn is_store_full(&self) -> bool {
        self.store_full.load(Ordering::Relaxed)
    }

    pub fn set_connected(&self, adapter: &AdapterId, connected: bool) {
        self.receivers.lock().insert(adapter.clone(), connected);
    }

    /// A place with children wakes by itself, so the count holds until `next_wake`.
    pub fn count_waiting_children(&self, id: &ActorId, place: &Place, next_wake: impl FnOnce() -> Option<Duration>) {
        let mut counts = [0; 3];
        place.roster.children.iter().filter_map(reason_to_wait).for_each(|reason| counts[reason] += 1);
        let mut places = self.waiting_children.lock();
        if counts == [0; 3] {
            places.remove(id);
        } else {
            let known_until = Instant::now() + next_wake().unwrap_or_default() + LATE;
            places.insert(id.clone(), WaitingChildren { counts, known_until });
        }
    }

    fn waiting_children(&self) -> Vec<Sample> {
        let mut places = self.waiting_children.lock();
        places.retain(|_, waiting| waiting.known_until > Instant::now());
        let sample = |(index, reason): (usize, &str)| {
            Sample::new(&[("for", reason)], places.values().map(|waiting| waiting.counts[index]).sum::<usize>() as f64)
        };
        REASONS_TO_WAIT.into_iter().enumerate().map(sample).collect()
    }

    fn families(&self) -> Vec<Family> {
        let tokens = self.spent.samples(|model, Spent { usage, .. }| {
            [("input", usage.input.saturating_sub(usage.cached)), ("cached", usage.cached), ("output", usage.output)]
                .map(|(kind, count)| Sample::new(&[("model", model), ("kind", kind)], count as f64))
        });
        let dollars = self.spent.samples(|model, spent| {
            let is_known = !spent.unpriced || spent.microdollars > 0;
            is_known.then(|| Sample::new(&[("model", model)], spent.microdollars as f64 / 1e6))
        });
        let depths = [("actors", &self.due_actors), ("posts", &self.unsent_posts), ("calls", &self.open_calls)]
            .map(|(queue, depth)| Sample::new(&[("queue", queue)], depth.0.load(Ordering::Relaxed) as f64));
        let is_full = Sample::new(&[], u8::from(self.is_store_full()).into());
        let family = |name, kind, meaning, samples| Family { name, kind, meaning, samples };
        vec![
            self.commit_time.family("commit_seconds", "actor", "How long the store takes over a commit"),
            self.model_time.family("model_seconds", "model", "How long a model takes, with its retries"),
            self.tool_time.family("tool_seconds", "tool", "How long a tool call takes"),
            self.post_time.family("post_seconds", "platform", "How long a message takes to deliver, with its retries"),
            family("tokens_total", "counter", "Tokens that models read and wrote", tokens),
            family("cost_dollars_total", "counter", "What models cost, as budgets count it", dollars),
            family("store_full", "gauge", "Whether the store had no room for a recent write", vec![is_full]),
            family("queue_depth", "gauge", "Actors that are due, unsent posts, and calls under way", depths.into()),
            family("children_waiting", "gauge", "Children that wait, by what for", self.waiting_children()),
        ]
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
            families: self.families(),
            totals: totals.map(|(name, meaning, counter)| (name, meaning, counter.0.load(Ordering::Relaxed))).into(),
        }
    }
}

/// As a position in [`REASONS_TO_WAIT`].
fn reason_to_wait(child: &Child) -> Option<usize> {
    match &child.state {
        ChildState::Running if child.paused => Some(0),
        ChildState::Waiting(on) if on.is_empty() => Some(1),
        ChildState::Waiting(_) => Some(2),
        _ => None,
    }
}
