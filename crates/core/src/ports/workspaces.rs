//! What Baton itself does on disk. Every call can be repeated after a crash without harm.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;

use crate::base::ids::{SessionId, SpaceId};
use crate::base::time::Time;
use crate::ports::adapter::File;
use crate::ports::repositories::Repositories;
use crate::types::transcript::Image;

pub use crate::types::workspace::{GitFacts, OwnFile, Workspace};

/// By name. One that cannot be read does not cost the others.
pub type HomeFiles = BTreeMap<String, Result<Vec<u8>, DiskError>>;

#[async_trait]
pub trait Workspaces: Repositories {
    /// A file inside the workspace, or `None` if there is none. One that is secret, or over `max_bytes`, is an error.
    async fn read(&self, workspace: &Workspace, path: &str, max_bytes: u64) -> Result<Option<Vec<u8>>, DiskError>;

    /// Writes a file inside the workspace, never in `.git`, making its folders.
    async fn write(&self, workspace: &Workspace, path: &str, bytes: &[u8]) -> Result<(), DiskError>;

    /// Saves an attachment in the space's `inbox/`, under a safe name that replaces no other file. Returns its path.
    async fn save_attachment(&self, workspace: &Workspace, owner: &SessionId, file: &File)
    -> Result<String, DiskError>;

    /// What a model can be shown of a file along with a message: a picture, or its whole text within `max_bytes`.
    async fn preview(
        &self,
        workspace: &Workspace,
        owner: &SessionId,
        path: &str,
        max_bytes: usize,
    ) -> Result<Preview, DiskError>;

    /// Those of these files that exist in a space's home.
    async fn read_home(&self, space: &SpaceId, names: &[&str]) -> HomeFiles;

    async fn write_home(&self, space: &SpaceId, name: &str, text: &str) -> Result<(), DiskError>;

    /// Removes a space's home, with its `work/` and stored outputs. A workspace that the operator shares stays.
    async fn erase_home(&self, space: &SpaceId) -> Result<(), DiskError>;

    /// The same for an erasure that happened at `until`, perhaps through another disk: what has changed since stays.
    async fn erase_home_until(&self, space: &SpaceId, until: Time) -> Result<(), DiskError>;

    /// Those on this disk.
    async fn homes(&self) -> Result<Vec<Home>, DiskError>;

    /// Removes the attachments, long results and scratch files that a session had in a space by `until`. An attachment
    /// that another session was also sent stays.
    async fn erase_files(&self, space: &SpaceId, session: &SessionId, until: Time) -> Result<(), DiskError>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Home {
    pub space: SpaceId,
    /// Those that have files of their own in it, by [`SessionId::short`].
    pub sessions: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Preview {
    /// The file itself, or a copy that every model takes.
    Picture(Image),
    Text(String),
    Nothing,
}

/// Fit to show in a chat, so it names no path outside the workspace.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum DiskError {
    #[error("{0} is outside the workspace")]
    Outside(String),
    #[error("{0} does not exist")]
    Missing(String),
    #[error("{path} is larger than {max_bytes} bytes")]
    TooLarge { path: String, max_bytes: u64 },
    #[error("{0}")]
    Failed(String),
}
