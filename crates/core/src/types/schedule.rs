//! A delegation that starts by itself.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Time;
use crate::types::agent::Toolset;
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
        #[serde(default, skip_serializing_if = "Option::is_none")]
        route: Option<String>,
    },
    Remove(u32),
    Pause(u32),
    Resume(u32),
    Run(u32),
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
    /// It becomes `At` when it is scheduled.
    Soon {
        day: Day,
        hour: i8,
        minute: i8,
    },
    Every(Duration),
    /// At a time of day, with this many days between two runs.
    Daily {
        days: u16,
        hour: i8,
        minute: i8,
    },
    /// At a time of day on these days, counted from Monday as 0.
    Weekly {
        weekdays: Vec<i8>,
        hour: i8,
        minute: i8,
    },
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
    /// The zone that `next` was found in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) zone: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) route: Option<String>,
    /// Those of the profile that its route led to. Should the route go, its runs get no others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) route_tools: Option<Toolset>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) paused: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) last_result: Option<String>,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub(crate) provenance: Provenance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Day {
    Today,
    Tomorrow,
    /// Counted from Monday as 0.
    Weekday(i8),
}
