//! What can be done with a notebook.

use serde::{Deserialize, Serialize};

use crate::types::person::{Person, Requester};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NoteAction {
    Show,
    /// With a number it changes that card, and keeps what is left out.
    Card {
        number: Option<u32>,
        state: Option<CardState>,
        title: String,
        #[serde(default, skip_serializing_if = "Plan::is_empty")]
        plan: Plan,
    },
    Remember {
        warm: bool,
        text: String,
    },
    Log(String),
    Remove(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CardState {
    Planned,
    InProgress,
    Done,
    Blocked,
}

impl CardState {
    pub(crate) fn named(word: &str) -> Option<Self> {
        match word {
            "planned" => Some(CardState::Planned),
            "doing" | "in_progress" | "in-progress" => Some(CardState::InProgress),
            "done" => Some(CardState::Done),
            "blocked" => Some(CardState::Blocked),
            _ => None,
        }
    }
}

/// On whose word a notebook is changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Writers {
    pub people: Vec<Requester>,
    /// Others write in this notebook too.
    pub in_group: bool,
}

/// Who is to do a card, and how soon.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Plan {
    pub assignee: Option<Assignee>,
    pub priority: Option<Priority>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Assignee {
    Nobody,
    Person(Person),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    High,
    Normal,
    Low,
}

impl Plan {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Plan::default()
    }

    /// What it leaves out stays as it was.
    pub(crate) fn over(self, old: Plan) -> Plan {
        Plan { assignee: self.assignee.or(old.assignee), priority: self.priority.or(old.priority) }
    }
}
