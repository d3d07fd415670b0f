//! Merges a change that a person has accepted, and clears away what is then of no use.

use baton_bot_core::change::Change;
use baton_bot_core::check::{Check, CheckRun};
use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use baton_bot_core::review::Obstacle;
use tokio::sync::Mutex;

use super::{State, Worktree};
use crate::git::names;

/// How often a merge is made and checked again, because its branch moved during the check.
const ATTEMPTS: usize = 4;

impl Worktree<'_> {
    /// Returns the checks that ran. `turn` is not held while they do.
    pub async fn merge_into(
        &self,
        into: &str,
        change: &Change,
        message: &str,
        checks: Option<&[Check]>,
        turn: &Mutex<()>,
    ) -> Result<Vec<CheckRun>, Obstacle> {
        let commit = &self.main.commit(change.commit.as_str()).await?;
        for _ in 0..ATTEMPTS {
            let target = self.main.branch_tip(into).await;
            let target = target.ok_or_else(|| Obstacle::Failed(format!("the branch {into} is gone")))?;
            if self.main.is_ancestor(commit, &target).await {
                return Ok(Vec::new());
            }
            let merged = self.merge(&target, commit, message).await?;
            if !merged.conflicts.is_empty() {
                return Err(Obstacle::Conflicts(names(merged.conflicts)));
            }
            let (borrower, _folder) = self.borrow().await?;
            borrower.refuse_filtered(&target, &merged.commit).await?;
            let runs = match checks {
                Some([]) => Vec::new(),
                _ if merged.commit == *commit => Vec::new(),
                Some(checks) => self.run_checks(&merged.commit, checks).await?,
                None => return Err(Obstacle::CheckNotAllowed),
            };
            if let Some(failure) = runs.iter().find(|run| !run.has_passed()) {
                return Err(Obstacle::CheckFailed(failure.clone()));
            }
            let _turn = turn.lock().await;
            if self.main.branch_tip(into).await == Some(target) {
                return self.main.fast_forward(into, &merged.commit).await.map(|()| runs);
            }
        }
        Err(Obstacle::Failed(format!("{into} keeps moving while its check runs")))
    }

    /// Its commits are safe on a branch. Returns the files that are only here, for which the worktree stays.
    pub async fn retire(&self) -> Result<Vec<String>, DiskError> {
        match self.state().await? {
            Some(state) if !state.unsaved.is_empty() => {
                self.save(&State { has_work: false, ..state.clone() }).await.map(|()| state.unsaved)
            }
            _ => self.remove().await.map(|()| Vec::new()),
        }
    }

    pub async fn discard(&self, commit: Option<&str>) -> Result<(), DiskError> {
        if let Some(commit) = commit
            && !self.remove_branch(commit).await
        {
            let branch = &self.branch;
            return Err(DiskError::Failed(format!("{branch} is checked out, or has commits that are not the child's")));
        }
        self.remove().await
    }

    /// Removes every child's branch that `into` holds, whoever merged it, unless that child is at work.
    pub async fn clear_merged(&self, into: &str) -> Result<(), DiskError> {
        let merged = format!("--merged=refs/heads/{into}");
        let list = ["for-each-ref", &merged, "--format=%(objectname) %(refname:lstrip=3)", "refs/heads/baton/"];
        for (tip, name) in self.main.run(&list).await?.lines().filter_map(|line| line.split_once(' ')) {
            let workspace = Workspace { worktree: Some(name.into()), ..self.workspace.clone() };
            let Ok(other) = Worktree::of(self.layout, &workspace).await else { continue };
            let state = other.state().await?;
            let is_at_rest = state.as_ref().is_none_or(|state| state.is_closed && state.tip == tip);
            if other.branch != into && is_at_rest && other.remove_branch(tip).await && state.is_some() {
                other.retire().await?;
            }
        }
        Ok(())
    }
}
