//! What Baton itself does on disk.

use std::path::PathBuf;

use async_trait::async_trait;
use baton_bot_core::ids::{SessionId, SpaceId};
use baton_bot_core::job::STANDING_FILE;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::{DiskError, Home, HomeFiles, Preview, Workspace, Workspaces};
use baton_bot_core::time::Time;

use crate::erasure::{self, SpaceFiles};
use crate::folder::Folder;
use crate::git::directory;
use crate::inbox::INBOX;
use crate::{Toolbox, files, inbox, off_thread};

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
        let root = self.layout.root(workspace)?;
        let write = move |folder: &Folder| {
            if path == STANDING_FILE {
                directory::exclude(&root, &path);
            }
            folder.write(&path, &bytes)
        };
        self.layout.within(workspace, write).await
    }

    async fn save_attachment(
        &self,
        workspace: &Workspace,
        owner: &SessionId,
        file: &File,
    ) -> Result<String, DiskError> {
        let own = self.layout.own(&workspace.space)?;
        let profile = self.layout.profile(&workspace.profile)?;
        let with_programs = self.layout.shared(workspace)?.filter(|_| profile.runs_programs());
        let file = file.clone();
        let owner = owner.clone();
        let files = SpaceFiles::of(&self.layout, &workspace.space)?;
        // Two files of one name must not both find it free.
        let _turn = self.saving.lock().await;
        let save = move |folder: &Folder| {
            let path = inbox::save(folder, &file, |name| files.claim(&owner, name))?;
            directory::exclude(&own, INBOX);
            with_programs.map(|shared| inbox::link(&shared, &own, &path)).transpose()?;
            Ok(path)
        };
        self.layout.within(workspace, save).await
    }

    async fn preview(
        &self,
        workspace: &Workspace,
        owner: &SessionId,
        path: &str,
        max_bytes: usize,
    ) -> Result<Preview, DiskError> {
        files::preview(self, workspace, owner, path, max_bytes).await
    }

    async fn read_home(&self, space: &SpaceId, names: &[&str]) -> HomeFiles {
        let owned = names.iter().map(ToString::to_string).collect();
        let home = self.layout.home(space);
        let read = off_thread(move || Ok(read_files(home?, owned))).await;
        read.unwrap_or_else(|error| names.iter().map(|name| (name.to_string(), Err(error.clone()))).collect())
    }

    async fn write_home(&self, space: &SpaceId, name: &str, text: &str) -> Result<(), DiskError> {
        let name = name.to_owned();
        let text = text.to_owned();
        Folder::within(self.layout.home(space)?, move |folder| folder.write(&name, text.as_bytes())).await
    }

    async fn erase_home(&self, space: &SpaceId) -> Result<(), DiskError> {
        let home = self.layout.home(space)?;
        self.shells.close(|_, scratch| scratch.starts_with(&home)).await;
        let files = SpaceFiles::of(&self.layout, space)?;
        off_thread(move || files.erase_all()).await
    }

    async fn erase_home_until(&self, space: &SpaceId, until: Time) -> Result<(), DiskError> {
        let files = SpaceFiles::of(&self.layout, space)?;
        off_thread(move || files.erase_all_until(until)).await
    }

    async fn homes(&self) -> Result<Vec<Home>, DiskError> {
        let spaces = self.layout.options.data_dir.join("spaces");
        off_thread(move || Ok(erasure::homes(&spaces))).await
    }

    async fn erase_files(&self, space: &SpaceId, session: &SessionId, until: Time) -> Result<(), DiskError> {
        let files = SpaceFiles::of(&self.layout, space)?;
        let session = session.clone();
        // A file must not go while another session is claiming it.
        let _turn = self.saving.lock().await;
        off_thread(move || files.erase_session(&session, until)).await
    }
}

fn read_files(root: PathBuf, names: Vec<String>) -> HomeFiles {
    let Ok(folder) = Folder::at(root) else { return HomeFiles::new() };
    let read = |name: String| folder.read(&name, HOME_FILE_BYTES).transpose().map(|file| (name, file));
    names.into_iter().filter_map(read).collect()
}
