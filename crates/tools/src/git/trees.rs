//! Merges of trees, which touch no work tree. `git merge-tree` can do this only from git 2.40.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use baton_bot_core::ports::workspaces::DiskError;

use super::Git;

pub struct MergedTree {
    pub tree: String,
    /// These are whole as `theirs` has them.
    pub conflicts: Vec<PathBuf>,
}

/// One side's version of a path that git could not merge by its name alone.
struct Version<'a> {
    mode: &'a str,
    object: &'a str,
    stage: &'a str,
    path: &'a [u8],
}

impl<'a> Version<'a> {
    fn parse(line: &'a Path) -> Option<Self> {
        let line = line.as_os_str().as_bytes();
        let (fields, path) = line.split_at(line.iter().position(|byte| *byte == b'\t')?);
        let mut fields = str::from_utf8(fields).ok()?.split(' ');
        Some(Version { mode: fields.next()?, object: fields.next()?, stage: fields.next()?, path: &path[1..] })
    }

    fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

impl Git<'_> {
    pub async fn tree_of(&self, commit: &str) -> Result<String, DiskError> {
        self.run(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).await
    }

    /// With an index of its own, into which `read-tree` has read these.
    pub async fn with_index(&self, trees: &[&str]) -> Result<Self, DiskError> {
        let mut git = self.clone();
        git.set("GIT_INDEX_FILE", &self.temporary_file().await?.to_string_lossy());
        git.run(&[&["read-tree"], trees].concat()).await.map(|_| git)
    }

    /// `ours`, with what has changed from `base` to `theirs`.
    pub async fn merge_trees(&self, base: &str, ours: &str, theirs: &str) -> Result<MergedTree, DiskError> {
        let git = self.with_index(&["-i", "-m", "--aggressive", base, ours, theirs]).await?;
        let unmerged = git.paths(&["ls-files", "--unmerged", "-z"]).await?;
        let versions = Vec::from_iter(unmerged.iter().filter_map(|line| Version::parse(line)));
        let mut entries = Vec::new();
        let mut conflicts = Vec::new();
        for versions in versions.chunk_by(|a, b| a.path == b.path) {
            let Version { path, object, .. } = versions[0];
            let entry = match git.merge_file(versions).await? {
                Some(merged) => merged,
                None => {
                    conflicts.push(OsStr::from_bytes(path).into());
                    let theirs = versions.iter().find(|version| version.stage == "3");
                    // Mode 0 removes the path.
                    theirs.map_or(format!("0 {object}"), |theirs| format!("{} {}", theirs.mode, theirs.object))
                }
            };
            entries.extend([entry.as_bytes(), b"\t", path, b"\0"].concat());
        }
        git.capture(&["update-index", "-z", "--index-info"], &entries).await?;
        Ok(MergedTree { tree: git.run(&["write-tree"]).await?, conflicts })
    }

    /// The mode and object of a clean merge.
    async fn merge_file(&self, versions: &[Version<'_>]) -> Result<Option<String>, DiskError> {
        let [base, ours, theirs] = versions else { return Ok(None) };
        if !versions.iter().all(Version::is_file) {
            return Ok(None);
        }
        let merged = self.run(&["unpack-file", ours.object]).await?;
        let original = self.run(&["unpack-file", base.object]).await?;
        let other = self.run(&["unpack-file", theirs.object]).await?;
        if !self.output(&["merge-file", &merged, &original, &other], &[]).await?.succeeded {
            return Ok(None);
        }
        let mode = if theirs.mode == base.mode { ours.mode } else { theirs.mode };
        Ok(Some(format!("{mode} {}", self.run(&["hash-object", "-w", "--no-filters", &merged]).await?)))
    }
}
