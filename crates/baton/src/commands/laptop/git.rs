//! Carries commits out of a person's repository and into it. No checkout, index or branch of theirs is changed.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use baton_bot_core::ids::Commit;
use baton_bot_core::secrets::Redactor;
use baton_bot_tools::SecretFile;

const MAX_FILE_BYTES: u64 = 10_000_000;
const PATHS_AT_ONCE: usize = 200;
/// So many of its latest commits, and of its branches, show what the other side has too.
const SAMPLE: usize = 1_000;
/// An agent may have written in the folder, so nothing that is configured there is run.
const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "protocol.allow=never",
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
        let printed = self.pipe(arguments, &[])?;
        Ok(String::from_utf8_lossy(printed.strip_suffix(b"\n").unwrap_or(&printed)).into())
    }

    fn pipe(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut git = Command::new("git");
        git.current_dir(&self.root).args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        git.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index))).stdin(stdin);
        let output = git.output().context("git cannot be run")?;
        ensure!(output.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }

    fn head(&self) -> Result<Commit> {
        self.run(&["rev-parse", "--verify", "HEAD"]).map(Commit::new)
    }

    /// Its latest, its first, and the tips of its branches.
    pub fn some_commits(&self) -> Result<Vec<String>> {
        let most = format!("--max-count={SAMPLE}");
        let lists: [&[&str]; 3] = [
            &["rev-list", &most, "HEAD", "--remotes", "--"],
            &["rev-list", &most, "--max-parents=0", "HEAD", "--"],
            &["rev-list", "--no-walk", "--branches", "--remotes", "--glob=refs/baton/carried", "HEAD", "--"],
        ];
        let mut commits = Vec::new();
        for list in lists {
            commits.extend(self.run(list)?.lines().take(SAMPLE).map(str::to_owned));
        }
        Ok(commits)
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

    /// What a repository that has `known` lacks of `commit`.
    pub fn pack(&self, commit: &Commit, known: &[String]) -> Result<Vec<u8>> {
        let range = String::from_iter(known.iter().map(|known| format!("^{known}\n"))) + commit.as_str() + "\n";
        self.pipe(&["pack-objects", "--quiet", "--revs", "--thin", "--stdout"], range.as_bytes())
    }

    /// A ref of its own keeps the commit from being collected.
    pub fn unpack(&self, commit: &Commit, pack: &[u8]) -> Result<()> {
        self.pipe(&["index-pack", "--stdin", "--fix-thin", "--strict"], pack)?;
        self.run(&["update-ref", &format!("refs/baton/carried/{commit}"), commit.as_str()]).map(drop)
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
