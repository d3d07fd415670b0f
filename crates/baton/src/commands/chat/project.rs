//! Offers to work on the project that `baton chat` was started in.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use baton_bot_core::ids::{FolderId, ProfileName};

use crate::config::{Config, Source};
use crate::prompt;

/// What marks a project that is in no repository.
const MARKERS: [&str; 6] = ["AGENTS.md", "CLAUDE.md", "Cargo.toml", "go.mod", "package.json", "pyproject.toml"];

pub enum Project {
    None,
    Accepted(FolderId, PathBuf),
    /// Why the one that was found cannot be worked on.
    Unsafe(String),
}

/// Makes the project the workspace, if the person agrees. A profile that has its own is not asked about.
pub fn offer(config: &mut Config, source: &Source, profile: &ProfileName) -> io::Result<Project> {
    let found = std::env::current_dir().ok().and_then(|current| around(&current));
    let Some(folder) = found.filter(|_| !has_workspace(config, profile) && io::stderr().is_terminal()) else {
        return Ok(Project::None);
    };
    let id = match config.admit_project(&folder, source) {
        Ok(id) => id,
        Err(error) => return Ok(Project::Unsafe(error.to_string())),
    };
    let question = format!("Work on {}? The model could read and change its files. (yes, no)", folder.display());
    if !matches!(prompt::ask(&question, Some("no"))?.to_lowercase().as_str(), "y" | "yes") {
        return Ok(Project::None);
    }
    Ok(Project::Accepted(id, folder))
}

/// For `--workspace`.
pub fn named(config: &mut Config, source: &Source, profile: &ProfileName, folder: &Path) -> Result<Project> {
    ensure!(!has_workspace(config, profile), "the profile `{profile}` has a `workspace` of its own");
    let folder = folder.canonicalize()?;
    ensure!(folder.is_dir(), "it is not a folder");
    Ok(Project::Accepted(config.admit_project(&folder, source)?, folder))
}

fn has_workspace(config: &Config, profile: &ProfileName) -> bool {
    config.tools.profiles.get(profile).is_some_and(|profile| profile.workspace.is_some())
}

fn around(current: &Path) -> Option<PathBuf> {
    let repository = current.ancestors().find(|folder| folder.join(".git").exists());
    let marked = MARKERS.iter().any(|marker| current.join(marker).is_file()).then_some(current);
    repository.or(marked).map(Path::to_owned)
}

impl Project {
    pub fn folder(&self) -> Option<&Path> {
        if let Project::Accepted(_, folder) = self { Some(folder) } else { None }
    }

    /// Notes where it is, for any process that goes on with its sessions.
    pub fn register(&self, data_dir: &Path) -> Result<Option<FolderId>> {
        let Project::Accepted(id, folder) = self else { return Ok(None) };
        baton_bot_tools::register_project(data_dir, id, folder)?;
        Ok(Some(id.clone()))
    }

    /// As Markdown.
    pub fn notice(&self) -> Option<String> {
        match self {
            Project::None => None,
            Project::Accepted(_, folder) => Some(format!("Working on `{}`.", folder.display())),
            Project::Unsafe(why) => Some(format!("The model does not see this project: {why}.")),
        }
    }
}
