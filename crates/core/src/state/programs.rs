//! What a place keeps about the programs that write to it.

use serde::{Deserialize, Serialize};

use crate::base::ids::RequestId;
use crate::base::time::Time;

/// How many of the deliveries that were held back are named to the chat.
const MAX_NAMED: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Programs {
    /// The records that it has written, oldest first, each with how long it is kept.
    pub(crate) receipts: Vec<(RequestId, Time)>,
    pub(crate) periods: Vec<HookPeriod>,
}

/// What one hook has brought lately.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HookPeriod {
    pub(crate) hook: String,
    pub(crate) ends: Time,
    pub(crate) taken: usize,
    pub(crate) held: usize,
    /// The headlines of the first that were held back.
    pub(crate) named: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ProgramsChange {
    Answered(RequestId, Time),
    Dropped(Vec<RequestId>),
    /// `ends` is for a period that this begins. `held` is the headline of one that is over the limit.
    Delivered {
        hook: String,
        ends: Time,
        held: Option<String>,
    },
    PeriodEnded(String),
}

impl Programs {
    pub(crate) fn is_empty(&self) -> bool {
        self.receipts.is_empty() && self.periods.is_empty()
    }

    pub(crate) fn has_receipt(&self, id: &RequestId) -> bool {
        self.receipts.iter().any(|(kept, _)| kept == id)
    }

    /// Any commit drops the receipts that are due, so only the last needs a timer.
    pub(crate) fn next_due(&self) -> Option<Time> {
        let last_receipt = self.receipts.iter().map(|(_, until)| *until).max();
        self.periods.iter().map(|period| period.ends).chain(last_receipt).min()
    }

    pub(super) fn apply(&mut self, change: ProgramsChange) {
        match change {
            ProgramsChange::Answered(id, until) => {
                self.receipts.retain(|(old, _)| *old != id);
                self.receipts.push((id, until));
            }
            ProgramsChange::Dropped(ids) => self.receipts.retain(|(id, _)| !ids.contains(id)),
            ProgramsChange::Delivered { hook, ends, held } => {
                let known = self.periods.iter().position(|period| period.hook == hook);
                let mut period =
                    known.map_or(HookPeriod { hook, ends, ..HookPeriod::default() }, |at| self.periods.remove(at));
                match held {
                    Some(headline) => {
                        period.held += 1;
                        period.named.extend((period.named.len() < MAX_NAMED).then_some(headline));
                    }
                    None => period.taken += 1,
                }
                self.periods.push(period);
            }
            ProgramsChange::PeriodEnded(hook) => self.periods.retain(|period| period.hook != hook),
        }
    }
}
