//! In format 1, a child's worktree was a linked one, which shared the workspace's git directory.

use std::io;
use std::path::Path;

use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use cap_std::fs::Dir;
use tokio::fs;

use super::{State, Worktree, exists};
use crate::folder::failed;
use crate::layout::Layout;
use crate::off_thread;

/// Of the file beside it that holds the commit where it began.
const ENDING: &str = "base";

pub async fn is_linked(layout: &Layout, workspace: &Workspace) -> Result<bool, DiskError> {
    Ok(workspace.worktree.is_some() && exists(&layout.root(workspace)?.with_added_extension(ENDING)).await?)
}

/// Gives it a git directory of its own, and keeps its files.
pub async fn migrate(layout: &Layout, workspace: &Workspace) -> Result<(), DiskError> {
    if !is_linked(layout, workspace).await? {
        return Ok(());
    }
    let tree = Worktree::of(layout, workspace).await?;
    let marker = tree.folder.with_added_extension(ENDING);
    let record = Path::new(".git/worktrees").join(tree.folder.file_name().unwrap_or_default());
    let links = [(tree.folder.clone(), ".git".into()), (layout.base(workspace)?, record)];
    off_thread(move || {
        links.iter().try_for_each(|(root, path)| remove_within(root, path)).map_err(failed("the worktree"))
    })
    .await?;
    let base = fs::read_to_string(&marker).await.map_err(failed("the worktree"))?;
    let tip = tree.main.branch_tip(&tree.branch).await.unwrap_or_else(|| base.clone());
    tree.main.lend_to(&tree.folder, layout.jail(workspace)?).await?;
    tree.show_child(&tip).await?;
    let seen = tree.private_git().await?.tree_of(&tip).await?;
    let into = tree.main.current_branch().await?;
    tree.save(&State { into, has_work: tip != base, base, tip, seen, ..State::default() }).await?;
    fs::remove_file(marker).await.map_err(failed("the worktree"))
}

fn remove_within(root: &Path, path: &Path) -> io::Result<()> {
    // A model may have put links in the folder, and none may lead Baton out of it.
    let root = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
    match root.symlink_metadata(path) {
        Ok(found) if found.is_dir() => root.remove_dir_all(path),
        Ok(_) => root.remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}
