//! Baton's own git calls. A model may have written the repository's config, so they run no program that it names, and
//! they run in the shell's sandbox in case it changes under them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use baton_bot_core::ports::tools::ToolOutput;
use baton_bot_core::ports::workspaces::{DiskError, GitFacts, Workspace};
use tokio::fs;
use tokio::io::AsyncWriteExt;
use tokio::sync::OnceCell;

use crate::folder::{Folder, failed};
use crate::layout::Layout;
use crate::outputs::{Capture, KEPT_BYTES, drain};
use crate::process::Jail;
use crate::secret_files::SecretFile;
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, Program, Secret, WebOptions};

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

pub struct Git<'a> {
    layout: &'a Layout,
    root: PathBuf,
    pub jail: Jail,
    env: BTreeMap<String, Secret>,
}

arguments! {
    pub struct GitDiff {
        base: Option<String>,
        path: Option<String>,
    }
}

impl Tool for GitDiff {
    const NAME: &str = "git_diff";
    const DESCRIPTION: &str = "Diff from HEAD or base.";
    const READ_ONLY: bool = true;
    const SHOWS_FILES: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let git = Git::open(&call.toolbox.layout, &call.job.workspace).await;
        let git = git.map_err(|error| Failure(format!("{error}. Use list_files and read_file instead")))?;
        Ok(ToolOutput::success(git.diff(self).await?))
    }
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
        let settings: Vec<_> = SETTINGS.into_iter().chain(filters.into_iter().map(|key| (key, ""))).collect();
        git.set("GIT_CONFIG_COUNT", &settings.len().to_string());
        for (number, (key, value)) in settings.into_iter().enumerate() {
            git.set(&format!("GIT_CONFIG_KEY_{number}"), key);
            git.set(&format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        Ok(git)
    }

    /// For a folder that has no repository yet, and so no config to guard against.
    pub async fn in_folder(layout: &'a Layout, root: PathBuf, jail: Jail) -> Result<Self, DiskError> {
        static IS_RECENT: OnceCell<()> = OnceCell::const_new();
        let mut git = Git { layout, root, jail: Jail { network: false, ..jail }, env: BTreeMap::new() };
        ENVIRONMENT.iter().for_each(|(name, value)| git.set(name, value));
        IS_RECENT.get_or_try_init(async || check_version(&git.run(&["--version"]).await?)).await?;
        Ok(git)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), Secret(value.to_owned()));
    }

    pub async fn run(&self, args: &[&str]) -> Result<String, DiskError> {
        Ok(self.capture(args, &[]).await?.into_text().trim_end_matches('\n').to_owned())
    }

    /// The paths that a command prints under `-z`.
    pub async fn paths(&self, args: &[&str]) -> Result<Vec<PathBuf>, DiskError> {
        let listed = self.capture(args, &[]).await?.into_bytes();
        let listed = listed.ok_or_else(|| DiskError::Failed("too many files have changed".into()))?;
        Ok(listed
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .map(|path| OsStr::from_bytes(path).into())
            .collect())
    }

    pub async fn capture(&self, args: &[&str], input: &[u8]) -> Result<Capture, DiskError> {
        let args = args.iter().map(|arg| arg.to_string()).collect();
        let program = Program { command: "git".into(), args, env: self.env.clone() };
        let jail = self.jail.check().is_ok().then_some(&self.jail);
        let mut process =
            program.start(self.layout.options.launcher.as_deref(), &self.root, jail).map_err(failed("git"))?;
        let mut output = Capture::default();
        let mut errors = Capture::default();
        let stdout = drain(process.stdout.take(), |bytes| output.add(bytes));
        let stderr = drain(process.stderr.take(), |bytes| errors.add(bytes));
        let pipe = process.stdin.take();
        // If git stops reading, its exit code says why.
        let stdin = async move { pipe?.write_all(input).await.ok() };
        match tokio::time::timeout(TIMEOUT, async { tokio::join!(stdin, stdout, stderr, process.wait()).3 }).await {
            Ok(0) => Ok(output),
            Ok(_) => Err(DiskError::Failed(format!("git: {}", self.without_paths(&errors.into_text())))),
            Err(_) => Err(DiskError::Failed("git took too long".into())),
        }
    }

    fn without_paths(&self, errors: &str) -> String {
        let line =
            errors.lines().rfind(|line| line.starts_with("fatal:")).or(errors.lines().next()).unwrap_or("failed");
        let folders = self.jail.writable.iter().chain(&self.jail.readable).chain([&self.layout.options.data_dir]);
        folders.fold(line.to_owned(), |line, folder| line.replace(&*folder.to_string_lossy(), "…"))
    }

    pub async fn commit(&self, name: &str) -> Result<String, DiskError> {
        let found = self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).await;
        found.map_err(|_| DiskError::Failed(format!("the repository has no commit {name}")))
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.run(&["merge-base", "--is-ancestor", older, newer]).await.is_ok()
    }

    async fn diff(&self, call: GitDiff) -> Result<String, DiskError> {
        let given =
            |text: Option<String>, otherwise: &str| text.filter(|text| !text.is_empty()).unwrap_or(otherwise.into());
        let base = self.commit(&given(call.base, "HEAD")).await;
        let base = base
            .map_err(|error| DiskError::Failed(format!("{error}. Leave `base` out, or name a branch or a commit")))?;
        let path = given(call.path, ".");
        if self.run(&["ls-files", "--", &path]).await.is_err() {
            return Err(DiskError::Failed(format!(
                "{path} is outside the workspace. Leave `path` out, or give a relative one"
            )));
        }
        let secret = self.changed_secret_files(&base, &path).await?;
        let exclusions = Vec::from_iter(secret.iter().map(|name| format!(":(exclude,literal){name}")));
        let exclusions = Vec::from_iter(exclusions.iter().map(String::as_str));
        let mut text = self.run(&[&DIFF[..], &[&base, "--", &path], &exclusions].concat()).await?;
        if !secret.is_empty() {
            text = format!("{text}\n\nChanged, but secret:\n{}", Vec::from_iter(secret).join("\n"));
        }
        let untracked = self.run(&["ls-files", "--others", "--exclude-standard", "--", &path]).await?;
        if !untracked.is_empty() {
            text = format!("{text}\n\nNew files:\n{untracked}");
        }
        Ok(if text.is_empty() { "No changes".into() } else { text })
    }

    async fn changed_secret_files(&self, base: &str, path: &str) -> Result<BTreeSet<String>, DiskError> {
        let names = [&DIFF[..], &["--name-only", "--no-renames", "-z"]].concat();
        let changed = self.paths(&[&names[..], &[base, "--", path]].concat()).await?;
        // A key that is gone from the disk can be told only by its lines.
        let with_key = "-G^(-----BEGIN .*PRIVATE KEY| *\"private_key\" *:)";
        let keys = self.paths(&[&names[..], &[with_key, base, "--", path]].concat()).await?;
        let find = move |folder: &Folder| {
            let is_secret = |path: &PathBuf| {
                SecretFile::by_name(path).or_else(|| folder.secrecy(&path.to_string_lossy())).is_some()
            };
            let secret =
                changed.into_iter().filter(is_secret).chain(keys).map(|path| path.into_os_string().into_string());
            let secret: Result<_, _> = secret.collect();
            secret.map_err(|_| DiskError::Failed("a secret file's name is not UTF-8: name a narrower path".into()))
        };
        Folder::within(self.root.clone(), find).await
    }

    pub async fn facts(&self) -> Result<GitFacts, DiskError> {
        let lines =
            |text: String| text.lines().take(20).map(|line| line[..line.floor_char_boundary(200)].to_owned()).collect();
        let branch = self.run(&["branch", "--show-current"]).await?;
        Ok(GitFacts {
            branch: if branch.is_empty() { "HEAD".into() } else { branch },
            status: lines(self.run(&["status", "--short", "--no-branch", NO_SUBMODULES]).await?),
            // A new repository has no log yet.
            commits: lines(self.run(&["log", "--format=%h %s", "-5"]).await.unwrap_or_default()),
        })
    }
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
