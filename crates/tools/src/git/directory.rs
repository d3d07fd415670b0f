//! Where a checkout keeps its objects and branches.

use std::fs;
use std::path::{Path, PathBuf};

use baton_bot_core::encoding::text_of;

use crate::folder::Folder;

/// The line before each pattern that Baton adds.
pub const OWN_PATTERN: &str = "# Baton's own\n";
const POINTER_BYTES: u64 = 8192;
const EXCLUDE_BYTES: u64 = 4_000_000;

pub fn of(root: &Path) -> PathBuf {
    of_linked(root).unwrap_or_else(|| root.join(".git"))
}

/// The git directory that a linked worktree shares. A model may have written the `.git` file, so it counts only if
/// that directory lists this worktree.
pub fn of_linked(root: &Path) -> Option<PathBuf> {
    let pointer = root.join(".git");
    let record = root.join(read_pointer(&pointer)?.strip_prefix("gitdir: ")?).canonicalize().ok()?;
    let way_back = record.join(read_pointer(&record.join("gitdir"))?).canonicalize().ok()?;
    let shared = record.parent().filter(|records| records.ends_with("worktrees"))?.parent()?;
    let is_repository = shared.join("HEAD").is_file() && shared.join("objects").is_dir();
    (way_back == pointer && is_repository && !record.starts_with(root)).then(|| shared.to_owned())
}

fn read_pointer(file: &Path) -> Option<String> {
    fs::symlink_metadata(file).ok().filter(|about| about.is_file() && about.len() < POINTER_BYTES)?;
    Some(fs::read_to_string(file).ok()?.trim_end().to_owned())
}

/// Keeps a path of Baton's own out of `git status`, if `root` is a checkout.
pub fn exclude(root: &Path, path: &str) {
    let directory = of(root);
    let Ok(folder) = Folder::at(directory.clone()) else { return };
    let Ok(old) = folder.read("info/exclude", EXCLUDE_BYTES) else { return };
    let old = old.unwrap_or_default();
    let pattern = format!("/{path}");
    if directory.is_symlink() || text_of(&old).lines().any(|line| line == pattern) {
        return;
    }
    let added = format!("\n{OWN_PATTERN}{pattern}\n");
    if let Err(error) = folder.write("info/exclude", &[old.trim_ascii_end(), added.as_bytes()].concat()) {
        tracing::warn!(%error, "a file of Baton's shows in git status");
    }
}
