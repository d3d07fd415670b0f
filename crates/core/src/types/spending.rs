//! What work has cost, and whether that is within a budget.

use std::iter::Sum;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time;
use crate::types::settings::{Budget, Price};
use crate::types::transcript::Usage;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Spent {
    /// In models and tools. Waiting for a person or a child is free.
    pub millis: u64,
    pub steps: u64,
    pub usage: Usage,
    /// Millionths of a US dollar, for the steps whose price is known.
    pub microdollars: u64,
    /// Some step had no known price.
    pub unpriced: bool,
}

impl Spent {
    pub fn time(took: Duration) -> Self {
        Spent { millis: u64::try_from(took.as_millis()).unwrap_or(u64::MAX), ..Spent::default() }
    }

    pub fn step(took: Duration, usage: Usage, price: Option<Price>) -> Self {
        let cost = |price: Price| {
            let fresh = usage.input.saturating_sub(usage.cached) as f64 * price.input;
            (fresh + usage.cached as f64 * price.cached_input + usage.output as f64 * price.output).round() as u64
        };
        Spent { steps: 1, usage, microdollars: price.map_or(0, cost), unpriced: price.is_none(), ..Spent::time(took) }
    }

    fn dollars(&self) -> f64 {
        self.microdollars as f64 / 1e6
    }

    /// The first limit that this has reached, as in `60 steps`.
    pub fn reached(&self, budget: &Budget) -> Option<String> {
        let time = budget.time.filter(|limit| Duration::from_millis(self.millis) >= *limit).map(time::spoken);
        let steps = budget.steps.filter(|limit| self.steps >= *limit).map(|limit| format!("{limit} steps"));
        let tokens = budget.tokens.filter(|limit| self.usage.total() >= *limit).map(|limit| format!("{limit} tokens"));
        let dollars = budget.dollars.filter(|limit| self.microdollars > 0 && self.dollars() >= *limit);
        time.or(steps).or(tokens).or(dollars.map(|limit| format!("${limit:.2}")))
    }

    pub fn cost(&self) -> String {
        match (self.unpriced, self.microdollars) {
            (true, 0) => "cost unknown".into(),
            (true, _) => format!("over ${:.2}", self.dollars()),
            (false, 1..10_000) => "under $0.01".into(),
            (false, _) => format!("${:.2}", self.dollars()),
        }
    }

    /// `12.3k tokens · $0.04`.
    pub fn summary(&self) -> String {
        let tokens = match self.usage.total() {
            few @ ..1000 => few.to_string(),
            some @ ..1_000_000 => format!("{:.1}k", some as f64 / 1e3),
            many => format!("{:.1}M", many as f64 / 1e6),
        };
        format!("{tokens} tokens · {}", self.cost())
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Spent) {
        self.millis = self.millis.saturating_add(more.millis);
        self.steps += more.steps;
        self.usage += more.usage;
        self.microdollars = self.microdollars.saturating_add(more.microdollars);
        self.unpriced |= more.unpriced;
    }
}

impl Sum for Spent {
    fn sum<I: Iterator<Item = Spent>>(parts: I) -> Spent {
        parts.fold(Spent::default(), |mut total, part| {
            total += part;
            total
        })
    }
}
