//! What a child keeps for its task's record, beside its assignment.

use serde::{Deserialize, Serialize};

use crate::base::time::Time;
use crate::types::person::Requester;
use crate::types::task_record::{Conclusion, Offer, Wait};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Tracking {
    pub started: Time,
    pub conclusion: Option<Conclusion>,
    /// Each with when the next took over.
    pub earlier_owners: Vec<(Requester, Time)>,
    pub offer: Option<Offer>,
    /// Its latest request for an approval, until that is answered.
    pub asked: Option<Wait>,
    /// What its place knows it to wait for.
    pub told: Option<Wait>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum TaskChange {
    /// It begins to wait or to run, perhaps not for the first time.
    Began(Time),
    Concluded(Conclusion),
    Asked(Option<Wait>),
    Told(Option<Wait>),
}

impl Tracking {
    pub(super) fn apply(&mut self, change: TaskChange) {
        match change {
            TaskChange::Began(at) => {
                self.started = at;
                self.conclusion = None;
            }
            TaskChange::Concluded(conclusion) => self.conclusion = Some(conclusion),
            TaskChange::Asked(approval) => self.asked = approval,
            TaskChange::Told(wait) => self.told = wait,
        }
    }
}
