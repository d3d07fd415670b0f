//! What travels between a chat and a person's own Claude Code or Codex.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::types::brief::Brief;

/// A program whose session files Baton reads and writes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CodingAgent {
    ClaudeCode,
    Codex,
}

impl CodingAgent {
    pub fn title(self) -> &'static str {
        match self {
            CodingAgent::ClaudeCode => "Claude Code",
            CodingAgent::Codex => "Codex",
        }
    }
}

impl fmt::Display for CodingAgent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            CodingAgent::ClaudeCode => "claude-code",
            CodingAgent::Codex => "codex",
        })
    }
}

impl FromStr for CodingAgent {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        match typed.to_lowercase().as_str() {
            "claude-code" => Ok(CodingAgent::ClaudeCode),
            "codex" => Ok(CodingAgent::Codex),
            _ => Err("it is neither claude-code nor codex".into()),
        }
    }
}

/// Someone has pulled a task to their own machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Hold {
    pub holder: String,
    /// Only the session file that has this can hand the task back.
    pub ticket: String,
}

/// A session that is offered to a chat.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Pushed {
    pub from: CodingAgent,
    pub brief: Brief,
    /// Its uncommitted changes.
    pub diff: String,
}
