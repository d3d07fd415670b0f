//! The words that a parent, a place and a child share about delegated work.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::ids::TaskId;
use crate::base::ids::{BatchId, Commit, ModelName, PlaceId, RouteName, SessionId, SpaceId};
use crate::base::text;
use crate::types::agent::Agent;
use crate::types::brief::Brief;
use crate::types::change::Change;
use crate::types::check::CheckRun;
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::{Backend, GatewayMode};
use crate::types::spending::Spent;
use crate::types::transcript::CallId;
use crate::types::workspace::Workspace;

/// A child's number within its place: `2`, or `2.1` for the first child of that one.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Number(pub Vec<u32>);

impl Number {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn child(&self, nth: u32) -> Number {
        Number(self.0.iter().copied().chain([nth]).collect())
    }

    /// It is `ancestor`, or somewhere below it.
    pub fn is_within(&self, ancestor: &Number) -> bool {
        self.0.starts_with(&ancestor.0)
    }

    pub fn top(&self) -> Number {
        Number(self.0.iter().copied().take(1).collect())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}

impl FromStr for Number {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let parts = typed.trim_start_matches('#').trim_end_matches(['.', ':', ',']).split('.').map(str::parse);
        let wrong = |_| format!("“{}” is not a child's number, such as `1` or `2.1`.", text::inline(typed, 30));
        parts.collect::<Result<_, _>>().map(Number).map_err(wrong)
    }
}

/// One piece of work, with everything that its child will know.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Task {
    pub goal: String,
    pub context: String,
    /// The standing orders in force, word for word.
    pub orders: Vec<String>,
    /// The space's hot memories.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub memories: Vec<String>,
    #[serde(default, skip_serializing_if = "Material::is_empty")]
    pub material: Material,
    /// It was handed off, rather than delegated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brief: Option<Brief>,
    pub route: RouteName,
    pub agent: Agent,
    pub schema: Option<serde_json::Value>,
    /// Positions in its batch, from 0, of the tasks whose results it needs.
    pub after: Vec<usize>,
    /// The command that must pass before it is done, besides its profile's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// The worktree of the child that asked for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parents_worktree: Option<Workspace>,
    /// See [`Brief::commit`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub builds_on: Option<Commit>,
    /// The schedule that it is a run of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commission: Option<Commission>,
    /// The card that follows it, and whose notebook that is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card: Option<(SpaceId, u32)>,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub provenance: Provenance,
}

/// What a task has that a program started.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Commission {
    /// It follows from the request, so that a repeat finds the task.
    pub id: TaskId,
    pub fingerprint: String,
    pub callback: Option<Callback>,
}

/// Where each of a task's results is sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Callback {
    pub url: String,
    /// The name of the token whose secret signs it.
    pub token: String,
}

/// A batch that a session wants started.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SpawnRequest {
    pub parent: SessionId,
    pub tasks: Vec<Task>,
    pub people: Vec<Requester>,
    pub asker: ReplyTo,
    pub mode: GatewayMode,
    pub backend: Backend,
    /// Where the results go, if that is a thread under the parent's home.
    pub thread: Option<PlaceId>,
    /// The child that its one task runs again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<SessionId>,
}

/// What a child is told when it is made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Assignment {
    pub task: Task,
    pub number: Number,
    pub batch: BatchId,
    pub parent: SessionId,
    /// It waits for room to run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub queued: bool,
    /// The requester first, then whoever else steered the turn that asked.
    pub people: Vec<Requester>,
}

/// What a model asks of its place, which knows children by number. Format 1 has it for people too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AgentsAction {
    List,
    Steer {
        number: Number,
        text: String,
        reopen: bool,
        #[serde(default, skip_serializing_if = "Material::is_empty")]
        material: Material,
        #[serde(default, skip_serializing_if = "Provenance::is_empty")]
        provenance: Provenance,
    },
    /// `None` is all.
    Stop(Option<Number>),
    Log(Number),
    Diff(Number),
    Retry {
        number: Number,
        route: Option<String>,
    },
}

impl AgentsAction {
    /// A steer in a person's words.
    pub fn steer(number: Number, text: String, reopen: bool) -> Self {
        AgentsAction::Steer {
            number,
            provenance: Provenance::of_person(&text),
            text,
            reopen,
            material: Material::default(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Done,
    Failed,
    Stopped,
    /// It reached a budget, or went round in circles.
    Limited,
    /// Its answer was empty, cut off or did not match the schema, or its check did not pass.
    Incomplete,
    /// A task that it came after did not succeed.
    Skipped,
}

impl Ending {
    pub fn icon(self) -> &'static str {
        match self {
            Ending::Done => "✅",
            Ending::Failed => "❌",
            Ending::Stopped => "⏹",
            Ending::Limited | Ending::Incomplete => "⚠️",
            Ending::Skipped => "⏭",
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Ending::Done => "done",
            Ending::Failed => "failed",
            Ending::Stopped => "stopped",
            Ending::Limited => "reached a limit",
            Ending::Incomplete => "incomplete",
            Ending::Skipped => "not started",
        }
    }
}

/// How a child ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Outcome {
    pub ending: Ending,
    /// Empty when it is done.
    pub why: String,
    /// Its answer, or what it had so far.
    pub text: String,
    pub fell_back_to: Option<ModelName>,
    /// What became of its worktree, and of steers that it never read.
    pub remarks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// The latest runs, on its work as it stands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckRun>,
    /// What a task that comes after it starts from: its change, or else what it started from itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<Commit>,
    /// Since it last told its place.
    pub spent: Spent,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub provenance: Provenance,
}

impl Outcome {
    pub fn new(ending: Ending, why: impl Into<String>) -> Self {
        Outcome {
            ending,
            why: why.into(),
            text: String::new(),
            fell_back_to: None,
            remarks: Vec::new(),
            change: None,
            checks: Vec::new(),
            commits: Vec::new(),
            spent: Spent::default(),
            provenance: Provenance::default(),
        }
    }
}

/// How a child ended, for its parent or for a task that comes after it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    /// `None` when it is from no child of this session.
    pub number: Option<Number>,
    pub headline: String,
    pub text: String,
    /// What a brief says of it after the headline.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub gist: String,
    /// See [`Outcome::commits`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<Commit>,
    /// Set when the parent was to answer for it: the call that waits, and what to post if the parent cannot.
    pub owed: Option<(CallId, PlaceId, Post)>,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub provenance: Provenance,
}
