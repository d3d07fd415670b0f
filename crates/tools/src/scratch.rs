//! Folders for one job.

use std::path::PathBuf;
use std::time::Duration;

use baton_bot_core::ports::workspaces::{DiskError, Workspace};

use crate::layout::{self, Layout};
use crate::off_thread;

/// No job takes this long.
const OLD: Duration = Duration::from_secs(2 * 86_400);

/// A new folder, which goes when this is dropped.
pub struct Scratch(pub PathBuf);

impl Scratch {
    /// Also clears away those that a crash has left.
    pub async fn in_home(layout: &Layout, workspace: &Workspace) -> Result<Self, DiskError> {
        let all = layout.home(&workspace.space)?.join("scratch");
        let folder = all.join(format!("{:x}", fastrand::u32(..)));
        let scratch = Scratch(folder.clone());
        let is_old = |entry: &std::fs::DirEntry| {
            entry.metadata().and_then(|about| about.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > OLD))
        };
        let make = move || {
            layout::make(&folder)?;
            Ok(Vec::from_iter(all.read_dir().into_iter().flatten().flatten().filter(is_old).map(|old| old.path())))
        };
        off_thread(make).await?.into_iter().map(Scratch).for_each(drop);
        Ok(scratch)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        tokio::spawn(layout::remove(std::mem::take(&mut self.0)));
    }
}
