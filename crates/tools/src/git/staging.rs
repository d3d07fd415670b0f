//! Turns a folder's files into a tree, without those that must never be committed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use baton_bot_core::change::LeftOut;
use baton_bot_core::ports::workspaces::DiskError;

use super::{DIFF, Git, NAMES, listed};
use crate::folder::Folder;
use crate::secret_files::{Keys, SecretFile};
use crate::{inbox, walk};

/// The most that GitHub takes.
const FILE_BYTES: u64 = 100_000_000;

pub struct Staged {
    pub tree: String,
    /// The tree has these as they were before.
    pub left_out: BTreeMap<PathBuf, LeftOut>,
}

enum Finding {
    LeftOut(LeftOut),
    /// The file holds these, which may have been there before.
    Keys(BTreeSet<String>),
}

impl Git<'_> {
    /// The work tree as a change to the tree `before`. Filters also count as the commit `base` has them, since whoever
    /// changed the files could change `.gitattributes`.
    pub async fn stage(&self, before: &str, base: &str, keys: &Keys) -> Result<Staged, DiskError> {
        let git = self.with_index(&[before]).await?;
        // `git add` would look into submodules.
        let changed = git.paths(&[&DIFF[..], &NAMES, &[before, "--"]].concat()).await?;
        let new = git.paths(&["ls-files", "-z", "--others", "--exclude-standard"]).await?;
        let mut paths = [changed, new].concat();

        let mut left_out = BTreeMap::new();
        let (candidates, keys) = (paths.clone(), keys.clone());
        let inspect_all = move |folder: &Folder| {
            Ok(Vec::from_iter(candidates.into_iter().filter_map(|path| Some((inspect(folder, &path, &keys)?, path)))))
        };
        for (finding, path) in Folder::within(self.root.clone(), inspect_all).await? {
            match finding {
                Finding::LeftOut(reason) => drop(left_out.insert(path, reason)),
                Finding::Keys(found) => {
                    let old = git.run(&["cat-file", "blob", &format!("{before}:{}", path.display())]).await;
                    let is_known = old.is_ok_and(|old| found.iter().all(|key| old.contains(key)));
                    left_out.extend((!is_known).then_some((path, LeftOut::Secret)));
                }
            }
        }
        let filtered = [git.filtered(&paths, &[]).await?, self.filtered_in(base, &paths).await?].concat();
        left_out.extend(filtered.into_iter().map(|path| (path, LeftOut::Filtered)));

        paths.retain(|path| !left_out.contains_key(path));
        git.capture(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &listed(&paths)).await?;
        Ok(Staged { tree: git.run(&["write-tree"]).await?, left_out })
    }

    /// What git ignores in the work tree beside `tree`, other than caches.
    pub async fn ignored(&self, tree: &str) -> Result<Vec<PathBuf>, DiskError> {
        let list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let mut ignored = self.with_index(&[tree]).await?.paths(&list).await?;
        let is_cache = |name: &str| walk::BULKY.contains(&name) || (name.starts_with('.') && name.ends_with("cache"));
        ignored.retain(|path| !inbox::contains(path) && !path.iter().any(|name| is_cache(&name.to_string_lossy())));
        Ok(ignored)
    }

    /// Those of `paths` that have a filter by the attributes of `commit`.
    pub async fn filtered_in(&self, commit: &str, paths: &[PathBuf]) -> Result<Vec<PathBuf>, DiskError> {
        self.with_index(&[commit]).await?.filtered(paths, &["--cached"]).await
    }

    async fn filtered(&self, paths: &[PathBuf], options: &[&str]) -> Result<Vec<PathBuf>, DiskError> {
        let check = [&["check-attr", "-z", "--stdin"], options, &["filter"]].concat();
        let answers = self.paths_for(&check, &listed(paths)).await?;
        let has_filter =
            |answer: &&[PathBuf]| !["unspecified", "unset"].iter().any(|none| answer[2] == Path::new(none));
        Ok(answers.chunks_exact(3).filter(has_filter).map(|answer| answer[0].clone()).collect())
    }
}

fn inspect(folder: &Folder, path: &Path, keys: &Keys) -> Option<Finding> {
    let name = path.to_string_lossy();
    if path.as_os_str().as_bytes().ends_with(b"/") {
        return Some(Finding::LeftOut(LeftOut::Repository));
    }
    // Deleting a secret file is a change like any other.
    let is_deleted = path.to_str().is_some_and(|path| !folder.has(path));
    if folder.secrecy(&name).or(SecretFile::by_name(path).filter(|_| !is_deleted)).is_some() {
        return Some(Finding::LeftOut(LeftOut::Secret));
    }
    match folder.read(&name, FILE_BYTES) {
        Ok(bytes) => Some(keys.found_in(&bytes?)).filter(|found| !found.is_empty()).map(Finding::Keys),
        Err(DiskError::TooLarge { .. }) => Some(Finding::LeftOut(LeftOut::TooLarge)),
        // A link, of which git stores only where it leads.
        Err(_) => None,
    }
}
