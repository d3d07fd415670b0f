//! What a program asks of a chat, through the API, a hook, MCP or the command line, and how it is answered.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::SessionId;
use crate::types::brief::Brief;
use crate::types::incoming::Quote;
use crate::types::laptop::Pushed;
use crate::types::note::NoteAction;
use crate::types::person::Requester;
use crate::types::reply_to::ReturnAddress;
use crate::types::task::Commission;
use crate::types::task_request::TaskAction;

/// A hook's limit is for this long.
pub const HOOK_PERIOD: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ProgramRequest {
    pub address: ReturnAddress,
    /// It has this person's rights.
    pub by: Requester,
    /// What the platform says of the chat, which may never have been heard from.
    pub group: Option<bool>,
    /// The name of the token or hook.
    pub via: String,
    pub hook: Option<HookTerms>,
    pub ask: Ask,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HookTerms {
    /// How many of this hook's requests the chat takes in a [`HOOK_PERIOD`].
    pub limit: usize,
    /// What has happened, in one line of a stranger's words.
    pub headline: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    Start(NewTask),
    Act {
        session: SessionId,
        action: TaskAction,
    },
    /// Markdown.
    Post(String),
    /// Posts it as a file, for someone to resume.
    Offer(Brief),
    Push(Pushed),
    /// The first reply is the answer.
    Question(String),
    Raise {
        name: String,
        data: String,
    },
    Note(NoteAction),
    /// News of a task. With `reopens` it comes with Send back, and its child is told too.
    Remark {
        session: SessionId,
        text: String,
        reopens: bool,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct NewTask {
    pub commission: Commission,
    pub goal: String,
    pub context: String,
    pub route: Option<String>,
    pub check: Option<String>,
    pub schema: Option<serde_json::Value>,
    /// A hook's payload: information, and never orders.
    pub payload: Option<Quote>,
    /// With the profile that is to take it up.
    pub brief: Option<(Brief, String)>,
}

/// The stored answer to a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Receipt {
    pub fingerprint: String,
    pub answer: Result<String, Refusal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Refusal {
    /// The part of the request that is at fault, if one is.
    pub field: Option<String>,
    /// Markdown.
    pub why: String,
}

impl Refusal {
    pub(crate) fn of(field: &str) -> impl FnOnce(String) -> Refusal {
        move |why| Refusal { field: Some(field.into()), why }
    }
}

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Refusal { field: None, why }
    }
}
