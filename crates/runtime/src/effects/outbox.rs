//! Gets one post to its platform, through rate limits and outages, for as long as that takes.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::effect::{Delivery, Reply};
use baton_bot_core::ids::{EffectId, MessageId, PlaceId, digest};
use baton_bot_core::ports::adapter::{Adapter, Button, File, Outgoing, Part, SendError};
use baton_bot_core::ports::workspaces::Workspace;
use baton_bot_core::post::{Enclosure, Kind, Post};
use baton_bot_core::text;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::pacing::Pacing;
use super::rendering::render_first;
use super::settled::Settled;
use crate::lease::local::Lease;
use crate::util::backoff::Backoff;
use crate::util::metrics::Metrics;
use crate::util::services::{Adapters, ServicesHandle};

/// The most of a caption that every platform takes.
const CAPTION_BYTES: usize = 700;
/// Past this, an attempt is taken to have an unknown outcome.
const SEND_PATIENCE: Duration = Duration::from_secs(120);
/// After this many failures in a row, each is followed at once by a notice. If that arrives, the message is at fault.
const SUSPICIOUS_FAILURES: u32 = 5;
const DELETE_TRIES: u32 = 3;
const TRYING_PLAIN: &str = "⚠️ One of my messages keeps failing to send. I am trying it as plain text.";
const GIVEN_UP: &str = "⚠️ That failed too. An admin finds the message in `/status`, in their direct chat.";

pub(crate) struct Outbox {
    pub adapters: Adapters,
    pub pacing: Arc<Pacing>,
    pub services: ServicesHandle,
    pub metrics: Arc<Metrics>,
    pub settled: Mutex<Settled>,
}

/// A post on its way out of one place.
pub(crate) struct Sending {
    pub outbox: Arc<Outbox>,
    pub lease: Arc<Lease>,
    pub place: PlaceId,
}

/// One message of a post.
struct Piece {
    text: Part,
    file: Option<File>,
}

/// As many whole rows as the platform takes.
pub(crate) fn fitting_buttons<'a>(adapter: &dyn Adapter, rows: &'a [Vec<Button>]) -> &'a [Vec<Button>] {
    let mut room = adapter.capabilities().buttons;
    let fitting = rows.iter().take(5).take_while(|row| room.checked_sub(row.len()).map(|left| room = left).is_some());
    &rows[..fitting.count()]
}

impl Sending {
    pub async fn deliver(self, id: EffectId, post: Post, in_doubt: bool) -> Reply {
        let kind = post.kind.clone();
        let author = post.author.clone();
        let began = Instant::now();
        let outcome = match self.send_all(id, &post, in_doubt).await {
            Ok(sent) => {
                self.outbox.metrics.posts.add();
                self.outbox.metrics.post_time.observe(self.place.adapter.platform().as_str(), began.elapsed());
                self.note_outcome(post);
                sent
            }
            // Its place has closed, and finds another way.
            Err(error) if !self.outbox.adapters.contains_key(&self.place.adapter) => {
                Delivery::Dead { post, why: error.to_string() }
            }
            Err(error) => {
                self.outbox.metrics.dead_letters.add();
                tracing::warn!(
                    "a message cannot be delivered: {}",
                    self.outbox.services.current().redactor.text(&error.to_string())
                );
                Delivery::Dead { post, why: error.to_string() }
            }
        };
        Reply::Posted { kind, author, outcome }
    }

    fn note_outcome(&self, post: Post) {
        let services = self.outbox.services.current();
        let one_shot =
            services.settings.platforms.get(&self.place.adapter.platform()).is_some_and(|platform| platform.one_shot);
        if one_shot {
            self.outbox.settled.lock().note(post);
        }
    }

