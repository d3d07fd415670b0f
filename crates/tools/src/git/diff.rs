//! Diffs for models and people, without what secret files hold.

use std::collections::BTreeSet;
use std::path::PathBuf;

use baton_bot_core::ports::tools::ToolOutput;
use baton_bot_core::ports::workspaces::DiskError;

use super::{DIFF, Git, NAMES};
use crate::folder::Folder;
use crate::secret_files::SecretFile;
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, WebOptions};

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
        let given =
            |text: Option<String>, otherwise: &str| text.filter(|text| !text.is_empty()).unwrap_or(otherwise.into());
        let base = git.commit(&given(self.base, "HEAD")).await;
        let base = base.map_err(|error| Failure(format!("{error}. Leave `base` out, or name a branch or a commit")))?;
        let path = given(self.path, ".");
        if git.run(&["ls-files", "--", &path]).await.is_err() {
            return Err(Failure(format!("{path} is outside the workspace. Leave `path` out, or give a relative one")));
        }
        let mut text = git.diff(&[&base], &path).await?;
        let untracked = git.run(&["ls-files", "--others", "--exclude-standard", "--", &path]).await?;
        if !untracked.is_empty() {
            text = format!("{text}\n\nNew files:\n{untracked}");
        }
        Ok(ToolOutput::success(if text.is_empty() { "No changes".into() } else { text }))
    }
}

impl Git<'_> {
    /// Between two commits, or from one to the work tree.
    pub async fn diff(&self, commits: &[&str], path: &str) -> Result<String, DiskError> {
        let range = [commits, &["--", path]].concat();
        let secret = self.changed_secret_files(&range).await?;
        let exclusions = Vec::from_iter(secret.iter().map(|name| format!(":(exclude,literal){name}")));
        let exclusions = Vec::from_iter(exclusions.iter().map(String::as_str));
        let text = self.run(&[&DIFF[..], &range, &exclusions].concat()).await?;
        if secret.is_empty() {
            return Ok(text);
        }
        Ok(format!("{text}\n\nChanged, but secret:\n{}", Vec::from_iter(secret).join("\n")))
    }

    async fn changed_secret_files(&self, range: &[&str]) -> Result<BTreeSet<String>, DiskError> {
        let changed = self.paths(&[&DIFF[..], &NAMES, range].concat()).await?;
        // A key that is gone from the disk can be told only by its lines.
        let with_key = "-G^(-----BEGIN .*PRIVATE KEY| *\"private_key\" *:)";
        let keys = self.paths(&[&DIFF[..], &NAMES, &[with_key], range].concat()).await?;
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
}
