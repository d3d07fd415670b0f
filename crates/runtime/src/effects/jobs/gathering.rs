//! Fetches what came with a message: its files, and the talk before it.

use std::time::Duration;

use baton_bot_core::ids::{PlaceId, SessionId};
use baton_bot_core::job::{Fetched, Gathered};
use baton_bot_core::material::Files;
use baton_bot_core::place::Place;
use baton_bot_core::ports::adapter::{Attachment, File, History, SendError, Span};
use baton_bot_core::ports::workspaces::{Preview, Workspace};

use super::handles::{Jobs, adapter, error_text};
use crate::lease::local::Lease;
use crate::store::loading;
use crate::util::backoff::Backoff;

const MAX_ATTACHMENTS: usize = 20;
const TRIES: u32 = 5;
/// A question waits no longer for the talk before it.
const HISTORY_PATIENCE: Duration = Duration::from_secs(10);
/// How much of its files' text comes with a message. A file that does not fit is left to `read_file`.
const TEXT_BYTES: usize = 12_000;

/// From the platform, or else from what the place has kept.
pub async fn read_chat(jobs: &Jobs, place: &PlaceId, span: &Span) -> Result<History, String> {
    let adapter = adapter(jobs, place)?;
    if !adapter.capabilities().history {
        let kept = loading::read::<Place>(&*jobs.store, &place.actor()).await.map_err(error_text)?;
        return Ok(kept.history(span));
    }
    let read = tokio::time::timeout(HISTORY_PATIENCE, persisting(|| adapter.history(place, span))).await;
    read.map_err(|_| "the platform did not answer in time".to_owned())?
}

/// The session that files are fetched for.
pub struct Recipient<'a> {
    pub session: &'a SessionId,
    pub workspace: &'a Workspace,
    pub lease: &'a Lease,
}

pub async fn gather(jobs: &Jobs, to: &Recipient<'_>, files: Files) -> Gathered {
    Gathered {
        attachments: fetch_all(jobs, &files.place, to, files.attachments).await,
        pointed_at: fetch_all(jobs, &files.place, to, files.pointed_at).await,
    }
}

async fn fetch_all(jobs: &Jobs, place: &PlaceId, to: &Recipient<'_>, mut files: Vec<Attachment>) -> Vec<Fetched> {
    let mut all = Vec::new();
    if files.len() > MAX_ATTACHMENTS {
        let names: Vec<_> = files.drain(MAX_ATTACHMENTS..).map(|attachment| attachment.name).collect();
        let why = format!("a message brings at most {MAX_ATTACHMENTS} files, so send the rest in another");
        all.push(Fetched::Failed { name: names.join(", "), why });
    }
    let mut text_room = TEXT_BYTES;
    for attachment in files {
        let fetched = fetch(jobs, place, to, &attachment, &mut text_room).await;
        all.extend(fetched.unwrap_or_else(|why| vec![Fetched::Failed { name: attachment.name, why }]));
    }
    all
}

pub async fn download(jobs: &Jobs, place: &PlaceId, attachment: &Attachment, max_bytes: u64) -> Result<File, String> {
    if attachment.bytes.is_some_and(|bytes| bytes > max_bytes) {
        return Err(format!("it is over the limit of {} kB", max_bytes / 1000));
    }
    let adapter = adapter(jobs, place)?;
    let bytes = persisting(|| adapter.download(attachment, max_bytes)).await?;
    Ok(File { name: attachment.name.clone(), bytes })
}

/// Reads again after a failure that may pass.
async fn persisting<T, F: Future<Output = Result<T, SendError>>>(read: impl Fn() -> F) -> Result<T, String> {
    let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(8));
    let mut tries = 1;
    loop {
        match read().await {
            Err(SendError::Failed(_) | SendError::Unknown(_) | SendError::RateLimited(_)) if tries < TRIES => {
                tries += 1
            }
            outcome => return outcome.map_err(error_text),
        }
        backoff.wait().await;
    }
}

async fn fetch(
    jobs: &Jobs,
    place: &PlaceId,
    &Recipient { session: owner, workspace, lease }: &Recipient<'_>,
    attachment: &Attachment,
    text_room: &mut usize,
) -> Result<Vec<Fetched>, String> {
    let services = jobs.services.current();
    if let Some(text) = attachment.inline_text() {
        // Its message holds what matters of it.
        let file = File { name: attachment.name.clone(), bytes: text.into() };
        let path = services.workspaces.save_attachment(workspace, owner, &file).await.map_err(error_text)?;
        return Ok(vec![Fetched::Document { path }]);
    }
    let transcriber = services.settings.transcriber.as_ref();
    if attachment.voice && transcriber.is_none() {
        return Err("no `transcriber` is configured for voice notes".into());
    }
    let file = download(jobs, place, attachment, services.settings.limits.file_bytes).await?;
    if let Some(model) = transcriber.filter(|_| attachment.voice) {
        return Ok(vec![Fetched::Speech { text: services.models.transcribe(model, file).await.map_err(error_text)? }]);
    }
    // Had this process stood still meanwhile, the session might be erased by now.
    lease.confirmed().await;
    let path = services.workspaces.save_attachment(workspace, owner, &file).await.map_err(error_text)?;
    Ok(match services.workspaces.preview(workspace, owner, &path, *text_room).await {
        Ok(Preview::Picture(image)) if image.path == path => vec![Fetched::Image(image)],
        Ok(Preview::Picture(smaller)) => vec![Fetched::Document { path }, Fetched::Image(smaller)],
        Ok(Preview::Text(text)) => {
            *text_room = text_room.saturating_sub(text.len());
            vec![Fetched::Text { path, text }]
        }
        Ok(Preview::Nothing) => vec![Fetched::Document { path }],
        Err(error) => vec![Fetched::Unreadable { path, why: error_text(error) }],
    })
}
