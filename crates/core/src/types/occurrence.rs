//! Events that programs raise, and the children that wait for them. An actor's own events are another thing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::SessionId;
use crate::base::time::Time;
use crate::types::transcript::CallId;

pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(30 * 86_400);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Occurrence {
    pub name: String,
    pub data: String,
    pub at: Time,
    /// It was raised in another chat of the team, so no direct chat hears it.
    pub is_from_team: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Waiter {
    pub session: SessionId,
    pub call: CallId,
    pub name: String,
    /// When the child began.
    pub since: Time,
    /// The number of the last event of this name that it has heard.
    pub after: u64,
    pub group: bool,
}

impl Occurrence {
    pub const MAX_DATA_BYTES: usize = 8_000;
    const MAX_NAME_BYTES: usize = 100;

    pub fn check_name(name: &str) -> Result<(), String> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c));
        if is_plain && (1..=Self::MAX_NAME_BYTES).contains(&name.len()) {
            Ok(())
        } else {
            Err(format!("An event's name is 1 to {} letters, digits and `-_.:/`.", Self::MAX_NAME_BYTES))
        }
    }
}

impl Waiter {
    pub(crate) fn wants(&self, number: u64, event: &Occurrence) -> bool {
        event.name == self.name && event.at >= self.since && number > self.after && (self.group || !event.is_from_team)
    }
}
