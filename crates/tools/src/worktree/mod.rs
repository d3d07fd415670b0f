//! A child's own checkout, on its own branch.
//!
//! | In `worktrees/` | Is |
//! | --- | --- |
//! | `NAME/` | the child's files, with a git directory that is the child's to use or to break |
//! | `NAME.baton/` | out of the child's reach: the [`State`], and the git directory in which Baton commits |
//!
//! Both borrow the workspace's objects. The child's own change is what differs from the files that it was given.

mod accepting;
mod committing;
pub mod linked;
mod merging;
mod opening;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_bot_core::change::Start;
use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use serde::{Deserialize, Serialize};
use tokio::fs;

pub use self::opening::open;
use crate::command::GIT_IDENTITY;
use crate::folder::{Folder, failed};
use crate::git::Git;
use crate::layout::{self, Layout};
use crate::secret_files::Keys;

const STATE: &str = "state.json";

pub struct Worktree<'a> {
    layout: &'a Layout,
    workspace: &'a Workspace,
    /// The repository that it was made from.
    pub main: Git<'a>,
    folder: PathBuf,
    private: PathBuf,
    pub branch: String,
}

/// Written last and removed first, so it also says that the worktree is whole.
#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    /// The branch that it started from.
    into: Option<String>,
    /// The newest commit of that branch which `tip` holds.
    base: String,
    /// What Baton last put on the child's branch.
    tip: String,
    /// The tree of its files at that time: `tip`, with the uncommitted edits that it inherited.
    seen: String,
    /// What its checks last ran on. It becomes the tip if the files stay as they are.
    #[serde(default)]
    checked: Option<String>,
    /// `tip` holds a change of the child's own.
    has_work: bool,
    /// The child has ended, and `seen` has all that could be committed.
    is_closed: bool,
    /// Files in which its change could not be told apart from the inherited edits.
    mixed: BTreeSet<String>,
    /// Files that could not be committed, other than those that git ignores.
    #[serde(default)]
    unsaved: Vec<String>,
    start: Start,
}

impl<'a> Worktree<'a> {
    pub async fn of(layout: &'a Layout, workspace: &'a Workspace) -> Result<Self, DiskError> {
        let name = workspace.worktree.as_ref().ok_or_else(|| DiskError::Failed("no worktree is named".into()))?;
        let main = Git::open(layout, &Workspace { worktree: None, ..workspace.clone() }).await?;
        let folder = layout.root(workspace)?;
        let private = private_folder(&folder);
        Ok(Worktree { layout, workspace, main, folder, private, branch: format!("baton/{name}") })
    }

    async fn state(&self) -> Result<Option<State>, DiskError> {
        let file = self.private.join(STATE);
        if !exists(&file).await? {
            return Ok(None);
        }
        let json = fs::read(file).await.map_err(failed("the worktree"))?;
        serde_json::from_slice(&json).map_err(|error| failed("the worktree")(error.into()))
    }

    async fn save(&self, state: &State) -> Result<(), DiskError> {
        let json = serde_json::to_vec(state).map_err(|error| failed("the worktree")(error.into()))?;
        Folder::within(self.private.clone(), move |folder| folder.write(STATE, &json)).await
    }

    /// Baton's own repository for this child. It is made anew while there is no state that could need its objects.
    async fn private_git(&self) -> Result<Git<'a>, DiskError> {
        let mut jail = self.layout.borrowers_jail(self.workspace, &self.private)?;
        jail.writable.push(self.folder.clone());
        let mut git = if exists(&self.private.join(STATE)).await? {
            Git::in_folder(self.layout, self.private.clone(), jail).await?
        } else {
            layout::remove(self.private.clone()).await?;
            self.main.lend_to(&self.private, jail).await?
        };
        self.sign(&mut git)?;
        Ok(git)
    }

    /// Gives it the name to commit under.
    fn sign(&self, git: &mut Git<'_>) -> Result<(), DiskError> {
        let env = &self.layout.profile(&self.workspace.profile)?.env;
        let is_identity =
            |name: &str| name.starts_with("GIT_AUTHOR_") || name.starts_with("GIT_COMMITTER_") || name == "EMAIL";
        let own = env.iter().map(|(name, value)| (&**name, &*value.0)).filter(|(name, _)| is_identity(name));
        GIT_IDENTITY.into_iter().chain(own).for_each(|(name, value)| git.set(name, value));
        Ok(())
    }

    fn keys(&self) -> Result<Keys, DiskError> {
        Ok(Keys::beside(&self.layout.profile(&self.workspace.profile)?.env))
    }

    /// Has the child's own git show `tip` as the latest commit of its branch. Its files stay as they are.
    async fn show_child(&self, tip: &str) -> Result<(), DiskError> {
        let child = Git::open(self.layout, self.workspace).await?;
        child.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{}", self.branch)]).await?;
        child.run(&["reset", "--quiet", tip, "--"]).await.map(drop)
    }

    /// Moves the workspace's branch to `tip`, unless that would lose a commit that someone put there.
    async fn move_branch(&self, tip: &str) -> Result<(), DiskError> {
        let branch = &self.branch;
        match self.main.branch_tip(branch).await {
            Some(old) if self.main.is_ancestor(tip, &old).await => Ok(()),
            Some(old) if !self.main.is_ancestor(&old, tip).await => {
                Err(DiskError::Failed(format!("{branch} has commits that the child lacks. Its work is commit {tip}")))
            }
            _ => self.main.change(&["branch", "--force", "--no-track", branch, tip]).await,
        }
    }

    /// Says whether the branch is gone. It stays if it has moved on from `tip`, or someone has it checked out.
    async fn remove_branch(&self, tip: &str) -> bool {
        match self.main.branch_tip(&self.branch).await {
            Some(found) => {
                found == tip && self.main.change(&["branch", "--delete", "--force", &self.branch]).await.is_ok()
            }
            None => true,
        }
    }

    async fn remove(&self) -> Result<(), DiskError> {
        remove(&self.folder).await
    }
}

fn private_folder(folder: &Path) -> PathBuf {
    folder.with_added_extension("baton")
}

pub async fn is_whole(folder: &Path) -> Result<bool, DiskError> {
    exists(&private_folder(folder).join(STATE)).await
}

pub async fn remove(folder: &Path) -> Result<(), DiskError> {
    let private = private_folder(folder);
    if is_whole(folder).await? {
        fs::remove_file(private.join(STATE)).await.map_err(failed("the worktree"))?;
    }
    layout::remove(folder.to_owned()).await?;
    layout::remove(private).await
}

async fn exists(path: &Path) -> Result<bool, DiskError> {
    fs::try_exists(path).await.map_err(failed("the worktree"))
}
