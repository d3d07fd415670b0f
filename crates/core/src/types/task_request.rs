//! What a chat, a model, the command line or a program may ask about tasks, and on whose behalf.

use serde::{Deserialize, Serialize};

use crate::base::ids::{Commit, PlaceId, SessionId, SpaceId, UserId};
use crate::base::time::Time;
use crate::types::approval::Choice;
use crate::types::laptop::Hold;
use crate::types::material::Material;
use crate::types::person::{Person, Requester};
use crate::types::provenance::Provenance;
use crate::types::review::Decision;
use crate::types::task_record::{Stage, TaskState};
use crate::types::transcript::CallId;

/// Whose rights a request has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Caller {
    /// Whoever can open the store. They see everything, and act with the rights of each task's owner.
    Operator,
    /// A person, in the chat where they spoke.
    Person(Requester),
    /// Everyone who reads this chat, its model included. They see its team's tasks, and act on none.
    Chat(PlaceId),
    /// A program with one person's rights, in these chats and no others.
    Token { who: Requester, chats: Vec<SpaceId> },
}

impl Caller {
    pub fn person(&self) -> Option<&Requester> {
        match self {
            Caller::Person(who) | Caller::Token { who, .. } => Some(who),
            Caller::Operator | Caller::Chat(_) => None,
        }
    }
}

/// A task must meet every condition that is set.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TaskFilter {
    /// In any of these chats.
    pub chats: Option<Vec<SpaceId>>,
    /// Owned by, or offered to, any of these accounts.
    pub people: Option<Vec<UserId>>,
    /// In groups, or else in direct chats.
    pub group: Option<bool>,
    pub stage: Option<Stage>,
    pub state: Option<TaskState>,
    /// Whether a review is all that it waits for.
    pub to_review: Option<bool>,
    /// Started by this session.
    pub parent: Option<SessionId>,
    /// It ended or, if it has not, began no earlier than this.
    pub since: Time,
}

/// Something that is done to one task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum TaskAction {
    /// With `reopen`, a finished task goes on.
    Steer {
        text: String,
        reopen: bool,
        material: Material,
        provenance: Provenance,
    },
    Stop,
    Log,
    Result,
    Diff,
    Review(Decision),
    Show,
    /// Answers its request for an approval, or only that for this call.
    Decide {
        choice: Choice,
        call: Option<CallId>,
    },
    Give {
        to: Person,
        note: String,
    },
    Take,
    Decline,
    Retry {
        route: Option<String>,
    },
    Pull(Hold),
    /// What was said on the machine that pulled it, and the work that was done there.
    HandBack {
        ticket: String,
        text: String,
        commit: Option<Commit>,
    },
    /// It goes on where it stopped, perhaps by another route.
    Continue {
        route: Option<String>,
    },
}

impl TaskAction {
    /// A steer in a person's words.
    pub fn steer(text: String, reopen: bool) -> Self {
        TaskAction::Steer { provenance: Provenance::of_person(&text), text, reopen, material: Material::default() }
    }

    /// Only a steer has use for it.
    pub(crate) fn with(mut self, given: Material) -> Self {
        if let TaskAction::Steer { material, .. } = &mut self {
            *material = given;
        }
        self
    }

    /// Whoever may see a task may do this.
    pub fn only_reads(&self) -> bool {
        matches!(self, TaskAction::Show | TaskAction::Log | TaskAction::Result | TaskAction::Diff)
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum TaskError {
    /// Or the caller may not know of it.
    #[error("There is no task with that id that you can see. `/agents mine` lists yours.")]
    NotFound,
    #[error("Only the person who asked for {0}, or an admin, can do that.")]
    Forbidden(String),
    #[error("Only a trusted person, or an admin, can accept a change.")]
    Untrusted,
}
