//! Carries out [`Job`]s.

mod briefs;
mod erasing;
mod gathering;

use std::fmt::Display;
use std::sync::Arc;

use baton_bot_core::ids::{EffectId, PlaceId};
use baton_bot_core::job::{HOME_FILES, Job, JobResult, Prepared, STANDING_FILE};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::workspaces::Workspace;

use self::briefs::{find_brief, recall, write_brief, write_standing};
use self::erasing::erase;
use self::gathering::gather;
use crate::Services;
use crate::shared::Shared;

const MAX_CONVENTIONS_BYTES: u64 = 200_000;

fn words(error: impl Display) -> String {
    error.to_string()
}

pub(crate) async fn run(shared: Arc<Shared>, id: EffectId, chore: Job) -> JobResult {
    let services = shared.services();
    let disk = &*services.workspaces;
    match chore {
        Job::Prepare { workspace, read_home } => JobResult::Prepared(prepare(&services, workspace, read_home).await),
        Job::Gather { place, workspace, attachments, history_before } => {
            JobResult::Gathered(gather(&shared, &place, &workspace, attachments, history_before).await)
        }
        Job::CloseWorktree { session, workspace } => {
            futures::join!(services.tools.release(&session), services.agents.release(&session));
            JobResult::Closed(disk.close_worktree(&workspace).await.map_err(words))
        }
        Job::LookAtGit { workspace } => JobResult::Git(disk.git_facts(&workspace).await),
        Job::Recall { sessions, query, max_bytes } => {
            JobResult::Text(recall(&shared, &sessions, &query, max_bytes).await)
        }
        Job::CheckFile { workspace, path } => {
            let read = disk.read(&workspace, &path, services.settings.limits.file_bytes).await.map_err(words);
            JobResult::Text(
                read.and_then(|found| found.map(|_| String::new()).ok_or(format!("There is no file {path}."))),
            )
        }
        Job::WriteBrief { workspace, path, text, ours } => {
            JobResult::Text(write_brief(&services, &workspace, &path, &text, &ours).await)
        }
        Job::FindBrief { source, errand } => {
            JobResult::Brief { found: find_brief(&shared, source, &errand.by.place).await, errand }
        }
        Job::OpenThread { chat, under, title, errand } => {
            let opened = async { adapter(&shared, &chat).ok()?.open_thread(&chat, under.as_ref(), &title).await.ok() };
            JobResult::Thread { opened: opened.await, errand }
        }
        Job::ReadStanding { space } => {
            let files = disk.read_home(&space, &[STANDING_FILE]).await.map_err(words);
            JobResult::Text(files.map(|files| files.into_values().collect()))
        }
        Job::WriteStanding { space, text } => {
            JobResult::Text(write_standing(&services, &space, &text).await.map_err(words))
        }
        Job::Erase { reach, confirm_in } => JobResult::Erased { result: erase(&shared, id, reach).await, confirm_in },
    }
}

fn adapter<'a>(shared: &'a Shared, place: &PlaceId) -> Result<&'a dyn Adapter, String> {
    shared
        .adapters
        .get(&place.adapter)
        .map(|adapter| &**adapter)
        .ok_or_else(|| format!("{} is not connected here", place.adapter))
}

async fn prepare(services: &Services, mut workspace: Workspace, read_home: bool) -> Prepared {
    let (disk, mut prepared) = (&services.workspaces, Prepared::default());
    if workspace.worktree.is_some() {
        prepared.no_worktree = match disk.open_worktree(&workspace).await {
            Ok(true) => None,
            Ok(false) => Some("the workspace is not a git repository".into()),
            Err(error) => Some(words(error)),
        };
        workspace.worktree.take_if(|_| prepared.no_worktree.is_some());
    }
    let names = if read_home { HOME_FILES } else { &[] };
    let (home, conventions) = disk.read_background(&workspace, names, "AGENTS.md", MAX_CONVENTIONS_BYTES).await;
    let conventions = conventions.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Prepared { home, conventions, ..prepared }
}
