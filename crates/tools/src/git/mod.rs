//! Baton's own git calls. A model may have written the repository's config, so they run no program that it names, and
//! they run in the shell's sandbox in case it changes under them.

mod borrowing;
pub mod diff;
pub mod directory;
mod forwarding;
mod packs;
pub mod staging;
mod trees;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_bot_core::ports::workspaces::{DiskError, GitFacts, Workspace};
use tokio::fs;
use tokio::io::AsyncWriteExt;
use tokio::sync::OnceCell;

use crate::folder::failed;
use crate::layout::Layout;
use crate::outputs::{Capture, KEPT_BYTES, drain};
use crate::process::Jail;
use crate::{Program, Secret, ownership};

const TIMEOUT: Duration = Duration::from_secs(120);
const OLDEST: [u32; 2] = [2, 31];

const SETTINGS: [(&str, &str); 7] = [
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("core.quotePath", "false"),
    ("color.ui", "false"),
    ("log.showSignature", "false"),
    ("maintenance.auto", "false"),
    ("submodule.recurse", "false"),
];
const ENVIRONMENT: [(&str, &str); 7] = [
    // Named outright, so that git neither looks above the workspace nor is sent elsewhere.
    ("GIT_DIR", ".git"),
    ("GIT_WORK_TREE", "."),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("HOME", "/nonexistent"),
];
/// A submodule has a config of its own, so it is not entered.
const NO_SUBMODULES: &str = "--ignore-submodules=all";
pub const DIFF: [&str; 4] = ["diff", "--no-ext-diff", "--no-textconv", NO_SUBMODULES];

pub const NAMES: [&str; 3] = ["--name-only", "--no-renames", "-z"];

#[derive(Clone)]
pub struct Git<'a> {
    layout: &'a Layout,
    /// Where it runs: the top of its work tree.
    pub root: PathBuf,
    pub jail: Jail,
    env: BTreeMap<String, Secret>,
    settings: usize,
}

/// Of a call whose failure is an answer too.
pub struct Output {
    pub succeeded: bool,
    pub stdout: Capture,
    pub stderr: String,
}

impl<'a> Git<'a> {
    /// Fails unless the workspace is the top of a repository.
    pub async fn open(layout: &'a Layout, workspace: &Workspace) -> Result<Self, DiskError> {
        let root = layout.root(workspace)?;
        if !fs::try_exists(root.join(".git")).await.unwrap_or(false) {
            return Err(DiskError::Failed("the workspace is not the top of a git repository".into()));
        }
        let mut git = Git::in_folder(layout, root, layout.jail(workspace)?).await?;
        let listed = git.run(&["config", "--list", "--name-only"]).await?;
        let filters: Vec<_> = listed.split('\n').filter(|key| key.starts_with("filter.")).collect();
        // A name that did not reach us intact cannot be overridden.
        if listed.len() >= KEPT_BYTES || filters.iter().any(|key| key.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(DiskError::Failed("the repository's config cannot be made safe".into()));
        }
        filters.into_iter().for_each(|key| git.configure(key, ""));
        Ok(git)
    }