    async fn send_all(&self, id: EffectId, post: &Post, in_doubt: bool) -> Result<Delivery, SendError> {
        let shared = self.outbox.adapters.get(&self.place.adapter).ok_or(SendError::Unsupported)?;
        let adapter = &**shared;
        let mut place = match &post.private_to {
            Some(user) => adapter.direct_place(user).await?,
            None => self.place.clone(),
        };
        let _priority = self.outbox.pacing.real_send(&place);
        let pieces = self.pieces(shared, post).await;
        // The session may have moved since its draft was shown.
        let draft = post.replaces.as_ref().filter(|draft| draft.place == self.place).map(|draft| &draft.message);
        // An edit rings no phone, so a silent draft gives way to a new message.
        let is_edited = post.quiet || !adapter.capabilities().silent_drafts;
        let mut messages = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            let is_first = index == 0;
            let is_last = index + 1 == pieces.len();
            let message = Outgoing {
                place: &self.place,
                key: &digest(&format!("{}/{}/{index}", self.place, id.0))[..24],
                in_doubt,
                text: &piece.text,
                mention: post.mention.as_ref().filter(|person| is_first && person.id.realm == place.adapter.platform()),
                buttons: if is_last { fitting_buttons(adapter, &post.buttons) } else { &[] },
                file: piece.file.as_ref(),
                provisional: matches!(post.kind, Kind::Card(_)),
                quiet: post.quiet || !is_first,
                wants_reply: post.wants_reply && is_last,
                checklist: post.checklist.as_ref().filter(|_| pieces.len() == 1),
            };
            let draft = draft.filter(|_| is_edited && is_first && piece.file.is_none());
            messages.push(match self.send(adapter, &mut place, message, draft).await {
                // A bot may be allowed to write and not to attach, and the text must not be lost over that.
                Err(SendError::Refused(_) | SendError::Unsupported) if piece.file.is_some() => {
                    self.send_without_file(adapter, &mut place, message).await?
                }
                sent => sent?,
            });
        }
        if let Some(draft) = draft.filter(|draft| messages.first().is_some_and(|first| first != *draft)) {
            self.withdraw(adapter, draft).await;
        }
        let moved_to = (post.private_to.is_none() && place.chat != self.place.chat).then_some(place.chat);
        Ok(Delivery::Sent { messages, moved_to })
    }

    /// The answer has arrived, so a draft that stays holds nothing up for long.
    async fn withdraw(&self, adapter: &dyn Adapter, draft: &MessageId) {
        let mut backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(2));
        for _ in 0..DELETE_TRIES {
            match adapter.delete(&self.place, draft).await {
                Err(SendError::Failed(_) | SendError::Unknown(_) | SendError::RateLimited(_)) => backoff.wait().await,
                _ => return,
            }
        }
    }

    async fn send_without_file(
        &self,
        adapter: &dyn Adapter,
        place: &mut PlaceId,
        message: Outgoing<'_>,
    ) -> Result<MessageId, SendError> {
        let contents =
            message.file.and_then(|file| std::str::from_utf8(&file.bytes).ok()).filter(|text| text.len() <= 100_000);
        let instead =
            contents.map_or("The file was refused.".into(), |text| format!("The file was refused. It says:\n\n{text}"));
        let mut last = Err(SendError::Unsupported);
        for (index, text) in [message.text.clone()].iter().chain(&adapter.render(&instead)).enumerate() {
            let key = &digest(&format!("{}/{index}", message.key))[..24];
            let buttons = if index == 0 { message.buttons } else { &[] };
            let quiet = message.quiet || index > 0;
            last = Ok(self
                .send(
                    adapter,
                    place,
                    Outgoing { key, text, file: None, mention: None, buttons, quiet, ..message },
                    None,
                )
                .await?);
        }
        last
    }

    async fn pieces(&self, adapter: &Arc<dyn Adapter>, post: &Post) -> Vec<Piece> {
        let max_parts = adapter.capabilities().max_parts.unwrap_or(usize::MAX);
        let mut parts = render_first(adapter, &post.text, max_parts.saturating_add(1)).await;
        let mut files = Vec::new();
        if parts.len() > max_parts {
            parts.truncate(1);
            files.push(("That was the beginning. This is all of it.".to_owned(), text_file("message.md", &post.text)));
        }
        match &post.file {
            None => {}
            Some(Enclosure::Text { name, text }) => files.push((text::inline(name, 100), text_file(name, text))),
            Some(Enclosure::File { workspace, path }) => match self.read(workspace, path).await {
                Ok(file) => files.push((text::inline(&file.name, 100), file)),
                Err(why) => {
                    parts.extend(adapter.render(&format!("The file could not be sent: {}", text::inline(&why, 200))))
                }
            },
        }
        // A short text goes with its file, as one message.
        let as_caption = matches!((parts.as_slice(), files.len()), ([only], 1) if only.markup.len() <= CAPTION_BYTES);
        let mut caption = if as_caption { parts.pop() } else { None };
        let mut pieces: Vec<_> = parts.into_iter().map(|text| Piece { text, file: None }).collect();
        for (label, file) in files {
            let text = caption.take().or_else(|| adapter.render_first(&label, 1).pop()).unwrap_or_default();
            pieces.push(Piece { text, file: Some(file) });
        }
        pieces
    }

    async fn read(&self, workspace: &Workspace, path: &str) -> Result<File, String> {
        let services = self.outbox.services.current();
        let read = services.workspaces.read(workspace, path, services.settings.limits.file_bytes).await;
        let bytes = read.map_err(|error| error.to_string())?.ok_or("it is gone")?;
        let name = path.rsplit('/').next().unwrap_or(path);
        Ok(match String::from_utf8(bytes) {
            Ok(text) => text_file(name, &services.redactor.text(&text)),
            Err(binary) => File { name: name.into(), bytes: binary.into_bytes() },
        })
    }

    /// Tells an outage, which is waited out, from one message that the platform will never take.
    async fn gets_through(&self, adapter: &dyn Adapter, place: &PlaceId, key: &str, notice: &str) -> bool {
        let Some(text) = adapter.render_first(notice, 1).pop() else { return false };
        let key = &digest(&format!("{key}/{notice}"))[..24];
        self.outbox.pacing.wait_for_turn(adapter, place).await;
        self.lease.confirmed().await;
        matches!(tokio::time::timeout(SEND_PATIENCE, adapter.send(&Outgoing::new(place, key, &text))).await, Ok(Ok(_)))
    }

    /// `place` follows the chat when a thread is closed or the chat has moved.
    async fn send(
        &self,
        adapter: &dyn Adapter,
        place: &mut PlaceId,
        mut message: Outgoing<'_>,
        mut draft: Option<&MessageId>,
    ) -> Result<MessageId, SendError> {
        let first_backoff = || Backoff::new(Duration::from_millis(500), Duration::from_secs(20));
        let mut backoff = first_backoff();
        let mut displaced = false;
        let mut failures = 0;
        // Set once the platform has taken another message while it refuses this one.
        let mut plain = None;
        // An edit can be repeated unmarked. A new message after one that may have worked cannot.
        let edit_in_doubt = message.in_doubt;
        loop {
            self.outbox.pacing.wait_for_turn(adapter, place).await;
            self.lease.confirmed().await;
            let attempt = async {
                let message = match &plain {
                    Some(text) => Outgoing { place, text, buttons: &[], checklist: None, ..message },
                    None => Outgoing { place, ..message },
                };
                match draft {
                    Some(draft) => {
                        let edit = Outgoing { in_doubt: edit_in_doubt, ..message };
                        adapter.edit(draft, &edit).await.map(|()| draft.clone())
                    }
                    None => adapter.send(&message).await,
                }
            };
            let timed_out = |_| Err(SendError::Unknown("it timed out".into()));
            match tokio::time::timeout(SEND_PATIENCE, attempt).await.unwrap_or_else(timed_out) {
                Ok(id) => return Ok(id),
                Err(SendError::RateLimited(wait)) => {
                    self.outbox.pacing.block(place, wait.max(Duration::from_millis(50)))
                }
                Err(error @ (SendError::Failed(_) | SendError::Unknown(_))) => {
                    message.in_doubt |= matches!(error, SendError::Unknown(_));
                    tracing::warn!(
                        "a send failed, and will be tried again: {}",
                        self.outbox.services.current().redactor.text(&error.to_string())
                    );
                    failures += 1;
                    if failures >= SUSPICIOUS_FAILURES {
                        let notice = if plain.is_none() { TRYING_PLAIN } else { GIVEN_UP };
                        if self.gets_through(adapter, place, message.key, notice).await {
                            if plain.is_some() {
                                return Err(error);
                            }
                            // Not sooner: after a crash the draft is tried again, and would double a new message.
                            draft = None;
                            plain = Some(plain_copy(adapter, message.text));
                            failures = 0;
                            backoff = first_backoff();
                        }
                    }
                    backoff.wait().await;
                }
                Err(_) if draft.is_some() => draft = None,
                Err(SendError::ThreadClosed) if place.thread.is_some() => {
                    place.thread = None;
                    displaced = true;
                }
                // A forum takes messages only in its posts.
                Err(error @ SendError::Refused(_)) if std::mem::take(&mut displaced) => {
                    *place = adapter.open_thread(place, None, "From a closed thread").await.map_err(|_| error)?;
                }
                Err(SendError::Moved(chat)) if chat != place.chat => place.chat = chat,
                Err(error) => return Err(error),
            }
        }
    }
}

fn text_file(name: &str, text: &str) -> File {
    File { name: name.into(), bytes: text.as_bytes().to_vec() }
}

fn plain_copy(adapter: &dyn Adapter, text: &Part) -> Part {
    match adapter.render_first(&text::block(&text.plain), 2).as_slice() {
        [whole] => whole.clone(),
        _ => text.clone(),
    }
}
