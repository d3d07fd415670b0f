//! What can be done with a notebook.

use serde::{Deserialize, Serialize};

use crate::types::person::Requester;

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
