//! `inbox/`, where attachments are saved. It lies in the space's own `work/`, and file tools find it at the same path
//! from every workspace. A program finds each file through a link in the shared workspace, which its sandbox lets only
//! that space follow.

use std::path::{Component, Path};

use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::DiskError;

use crate::folder::{Folder, failed};
use crate::git::directory;

pub const INBOX: &str = "inbox";
const NAME_BYTES: usize = 100;

pub fn contains(path: &Path) -> bool {
    let mut parts = path.components().filter(|part| *part != Component::CurDir);
    parts.next().is_some_and(|first| first.as_os_str() == INBOX) && parts.all(|part| part != Component::ParentDir)
}

/// Saves `file` under a name that hides and replaces no other, and returns its path. `claim` is given the name before
/// there is a file.
pub fn save(
    folder: &Folder,
    file: &File,
    claim: impl FnOnce(&str) -> Result<(), DiskError>,
) -> Result<String, DiskError> {
    let name = safe_name(&file.name);
    let path = |name: &str| format!("{INBOX}/{name}");
    let mut copy = 1;
    let mut chosen = name.clone();
    // The same bytes under the same name: this call is a repeat.
    while folder.has(&path(&chosen)) && !folder.holds(&path(&chosen), &file.bytes) {
        copy += 1;
        chosen = numbered(&name, copy);
    }
    claim(&chosen)?;
    let path = path(&chosen);
    if !folder.has(&path) {
        folder.write(&path, &file.bytes)?;
    }
    Ok(path)
}

/// Lets programs in the workspace `shared` find the file that is at `path` in the space's `own` folder.
pub fn link(shared: &Path, own: &Path, path: &str) -> Result<(), DiskError> {
    let target = own.join(path);
    let folder = Folder::at(shared.to_owned()).map_err(failed(path))?;
    // A project may have an `inbox/` of its own, which git must go on seeing.
    directory::exclude(shared, if folder.has_files_in_inbox() { path } else { INBOX });
    folder.link(path, &target).map_err(failed(path))
}

/// Removes the links to `target` and to all within it, which still tell the files' names.
pub fn unlink_all(shared: &Path, target: &Path) -> Result<(), DiskError> {
    let Ok(folder) = Folder::at(shared.to_owned()) else { return Ok(()) };
    folder.remove_links(INBOX, target).map_err(failed(INBOX))
}

/// A name that is no path, no hidden file and no option, and that keeps its ending.
fn safe_name(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = name.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '-'), "_");
    match name[name.ceil_char_boundary(name.len().saturating_sub(NAME_BYTES))..].trim_start_matches(['.', '-']) {
        "" => "file".to_owned(),
        name => name.to_owned(),
    }
}

fn numbered(name: &str, copy: u64) -> String {
    match name.split_once('.') {
        Some((stem, ending)) => format!("{stem}-{copy}.{ending}"),
        None => format!("{name}-{copy}"),
    }
}
