//! Fetches what came with a message: its files, and the thread that it was said in.

use std::time::Duration;

use baton_bot_core::ids::{MessageId, PlaceId};
use baton_bot_core::job::{Fetched, Gathered};
use baton_bot_core::ports::adapter::{Attachment, File, SendError};
use baton_bot_core::ports::workspaces::Workspace;
use baton_bot_core::transcript::Image;

use super::handles::{Jobs, adapter, error_text};
use crate::util::backoff::Backoff;

const THREAD_HISTORY: usize = 30;
const MAX_ATTACHMENTS: usize = 20;
const DOWNLOAD_TRIES: u32 = 5;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub async fn gather(
    jobs: &Jobs,
    place: &PlaceId,
    workspace: &Workspace,
    mut attachments: Vec<Attachment>,
    before: Option<MessageId>,
) -> Gathered {
    let mut gathered = Gathered::default();
    if let (Ok(adapter), Some(before)) = (adapter(jobs, place), before) {
        match adapter.thread_history(place, &before, THREAD_HISTORY).await {
            Ok(history) => gathered.history = history,
            Err(SendError::Unsupported) => {}
            Err(error) => gathered
                .files
                .push(Fetched::Failed { name: "this thread's earlier messages".into(), why: error_text(error) }),
        }
        gathered.has_earlier = gathered.history.len() >= THREAD_HISTORY;
    }
    if attachments.len() > MAX_ATTACHMENTS {
        let names: Vec<_> = attachments.drain(MAX_ATTACHMENTS..).map(|attachment| attachment.name).collect();
        let why = format!("a message brings at most {MAX_ATTACHMENTS} files, so send the rest in another");
        gathered.files.push(Fetched::Failed { name: names.join(", "), why });
    }
    for attachment in attachments {
        let fetched = fetch(jobs, place, workspace, &attachment).await;
        gathered.files.extend(fetched.unwrap_or_else(|why| vec![Fetched::Failed { name: attachment.name, why }]));
    }
    gathered
}

pub async fn download(jobs: &Jobs, place: &PlaceId, attachment: &Attachment, max_bytes: u64) -> Result<File, String> {
    if attachment.bytes.is_some_and(|bytes| bytes > max_bytes) {
        return Err(format!("it is over the limit of {} kB", max_bytes / 1000));
    }
    let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(8));
    let mut tries = 1;
    loop {
        match adapter(jobs, place)?.download(attachment, max_bytes).await {
            Err(SendError::Failed(_) | SendError::Unknown(_) | SendError::RateLimited(_)) if tries < DOWNLOAD_TRIES => {
                tries += 1
            }
            outcome => return Ok(File { name: attachment.name.clone(), bytes: outcome.map_err(error_text)? }),
        }
        backoff.wait().await;
    }
}

async fn fetch(
    jobs: &Jobs,
    place: &PlaceId,
    workspace: &Workspace,
    attachment: &Attachment,
) -> Result<Vec<Fetched>, String> {
    let services = jobs.services.current();
    let transcriber = services.settings.transcriber.as_ref();
    if attachment.voice && transcriber.is_none() {
        return Err("no `transcriber` is configured for voice notes".into());
    }
    let file = download(jobs, place, attachment, services.settings.limits.file_bytes).await?;
    if let Some(model) = transcriber.filter(|_| attachment.voice) {
        return Ok(vec![Fetched::Speech { text: services.models.transcribe(model, file).await.map_err(error_text)? }]);
    }
    let path = services.workspaces.save_attachment(workspace, &file).await.map_err(error_text)?;
    if !IMAGE_TYPES.contains(&attachment.media_type.as_str()) {
        return Ok(vec![Fetched::Document { path }]);
    }
    let image =
        |path, media_type: &str| Fetched::Image(Image { path, media_type: media_type.into(), bytes: Vec::new() });
    let shown = match services.workspaces.shrink_picture(file).await {
        Ok(None) => return Ok(vec![image(path, &attachment.media_type)]),
        Ok(Some(small)) => {
            image(services.workspaces.save_attachment(workspace, &small).await.map_err(error_text)?, "image/jpeg")
        }
        Err(error) => Fetched::Failed { name: format!("a look at {}", attachment.name), why: error_text(error) },
    };
    Ok(vec![Fetched::Document { path }, shown])
}
