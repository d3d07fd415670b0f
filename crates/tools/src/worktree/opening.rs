//! What a child starts from: its parent's files, the work of the tasks before it, and in a later round whatever its
//! branches have gained since.

use std::path::PathBuf;

use baton_bot_core::change::{LeftOut, Origin, Start};
use baton_bot_core::ports::workspaces::{DiskError, Workspace};

use super::{State, Worktree, exists};
use crate::git::{Git, names};
use crate::layout::{self, Layout};

/// `None` if it needs no worktree.
pub async fn open(layout: &Layout, workspace: &Workspace, origin: &Origin) -> Result<Option<Start>, DiskError> {
    // A space's own folder is nobody's checkout, until it becomes a repository.
    if layout.shared(workspace)?.is_none() && !exists(&layout.base(workspace)?.join(".git")).await? {
        return Ok(None);
    }
    let tree = Worktree::of(layout, workspace).await?;
    let git = tree.private_git().await?;
    let state = match tree.state().await? {
        Some(state) if state.is_closed => tree.go_on(&git, state, origin).await?,
        Some(state) => state,
        None => tree.begin(&git, origin).await?,
    };
    tree.move_branch(&state.tip).await.map(|()| Some(state.start))
}

impl Worktree<'_> {
    async fn begin(&self, git: &Git<'_>, origin: &Origin) -> Result<State, DiskError> {
        layout::remove(self.folder.clone()).await?;
        let (mut state, parents_files) = self.parent(origin).await?;
        self.main.lend_to(&self.folder, self.layout.jail(self.workspace)?).await?;
        state.seen = git.tree_of(&state.tip).await?;
        if let Some(folder) = parents_files {
            self.inherit(&git.over(&folder), &mut state).await?;
        }
        git.over(&self.folder).with_index(&["--reset", "-u", &state.seen]).await?;

        let mut others = Vec::new();
        for commit in &origin.after {
            match self.main.commit(commit.as_str()).await {
                Ok(commit) => others.push(commit),
                Err(_) => state.start.gaps.push("the work of an earlier task, which is not in this repository".into()),
            }
        }
        // A branch of this name holds work whose worktree is gone, or on another disk.
        if let Some(earlier) = self.main.branch_tip(&self.branch).await {
            state.has_work = !self.main.is_ancestor(&earlier, &state.tip).await;
            others.push(earlier);
        }
        self.take_in(git, state, &others).await
    }

    /// Where its parent stands, and the folder with its parent's files.
    async fn parent(&self, origin: &Origin) -> Result<(State, Option<PathBuf>), DiskError> {
        if let Some(parent) = &origin.parent
            && self.layout.base(parent) == self.layout.base(self.workspace)
            && let parent = Worktree::of(self.layout, parent).await?
            && let Some(State { into, base, tip, .. }) = parent.state().await?
        {
            return Ok((State { into, base, tip, ..State::default() }, Some(parent.folder)));
        }
        let at = |into, tip: String| State { into, base: tip.clone(), tip, ..State::default() };
        let current = self.main.current_branch().await?;
        if let Some(into) = origin.into.as_ref().filter(|_| origin.into != current)
            && let Some(tip) = self.main.branch_tip(into).await
        {
            return Ok((at(origin.into.clone(), tip), None));
        }
        let head = self.main.commit("HEAD").await;
        let head = head.map_err(|_| DiskError::Failed("the repository has no commit yet".into()))?;
        Ok((at(current, head), Some(self.main.root.clone())))
    }

    /// Takes on the uncommitted edits in the parent's files. A child can do without them, as long as it knows.
    async fn inherit(&self, parents: &Git<'_>, state: &mut State) -> Result<(), DiskError> {
        match parents.stage(&state.seen, &state.base, &self.keys()?).await {
            Ok(staged) => {
                state.seen = staged.tree;
                // Without its filter, such a file always differs from what git stores.
                let missing = staged.left_out.into_iter().filter(|(_, reason)| *reason != LeftOut::Filtered);
                state.start.withheld = names(missing.map(|(path, _)| path));
            }
            Err(error) => state.start.gaps.push(format!("the workspace's uncommitted edits ({error})")),
        }
        Ok(())
    }

    async fn go_on(&self, git: &Git<'_>, state: State, origin: &Origin) -> Result<State, DiskError> {
        let mut others = Vec::new();
        for commit in &origin.after {
            others.extend(self.main.commit(commit.as_str()).await.ok());
        }
        for branch in [&self.branch].into_iter().chain(&state.into) {
            others.extend(self.main.branch_tip(branch).await);
        }
        self.take_in(git, State { is_closed: false, start: Start::default(), ..state }, &others).await
    }

    /// Merges `others` into the child's branch and its files. Repeated after a crash, it writes the same files again.
    async fn take_in(&self, git: &Git<'_>, mut state: State, others: &[String]) -> Result<State, DiskError> {
        let mut tip = state.tip.clone();
        for other in others {
            let merged = self.merge(&tip, other, &format!("Merge {other:.12} into {}", self.branch)).await?;
            state.start.conflicts.extend(names(merged.conflicts));
            tip = merged.commit;
        }
        if tip != state.tip {
            let seen = git.merge_trees(&state.tip, &state.seen, &tip).await?.tree;
            let files = git.over(&self.folder).with_index(&[&state.seen]).await?;
            files.run(&["read-tree", "--reset", "-u", &state.seen, &seen]).await?;
            state.start.brought_in = names(git.changed(&state.tip, &tip).await?);
            state.seen = seen;
            state.tip = tip;
        }
        if let Some(into) = &state.into
            && let Ok(base) = self.main.run(&["merge-base", &format!("refs/heads/{into}"), &state.tip]).await
        {
            state.base = base;
        }
        state.start.inherited = names(git.changed(&state.tip, &state.seen).await?);
        // This decides only what `git status` shows there.
        let _ = self.show_child(&state.tip).await;
        self.save(&state).await.map(|()| state)
    }
}
