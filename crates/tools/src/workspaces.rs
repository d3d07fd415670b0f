//! What Baton itself does on disk.

use std::collections::BTreeMap;
use std::path::PathBuf;

use async_trait::async_trait;
use baton_bot_core::ids::SpaceId;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::{Changes, DiskError, GitFacts, Workspace, Workspaces};

use crate::files::text_of;
use crate::folder::Folder;
use crate::git::Git;
use crate::{Toolbox, inbox, layout, off_thread, picture, worktree};

const HOME_FILE_BYTES: u64 = 4_000_000;

#[async_trait]
impl Workspaces for Toolbox {
    async fn read(&self, workspace: &Workspace, path: &str, max_bytes: u64) -> Result<Option<Vec<u8>>, DiskError> {
        let root = self.layout.root(workspace)?;
        let own = self.layout.own(&workspace.space)?;
        let path = path.to_owned();
        let open = move || Folder::at(root).and_then(|folder| folder.with_inbox_in(&own));
        off_thread(move || open().map_or(Ok(None), |folder| folder.read(&path, max_bytes))).await
    }

    async fn write(&self, workspace: &Workspace, path: &str, bytes: &[u8]) -> Result<(), DiskError> {
        let path = path.to_owned();
        let bytes = bytes.to_owned();
        self.layout.within(workspace, move |folder| folder.write(&path, &bytes)).await
    }

    async fn save_attachment(&self, workspace: &Workspace, file: &File) -> Result<String, DiskError> {
        let own = self.layout.own(&workspace.space)?;
        let profile = self.layout.profile(&workspace.profile)?;
        let with_programs = profile.workspace.clone().filter(|_| profile.runs_programs());
        let file = file.clone();
        // Two files of one name must not both find it free.
        let _turn = self.saving.lock().await;
        let save = move |folder: &Folder| {
            let path = inbox::save(folder, &file)?;
            with_programs.map(|shared| inbox::link(&shared, &own, &path)).transpose()?;
            Ok(path)
        };
        self.layout.within(workspace, save).await
    }

    async fn shrink_picture(&self, File { name, bytes }: File) -> Result<Option<File>, DiskError> {
        let turn = self.shrinking.clone().lock_owned().await;
        let shrink = move || {
            let _turn = turn;
            picture::shrink(&bytes)
        };
        let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        Ok(off_thread(shrink).await?.map(|bytes| File { name: format!("{stem}-small.jpg"), bytes }))
    }

    async fn read_home(&self, space: &SpaceId, names: &[&str]) -> Result<BTreeMap<String, String>, DiskError> {
        let home = self.layout.home(space)?;
        let names = owned(names);
        off_thread(move || read_texts(home, names)).await
    }

    async fn read_background(
        &self,
        workspace: &Workspace,
        home: &[&str],
        path: &str,
        max_bytes: u64,
    ) -> (BTreeMap<String, String>, Option<Vec<u8>>) {
        let folder = self.layout.home(&workspace.space);
        let root = self.layout.root(workspace);
        let names = owned(home);
        let path = path.to_owned();
        let read = move || {
            let texts = folder.and_then(|folder| read_texts(folder, names));
            let file = root.and_then(|root| read_file(root, &path, max_bytes));
            Ok((texts.unwrap_or_default(), file.unwrap_or_default()))
        };
        off_thread(read).await.unwrap_or_default()
    }

    async fn write_home(&self, space: &SpaceId, name: &str, text: &str) -> Result<(), DiskError> {
        let name = name.to_owned();
        let text = text.to_owned();
        Folder::within(self.layout.home(space)?, move |folder| folder.write(&name, text.as_bytes())).await
    }

    async fn erase_home(&self, space: &SpaceId) -> Result<(), DiskError> {
        let home = self.layout.home(space)?;
        self.shells.close(|_, scratch| scratch.starts_with(&home)).await;
        let own = self.layout.own(space)?;
        let shared =
            Vec::from_iter(self.layout.options.profiles.values().filter_map(|profile| profile.workspace.clone()));
        off_thread(move || shared.iter().try_for_each(|shared| inbox::unlink_all(shared, &own))).await?;
        layout::remove(home).await
    }

    async fn git_facts(&self, workspace: &Workspace) -> Option<GitFacts> {
        self.migrate_worktree(workspace).await.ok()?;
        Git::open(&self.layout, workspace).await.ok()?.facts().await.ok()
    }

    async fn open_worktree(&self, workspace: &Workspace) -> Result<bool, DiskError> {
        self.migrate_worktree(workspace).await?;
        let _turn = self.branching.lock().await;
        worktree::open(&self.layout, workspace).await
    }

    async fn close_worktree(&self, workspace: &Workspace) -> Result<Option<Changes>, DiskError> {
        self.migrate_worktree(workspace).await?;
        let _turn = self.branching.lock().await;
        worktree::close(&self.layout, workspace).await
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

fn read_file(root: PathBuf, path: &str, max_bytes: u64) -> Result<Option<Vec<u8>>, DiskError> {
    Folder::at(root).map_or(Ok(None), |folder| folder.read(path, max_bytes))
}

fn read_texts(root: PathBuf, names: Vec<String>) -> Result<BTreeMap<String, String>, DiskError> {
    let Ok(folder) = Folder::at(root) else { return Ok(BTreeMap::new()) };
    let read =
        |name: String| Some(folder.read(&name, HOME_FILE_BYTES).transpose()?.map(|bytes| (name, text_of(&bytes))));
    names.into_iter().filter_map(read).collect()
}
