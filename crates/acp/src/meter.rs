//! What an agent has reported of its spending, and Baton has not yet counted.

use std::sync::{Mutex, MutexGuard, PoisonError};

use agent_client_protocol::v1::schema::Cost;
use baton_bot_core::transcript::Usage;
use serde_json::Value;

/// It outlives a turn, so that a cancelled one is counted with the next.
#[derive(Default)]
pub struct Meter(Mutex<Readings>);

#[derive(Default)]
struct Readings {
    /// The agent's running total, in millionths of a US dollar.
    total: Option<u64>,
    microdollars: u64,
    usage: Usage,
}

impl Meter {
    fn readings(&self) -> MutexGuard<'_, Readings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_cost(&self, cost: &Cost) {
        if !cost.currency.eq_ignore_ascii_case("USD") {
            return;
        }
        let total = (cost.amount * 1e6).round() as u64;
        let mut readings = self.readings();
        let before = readings.total.replace(total).filter(|before| *before <= total).unwrap_or(0);
        readings.microdollars = readings.microdollars.saturating_add(total - before);
    }

    /// Agents differ in whether `inputTokens` holds the cached ones. All count them in the total.
    pub fn note_tokens(&self, usage: &Value) {
        let count = |name: &str| usage[name].as_u64().unwrap_or(0);
        let output = count("outputTokens");
        let input = count("totalTokens").saturating_sub(output).max(count("inputTokens"));
        self.readings().usage += Usage { input, cached: count("cachedReadTokens").min(input), output };
    }

    /// The dollars are `None` for an agent that has never named any.
    pub fn take(&self) -> (Usage, Option<u64>) {
        let mut readings = self.readings();
        let microdollars = std::mem::take(&mut readings.microdollars);
        (std::mem::take(&mut readings.usage), readings.total.map(|_| microdollars))
    }
}

#[test]
fn a_running_total_is_counted_once() {
    let meter = Meter::default();
    meter.note_tokens(
        &serde_json::json!({"inputTokens": 5, "cachedReadTokens": 90, "outputTokens": 7, "totalTokens": 102}),
    );
    assert_eq!(meter.take(), (Usage { input: 95, cached: 90, output: 7 }, None));
    for (total, more) in [(1.25, 1_250_000), (1.25, 0), (2.0, 750_000), (0.5, 500_000)] {
        meter.note_cost(&Cost::new(total, "USD"));
        assert_eq!(meter.take(), (Usage::default(), Some(more)));
    }
}
