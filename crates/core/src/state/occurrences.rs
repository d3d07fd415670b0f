//! The events that a space has heard lately, and its children that wait for one.

use serde::{Deserialize, Serialize};

use crate::base::ids::SessionId;
use crate::types::occurrence::{LONGEST_WAIT, Occurrence, Waiter};

const MAX_KEPT: usize = 1_000;
const MAX_KEPT_BYTES: usize = 256_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Occurrences {
    /// Oldest first, with their numbers. They are for children that have yet to wait.
    pub(crate) kept: Vec<(u64, Occurrence)>,
    pub(crate) last_number: u64,
    pub(crate) waiters: Vec<Waiter>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum OccurrencesChange {
    /// Those that want it wait no more.
    Raised(Occurrence),
    Awaited(Waiter),
    Left(SessionId),
}

impl Occurrences {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Occurrences::default()
    }

    pub(super) fn apply(&mut self, change: OccurrencesChange) {
        match change {
            OccurrencesChange::Raised(event) => {
                self.last_number += 1;
                self.waiters.retain(|waiter| !waiter.wants(self.last_number, &event));
                self.kept.retain(|(_, old)| event.at < old.at + LONGEST_WAIT);
                self.kept.push((self.last_number, event));
                let mut bytes = 0;
                let fits = |(_, event): &&(u64, Occurrence)| {
                    bytes += event.data.len();
                    bytes <= MAX_KEPT_BYTES
                };
                let fitting = self.kept.iter().rev().take(MAX_KEPT).take_while(fits).count();
                self.kept.drain(..self.kept.len() - fitting);
            }
            OccurrencesChange::Awaited(waiter) => self.waiters.push(waiter),
            OccurrencesChange::Left(session) => self.waiters.retain(|waiter| waiter.session != session),
        }
    }
}
