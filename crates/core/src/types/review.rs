//! What becomes of a change once a person has read it.

use serde::{Deserialize, Serialize};

use crate::base::ids::{Commit, ProfileName, SessionId};
use crate::types::check::{Check, CheckRun};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// `commit` is the start of the hash that the person was shown. `None`: that of its latest result.
    Accept {
        commit: Option<String>,
    },
    Discard,
}

/// How a change is to reach the branch that it started from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Landing {
    /// If the branch has moved, the merge must pass `checks`. `None`: it has one that may not be run.
    Merge { message: String, checks: Option<Vec<Check>> },
    /// On the forge of `profile`.
    PullRequest { profile: ProfileName, title: String, body: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Merged { into: String },
    PullRequest { url: String },
    Discarded,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Review {
    pub commit: Commit,
    /// The person's name.
    pub by: String,
    pub fate: Fate,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub fate: Fate,
    /// Those that ran on the merge.
    pub checks: Vec<CheckRun>,
    /// Files that could not be committed. Its worktree stays for them.
    pub kept: Vec<String>,
}

/// Why a change stays where it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    Conflicts(Vec<String>),
    /// A person's own edits to these files would be lost.
    Uncommitted(Vec<String>),
    Filtered(Vec<String>),
    CheckFailed(CheckRun),
    CheckNotAllowed,
    Failed(String),
}

impl From<Fate> for Settled {
    fn from(fate: Fate) -> Self {
        Settled { fate, checks: Vec::new(), kept: Vec::new() }
    }
}

impl Fate {
    /// To follow "it was".
    pub fn words(&self) -> String {
        match self {
            Fate::Merged { into } => format!("merged into {into}"),
            Fate::PullRequest { url } => format!("sent as the pull request {url}"),
            Fate::Discarded => "discarded".into(),
        }
    }
}

/// They name the task by its id, which outlasts a move and the roster.
pub(crate) fn review_choices(session: &SessionId, commit: &Commit) -> [(String, String); 3] {
    let id = session.task();
    [
        ("Diff".into(), format!("agents diff {id}")),
        ("Accept".into(), format!("agents accept {id} {}", commit.short())),
        ("Send back".into(), format!("agents steer {id} --reopen")),
    ]
}
