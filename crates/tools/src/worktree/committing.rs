//! Commits what a child has left. Each step bears being repeated, so a crash leaves one commit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use baton_bot_core::change::{Change, Committed, LeftOut, is_test};
use baton_bot_core::ids::Commit;
use baton_bot_core::ports::workspaces::DiskError;

use super::{State, Worktree};
use crate::git::{DIFF, Git, NAMES, names};

/// Of a change's files, and of those left out, so many are named.
const NAMED_FILES: usize = 100;

impl Worktree<'_> {
    /// Commits, and removes a worktree that holds nothing.
    pub async fn close(&self, message: &str) -> Result<Committed, DiskError> {
        let (git, mut state) = self.load().await?;
        let left_out = self.record(&git, &mut state, message).await?;
        state.is_closed = true;
        self.save(&state).await?;
        let mut committed = self.publish(&git, &state, left_out).await?;
        // What a command has made there may be past removing.
        let _ = git.remove_temporary_files().await;
        if !state.has_work {
            self.remove_branch(&state.tip).await;
            committed.is_removed = committed.left_out.is_empty() && !self.has_own_objects().await;
        }
        if committed.is_removed {
            self.remove().await?;
        }
        Ok(committed)
    }

    /// The commit that closing would leave at the tip, and whether that holds a change. It is on no branch yet, so an
    /// attempt that fails its check leaves no history.
    pub async fn draft(&self, message: &str) -> Result<(String, bool), DiskError> {
        let (git, mut state) = self.load().await?;
        let staged = git.over(&self.folder).stage(&state.seen, &state.base, &self.keys()?).await?;
        let tree = git.merge_trees(&state.seen, &state.tip, &staged.tree).await?.tree;
        if tree == git.tree_of(&state.tip).await? {
            return Ok((state.tip, state.has_work));
        }
        let commit = self.commit_tree(&git, &state, &tree, message).await?;
        state.checked = Some(commit.clone());
        self.save(&state).await.map(|()| (commit, true))
    }

    pub(super) async fn load(&self) -> Result<(Git<'_>, State), DiskError> {
        let state = self.state().await?.ok_or_else(|| DiskError::Failed("the worktree is gone".into()))?;
        Ok((self.private_git().await?, state))
    }

    /// Makes `state.tip` hold the child's change, and returns what it cannot hold.
    pub(super) async fn record(
        &self,
        git: &Git<'_>,
        state: &mut State,
        message: &str,
    ) -> Result<BTreeMap<PathBuf, LeftOut>, DiskError> {
        let files = git.over(&self.folder);
        let mut staged = files.stage(&state.seen, &state.base, &self.keys()?).await?;
        let merged = git.merge_trees(&state.seen, &state.tip, &staged.tree).await?;
        if merged.tree != git.tree_of(&state.tip).await? {
            state.tip = self.commit_tree(git, state, &merged.tree, message).await?;
            state.mixed.extend(names(merged.conflicts));
            state.has_work = true;
        }
        state.seen = staged.tree;
        state.checked = None;
        state.unsaved = names(staged.left_out.keys().take(NAMED_FILES).cloned());
        self.save(state).await?;
        staged.left_out.extend(files.ignored(&state.seen).await?.into_iter().map(|path| (path, LeftOut::Ignored)));
        Ok(staged.left_out)
    }

    /// On top of the child's own commits, if those can be kept.
    async fn commit_tree(&self, git: &Git<'_>, state: &State, tree: &str, message: &str) -> Result<String, DiskError> {
        if let Some(checked) = &state.checked
            && git.tree_of(checked).await.is_ok_and(|found| found == tree)
        {
            return Ok(checked.clone());
        }
        let mut with_childs = git.clone();
        with_childs.set("GIT_ALTERNATE_OBJECT_DIRECTORIES", &format!("{:?}", self.folder.join(".git/objects")));
        let (git, parent) = match self.own_commits(&with_childs, state, tree).await {
            Ok(Some(head)) => (&with_childs, head),
            _ => (git, state.tip.clone()),
        };
        let commit = match git.tree_of(&parent).await? == tree {
            true => parent,
            false => git.run(&["commit-tree", "-p", &parent, "-m", message, tree]).await?,
        };
        self.main.receive(git, &commit, &[&state.tip]).await.map(|()| commit)
    }

    /// The child's `HEAD`, unless its history holds what the change must not: a path that was left out, an inherited
    /// edit or a key.
    async fn own_commits(&self, git: &Git<'_>, state: &State, tree: &str) -> Result<Option<String>, DiskError> {
        let head = Git::open(self.layout, self.workspace).await?.commit("HEAD").await?;
        if head == state.tip || !git.is_ancestor(&state.tip, &head).await {
            return Ok(None);
        }
        let range = format!("{}..{head}", state.tip);
        let log = ["log", "-m", "--no-ext-diff", "--no-textconv", &range];
        let touched = git.paths(&[&log[..], &NAMES, &["--format="]].concat()).await?;
        let changed = BTreeSet::from_iter(git.changed(&state.tip, tree).await?);
        let inherited = BTreeSet::from_iter(git.changed(&state.tip, &state.seen).await?);
        let patches = git.capture(&[&log[..], &["--patch", "--text"]].concat(), &[]).await?.into_bytes();
        let keys = self.keys()?;
        let is_clean = patches.is_some_and(|patches| keys.found_in(&patches).is_empty());
        let is_all_its_own = touched.iter().all(|path| changed.contains(path) && !inherited.contains(path));
        Ok((is_clean && is_all_its_own).then_some(head))
    }

    /// Puts the work on its branch, and describes it.
    pub(super) async fn publish(
        &self,
        git: &Git<'_>,
        state: &State,
        left_out: BTreeMap<PathBuf, LeftOut>,
    ) -> Result<Committed, DiskError> {
        let mut left_out =
            Vec::from_iter(left_out.into_iter().map(|(path, reason)| (reason, path.display().to_string())));
        left_out.sort();
        left_out.truncate(NAMED_FILES);
        let mut committed = Committed { left_out, ..Committed::default() };
        if !state.has_work {
            return Ok(committed);
        }
        self.move_branch(&state.tip).await?;
        let _ = self.show_child(&state.tip).await;
        let range = [&state.base, &state.tip, "--"];
        let stat = git.run(&[&DIFF[..], &["--shortstat"], &range].concat()).await?;
        let mut files = names(git.changed(&state.base, &state.tip).await?);
        files.sort_by_key(|file| !is_test(file));
        files.truncate(NAMED_FILES);
        committed.unresolved = names(git.paths(&[&DIFF[..], &NAMES, &["-G^<{7} "], &range].concat()).await?);
        committed.mixed = state.mixed.iter().cloned().collect();
        committed.change = Some(Change {
            branch: self.branch.clone(),
            into: state.into.clone(),
            base: Commit::new(&state.base),
            commit: Commit::new(&state.tip),
            stat: if stat.is_empty() { "0 files changed".into() } else { stat.trim().into() },
            files,
        });
        Ok(committed)
    }

    /// Commits on other branches, stashes and staged files all leave some.
    async fn has_own_objects(&self) -> bool {
        let counts = async { Git::open(self.layout, self.workspace).await?.run(&["count-objects", "-v"]).await };
        let is_empty =
            |counts: &str| ["count: 0", "in-pack: 0"].iter().all(|none| counts.lines().any(|line| line == *none));
        counts.await.is_ok_and(|counts| !is_empty(&counts))
    }
}