    /// For a folder that has no repository yet, and so no config to guard against.
    pub async fn in_folder(layout: &'a Layout, root: PathBuf, jail: Jail) -> Result<Self, DiskError> {
        static IS_RECENT: OnceCell<()> = OnceCell::const_new();
        let mut git = Git { layout, root, jail: Jail { network: false, ..jail }, env: BTreeMap::new(), settings: 0 };
        ENVIRONMENT.iter().for_each(|(name, value)| git.set(name, value));
        SETTINGS.iter().for_each(|(key, value)| git.configure(key, value));
        IS_RECENT.get_or_try_init(async || check_version(&git.run(&["--version"]).await?)).await?;
        Ok(git)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), Secret(value.to_owned()));
    }

    /// Overrides the repository's config.
    pub fn configure(&mut self, key: &str, value: &str) {
        self.set(&format!("GIT_CONFIG_KEY_{}", self.settings), key);
        self.set(&format!("GIT_CONFIG_VALUE_{}", self.settings), value);
        self.settings += 1;
        self.set("GIT_CONFIG_COUNT", &self.settings.to_string());
    }

    /// The same repository, with the files of another folder as its work tree.
    pub fn over(&self, folder: &Path) -> Self {
        let mut git = Git { root: folder.to_owned(), ..self.clone() };
        git.set("GIT_DIR", &self.root.join(".git").to_string_lossy());
        git.jail.readable.push(folder.to_owned());
        git
    }

    /// Runs a command that writes to a repository which may be another user's.
    pub async fn change(&self, args: &[&str]) -> Result<(), DiskError> {
        let changed = self.run(args).await;
        self.give_back().await;
        changed.map(drop)
    }

    pub async fn give_back(&self) {
        ownership::give_back_all(directory::of(&self.root), None).await;
    }

    pub async fn run(&self, args: &[&str]) -> Result<String, DiskError> {
        Ok(self.capture(args, &[]).await?.into_text().trim_end_matches('\n').to_owned())
    }

    /// The paths that a command prints under `-z`.
    pub async fn paths(&self, args: &[&str]) -> Result<Vec<PathBuf>, DiskError> {
        self.paths_for(args, &[]).await
    }

    async fn paths_for(&self, args: &[&str], input: &[u8]) -> Result<Vec<PathBuf>, DiskError> {
        let listed = self.capture(args, input).await?.into_bytes();
        let listed = listed.ok_or_else(|| DiskError::Failed("too many files have changed".into()))?;
        Ok(listed
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .map(|path| OsStr::from_bytes(path).into())
            .collect())
    }

    pub async fn capture(&self, args: &[&str], input: &[u8]) -> Result<Capture, DiskError> {
        let output = self.output(args, input).await?;
        if output.succeeded { Ok(output.stdout) } else { Err(self.failure(&output.stderr)) }
    }

    pub async fn output(&self, args: &[&str], input: &[u8]) -> Result<Output, DiskError> {
        let mut stdout = Capture::default();
        let (succeeded, stderr) = self.pipe(args, input, |bytes| stdout.add(bytes)).await?;
        Ok(Output { succeeded, stdout, stderr })
    }

    /// Hands what it prints to `take`. Returns whether it succeeded, and its errors.
    async fn pipe(&self, args: &[&str], input: &[u8], take: impl FnMut(&[u8])) -> Result<(bool, String), DiskError> {
        let args = args.iter().map(|arg| arg.to_string()).collect();
        let program = Program { command: "git".into(), args, env: self.env.clone() };
        let jail = self.jail.check().is_ok().then_some(&self.jail);
        let mut process =
            program.start(self.layout.options.launcher.as_deref(), &self.root, jail).map_err(failed("git"))?;
        let mut errors = Capture::default();
        let stdout = drain(process.stdout.take(), take);
        let stderr = drain(process.stderr.take(), |bytes| errors.add(bytes));
        let pipe = process.stdin.take();
        // If git stops reading, its exit code says why.
        let stdin = async move { pipe?.write_all(input).await.ok() };
        match tokio::time::timeout(TIMEOUT, async { tokio::join!(stdin, stdout, stderr, process.wait()).3 }).await {
            Ok(code) => Ok((code == 0, errors.into_text())),
            Err(_) => Err(DiskError::Failed("git took too long".into())),
        }
    }

    /// Its cause, without any path of this machine.
    pub fn failure(&self, errors: &str) -> DiskError {
        let line =
            errors.lines().rfind(|line| line.starts_with("fatal:")).or(errors.lines().next()).unwrap_or("failed");
        let folders = self.jail.writable.iter().chain(&self.jail.readable).chain([&self.layout.options.data_dir]);
        DiskError::Failed(
            folders.fold(format!("git: {line}"), |line, folder| line.replace(&*folder.to_string_lossy(), "…")),
        )
    }

    pub async fn commit(&self, name: &str) -> Result<String, DiskError> {
        let found = self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).await;
        found.map_err(|_| DiskError::Failed(format!("the repository has no commit {name}")))
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.run(&["merge-base", "--is-ancestor", older, newer]).await.is_ok()
    }

    pub async fn branch_tip(&self, branch: &str) -> Option<String> {
        self.commit(&format!("refs/heads/{branch}")).await.ok()
    }

    /// `None` with a detached `HEAD`.
    pub async fn current_branch(&self) -> Result<Option<String>, DiskError> {
        Ok(Some(self.run(&["branch", "--show-current"]).await?).filter(|branch| !branch.is_empty()))
    }

    /// The paths that differ between two trees or commits.
    pub async fn changed(&self, old: &str, new: &str) -> Result<Vec<PathBuf>, DiskError> {
        self.paths(&[&DIFF[..], &NAMES, &[old, new, "--"]].concat()).await
    }

    pub async fn facts(&self) -> Result<GitFacts, DiskError> {
        let lines =
            |text: String| text.lines().take(20).map(|line| line[..line.floor_char_boundary(200)].to_owned()).collect();
        Ok(GitFacts {
            branch: self.current_branch().await?.unwrap_or("HEAD".into()),
            status: lines(self.run(&["status", "--short", "--no-branch", NO_SUBMODULES]).await?),
            // A new repository has no log yet.
            commits: lines(self.run(&["log", "--format=%h %s", "-5"]).await.unwrap_or_default()),
        })
    }
}

/// As `--stdin -z` takes them.
fn listed(paths: &[PathBuf]) -> Vec<u8> {
    Vec::from_iter(paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"])).concat()
}

/// For people and models.
pub fn names(paths: impl IntoIterator<Item = PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

/// Older ones ignore `GIT_CONFIG_COUNT`, and would run the repository's hooks.
fn check_version(printed: &str) -> Result<(), DiskError> {
    let version = printed.split_whitespace().nth(2).unwrap_or_default();
    let numbers = Vec::from_iter(version.split('.').map_while(|number| number.parse::<u32>().ok()));
    if numbers[..] < OLDEST[..] {
        return Err(DiskError::Failed(format!(
            "Baton needs git {}.{} or later, and found {version}",
            OLDEST[0], OLDEST[1]
        )));
    }
    Ok(())
}

#[test]
fn git_before_2_31_is_refused() {
    for (version, is_taken) in
        [("2.30.2", false), ("2.9.5", false), ("", false), ("2.31.0", true), ("3.0.rc1 (Apple)", true)]
    {
        assert_eq!(check_version(&format!("git version {version}")).is_ok(), is_taken, "{version}");
    }
}
