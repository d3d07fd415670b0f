//! Carries out [`Job`]s.

mod briefs;
mod erasing;
mod gathering;
mod handles;

use std::collections::BTreeMap;
use std::sync::Arc;

use baton_bot_core::ids::SpaceId;
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::job::{CONVENTIONS_FILE, HOME_FILES, Job, JobResult, Prepared, STANDING_FILE};
use baton_bot_core::ports::workspaces::Workspace;
use baton_bot_core::ports::workspaces::{DiskError, Workspaces};
use baton_bot_core::session::Session;
use futures::future::join_all;

use self::briefs::{find_brief, recall, write_brief, write_standing};
use self::erasing::erase;
use self::gathering::{gather, read_chat};
pub(crate) use self::handles::Jobs;
use self::handles::{adapter, error_text};
use crate::store::loading;
use crate::util::services::Services;

const MAX_CONVENTIONS_BYTES: u64 = 4_000_000;

pub(crate) async fn run(jobs: Arc<Jobs>, actor: ActorId, id: EffectId, job: Job) -> JobResult {
    let services = jobs.services.current();
    let disk = &*services.workspaces;
    match job {
        Job::Prepare { workspace, read_home } => JobResult::Prepared(prepare(&services, workspace, read_home).await),
        Job::Gather { workspace, files } => {
            JobResult::Gathered(gather(&jobs, &workspace, &actor.session().unwrap_or_default(), files).await)
        }
        Job::ReadChat { place, span } => JobResult::ChatRead(read_chat(&jobs, &place, &span).await),
        Job::CloseWorktree { session, workspace } => {
            futures::join!(services.tools.release(&session), services.agents.release(&session));
            JobResult::Closed(disk.close_worktree(&workspace).await.map_err(error_text))
        }
        Job::LookAtGit { workspace } => JobResult::Git(disk.git_facts(&workspace).await),
        Job::Recall { sessions, query, max_bytes } => {
            JobResult::Recalled(recall(&jobs, &sessions, &query, max_bytes).await)
        }
        Job::CheckFile { workspace, path } => {
            let read = disk.read(&workspace, &path, services.settings.limits.file_bytes).await.map_err(error_text);
            JobResult::FileChecked(read.and_then(|found| found.map(drop).ok_or(format!("There is no file {path}."))))
        }
        Job::WriteBrief { workspace, path, text, ours } => {
            JobResult::BriefWritten(write_brief(&services, &workspace, &path, &text, &ours).await)
        }
        Job::FindBrief { source, errand: resumption } => {
            JobResult::Brief { found: find_brief(&jobs, source, &resumption.by.place).await, resumption }
        }
        Job::FindSession { session, by } => {
            let stored = loading::read::<Session>(&*jobs.store, &session.actor()).await.map_err(error_text);
            JobResult::Session { found: stored.map(|session| session.binding_at_birthplace()), by }
        }
        Job::CheckSchemas(check) => {
            JobResult::SchemasChecked { verdict: services.tools.check_schemas(&check).await, answer: check.answer }
        }
        Job::OpenThread { chat, under, title, errand: purpose } => {
            let opened = async { adapter(&jobs, &chat).ok()?.open_thread(&chat, under.as_ref(), &title).await.ok() };
            JobResult::Thread { opened: opened.await, purpose }
        }
        Job::ReadStanding { space } => {
            let files = disk.read_home(&space, &[STANDING_FILE]).await.map_err(error_text);
            JobResult::StandingRead(files.map(|files| files.into_values().collect()))
        }
        Job::WriteStanding { space, text } => {
            JobResult::StandingWritten(write_standing(&services, &space, &text).await.map_err(error_text))
        }
        Job::Erase { reach, at, confirm_in } => {
            JobResult::Erased { result: erase(&jobs, id, reach, at).await, confirm_in }
        }
    }
}

async fn prepare(services: &Services, mut workspace: Workspace, read_home: bool) -> Prepared {
    let disk = &services.workspaces;
    let mut prepared = Prepared::default();
    if workspace.worktree.is_some() {
        match disk.open_worktree(&workspace).await {
            Ok(true) => {}
            Ok(false) => prepared.no_worktree = Some("the workspace is not a git repository".into()),
            Err(error) => return Prepared { worktree_failure: Some(error_text(error)), ..prepared },
        }
        workspace.worktree.take_if(|_| prepared.no_worktree.is_some());
    }
    let names = if read_home { HOME_FILES } else { &[] };
    let conventions = disk.read(&workspace, CONVENTIONS_FILE, MAX_CONVENTIONS_BYTES);
    let (conventions, homes) = futures::join!(conventions, read_homes(&**disk, &workspace.space, names));
    for home in homes {
        match home {
            Ok(file) => prepared.home.extend(file),
            Err(error) => prepared.unread.push(error_text(error)),
        }
    }
    match conventions {
        Ok(file) => prepared.conventions = file.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) => prepared.unread.push(error_text(error)),
    }
    prepared
}

/// One file that cannot be read does not cost the others.
async fn read_homes(
    disk: &dyn Workspaces,
    space: &SpaceId,
    names: &[&str],
) -> Vec<Result<BTreeMap<String, String>, DiskError>> {
    match disk.read_home(space, names).await {
        Ok(all) => vec![Ok(all)],
        Err(_) => join_all(names.iter().map(|name| disk.read_home(space, std::slice::from_ref(name)))).await,
    }
}
