//! Git, in memory. A workspace with a file `.git` is a repository, on the branch that the file names. A commit is the
//! digest of a worktree's files. A check takes five seconds, and passes if some file holds its command's text.

use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::change::{Change, Committed, LeftOut, Origin, Start};
use baton_bot_core::check::{Check, CheckRun, CheckedWork};
use baton_bot_core::ids::{Commit, digest};
use baton_bot_core::ports::repositories::Repositories;
use baton_bot_core::ports::workspaces::{DiskError, GitFacts, Workspace};
use baton_bot_core::review::{Fate, Landing, Obstacle, Settled};

use crate::disk::{Disk, key};
use crate::lock;

const CHECK_TAKES: Duration = Duration::from_secs(5);
const SECRET_FILE: &str = ".env";

fn shared(workspace: &Workspace) -> Workspace {
    Workspace { worktree: None, ..workspace.clone() }
}

impl Disk {
    fn branch(&self, workspace: &Workspace) -> Option<String> {
        self.file(&shared(workspace), ".git")
    }

    /// Each path with its text.
    fn committed_files(&self, workspace: &Workspace) -> Vec<(String, String)> {
        let folder = key(workspace, "");
        let files = lock(&self.files);
        let own = files.iter().filter_map(|(path, text)| Some((path.strip_prefix(&folder)?.to_owned(), text.clone())));
        own.filter(|(path, _)| path != SECRET_FILE).collect()
    }

    pub(crate) fn commit(&self, workspace: &Workspace) -> Committed {
        let files = self.committed_files(workspace);
        let change = (!files.is_empty()).then(|| Change {
            branch: format!("baton/{}", workspace.worktree.clone().unwrap_or_default()),
            into: self.branch(workspace),
            base: Commit::default(),
            commit: Commit::new(digest(&format!("{files:?}"))),
            stat: format!("{} changed", files.len()),
            files: files.into_iter().map(|(path, _)| path).collect(),
        });
        let left_out = Vec::from_iter(self.file(workspace, SECRET_FILE).map(|_| (LeftOut::Secret, SECRET_FILE.into())));
        Committed { is_removed: change.is_none() && left_out.is_empty(), change, left_out, ..Committed::default() }
    }
}

#[async_trait]
impl Repositories for Disk {
    async fn git_facts(&self, workspace: &Workspace) -> Option<GitFacts> {
        Some(GitFacts { branch: self.branch(workspace)?, ..GitFacts::default() })
    }

    /// Each commit that it comes after stands for a file that was brought in.
    async fn open_worktree(&self, workspace: &Workspace, origin: &Origin) -> Result<Option<Start>, DiskError> {
        let brought_in = origin.after.iter().map(|commit| format!("the files of {}", commit.short())).collect();
        match self.branch(workspace).as_deref() {
            Some("baton") => Err(DiskError::Failed("the branch baton is in the way".into())),
            branch => Ok(branch.map(|_| Start { brought_in, ..Start::default() })),
        }
    }

    async fn run_checks(&self, workspace: &Workspace, work: &CheckedWork) -> Result<Vec<CheckRun>, DiskError> {
        let commit = self.commit(workspace).change.map(|change| change.commit).filter(|_| workspace.worktree.is_some());
        let is_needed = commit.is_some() || work.even_unchanged || workspace.worktree.is_none();
        let mut runs = Vec::new();
        for Check { command, .. } in work.checks.iter().filter(|_| is_needed) {
            let passes = self.committed_files(workspace).iter().any(|(_, text)| text.contains(command));
            tokio::time::sleep(CHECK_TAKES).await;
            runs.push(CheckRun {
                command: command.clone(),
                exit_code: Some((!passes).into()),
                took: CHECK_TAKES,
                commit: commit.clone(),
                output: if passes { String::new() } else { format!("no file has {command}") },
            });
            if !passes {
                break;
            }
        }
        Ok(runs)
    }

    /// It conflicts with any file of the same name and another text.
    async fn accept(&self, workspace: &Workspace, change: &Change, landing: &Landing) -> Result<Settled, Obstacle> {
        tokio::time::sleep(CHECK_TAKES).await;
        if let Landing::PullRequest { title, body, .. } = landing {
            self.put(&shared(workspace), "pull-request", &format!("{title}\n{body}"));
            return Ok(Fate::PullRequest { url: "https://forge.test/pulls/1".into() }.into());
        }
        let files = self.committed_files(workspace);
        let differs =
            |(path, text): &&(String, String)| self.file(&shared(workspace), path).is_some_and(|old| old != *text);
        if let Some((path, _)) = files.iter().find(differs) {
            return Err(Obstacle::Conflicts(vec![path.clone()]));
        }
        files.iter().for_each(|(path, text)| self.put(&shared(workspace), path, text));
        Ok(Fate::Merged { into: change.into.clone().unwrap_or_default() }.into())
    }

    async fn discard(&self, workspace: &Workspace, _: Option<&Commit>) -> Result<(), DiskError> {
        lock(&self.files).retain(|path, _| !path.starts_with(&key(workspace, "")));
        Ok(())
    }

    async fn close_worktree(&self, workspace: &Workspace, _: &str) -> Result<Committed, DiskError> {
        Ok(self.commit(workspace))
    }

    async fn diff(&self, workspace: &Workspace, _: &Change) -> Result<String, DiskError> {
        Ok(self.committed_files(workspace).iter().map(|(path, text)| format!("+++ {path}\n+{text}\n")).collect())
    }
}
