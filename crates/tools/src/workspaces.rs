//! What Baton itself does on disk.

use std::collections::BTreeMap;
use std::path::PathBuf;

use async_trait::async_trait;
use baton_bot_core::ids::{SessionId, SpaceId};
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::{Changes, DiskError, GitFacts, Workspace, Workspaces};

use crate::confined::Work;
use crate::files::text_of;
use crate::folder::Folder;
use crate::git::Git;
use crate::outputs;
use crate::{Toolbox, inbox, layout, off_thread, worktree};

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
        let small = self.confined.run(Work::ShrinkPicture, &bytes).await;
        let bytes = small.map_err(|error| DiskError::Failed(error.to_string()))?;
        let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        Ok((!bytes.is_empty()).then(|| File { name: format!("{stem}-small.jpg"), bytes }))
    }

    async fn read_home(&self, space: &SpaceId, names: &[&str]) -> Result<BTreeMap<String, String>, DiskError> {
        let home = self.layout.home(space)?;
        let names = names.iter().map(ToString::to_string).collect();
        off_thread(move || read_texts(home, names)).await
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

    async fn erase_outputs(&self, space: &SpaceId, session: &SessionId) -> Result<(), DiskError> {
        outputs::erase(self.layout.home(space)?.join("outputs"), session).await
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

fn read_texts(root: PathBuf, names: Vec<String>) -> Result<BTreeMap<String, String>, DiskError> {
    let Ok(folder) = Folder::at(root) else { return Ok(BTreeMap::new()) };
    let read =
        |name: String| Some(folder.read(&name, HOME_FILE_BYTES).transpose()?.map(|bytes| (name, text_of(&bytes))));
    names.into_iter().filter_map(read).collect()
}
