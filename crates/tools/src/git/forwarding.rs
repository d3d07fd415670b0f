//! The only way in which Baton moves a branch of yours: forwards.

use std::time::SystemTime;

use baton_bot_core::review::Obstacle;

use super::{Git, names};
use crate::ownership;

impl Git<'_> {
    /// Moves `branch`, and its files if it is checked out here, on to a commit that holds its tip.
    pub async fn fast_forward(&self, branch: &str, to: &str) -> Result<(), Obstacle> {
        let tip = self.commit(&format!("refs/heads/{branch}")).await?;
        if !self.is_ancestor(&tip, to).await {
            return Err(Obstacle::Failed(format!("{branch} has just moved")));
        }
        if self.current_branch().await?.as_deref() != Some(branch) {
            // Git refuses this for a branch that is checked out elsewhere, or being rebased.
            return Ok(self.change(&["branch", "--force", "--no-track", "--end-of-options", branch, to]).await?);
        }
        let mut git = self.clone();
        git.configure(&format!("branch.{branch}.mergeOptions"), "");
        let merge =
            ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"];
        let began = SystemTime::now();
        let merged = git.output(&[&merge[..], &[to]].concat(), &[]).await;
        ownership::give_back_all(self.root.clone(), Some(began)).await;
        self.give_back().await;
        let merged = merged?;
        let in_the_way =
            Vec::from_iter(merged.stderr.lines().filter_map(|line| line.strip_prefix('\t')).map(Into::into));
        match merged.succeeded {
            true => Ok(()),
            false if in_the_way.is_empty() => Err(self.failure(&merged.stderr).into()),
            false => Err(Obstacle::Uncommitted(in_the_way)),
        }
    }

    /// Refuses a change to a file with a filter, which Baton would write in the wrong form. It is for a borrower.
    pub async fn refuse_filtered(&self, old: &str, new: &str) -> Result<(), Obstacle> {
        let paths = self.changed(old, new).await?;
        let mut filtered = [self.filtered_in(old, &paths).await?, self.filtered_in(new, &paths).await?].concat();
        filtered.sort();
        filtered.dedup();
        if filtered.is_empty() { Ok(()) } else { Err(Obstacle::Filtered(names(filtered))) }
    }
}
