//! Workspaces and homes, in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{SessionId, SpaceId};
use baton_bot_core::job::CONVENTIONS_FILE;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::{DiskError, Home, HomeFiles, Preview, Workspace, Workspaces};
use baton_bot_core::time::Time;
use baton_bot_core::transcript::Image;
use baton_bot_runtime::Clock;

use crate::lock;

/// Its files go by `SPACE/NAME`, `SPACE/work/PATH` and `SPACE/trees/WORKTREE/PATH`.
pub struct Disk {
    clock: Clock,
    pub(crate) files: Mutex<BTreeMap<String, String>>,
    /// When each of those was last written, unless the test put it there.
    written: Mutex<BTreeMap<String, Time>>,
    /// Each attachment's file, with a session that it was sent to.
    claims: Mutex<BTreeSet<(SpaceId, SessionId, String)>>,
    /// The erasures that it has caught up with.
    erased: Mutex<BTreeSet<(SpaceId, Time)>>,
    /// How long it takes to read a session's background.
    pub(crate) delay: Mutex<Duration>,
}

pub(crate) fn key(workspace: &Workspace, path: &str) -> String {
    match &workspace.worktree {
        Some(tree) => format!("{}/trees/{tree}/{path}", workspace.space),
        None => format!("{}/work/{path}", workspace.space),
    }
}

impl Disk {
    pub fn new(clock: Clock) -> Self {
        Disk {
            clock,
            files: Mutex::default(),
            written: Mutex::default(),
            claims: Mutex::default(),
            erased: Mutex::default(),
            delay: Mutex::default(),
        }
    }

    fn store(&self, key: String, text: &str) {
        lock(&self.written).insert(key.clone(), self.clock.now());
        lock(&self.files).insert(key, text.into());
    }

    fn erase(&self, is_meant: impl Fn(&str) -> bool, until: Time) {
        let written = lock(&self.written);
        lock(&self.files).retain(|key, _| !is_meant(key) || written.get(key).is_some_and(|at| *at > until));
    }

    pub fn file(&self, workspace: &Workspace, path: &str) -> Option<String> {
        lock(&self.files).get(&key(workspace, path)).cloned()
    }

    pub fn put(&self, workspace: &Workspace, path: &str, text: &str) {
        self.store(key(workspace, path), text);
    }

    pub fn edit(&self, path: &str, change: impl FnOnce(&str) -> String) {
        lock(&self.files).entry(path.into()).and_modify(|text| *text = change(text));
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

    async fn save_attachment(
        &self,
        workspace: &Workspace,
        owner: &SessionId,
        file: &File,
    ) -> Result<String, DiskError> {
        let path = format!("inbox/{}", file.name);
        lock(&self.claims).insert((workspace.space.clone(), owner.clone(), key(workspace, &path)));
        self.write(workspace, &path, &file.bytes).await.map(|()| path)
    }

    /// Files here are text, so a picture is told by its name, and no PDF is sound.
    async fn preview(
        &self,
        workspace: &Workspace,
        _: &SessionId,
        path: &str,
        max_bytes: usize,
    ) -> Result<Preview, DiskError> {
        if path.ends_with(".pdf") {
            return Err(DiskError::Failed(format!("{path} cannot be read: it is damaged")));
        }
        if path.ends_with(".png") {
            return Ok(Preview::Picture(Image {
                path: path.into(),
                media_type: "image/png".into(),
                bytes: Vec::new(),
            }));
        }
        Ok(self.file(workspace, path).filter(|text| text.len() <= max_bytes).map_or(Preview::Nothing, Preview::Text))
    }

    async fn read_home(&self, space: &SpaceId, names: &[&str]) -> HomeFiles {
        let files = lock(&self.files);
        let read = |name: &&str| Some((name.to_string(), Ok(files.get(&format!("{space}/{name}"))?.clone().into())));
        names.iter().filter_map(read).collect()
    }

    async fn write_home(&self, space: &SpaceId, name: &str, text: &str) -> Result<(), DiskError> {
        self.store(format!("{space}/{name}"), text);
        Ok(())
    }

    async fn erase_home(&self, space: &SpaceId) -> Result<(), DiskError> {
        lock(&self.files).retain(|path, _| !path.starts_with(&format!("{space}/")));
        Ok(())
    }

    async fn erase_home_until(&self, space: &SpaceId, until: Time) -> Result<(), DiskError> {
        if lock(&self.erased).insert((space.clone(), until)) {
            self.erase(|key| key.starts_with(&format!("{space}/")), until);
        }
        Ok(())
    }

    /// Only those with attachments.
    async fn homes(&self) -> Result<Vec<Home>, DiskError> {
        let mut homes = BTreeMap::<_, BTreeSet<_>>::new();
        for (space, owner, _) in lock(&self.claims).iter() {
            homes.entry(space.clone()).or_default().insert(owner.short().to_owned());
        }
        Ok(homes.into_iter().map(|(space, sessions)| Home { space, sessions }).collect())
    }

    async fn erase_files(&self, space: &SpaceId, session: &SessionId, until: Time) -> Result<(), DiskError> {
        let claims = lock(&self.claims);
        self.erase(|key| claims.contains(&(space.clone(), session.clone(), key.to_owned())), until);
        Ok(())
    }
}
