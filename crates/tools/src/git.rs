//! Baton's own git calls. A model may have written the repository's config, so they run no program that it names, and
//! they run in the shell's sandbox in case it changes under them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use baton_bot_core::ports::tools::ToolOutput;
use baton_bot_core::ports::workspaces::{Changes, DiskError, GitFacts, Workspace};
use tokio::fs;

use crate::folder::{Folder, failed};
use crate::layout::{self, Layout};
use crate::outputs::{Capture, KEPT_BYTES, drain};
use crate::process::Jail;
use crate::secret_files::SecretFile;
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, Program, Secret, WebOptions, off_thread};

const TIMEOUT: Duration = Duration::from_secs(120);
/// The most new files that the summary of a worktree counts.
const COUNTED_FILES: usize = 2000;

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
const DIFF: [&str; 4] = ["diff", "--no-ext-diff", "--no-textconv", NO_SUBMODULES];

pub struct Git<'a> {
    layout: &'a Layout,
    root: PathBuf,
    jail: Jail,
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
    const DESCRIPTION: &str = "Changes since HEAD or base.";
    const READ_ONLY: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let git = Git::open(&call.toolbox.layout, &call.job.workspace).await?;
        Ok(ToolOutput::success(git.diff(self).await?))
    }
}

impl<'a> Git<'a> {
    /// Fails unless the workspace is the top of a repository.
    pub async fn open(layout: &'a Layout, workspace: &Workspace) -> Result<Self, DiskError> {
        let root = layout.root(workspace)?;
        if !fs::try_exists(root.join(".git")).await.unwrap_or(false) {
            return Err(DiskError::Failed("the workspace is not a git repository".into()));
        }
        let mut git =
            Git { layout, root, jail: Jail { network: false, ..layout.jail(workspace)? }, env: BTreeMap::new() };
        ENVIRONMENT.iter().for_each(|(name, value)| git.set(name, value));

        let listed = git.run(&["config", "--list", "--name-only"]).await?;
        let filters: Vec<_> = listed.split('\n').filter(|key| key.starts_with("filter.")).collect();
        // A name that did not reach us intact cannot be overridden.
        if listed.len() >= KEPT_BYTES || filters.iter().any(|key| key.contains('?')) {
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

    fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), Secret(value.to_owned()));
    }

    async fn run(&self, args: &[&str]) -> Result<String, DiskError> {
        Ok(self.capture(args).await?.into_text().trim_end_matches('\n').to_owned())
    }

    /// The paths that a command prints under `-z`.
    async fn paths(&self, args: &[&str]) -> Result<Vec<PathBuf>, DiskError> {
        let listed = self.capture(args).await?.into_bytes();
        let listed = listed.ok_or_else(|| DiskError::Failed("too many files have changed".into()))?;
        Ok(listed
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .map(|path| OsStr::from_bytes(path).into())
            .collect())
    }

    async fn capture(&self, args: &[&str]) -> Result<Capture, DiskError> {
        let args = args.iter().map(|arg| arg.to_string()).collect();
        let program = Program { command: "git".into(), args, env: self.env.clone() };
        let jail = self.jail.check().is_ok().then_some(&self.jail);
        let mut process =
            program.start(self.layout.options.launcher.as_deref(), &self.root, jail).map_err(failed("git"))?;
        let mut output = Capture::default();
        let mut errors = Capture::default();
        let stdout = drain(process.stdout.take(), |bytes| output.add(bytes));
        let stderr = drain(process.stderr.take(), |bytes| errors.add(bytes));
        match tokio::time::timeout(TIMEOUT, async { tokio::join!(stdout, stderr, process.wait()).2 }).await {
            Ok(0) => Ok(output),
            Ok(_) => Err(DiskError::Failed(format!("git: {}", self.without_paths(&errors.into_text())))),
            Err(_) => Err(DiskError::Failed("git took too long".into())),
        }
    }

    fn without_paths(&self, errors: &str) -> String {
        let line =
            errors.lines().rfind(|line| line.starts_with("fatal:")).or(errors.lines().next()).unwrap_or("failed");
        let folders = self.jail.writable.iter().chain([&self.layout.options.data_dir]);
        folders.fold(line.to_owned(), |line, folder| line.replace(&*folder.to_string_lossy(), "…"))
    }

    async fn commit(&self, name: &str) -> Result<String, DiskError> {
        let found = self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).await;
        found.map_err(|_| DiskError::Failed(format!("the repository has no commit {name}")))
    }

    async fn diff(&self, call: GitDiff) -> Result<String, DiskError> {
        let given =
            |text: Option<String>, otherwise: &str| text.filter(|text| !text.is_empty()).unwrap_or(otherwise.into());
        let base = self.commit(&given(call.base, "HEAD")).await?;
        let path = given(call.path, ".");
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

/// A worktree, as seen from the repository that it belongs to.
struct Worktree<'a> {
    main: Git<'a>,
    folder: PathBuf,
    branch: String,
    /// Holds the commit that it began at. Written last and removed first, so it also says that the worktree is whole.
    marker: PathBuf,
}

