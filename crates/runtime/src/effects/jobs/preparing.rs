//! Opens a session's worktree, and reads the files that it starts with.

use baton_bot_core::change::Origin;
use baton_bot_core::encoding::{self, UTF_8};
use baton_bot_core::job::{CONVENTIONS_FILES, HOME_FILES, Prepared};
use baton_bot_core::ports::workspaces::{DiskError, Workspace, Workspaces};

use super::handles::error_text;

const MAX_CONVENTIONS_BYTES: u64 = 4_000_000;

pub async fn prepare(disk: &dyn Workspaces, mut workspace: Workspace, read_home: bool, origin: Origin) -> Prepared {
    let mut prepared = Prepared::default();
    if workspace.worktree.is_some() {
        match disk.open_worktree(&workspace, &origin).await {
            Ok(Some(start)) => prepared.start = Some(start),
            Ok(None) => prepared.no_worktree = Some("the workspace is not a git repository".into()),
            Err(error) => return Prepared { worktree_failure: Some(error_text(error)), ..prepared },
        }
        workspace.worktree.take_if(|_| prepared.no_worktree.is_some());
    }
    let names = if read_home { HOME_FILES } else { &[] };
    let (conventions, home) = futures::join!(conventions(disk, &workspace), disk.read_home(&workspace.space, names));
    for (name, file) in home {
        let file = take_text(&mut prepared, name, file);
        prepared.home.extend(file);
    }
    prepared.conventions = conventions.and_then(|(name, file)| take_text(&mut prepared, name.into(), file));
    prepared
}

async fn conventions(
    disk: &dyn Workspaces,
    workspace: &Workspace,
) -> Option<(&'static str, Result<Vec<u8>, DiskError>)> {
    let read =
        async |name: &'static str| Some((name, disk.read(workspace, name, MAX_CONVENTIONS_BYTES).await.transpose()?));
    futures::future::join_all(CONVENTIONS_FILES.map(read)).await.into_iter().flatten().next()
}

/// Notes in `prepared` what is wrong with the file.
fn take_text(prepared: &mut Prepared, name: String, file: Result<Vec<u8>, DiskError>) -> Option<(String, String)> {
    let bytes = file.map_err(|error| prepared.unread.push(error_text(error))).ok()?;
    let decoded = encoding::decode(&bytes, UTF_8);
    prepared.garbled.extend(decoded.complaint(&name));
    Some((name, decoded.text))
}
