//! The reading and writing that a handoff takes: briefs and the standing file.

use baton_bot_core::brief::{self, Brief, MAX_BRIEF_BYTES};
use baton_bot_core::encoding::{self, Decoded, UTF_8};
use baton_bot_core::ids::{PlaceId, SpaceId};
use baton_bot_core::job::{BriefSource, CONVENTIONS_FILE, STANDING_FILE};
use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use baton_bot_core::session_files::SessionReader;
use baton_bot_core::standing;

use super::gathering::download;
use super::handles::{Jobs, error_text};
use crate::store::loading;
use crate::util::services::Services;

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
        BriefSource::Attached(attachment) if attachment.name.to_lowercase().ends_with(".jsonl") => {
            let file = download(jobs, place, &attachment, jobs.services.current().settings.limits.file_bytes).await?;
            let mut reader = SessionReader::default();
            for line in file.bytes.split(|byte| *byte == b'\n') {
                reader.feed(line);
                tokio::task::coop::consume_budget().await;
            }
            Ok(reader.finish()?.brief(""))
        }
        BriefSource::Attached(attachment) => {
            Brief::imported(download(jobs, place, &attachment, MAX_BRIEF_BYTES).await?)
        }
        BriefSource::Kept { session, id } => {
            let found = loading::brief(&*jobs.store, &session, &id).await.map_err(error_text)?;
            found.ok_or_else(|| "its session has been erased or has expired".into())
        }
    }
}

/// People write in it too, so one that is not valid text is refused: writing it back would spoil their lines.
pub async fn read_standing(services: &Services, space: &SpaceId) -> Result<String, String> {
    home_file(services, space, STANDING_FILE).await.map_err(error_text)?.intact(STANDING_FILE)
}

/// One that does not exist is empty.
async fn home_file(services: &Services, space: &SpaceId, name: &str) -> Result<Decoded, DiskError> {
    let bytes = services.workspaces.read_home(space, &[name]).await.remove(name).transpose()?;
    Ok(encoding::decode(&bytes.unwrap_or_default(), UTF_8))
}

pub async fn write_standing(services: &Services, space: &SpaceId, text: &str) -> Result<(), DiskError> {
    let disk = &services.workspaces;
    let conventions = home_file(services, space, CONVENTIONS_FILE).await?;
    if let Some(conventions) = standing::with_pointer(&conventions.text).filter(|_| !conventions.has_errors) {
        disk.write_home(space, CONVENTIONS_FILE, &conventions).await?;
    }
    disk.write_home(space, STANDING_FILE, text).await
}
