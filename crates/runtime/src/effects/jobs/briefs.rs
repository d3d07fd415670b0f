//! The reading and writing that a handoff takes: journals, briefs and the standing file.

use baton_bot_core::brief::{self, Brief, MAX_BRIEF_BYTES};
use baton_bot_core::ids::{PlaceId, SessionId, SpaceId};
use baton_bot_core::job::{BriefSource, CONVENTIONS_FILE, STANDING_FILE};
use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use baton_bot_core::search::Search;
use baton_bot_core::{record, standing};
use futures::TryStreamExt;

use super::gathering::download;
use super::handles::{Jobs, error_text};
use crate::store::loading;
use crate::util::services::Services;

pub async fn recall(jobs: &Jobs, sessions: &[SessionId], query: &str, max_bytes: usize) -> Result<String, String> {
    let mut search = Search::new(query);
    for session in sessions {
        let actor = session.actor();
        let mut events = loading::journal(&*jobs.store, &actor);
        while let Some(event) = events.try_next().await.map_err(error_text)? {
            search.feed(&record::decode(&event).map_err(error_text)?);
        }
    }
    Ok(search.finish(max_bytes))
}

pub async fn write_brief(
    services: &Services,
    workspace: &Workspace,
    path: &str,
    text: &str,
    ours: &[String],
) -> Result<(), String> {
    let old = services.workspaces.read(workspace, path, MAX_BRIEF_BYTES).await;
    brief::check_overwrite(path, old, text, ours)?;
    services.workspaces.write(workspace, path, text.as_bytes()).await.map_err(error_text)
}

pub async fn find_brief(jobs: &Jobs, source: BriefSource, place: &PlaceId) -> Result<Brief, String> {
    match source {
        BriefSource::Attached(attachment) => {
            Brief::imported(download(jobs, place, &attachment, MAX_BRIEF_BYTES).await?)
        }
        BriefSource::Kept { session, id } => {
            let found = loading::brief(&*jobs.store, &session, &id).await.map_err(error_text)?;
            found.ok_or_else(|| "its session has been erased or has expired".into())
        }
    }
}

pub async fn write_standing(services: &Services, space: &SpaceId, text: &str) -> Result<(), DiskError> {
    let disk = &services.workspaces;
    let conventions: String = disk.read_home(space, &[CONVENTIONS_FILE]).await?.into_values().collect();
    if let Some(conventions) = standing::with_pointer(&conventions) {
        disk.write_home(space, CONVENTIONS_FILE, &conventions).await?;
    }
    disk.write_home(space, STANDING_FILE, text).await
}
