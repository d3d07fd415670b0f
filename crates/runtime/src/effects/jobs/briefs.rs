//! The reading and writing that a handoff takes: journals, briefs and the standing file.

use baton_bot_core::brief::recall::Search;
use baton_bot_core::brief::{Brief, MAX_BRIEF_BYTES};
use baton_bot_core::ids::{PlaceId, SessionId, SpaceId, digest};
use baton_bot_core::job::{BriefSource, STANDING_FILE};
use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use baton_bot_core::{record, session};

use super::gathering::download;
use super::handles::{Jobs, error_text};
use crate::store::loading::{self, each_page};
use crate::util::services::Services;

const POINTER: &str = "Read `HANDOFF.md` in this folder first: it says who you are helping, and with what.\n";

async fn each_event(jobs: &Jobs, session: &SessionId, mut take: impl FnMut(session::Event)) -> Result<(), String> {
    let take_page = |page: Vec<String>| page.iter().filter_map(|event| record::decode(event).ok()).for_each(&mut take);
    each_page(&*jobs.store, &session.actor(), take_page).await.map_err(error_text)
}

pub async fn recall(jobs: &Jobs, sessions: &[SessionId], query: &str, max_bytes: usize) -> Result<String, String> {
    let mut search = Search::new(query);
    for session in sessions {
        each_event(jobs, session, |event| search.feed(&event)).await?;
    }
    Ok(search.finish(max_bytes))
}

pub async fn write_brief(
    services: &Services,
    workspace: &Workspace,
    path: &str,
    text: &str,
    ours: &[String],
) -> Result<String, String> {
    let replaceable = match services.workspaces.read(workspace, path, MAX_BRIEF_BYTES).await {
        Ok(None) => true,
        Ok(Some(bytes)) => String::from_utf8(bytes).is_ok_and(|old| old == text || ours.contains(&digest(&old))),
        Err(DiskError::TooLarge { .. }) => false,
        Err(error) => return Err(error_text(error)),
    };
    if !replaceable {
        return Err(format!("{path} holds something that Baton did not write for this chat"));
    }
    services.workspaces.write(workspace, path, text.as_bytes()).await.map(|()| String::new()).map_err(error_text)
}

pub async fn find_brief(jobs: &Jobs, source: BriefSource, place: &PlaceId) -> Result<Brief, String> {
    match source {
        BriefSource::Attached(attachment) => {
            let file = download(jobs, place, &attachment, MAX_BRIEF_BYTES).await?;
            let text = String::from_utf8(file.bytes).ok().filter(|text| !text.trim().is_empty());
            Ok(Brief::imported(&file.name, text.ok_or("it is empty, or not UTF-8 text")?))
        }
        BriefSource::Kept { session, id } => {
            let found = loading::brief(&*jobs.store, &session, &id).await.map_err(error_text)?;
            found.ok_or_else(|| "its session has been erased or has expired".into())
        }
    }
}

pub async fn write_standing(services: &Services, space: &SpaceId, text: &str) -> Result<String, DiskError> {
    let disk = &services.workspaces;
    let agents: String = disk.read_home(space, &["AGENTS.md"]).await?.into_values().collect();
    if !agents.contains(STANDING_FILE) {
        disk.write_home(space, "AGENTS.md", format!("{agents}\n{POINTER}").trim_start()).await?;
    }
    disk.write_home(space, STANDING_FILE, text).await.map(|()| String::new())
}