impl<'a> Worktree<'a> {
    async fn of(layout: &'a Layout, workspace: &Workspace) -> Result<Option<Self>, DiskError> {
        let base = Workspace { worktree: None, ..workspace.clone() };
        let Some(name) = &workspace.worktree else { return Ok(None) };
        if !fs::try_exists(layout.root(&base)?.join(".git")).await.unwrap_or(false) {
            return Ok(None);
        }
        let mut main = Git::open(layout, &base).await?;
        let folder = layout.root(workspace)?;
        main.jail.writable.push(folder.clone());
        Ok(Some(Worktree {
            main,
            marker: folder.with_added_extension("base"),
            folder,
            branch: format!("baton/{name}"),
        }))
    }

    async fn tip(&self) -> Result<String, DiskError> {
        self.main.commit(&format!("refs/heads/{}", self.branch)).await
    }

    async fn remove_folder(&self) -> Result<(), DiskError> {
        layout::remove(self.folder.clone()).await?;
        // This fails only where git has no record of it to remove.
        let _ = self.main.run(&["worktree", "remove", "--force", "--force", &self.folder.to_string_lossy()]).await;
        Ok(())
    }
}

pub async fn open_worktree(layout: &Layout, workspace: &Workspace) -> Result<bool, DiskError> {
    let Some(tree) = Worktree::of(layout, workspace).await? else { return Ok(false) };
    if fs::try_exists(&tree.marker).await.map_err(failed("the worktree"))? {
        return Ok(true);
    }
    let Ok(head) = tree.main.commit("HEAD").await else { return Ok(false) };
    // A branch of this name may hold work, so it is taken up rather than reset.
    let began = match tree.tip().await {
        Ok(tip) => tree.main.run(&["merge-base", &head, &tip]).await?,
        Err(_) => tree.main.run(&["branch", "--no-track", &tree.branch, &head]).await.map(|_| head)?,
    };
    tree.remove_folder().await?;
    let folder = tree.folder.clone();
    off_thread(move || layout::make(&folder)).await?;
    tree.main.run(&["worktree", "add", "--no-checkout", &tree.folder.to_string_lossy(), &tree.branch]).await?;
    // Opened anew, as a config can name other filters for this branch.
    Git::open(layout, workspace).await?.run(&["reset", "--hard", "--quiet"]).await?;
    fs::write(&tree.marker, began).await.map_err(failed("the worktree")).map(|()| true)
}

pub async fn close_worktree(layout: &Layout, workspace: &Workspace) -> Result<Option<Changes>, DiskError> {
    let Some(tree) = Worktree::of(layout, workspace).await? else { return Ok(None) };
    let Ok(began) = fs::read_to_string(&tree.marker).await else { return tree.remove_folder().await.map(|()| None) };
    let mut git = Git::open(layout, workspace).await?;
    let committed = git.commit("HEAD").await? != began || tree.tip().await.is_ok_and(|tip| tip != began);

    // An index of our own counts new files, and leaves the child's as it is.
    let index = git.run(&["rev-parse", "--path-format=absolute", "--git-path", "baton-index"]).await?;
    git.set("GIT_INDEX_FILE", &index);
    git.run(&["read-tree", &began]).await?;
    let new_files = git.run(&["ls-files", "--others", "--exclude-standard"]).await?;
    // Adding everything would look into submodules. A name that ends in `/` is a repository of its own.
    let plain: Vec<_> = new_files.lines().filter(|name| !name.ends_with('/')).take(COUNTED_FILES).collect();
    git.run(&[&["update-index", "--add", "--remove", "--"], &plain[..]].concat()).await?;
    let stat = git.run(&[&DIFF[..], &["--shortstat", &began]].concat()).await?;
    if committed || !new_files.is_empty() || !stat.is_empty() {
        let stat = if stat.is_empty() { "0 files changed" } else { stat.trim() };
        return Ok(Some(Changes { branch: tree.branch, stat: stat.to_owned() }));
    }
    fs::remove_file(&tree.marker).await.map_err(failed("the worktree"))?;
    tree.remove_folder().await?;
    tree.main.run(&["update-ref", "-d", &format!("refs/heads/{}", tree.branch)]).await.map(|_| None)
}
