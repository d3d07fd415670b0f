//! Workspaces and homes, in memory. A workspace with a file `.git` is a repository.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{SessionId, SpaceId};
use baton_bot_core::job::CONVENTIONS_FILE;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::{Changes, DiskError, GitFacts, Workspace, Workspaces};

use crate::lock;

/// Its files go by `SPACE/NAME`, `SPACE/work/PATH` and `SPACE/trees/WORKTREE/PATH`.
#[derive(Default)]
pub struct Disk {
    pub(crate) files: Mutex<BTreeMap<String, String>>,
    /// How long it takes to read a session's background.
    pub(crate) delay: Mutex<Duration>,
}

fn key(workspace: &Workspace, path: &str) -> String {
    match &workspace.worktree {
        Some(tree) => format!("{}/trees/{tree}/{path}", workspace.space),
        None => format!("{}/work/{path}", workspace.space),
    }
}

impl Disk {
    pub fn file(&self, workspace: &Workspace, path: &str) -> Option<String> {
        lock(&self.files).get(&key(workspace, path)).cloned()
    }

    pub fn put(&self, workspace: &Workspace, path: &str, text: &str) {
        lock(&self.files).insert(key(workspace, path), text.into());
    }

    pub fn edit(&self, path: &str, change: impl FnOnce(&str) -> String) {
        lock(&self.files).entry(path.into()).and_modify(|text| *text = change(text));
    }

    fn branch(&self, workspace: &Workspace) -> Option<String> {
        self.file(&Workspace { worktree: None, ..workspace.clone() }, ".git")
    }
}

#[async_trait]
impl Workspaces for Disk {
    async fn read(&self, workspace: &Workspace, path: &str, max_bytes: u64) -> Result<Option<Vec<u8>>, DiskError> {
        if path.contains("..") {
            return Err(DiskError::Outside(path.into()));
        }
        if path == CONVENTIONS_FILE {
            let delay = *lock(&self.delay);
            tokio::time::sleep(delay).await;
        }
        match self.file(workspace, path) {
            Some(text) if text.len() as u64 > max_bytes => Err(DiskError::TooLarge { path: path.into(), max_bytes }),
            file => Ok(file.map(String::into_bytes)),
        }
    }

    async fn write(&self, workspace: &Workspace, path: &str, bytes: &[u8]) -> Result<(), DiskError> {
        self.put(workspace, path, &String::from_utf8_lossy(bytes));
        Ok(())
    }

    async fn save_attachment(&self, workspace: &Workspace, file: &File) -> Result<String, DiskError> {
        let path = format!("inbox/{}", file.name);
        self.write(workspace, &path, &file.bytes).await.map(|()| path)
    }

    async fn shrink_picture(&self, _: File) -> Result<Option<File>, DiskError> {
        Ok(None)
    }

    async fn read_home(&self, space: &SpaceId, names: &[&str]) -> Result<BTreeMap<String, String>, DiskError> {
        let files = lock(&self.files);
        Ok(names
            .iter()
            .filter_map(|name| Some(((*name).to_owned(), files.get(&format!("{space}/{name}"))?.clone())))
            .collect())
    }

    async fn write_home(&self, space: &SpaceId, name: &str, text: &str) -> Result<(), DiskError> {
        lock(&self.files).insert(format!("{space}/{name}"), text.into());
        Ok(())
    }

    async fn erase_home(&self, space: &SpaceId) -> Result<(), DiskError> {
        lock(&self.files).retain(|path, _| !path.starts_with(&format!("{space}/")));
        Ok(())
    }

    /// The desk stores none.
    async fn erase_outputs(&self, _: &SpaceId, _: &SessionId) -> Result<(), DiskError> {
        Ok(())
    }

    async fn git_facts(&self, workspace: &Workspace) -> Option<GitFacts> {
        Some(GitFacts { branch: self.branch(workspace)?, ..GitFacts::default() })
    }

    async fn open_worktree(&self, workspace: &Workspace) -> Result<bool, DiskError> {
        match self.branch(workspace).as_deref() {
            Some("baton") => Err(DiskError::Failed("the branch baton is in the way".into())),
            branch => Ok(branch.is_some()),
        }
    }

    async fn close_worktree(&self, workspace: &Workspace) -> Result<Option<Changes>, DiskError> {
        let changed = lock(&self.files).keys().filter(|path| path.starts_with(&key(workspace, ""))).count();
        let branch = format!("baton/{}", workspace.worktree.clone().unwrap_or_default());
        Ok((changed > 0).then(|| Changes { branch, stat: format!("{changed} changed") }))
    }
}
