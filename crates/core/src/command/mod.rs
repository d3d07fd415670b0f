//! Chat commands: declared once, then parsed, listed in `/help` and registered from that declaration.

mod catalog;
mod help;
mod parse;
pub(crate) mod scanner;

use serde::{Deserialize, Serialize};

pub use catalog::{COMMANDS, CommandSpec};
pub use help::{complete, help};
pub use parse::{Misread, find_in_message, parse};

use crate::delegation::Number;
use crate::place::ScheduleAction;
use crate::settings::Backend;
use crate::space::NoteAction;

#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    Agents(AgentsAction),
    Delegate { route: Option<String>, goal: String },
    Delegation(Option<(Backend, Applies)>),
    Handoff(Handoff),
    HandoffBack,
    Move { platform: String },
    Model(Option<String>),
    New,
    Resume(Option<String>),
    Stop,
    Status,
    Orders { remove: Option<usize> },
    Notes(NoteAction),
    Schedule(ScheduleAction),
    Decide { approve: bool, number: Option<u32> },
    Pair(String),
    Forget { space: bool },
    Help(Option<String>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Applies {
    FromNextSession,
    Now,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentsAction {
    List,
    Steer {
        number: Number,
        text: String,
        reopen: bool,
    },
    /// `None` is all.
    Stop(Option<Number>),
    Log(Number),
    Retry {
        number: Number,
        route: Option<String>,
    },
}

/// The forms of handoff that a session carries out, whether a person or its model asked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handoff {
    /// Nothing was named: show the choices.
    Menu,
    Takeover {
        name: String,
        purpose: String,
    },
    Document {
        purpose: String,
        output: Option<String>,
    },
    Send {
        purpose: String,
        target: String,
    },
    Update,
}

impl Handoff {
    /// The form that these arguments ask for.
    pub(crate) fn from_parts(
        name: Option<String>,
        purpose: Option<String>,
        target: Option<String>,
        output: Option<String>,
    ) -> Result<Handoff, String> {
        match (name, purpose, target, output) {
            (None, None, None, None) => Ok(Handoff::Menu),
            (Some(name), purpose, None, None) => Ok(Handoff::Takeover { name, purpose: purpose.unwrap_or_default() }),
            (None, Some(purpose), None, output) => Ok(Handoff::Document { purpose, output }),
            (None, Some(purpose), Some(target), None) => Ok(Handoff::Send { purpose, target }),
            (None, None, ..) => Err("What is this handoff for? Say it again with `purpose=\"…\"`.".into()),
            _ => Err("Give only one of a name, `target=` and `output=`.".into()),
        }
    }
}
