//! Merges and checks happen in a checkout of their own, so that no conflict, test or crash touches anybody's files.

use std::path::PathBuf;

use baton_bot_core::check::{Check, CheckRun};
use baton_bot_core::ports::workspaces::DiskError;

use super::Worktree;
use crate::check::{self, Checkout};
use crate::git::{DIFF, Git, NAMES};
use crate::scratch::Scratch;

pub struct Merged {
    /// It is in the workspace's repository, and may be on no branch yet.
    pub commit: String,
    /// These were committed with git's conflict markers.
    pub conflicts: Vec<PathBuf>,
}

impl<'a> Worktree<'a> {
    /// A new repository with the workspace's commits, and no config or hook that anyone could have written.
    pub async fn borrow(&self) -> Result<(Git<'a>, Scratch), DiskError> {
        let folder = Scratch::in_home(self.layout, self.workspace).await?;
        let git = self.main.lend_to(&folder.0, self.layout.borrowers_jail(self.workspace, &folder.0)?).await?;
        Ok((git, folder))
    }

    /// Exactly the files of `commit`.
    async fn check_out(&self, commit: &str) -> Result<(Git<'a>, Scratch), DiskError> {
        let (git, folder) = self.borrow().await?;
        git.run(&["update-ref", "--no-deref", "HEAD", commit]).await?;
        git.run(&["reset", "--quiet", "--hard"]).await.map(|_| (git, folder))
    }

    pub async fn run_checks(&self, commit: &str, checks: &[Check]) -> Result<Vec<CheckRun>, DiskError> {
        let (git, _folder) = self.check_out(commit).await?;
        check::run(self.layout, self.workspace, checks, Some(Checkout { folder: &git.root, commit })).await
    }

    pub(super) async fn merge(&self, ours: &str, theirs: &str, message: &str) -> Result<Merged, DiskError> {
        for (older, newer) in [(theirs, ours), (ours, theirs)] {
            if self.main.is_ancestor(older, newer).await {
                return Ok(Merged { commit: newer.into(), conflicts: Vec::new() });
            }
        }
        let (mut git, _folder) = self.check_out(ours).await?;
        self.sign(&mut git)?;
        let attempt = git.output(&["merge", "--quiet", "--no-ff", "--no-commit", theirs], &[]).await?;
        let conflicts = git.paths(&[&DIFF[..], &NAMES, &["--diff-filter=U"]].concat()).await?;
        if !attempt.succeeded && conflicts.is_empty() {
            return Err(git.failure(&attempt.stderr));
        }
        git.run(&["commit", "--quiet", "--all", "--message", message]).await?;
        let commit = git.commit("HEAD").await?;
        self.main.receive(&git, &commit, &[ours, theirs]).await.map(|()| Merged { commit, conflicts })
    }
}
