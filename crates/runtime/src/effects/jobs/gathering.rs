//! Fetches what came with a message: its files, and the thread that it was said in.

use baton_bot_core::ids::{MessageId, PlaceId};
use baton_bot_core::job::{Fetched, Gathered};
use baton_bot_core::ports::adapter::{Attachment, File};
use baton_bot_core::ports::workspaces::Workspace;
use baton_bot_core::transcript::Image;

use super::handles::{Jobs, adapter, error_text};

const THREAD_HISTORY: usize = 30;
const MAX_ATTACHMENTS: usize = 20;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub async fn gather(
    jobs: &Jobs,
    place: &PlaceId,
    workspace: &Workspace,
    attachments: Vec<Attachment>,
    before: Option<MessageId>,
) -> Gathered {
    let mut gathered = Gathered::default();
    if let (Ok(adapter), Some(before)) = (adapter(jobs, place), before) {
        gathered.history = adapter.thread_history(place, &before, THREAD_HISTORY).await.unwrap_or_default();
    }
    for attachment in attachments.into_iter().take(MAX_ATTACHMENTS) {
        let fetched = fetch(jobs, place, workspace, &attachment).await;
        gathered.files.push(fetched.unwrap_or_else(|why| Fetched::Failed { name: attachment.name, why }));
    }
    gathered
}

pub async fn download(jobs: &Jobs, place: &PlaceId, attachment: &Attachment, max_bytes: u64) -> Result<File, String> {
    if attachment.bytes.is_some_and(|bytes| bytes > max_bytes) {
        return Err(format!("it is over the limit of {} kB", max_bytes / 1000));
    }
    let bytes = adapter(jobs, place)?.download(attachment, max_bytes).await.map_err(error_text)?;
    Ok(File { name: attachment.name.clone(), bytes })
}

async fn fetch(
    jobs: &Jobs,
    place: &PlaceId,
    workspace: &Workspace,
    attachment: &Attachment,
) -> Result<Fetched, String> {
    let services = jobs.services.current();
    let transcriber = services.settings.transcriber.as_ref();
    if attachment.voice && transcriber.is_none() {
        return Err("no `transcriber` is configured for voice notes".into());
    }
    let file = download(jobs, place, attachment, services.settings.limits.file_bytes).await?;
    if let Some(model) = transcriber.filter(|_| attachment.voice) {
        return Ok(Fetched::Speech { text: services.models.transcribe(model, file).await.map_err(error_text)? });
    }
    let path = services.workspaces.save_attachment(workspace, &file).await.map_err(error_text)?;
    Ok(match IMAGE_TYPES.contains(&attachment.media_type.as_str()) {
        true => Fetched::Image(Image { path, media_type: attachment.media_type.clone(), bytes: Vec::new() }),
        false => Fetched::Document { path },
    })
}
