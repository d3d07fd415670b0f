//! A tool as a model is offered it, a call of it, and what the call gives.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::ids::SessionId;
use crate::types::schema::Schema;
use crate::types::spending::Spent;
use crate::types::transcript::Image;
use crate::types::workspace::Workspace;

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
    /// Its results hold what is in files.
    pub shows_files: bool,
    /// Its results hold what anyone may have written.
    pub shows_pages: bool,
    /// It sends a request to its argument `url`.
    pub fetches: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    pub image: Option<Image>,
    /// What a provider was paid for it.
    pub cost: Spent,
}

impl ToolOutput {
    pub fn success(text: impl Into<String>) -> Self {
        ToolOutput { text: text.into(), ..ToolOutput::default() }
    }

    pub fn failure(text: impl Into<String>) -> Self {
        ToolOutput { text: text.into(), failed: true, ..ToolOutput::default() }
    }
}
