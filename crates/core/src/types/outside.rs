//! What an outside agent tells of its work while it is at it. The journal keeps it for whoever goes on.

use serde::{Deserialize, Serialize};

use crate::types::spending::Spent;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AgentNews {
    /// The id under which the agent keeps its own memory of this session.
    Remembers(String),
    /// Words that were not its answer.
    Said(String),
    Did(Deed),
    Spent(Spent),
}

/// A call that has ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Deed {
    pub kind: DeedKind,
    /// A path, or else a command or a title.
    pub subject: String,
    /// The end of its output, if it failed.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum DeedKind {
    Read,
    Edit,
    Run,
}
