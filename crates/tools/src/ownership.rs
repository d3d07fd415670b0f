//! A workspace may be another user's, who must be able to use what Baton makes there, whatever Baton's umask.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use cap_std::fs::{Dir, Metadata, MetadataExt, Permissions, PermissionsExt};
use rustix::fs::{AtFlags, Gid, Mode, Uid, chownat};
use rustix::process::{geteuid, umask};

use crate::off_thread;

/// The owner of a folder that is not Baton's.
pub struct Owner {
    user: u32,
    group: u32,
    /// The folder's own, except that strangers may never write.
    mode: u32,
}

impl Owner {
    /// `None` also for root, who can use anything.
    pub fn of(folder: &Dir) -> Option<Owner> {
        let about = folder.dir_metadata().ok().filter(|about| !is_ours(about) && about.uid() != 0)?;
        Some(Owner { user: about.uid(), group: about.gid(), mode: about.mode() & 0o775 })
    }

    /// For a file or folder that Baton has just made, perhaps in the place of an `old` one.
    pub fn receive(&self, folder: &Dir, path: &Path, old: Option<&Metadata>) -> io::Result<()> {
        let mode = match old {
            // It may now be Baton's, so its group writes wherever it could read.
            Some(old) => old.mode() & 0o777 | (old.mode() & 0o040) >> 1 & self.mode,
            None if folder.is_dir(path) => self.mode | 0o700,
            None => self.mode & 0o666 | 0o600,
        };
        folder.set_permissions(path, Permissions::from_mode(mode))?;
        let parent = folder.open_dir(Path::new(".").join(path.parent().unwrap_or(path)))?;
        self.take(&parent, Path::new(path.file_name().unwrap_or_default()));
        Ok(())
    }

    /// Only root can give a file away. Others can give it the group through which they share the folder.
    fn take(&self, parent: &Dir, name: &Path) {
        let user = geteuid().is_root().then(|| Uid::from_raw(self.user));
        let _ = chownat(parent, name, user, Some(Gid::from_raw(self.group)), AtFlags::SYMLINK_NOFOLLOW);
    }

    fn take_all(&self, folder: &Dir, since: i64) {
        for entry in folder.entries().into_iter().flatten().flatten() {
            let Ok(about) = entry.metadata() else { continue };
            // A file with several names may also be one outside.
            if is_ours(&about) && about.ctime() >= since && (about.is_dir() || about.nlink() == 1) {
                self.take(folder, Path::new(&entry.file_name()));
            }
            if let Some(inner) = about.is_dir().then(|| entry.open_dir().ok()).flatten() {
                self.take_all(&inner, since);
            }
        }
    }
}

fn is_ours(about: &Metadata) -> bool {
    about.uid() == geteuid().as_raw()
}

fn open(folder: &Path) -> Option<Dir> {
    Dir::open_ambient_dir(folder, cap_std::ambient_authority()).ok().filter(|_| !folder.is_symlink())
}

/// Has this process, and all that it starts, make files as open as the folder that it runs in.
pub fn follow_current_folder() {
    if let Some(owner) = open(Path::new(".")).as_ref().and_then(Owner::of) {
        umask(Mode::from_raw_mode((!owner.mode & 0o077) as _));
    }
}

/// Gives a folder's owner what Baton's programs have made in it, ever or `since` then.
pub async fn give_back_all(folder: PathBuf, since: Option<SystemTime>) {
    // File times come from a coarser clock.
    let since = since.and_then(|since| since.duration_since(UNIX_EPOCH).ok()).map_or(0, |since| since.as_secs() - 1);
    let give = move || {
        if let Some(folder) = open(&folder)
            && let Some(owner) = Owner::of(&folder)
        {
            owner.take_all(&folder, since.cast_signed());
        }
        Ok(())
    };
    let _ = off_thread(give).await;
}
