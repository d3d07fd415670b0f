//! What Baton itself does with git. One call at a time changes worktrees and branches.

use async_trait::async_trait;
use baton_bot_core::change::{Change, Committed, Origin, Start};
use baton_bot_core::check::{CheckRun, CheckedWork};
use baton_bot_core::ids::Commit;
use baton_bot_core::ports::repositories::Repositories;
use baton_bot_core::ports::workspaces::{DiskError, GitFacts, Workspace};
use baton_bot_core::review::{Fate, Landing, Obstacle, Settled};

use crate::forge::PullRequest;
use crate::git::Git;
use crate::worktree::{self, Worktree};
use crate::{Toolbox, check};

#[async_trait]
impl Repositories for Toolbox {
    async fn git_facts(&self, workspace: &Workspace) -> Option<GitFacts> {
        self.migrate_worktree(workspace).await.ok()?;
        Git::open(&self.layout, workspace).await.ok()?.facts().await.ok()
    }

    async fn open_worktree(&self, workspace: &Workspace, origin: &Origin) -> Result<Option<Start>, DiskError> {
        self.migrate_worktree(workspace).await?;
        let lag = self.catch_up(workspace, origin).await.err();
        let _turn = self.branching.lock().await;
        let mut start = worktree::open(&self.layout, workspace, origin).await?;
        start.iter_mut().for_each(|start| start.gaps.extend(lag.as_ref().map(gap)));
        Ok(start)
    }

    async fn run_checks(&self, workspace: &Workspace, work: &CheckedWork) -> Result<Vec<CheckRun>, DiskError> {
        if workspace.worktree.is_none() {
            return check::run(&self.layout, workspace, &work.checks, None).await;
        }
        self.migrate_worktree(workspace).await?;
        let tree = Worktree::of(&self.layout, workspace).await?;
        let (commit, has_work) = {
            let _turn = self.branching.lock().await;
            tree.draft(&work.message).await?
        };
        if has_work || work.even_unchanged { tree.run_checks(&commit, &work.checks).await } else { Ok(Vec::new()) }
    }

    async fn close_worktree(&self, workspace: &Workspace, message: &str) -> Result<Committed, DiskError> {
        self.migrate_worktree(workspace).await?;
        let _turn = self.branching.lock().await;
        let folder = self.layout.root(workspace)?;
        if workspace.worktree.is_some() && !worktree::is_whole(&folder).await? {
            return worktree::remove(&folder).await.map(|()| Committed { is_removed: true, ..Committed::default() });
        }
        Worktree::of(&self.layout, workspace).await?.close(message).await
    }

    async fn diff(&self, workspace: &Workspace, change: &Change) -> Result<String, DiskError> {
        let main = Worktree::of(&self.layout, workspace).await?.main;
        main.diff(&[change.base.as_str(), change.commit.as_str()], ".").await
    }

    async fn accept(&self, workspace: &Workspace, change: &Change, landing: &Landing) -> Result<Settled, Obstacle> {
        let detached = || Obstacle::Failed("it started from a detached HEAD, so it belongs on no branch".into());
        let into = change.into.as_deref().ok_or_else(detached)?;
        let tree = Worktree::of(&self.layout, workspace).await?;
        let mut settled = match landing {
            Landing::Merge { message, checks } => {
                let checks = tree.merge_into(into, change, message, checks.as_deref(), &self.branching).await?;
                Settled { checks, ..Fate::Merged { into: into.into() }.into() }
            }
            Landing::PullRequest { profile, title, body } => {
                let forge = self.layout.profile(profile)?.forge.as_ref();
                let forge = forge.ok_or_else(|| Obstacle::Failed(format!("the profile {profile} has no forge")))?;
                let request = PullRequest { head: &change.branch, base: into, title, body };
                Fate::PullRequest { url: forge.propose(&tree, change, &request, &self.branching).await? }.into()
            }
        };
        let _turn = self.branching.lock().await;
        let tidied = async {
            settled.kept = tree.retire().await?;
            tree.clear_merged(into).await
        };
        if let Err(error) = tidied.await {
            tracing::warn!(%error, "the worktree or branch of an accepted change stays");
        }
        Ok(settled)
    }

    async fn discard(&self, workspace: &Workspace, commit: Option<&Commit>) -> Result<(), DiskError> {
        let _turn = self.branching.lock().await;
        Worktree::of(&self.layout, workspace).await?.discard(commit.map(Commit::as_str)).await
    }
}

impl Toolbox {
    /// Pull requests are merged on the forge, so the workspace falls behind.
    async fn catch_up(&self, workspace: &Workspace, origin: &Origin) -> Result<(), Obstacle> {
        let mut owners = [&workspace.profile].into_iter().chain(&workspace.folder_of);
        let forge = owners.find_map(|owner| self.layout.profile(owner).ok()?.forge.as_ref());
        let Some(forge) = forge.filter(|_| origin.parent.is_none()) else { return Ok(()) };
        let tree = Worktree::of(&self.layout, workspace).await?;
        if origin.into.is_some() {
            forge.catch_up(&tree, &tree.branch, &self.branching).await?;
        }
        let Some(into) = origin.into.clone().or(tree.main.current_branch().await?) else { return Ok(()) };
        forge.catch_up(&tree, &into, &self.branching).await?;
        let _turn = self.branching.lock().await;
        Ok(tree.clear_merged(&into).await?)
    }
}

fn gap(obstacle: &Obstacle) -> String {
    let why = match obstacle {
        Obstacle::Failed(why) => why,
        Obstacle::Filtered(_) => "they change files with a git filter, so pull them yourself",
        _ => "uncommitted work in the workspace is in their way",
    };
    format!("the forge's latest commits ({why})")
}
