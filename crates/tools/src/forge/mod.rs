//! GitHub and Gitea. The token goes to the addresses in the config, from Baton's own calls, and nowhere else.

mod api;
mod remote;

use baton_bot_core::change::Change;
use baton_bot_core::ports::workspaces::DiskError;
use baton_bot_core::review::Obstacle;
use tokio::sync::Mutex;

pub use self::api::PullRequest;
use self::remote::Remote;
use crate::Forge;
use crate::worktree::Worktree;

impl Forge {
    /// Brings a branch of the workspace up to date, if it is only behind the forge's.
    pub(crate) async fn catch_up(&self, tree: &Worktree<'_>, branch: &str, turn: &Mutex<()>) -> Result<(), Obstacle> {
        let remote = Remote::open(self, tree).await?;
        let Some(theirs) = remote.fetch(branch).await? else { return Ok(()) };
        follow(&remote, tree, branch, &theirs, turn).await
    }

    /// Pushes the change, and opens its pull request or updates the open one. Returns that one's address.
    pub(crate) async fn propose(
        &self,
        tree: &Worktree<'_>,
        change: &Change,
        request: &PullRequest<'_>,
        turn: &Mutex<()>,
    ) -> Result<String, Obstacle> {
        let base = request.base;
        let remote = Remote::open(self, tree).await?;
        let theirs = remote.fetch(base).await?;
        let theirs = theirs.ok_or_else(|| DiskError::Failed(format!("{} has no branch {base}", self.repository)))?;
        // A checkout that cannot be brought up to date keeps no pull request from being opened.
        let _ = follow(&remote, tree, base, &theirs, turn).await;
        if !remote.git.is_ancestor(change.base.as_str(), &theirs).await {
            let why = format!(
                "it builds on commits of {base} that the forge lacks, and would publish them. Push {base} first"
            );
            return Err(Obstacle::Failed(why));
        }
        remote.push(change.commit.as_str(), &change.branch).await?;
        Ok(api::put(self, request).await?)
    }
}

async fn follow(
    remote: &Remote<'_>,
    tree: &Worktree<'_>,
    branch: &str,
    theirs: &str,
    turn: &Mutex<()>,
) -> Result<(), Obstacle> {
    let _turn = turn.lock().await;
    let Some(ours) = tree.main.branch_tip(branch).await else { return Ok(()) };
    if ours == theirs || !remote.git.is_ancestor(&ours, theirs).await {
        return Ok(());
    }
    remote.git.refuse_filtered(&ours, theirs).await?;
    tree.main.receive(&remote.git, theirs, &[&ours]).await?;
    tree.main.fast_forward(branch, theirs).await
}
