//! The tools that reach outside: files, shell, web, MCP and skills.

use async_trait::async_trait;

use crate::base::ids::SessionId;
use crate::types::job::{SchemaCheck, Verdict};

pub use crate::types::tool::{ToolJob, ToolOutput, ToolSpec};

/// The most text that one call returns. A longer result is stored, and read in pages.
pub const MAX_OUTPUT_BYTES: usize = 24_000;

#[async_trait]
pub trait Tools: Send + Sync {
    /// Runs one call, which the core has already allowed. Bad arguments and time-outs are failed outputs that a model
    /// can act on. Dropping the future ends the call and kills its processes.
    async fn run(&self, job: &ToolJob) -> ToolOutput;

    /// Does [`SchemaCheck::run`] under limits on time and memory. Dropping the future stops it.
    async fn check_schemas(&self, check: &SchemaCheck) -> Verdict;

    /// The session has ended: kills its background jobs and forgets its shell.
    async fn release(&self, session: &SessionId);
}
