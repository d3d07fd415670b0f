//! Carries out [`Job`]s.

mod briefs;
mod carrying;
mod erasing;
mod gathering;
mod handles;
mod picking;
mod preparing;
mod tasks;

use std::sync::Arc;

use baton_bot_core::ids::{ActorId, EffectId, PlaceId};
use baton_bot_core::job::{Job, JobResult};
use baton_bot_core::place::{Binding, Place};
use baton_bot_core::ports::workspaces::{DiskError, Workspace, Workspaces};
use baton_bot_core::review::Fate;
use baton_bot_core::session::Session;

use self::briefs::{find_brief, read_standing, write_brief, write_standing};
use self::carrying::carry;
use self::erasing::erase;
use self::gathering::{Recipient, gather, read_chat};
pub(crate) use self::handles::Jobs;
use self::handles::{adapter, error_text};
use self::preparing::prepare;
use crate::lease::local::Lease;
use crate::search::search;
use crate::store::loading;

pub(crate) async fn run(jobs: Arc<Jobs>, actor: ActorId, lease: Arc<Lease>, id: EffectId, job: Job) -> JobResult {
    let services = jobs.services.current();
    let disk = &*services.workspaces;
    match job {
        Job::Prepare { workspace, read_home, origin } => {
            JobResult::Prepared(prepare(disk, workspace, read_home, origin.unwrap_or_default()).await)
        }
        Job::Gather { workspace, files } => {
            let to = Recipient { session: &actor.session().unwrap_or_default(), workspace: &workspace, lease: &lease };
            JobResult::Gathered(gather(&jobs, &to, files).await)
        }
        Job::ReadChat { place, span } => JobResult::ChatRead(read_chat(&jobs, &place, &span).await),
        Job::CloseWorktree { session, workspace, message } => {
            futures::join!(services.tools.release(&session), services.agents.release(&session));
            JobResult::Closed(disk.close_worktree(&workspace, &message).await.map_err(error_text))
        }
        Job::Check { session, workspace, work } => {
            services.tools.release(&session).await;
            JobResult::Checked(disk.run_checks(&workspace, &work).await.map_err(error_text))
        }
        Job::Diff { workspace, change, asker } => {
            JobResult::Diff { patch: disk.diff(&workspace, &change).await.map_err(error_text), change, asker }
        }
        Job::Accept { workspace, change, landing } => {
            JobResult::Settled(disk.accept(&workspace, &change, &landing).await)
        }
        Job::Discard { workspace, commit } => {
            let discarded = disk.discard(&workspace, commit.as_ref()).await;
            JobResult::Settled(discarded.map(|()| Fate::Discarded.into()).map_err(Into::into))
        }
        Job::Carry { session, from, to, files } => {
            JobResult::Carried(carry(&services, &session, from, to, files).await)
        }
        Job::LookAtGit { workspace } => JobResult::Git(disk.git_facts(&workspace).await),
        Job::Recall(asked) => {
            let found = jobs.store.retry(|| search(&*jobs.store, &asked)).await.map_err(error_text);
            JobResult::Recalled { found, reader: asked.reader, request: asked.request }
        }
        Job::PickOrders(picking) => JobResult::Picked(picking::pick_orders(&jobs, picking).await),
        Job::CheckFile { workspace, path } => {
            JobResult::FileChecked(check_file(disk, &workspace, &path, services.settings.limits.file_bytes).await)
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
        Job::ListSessions { places, search } => JobResult::Sessions { found: sessions_in(&jobs, places).await, search },
        Job::FindTask { id, action, by } => {
            JobResult::Task { found: tasks::find_task(&jobs, &id, &by).await, action, by }
        }
        Job::ReadBoard(request) => JobResult::Board { found: tasks::read_board(&jobs, &request).await, request },
        Job::CallBack { callback, task, detail } => {
            JobResult::CalledBack(jobs.callbacks.call_back(&callback, &task, &detail).await)
        }
        Job::CheckSchemas(check) => {
            JobResult::SchemasChecked { verdict: services.tools.check_schemas(&check).await, answer: check.answer }
        }
        Job::OpenThread { chat, under, title, errand: purpose } => {
            let opened = async { adapter(&jobs, &chat).ok()?.open_thread(&chat, under.as_ref(), &title).await.ok() };
            JobResult::Thread { opened: opened.await, purpose }
        }
        Job::ReadStanding { space } => JobResult::StandingRead(read_standing(&services, &space).await),
        Job::WriteStanding { space, text } => {
            JobResult::StandingWritten(write_standing(&services, &space, &text).await.map_err(error_text))
        }
        Job::Erase { reach, at, confirm_in } => {
            JobResult::Erased { result: erase(&jobs, id, reach, at).await, confirm_in }
        }
    }
}

async fn sessions_in(jobs: &Jobs, places: Vec<PlaceId>) -> Result<Vec<(PlaceId, Binding)>, String> {
    let mut found = Vec::new();
    for id in places {
        let place = loading::read::<Place>(&*jobs.store, &id.actor()).await.map_err(error_text)?;
        found.extend(place.bindings().into_iter().map(|binding| (id.clone(), binding)));
    }
    Ok(found)
}

async fn check_file(disk: &dyn Workspaces, workspace: &Workspace, path: &str, max_bytes: u64) -> Result<(), String> {
    const PATHS: &str = "Give a path as list_files shows it, or make the file with write_file first.";
    match disk.read(workspace, path, max_bytes).await {
        Ok(Some(_)) => Ok(()),
        Ok(None) => Err(format!("There is no file {path}. {PATHS}")),
        Err(error @ DiskError::Outside(_)) => Err(format!("{error}. {PATHS}")),
        Err(error @ DiskError::TooLarge { .. }) => Err(format!("{error}. Send a part of it, or say where it is.")),
        Err(error) => Err(error_text(error)),
    }
}
