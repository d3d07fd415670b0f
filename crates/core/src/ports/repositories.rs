//! What Baton itself does with git. Every call can be repeated after a crash without harm.

use async_trait::async_trait;

use crate::base::ids::Commit;
use crate::ports::workspaces::DiskError;
use crate::types::change::{Change, Committed, Origin, Start};
use crate::types::check::{CheckRun, CheckedWork};
use crate::types::review::{Landing, Obstacle, Settled};
use crate::types::workspace::{GitFacts, Workspace};

#[async_trait]
pub trait Repositories: Send + Sync {
    /// `None` outside a git repository.
    async fn git_facts(&self, workspace: &Workspace) -> Option<GitFacts>;

    /// Makes the worktree that `workspace.worktree` names, on the branch `baton/NAME`. One that was closed takes in what
    /// its branches have gained since, and one that is open stays as it is.
    /// Returns `None` in a space's own folder that is no repository. After an error the child must not start.
    async fn open_worktree(&self, workspace: &Workspace, origin: &Origin) -> Result<Option<Start>, DiskError>;

    /// Runs the checks in order, until one fails. Of a worktree they see only the commit that closing it would make.
    /// Dropping the future kills them.
    async fn run_checks(&self, workspace: &Workspace, work: &CheckedWork) -> Result<Vec<CheckRun>, DiskError>;

    /// Commits what the child has changed to its branch. A worktree that holds nothing is removed.
    async fn close_worktree(&self, workspace: &Workspace, message: &str) -> Result<Committed, DiskError>;

    /// As a patch, without what secret files hold.
    async fn diff(&self, workspace: &Workspace, change: &Change) -> Result<String, DiskError>;

    /// Lands exactly `change.commit`, or changes nothing. Then clears away what is no longer needed.
    async fn accept(&self, workspace: &Workspace, change: &Change, landing: &Landing) -> Result<Settled, Obstacle>;

    /// Removes the worktree, and its branch if that is still at `commit`.
    async fn discard(&self, workspace: &Workspace, commit: Option<&Commit>) -> Result<(), DiskError>;
}

impl From<DiskError> for Obstacle {
    fn from(error: DiskError) -> Self {
        Obstacle::Failed(error.to_string())
    }
}
