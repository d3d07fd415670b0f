//! Carries commits between a person's repository and a workspace. No checkout, index or branch of either is changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use baton_bot_core::ids::Commit;
use baton_bot_core::secrets::Redactor;
use baton_bot_tools::SecretFile;

const MAX_FILE_BYTES: u64 = 10_000_000;
const PATHS_AT_ONCE: usize = 200;
/// An agent may have written in either folder, so nothing that is configured there is run.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "protocol.allow=never",
    "protocol.file.allow=always",
    "user.name=Baton",
    "user.email=baton@baton.invalid",
];

pub struct Repository {
    pub root: PathBuf,
    index: Option<PathBuf>,
}

/// A checkout as it stands.
pub struct Snapshot {
    pub branch: String,
    pub commit: Commit,
    /// From `HEAD` to `commit`.
    pub diff: String,
    /// Changed files that hold secrets, or are too large.
    pub left_out: Vec<String>,
}

impl Repository {
    /// `None` unless the folder is in a repository that has a commit.
    pub fn around(folder: &Path) -> Option<Repository> {
        let here = Repository { root: folder.into(), index: None };
        here.head().ok()?;
        Some(Repository { root: here.run(&["rev-parse", "--show-toplevel"]).ok()?.into(), index: None })
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut git = Command::new("git");
        git.current_dir(&self.root).args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        let output =
            git.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index))).output().context("git cannot be run")?;
        ensure!(output.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
        let printed = String::from_utf8_lossy(&output.stdout);
        Ok(printed.strip_suffix('\n').unwrap_or(&printed).into())
    }

    pub fn head(&self) -> Result<Commit> {
        self.run(&["rev-parse", "--verify", "HEAD"]).map(Commit::new)
    }

    /// They began with the same commit.
    pub fn is_same_as(&self, other: &Repository) -> bool {
        let roots = self.run(&["rev-list", "--max-parents=0", "HEAD"]).unwrap_or_default();
        roots.lines().any(|root| other.run(&["cat-file", "-e", root]).is_ok())
    }

    pub fn snapshot(&self, secrets: &Redactor) -> Result<Snapshot> {
        let changed = self.run(&["diff", "--name-only", "--no-renames", "-z", "HEAD"])?;
        let new = self.run(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let paths = changed.split('\0').chain(new.split('\0')).filter(|path| !path.is_empty());
        let (taken, left_out): (Vec<_>, Vec<_>) = paths.partition(|path| may_travel(&self.root.join(path), secrets));
        let scratch = tempfile::tempdir()?;
        let staging = Repository { root: self.root.clone(), index: Some(scratch.path().join("index")) };
        staging.run(&["read-tree", "HEAD"])?;
        for paths in taken.chunks(PATHS_AT_ONCE) {
            staging.run(&[&["update-index", "--add", "--remove", "--replace", "--"][..], paths].concat())?;
        }
        let tree = staging.run(&["write-tree"])?;
        let diff = self.run(&["diff", "--no-ext-diff", "--no-textconv", "--no-color", "HEAD", &tree])?;
        let commit = match diff.is_empty() {
            true => self.head()?,
            false => Commit::new(self.run(&[
                "commit-tree",
                "-p",
                "HEAD",
                "-m",
                "Keep the changes that were pushed",
                &tree,
            ])?),
        };
        let branch = self.run(&["rev-parse", "--abbrev-ref", "HEAD"])?;
        let diff = if diff.is_empty() { diff } else { diff + "\n" };
        Ok(Snapshot { branch, commit, diff, left_out: left_out.into_iter().map(str::to_owned).collect() })
    }

    /// A ref of its own keeps the commit from being collected.
    pub fn fetch(&self, from: &Repository, commit: &Commit) -> Result<()> {
        let (from, wanted) = (from.root.to_string_lossy(), format!("{commit}:refs/baton/carried/{commit}"));
        self.run(&["fetch", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", &from, &wanted]).map(drop)
    }

    pub fn add_worktree(&self, folder: &Path, branch: &str, commit: &Commit) -> Result<()> {
        self.run(&["worktree", "add", "-b", branch, &folder.to_string_lossy(), commit.as_str()]).map(drop)
    }
}

/// So does a deletion or a link.
fn may_travel(path: &Path, secrets: &Redactor) -> bool {
    match path.symlink_metadata() {
        Ok(facts) if facts.is_dir() || facts.len() > MAX_FILE_BYTES => false,
        _ if SecretFile::by_name(path).is_some() => false,
        Ok(facts) if facts.is_file() => fs::read(path).is_ok_and(|bytes| {
            let text = String::from_utf8_lossy(&bytes);
            SecretFile::by_content(path, &bytes).is_none() && secrets.text(&text) == text
        }),
        _ => true,
    }
}
