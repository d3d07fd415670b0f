//! The tools that reach outside: files, shell, web, MCP and skills.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::ids::SessionId;
use crate::ports::workspaces::Workspace;
use crate::schema::Schema;

/// The most text that one call returns. A longer result is stored, and read in pages.
pub const MAX_OUTPUT_BYTES: usize = 24_000;

#[async_trait]
pub trait Tools: Send + Sync {
    /// Runs one call, which the core has already allowed. Bad arguments and time-outs are failed outputs that a model
    /// can act on. Dropping the future ends the call and kills its processes.
    async fn run(&self, job: &ToolJob) -> ToolOutput;

    /// The session has ended: kills its background jobs and forgets its shell.
    async fn release(&self, session: &SessionId);
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolSpec {
    /// Starts with a letter, and has at most 64 of `a-z A-Z 0-9 _ -`.
    pub name: String,
    pub description: Arc<str>,
    pub parameters: Schema,
    /// It changes nothing, so it may run beside other calls and be repeated after a crash.
    pub read_only: bool,
    pub trusted_only: bool,
    pub needs_approval: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolJob {
    pub session: SessionId,
    pub workspace: Workspace,
    pub name: String,
    /// An object.
    pub arguments: serde_json::Value,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolOutput {
    pub text: String,
    /// Also set for a command that exits with anything but 0.
    pub failed: bool,
}

impl ToolOutput {
    pub fn success(text: impl Into<String>) -> Self {
        ToolOutput { text: text.into(), failed: false }
    }

    pub fn failure(text: impl Into<String>) -> Self {
        ToolOutput { text: text.into(), failed: true }
    }
}
