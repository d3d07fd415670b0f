//! What is asked for, and what travels, when a conversation is handed on or moved.

use serde::{Deserialize, Serialize};

use crate::base::ids::{PlaceId, SessionId, SpaceId};
use crate::base::time::Time;
use crate::types::agent::Agent;
use crate::types::approval::Approval;
use crate::types::brief::Brief;
use crate::types::intent::{Goal, UserMessage};
use crate::types::laptop::CodingAgent;
use crate::types::person::{Person, Requester};
use crate::types::reply_to::ReplyTo;
use crate::types::roster::{Batch, Child};
use crate::types::schedule::Schedule;
use crate::types::settings::Backend;
use crate::types::task::Number;

/// The forms of handoff that a session carries out, whether a person or its model asked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    Colleague {
        to: Person,
        purpose: String,
    },
    Update,
    Export(CodingAgent),
}

/// A brief on its way to a fresh session.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sending {
    pub sender: SessionId,
    pub agent: Agent,
    pub backend: Backend,
    pub group: bool,
    pub brief: Brief,
    pub people: Vec<Requester>,
    pub asker: Option<ReplyTo>,
    /// The end of the sentence that confirms it.
    pub receipt: String,
    /// The receiver works in another folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_elsewhere: bool,
}

/// Someone wants a fresh session from a brief.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Resumption {
    pub by: Requester,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Binding {
    pub session: SessionId,
    /// How it began, to know it by.
    pub title: String,
    pub since: Time,
}

/// A session with all that belongs to it, on its way to another place.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Arrival {
    pub(crate) binding: Binding,
    /// It is bound here. Otherwise it is an earlier session, and came for its children's sake.
    pub(crate) current: bool,
    pub(crate) children: Vec<Child>,
    pub(crate) batches: Vec<Batch>,
    pub(crate) requests: Vec<Approval>,
    pub(crate) schedules: Vec<Schedule>,
    /// Its owner, there and here. `None` when the chat itself has only been given a new id.
    pub(crate) person: Option<(Requester, Requester)>,
    pub(crate) group: bool,
    pub(crate) space: SpaceId,
}

/// The session, or the one above it, has been resumed or moved.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Rehoming {
    pub home: PlaceId,
    pub group: bool,
    pub space: SpaceId,
    /// The same person, as they were known before and as they are known here.
    pub person: Option<(Requester, Requester)>,
    /// Top-level children that have another number here.
    pub renumbered: Vec<(u32, u32)>,
}

impl Rehoming {
    pub(crate) fn renumber(&self, number: &mut Number) {
        if let Some(top) = number.0.first_mut() {
            *top = self.renumbered.iter().find(|(old, _)| old == top).map_or(*top, |(_, new)| *new);
        }
    }

    pub(crate) fn rename(&self, who: &mut Requester) {
        if let Some((_, new)) = self.person.as_ref().filter(|(old, _)| old.user() == who.user()) {
            *who = new.clone();
        }
    }
}

/// What the session that last had the standing file rewritten was about.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Latest {
    pub session: SessionId,
    pub agent: String,
    pub goals: Vec<Goal>,
    /// What people wrote there that no model has sifted for orders. `None` leaves what was kept before.
    pub words: Option<Vec<UserMessage>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<Project>,
}

/// Where one session's work stands. Each part is one line, or empty.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Project {
    pub title: String,
    pub status: String,
    pub worked: String,
    pub failed: String,
    pub files: String,
    pub next: String,
}

/// A linked person wants the list of their sessions on all devices, or the one of this name.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SessionSearch {
    pub by: Requester,
    pub name: Option<String>,
}
