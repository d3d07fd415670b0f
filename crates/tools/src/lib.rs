//! Files, shell, web, git, MCP and skills.
//!
//! Internal to Baton: this crate has no stable API.

mod catalog;
mod check;
mod command;
mod confined;
mod documents;
mod erasure;
mod files;
mod folder;
mod forge;
mod git;
mod inbox;
mod layout;
mod mcp;
mod options;
mod outputs;
mod ownership;
mod picture;
mod process;
mod repositories;
mod scratch;
mod search;
mod secret_files;
mod shell;
mod skills;
#[cfg(test)]
mod tests;
mod tool;
mod toolbox;
mod walk;
mod web;
mod workspaces;
mod worktree;

pub use layout::register_project;
pub use mcp::{Login, LoginError, Unusable};
pub use options::{
    Allowance, Approval, Forge, ForgeKind, Group, McpServer, McpTransport, OAuthClient, Options, OptionsError,
    ProfileOptions, Search, Secret, WebOptions,
};
pub use process::{Process, Program, become_launcher_if_asked};
pub use secret_files::SecretFile;
pub use toolbox::{Offer, Toolbox};
pub use web::guard::Guard;

use baton_bot_core::ports::workspaces::DiskError;

/// Why a call failed, in words that a model can act on.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Failure(String);

impl From<DiskError> for Failure {
    fn from(error: DiskError) -> Self {
        Failure(error.to_string())
    }
}

/// Keeps work with the disk off the runtime's only thread.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, DiskError> + Send + 'static,
) -> Result<T, DiskError> {
    tokio::task::spawn_blocking(work).await.map_err(|error| DiskError::Failed(error.to_string()))?
}
