//! Keeps all that Baton has in `data_dir` for its own user alone.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use baton_bot_runtime::make_private_folder;
pub use baton_bot_runtime::private_file;

/// How the names of Baton's own files and folders begin. Closing a folder closes all within it.
const OWN_NAMES: [&str; 8] = ["baton.db", "chat.log", "delegation", "mcp", "ollama", "replica-", "spaces", "terminal-"];
const GROUP_AND_OTHERS: u32 = 0o077;
const STICKY: u32 = 0o1000;

/// Makes the folder, and closes whatever an older Baton or a copy has left open in it.
pub fn prepare(folder: &Path) -> Result<()> {
    let prepared = make_private_folder(folder).and_then(|()| close_all(folder));
    prepared.with_context(|| format!("cannot make the data folder {}", folder.display()))
}

fn close_all(folder: &Path) -> io::Result<()> {
    let mut is_shared = folder.metadata()?.permissions().mode() & STICKY != 0;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if !OWN_NAMES.iter().any(|own| name.as_encoded_bytes().starts_with(own.as_bytes())) {
            is_shared = true;
        } else if !entry.path().is_symlink() {
            close(&entry.path());
        }
    }
    // A folder that holds other things too is not ours to close.
    if !is_shared {
        close(folder);
    }
    Ok(())
}

fn close(path: &Path) {
    // This fails for what has just been removed, or belongs to another user, as the root of a volume may.
    if let Ok(mode) = path.metadata().map(|about| about.permissions().mode())
        && mode & GROUP_AND_OTHERS != 0
    {
        let _ = fs::set_permissions(path, Permissions::from_mode(mode & !GROUP_AND_OTHERS));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn an_existing_folder_is_closed_unless_it_holds_other_things() {
        for (other, expected) in [(None, 0o700), (Some("notes"), 0o755)] {
            let home = tempfile::tempdir().unwrap();
            let folder = home.path().join("data");
            for name in ["", "delegation", "replica-1"].into_iter().chain(other) {
                fs::create_dir(folder.join(name)).unwrap();
                fs::set_permissions(folder.join(name), Permissions::from_mode(0o755)).unwrap();
            }
            prepare(&folder).unwrap();
            assert_eq!(mode(&folder.join("delegation")), 0o700);
            assert_eq!(mode(&folder.join("replica-1")), 0o700);
            assert_eq!(mode(&folder), expected);
            assert_eq!(mode(&folder.join(other.unwrap_or_default())), expected);
        }
    }
}
