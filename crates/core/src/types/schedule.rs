//! A delegation that starts by itself.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Time;
use crate::types::person::Requester;
use crate::types::provenance::Provenance;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ScheduleAction {
    List,
    Add {
        when: When,
        goal: String,
        #[serde(default, skip_serializing_if = "Provenance::is_empty")]
        provenance: Provenance,
    },
    Remove(u32),
    Zone(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum When {
    In(Duration),
    /// With no date, the next time that the clock shows it.
    At {
        date: Option<String>,
        hour: i8,
        minute: i8,
    },
    Every(Duration),
    Cron(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Schedule {
    pub(crate) number: u32,
    pub(crate) goal: String,
    pub(crate) when: When,
    pub(crate) owner: Requester,
    pub(crate) next: Time,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub(crate) provenance: Provenance,
}
