//! Commits travel between a workspace and a person's own clone as packs, which are plain data.

use baton_bot_core::ids::Commit;
use baton_bot_core::ports::workspaces::{DiskError, Workspace};

use super::Git;
use crate::Toolbox;

impl Toolbox {
    async fn repository_of(&self, workspace: &Workspace) -> Result<Git<'_>, DiskError> {
        Git::open(&self.layout, &Workspace { worktree: None, ..workspace.clone() }).await
    }

    /// `None` unless the workspace is a repository that has a commit.
    pub async fn head(&self, workspace: &Workspace) -> Option<Commit> {
        self.repository_of(workspace).await.ok()?.commit("HEAD").await.ok().map(Commit::new)
    }

    /// Those of `commits` that the workspace has.
    pub async fn known_commits(&self, workspace: &Workspace, commits: &[Commit]) -> Result<Vec<Commit>, DiskError> {
        let asked = String::from_iter(commits.iter().map(|commit| format!("{commit}\n")));
        let check = ["cat-file", "--batch-check=%(objectname) %(objecttype)"];
        let found = self.repository_of(workspace).await?.capture(&check, asked.as_bytes()).await?.into_text();
        Ok(found.lines().filter_map(|line| line.strip_suffix(" commit")).map(Commit::new).collect())
    }

    /// What a clone that has `known` lacks of `commit`. `None` if that is over `max_bytes`.
    pub async fn pack(
        &self,
        workspace: &Workspace,
        commit: &Commit,
        known: &[Commit],
        max_bytes: usize,
    ) -> Result<Option<Vec<u8>>, DiskError> {
        let git = self.repository_of(workspace).await?;
        let range = String::from_iter(known.iter().map(|known| format!("^{known}\n"))) + commit.as_str() + "\n";
        let mut pack = Some(Vec::new());
        let take = |bytes: &[u8]| {
            pack.take_if(|pack| pack.len() + bytes.len() > max_bytes);
            pack.iter_mut().for_each(|pack| pack.extend_from_slice(bytes));
        };
        let command = ["pack-objects", "--quiet", "--revs", "--thin", "--stdout"];
        let (succeeded, errors) = git.pipe(&command, range.as_bytes(), take).await?;
        if succeeded { Ok(pack) } else { Err(git.failure(&errors)) }
    }

    /// Changes no branch and no file. A ref of its own keeps the commit from being collected.
    pub async fn unpack(&self, workspace: &Workspace, commit: &Commit, pack: &[u8]) -> Result<(), DiskError> {
        let git = self.repository_of(workspace).await?;
        let indexed = git.capture(&["index-pack", "--stdin", "--fix-thin", "--strict"], pack).await;
        git.give_back().await;
        indexed?;
        let commit = git.commit(commit.as_str()).await?;
        git.change(&["update-ref", &format!("refs/baton/carried/{commit}"), &commit]).await
    }
}
