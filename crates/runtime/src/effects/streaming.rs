//! Shows a reply as it is written: in a chat as typing and a draft, and for a child in its live log.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use baton_bot_core::SILENCE;
use baton_bot_core::effect::Reply;
use baton_bot_core::ids::{BatchId, PlaceId, SessionId};
use baton_bot_core::ports::adapter::{Adapter, Outgoing, SendError, Streamed};
use baton_bot_core::ports::models::{self, ModelError, Watcher};
use baton_bot_core::post::Preview;
use baton_bot_core::session::Audience;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::live_logs::LiveLogs;
use super::pacing::Pacing;
use super::rendering::render_first;
use crate::util::metrics::Metrics;
use crate::util::random::Random;
use crate::util::services::{Adapters, ServicesHandle};
use crate::util::tasks::Tasks;

/// An answer that comes sooner needs no typing, and one that comes within [`FIRST_DRAFT`] needs no draft.
const FIRST_TYPING: Duration = Duration::from_millis(60);
const FIRST_DRAFT: Duration = Duration::from_millis(400);
const POLL: Duration = Duration::from_millis(200);
/// How long a finished answer waits for a draft that is on its way, in order to replace it.
const DRAFT_PATIENCE: Duration = Duration::from_secs(5);
/// A draft is one message. Where a platform splits text, none of its messages holds more Markdown than this.
const MAX_DRAFT_BYTES: usize = 64_000;

pub(crate) struct Streams {
    pub adapters: Adapters,
    pub pacing: Arc<Pacing>,
    pub logs: Arc<LiveLogs>,
    pub services: ServicesHandle,
    pub metrics: Arc<Metrics>,
    pub random: Arc<Random>,
    pub tasks: Tasks,
}

impl Streams {
    pub fn open(self: &Arc<Self>, session: SessionId, audience: Audience) -> Stream {
        Stream {
            streams: self.clone(),
            session,
            audience,
            text: Mutex::default(),
            restarted: AtomicBool::default(),
            grown: Notify::new(),
            draft: Mutex::default(),
            drafted: Mutex::default(),
            is_shown: AtomicBool::default(),
            over: CancellationToken::new(),
        }
    }
}

/// One reply while it is being written.
pub(crate) struct Stream {
    streams: Arc<Streams>,
    session: SessionId,
    audience: Audience,
    text: Mutex<String>,
    /// The text has begun again since the log last looked.
    restarted: AtomicBool,
    grown: Notify,
    draft: Mutex<Option<Preview>>,
    /// The Markdown that people were last shown.
    drafted: Mutex<String>,
    /// People see the text, in `draft` or in the platform's own way.
    is_shown: AtomicBool,
    over: CancellationToken,
}

/// No answer will replace the draft of a cancelled reply, and a platform's own stream stays open until it is edited.
impl Drop for Stream {
    fn drop(&mut self) {
        let Streams { adapters, tasks, .. } = &*self.streams;
        let Some(Preview { place, message }) = self.draft.get_mut().take() else { return };
        let Some(adapter) = adapters.get(&place.adapter).cloned() else { return };
        let markdown = format!("{} …", self.drafted.get_mut());
        let key = format!("{place}/{message}");
        tasks.spawn(async move {
            if let Some(text) = render_first(&adapter, &markdown, 1).await.pop() {
                drop(adapter.edit(&message, &Outgoing { quiet: true, ..Outgoing::new(&place, &key, &text) }).await);
            }
        });
    }
}

impl Watcher for Stream {
    fn text(&self, more: &str) {
        if self.audience != Audience::Nobody {
            self.text.lock().push_str(more);
            self.grown.notify_one();
        }
    }

    fn restart(&self) {
        self.text.lock().clear();
        self.restarted.store(true, Ordering::Relaxed);
    }
}

impl Stream {
    pub async fn follow(&self, answer: impl Future<Output = Result<models::Reply, ModelError>>) -> Reply {
        let began = Instant::now();
        self.streams.metrics.model_requests.add();
        let mut answer = pin!(answer);
        let mut showing = pin!(self.show());
        let result = tokio::select! {
            biased;
            result = &mut answer => {
                self.over.cancel();
                drop(timeout(DRAFT_PATIENCE, showing).await);
                result
            }
            () = &mut showing => answer.await,
        };
        if let Err(error) = &result {
            self.streams.metrics.model_failures.add();
            tracing::warn!("the model failed: {}", self.streams.services.current().redactor.text(&error.cause));
        }
        Reply::Model { result, took: began.elapsed(), draft: self.draft.lock().take() }
    }

    pub async fn typing_during(self, work: impl Future<Output = Reply>) -> Reply {
        let typing = async {
            if let Audience::Chat(place) = &self.audience
                && let Some(adapter) = self.streams.adapters.get(&place.adapter)
            {
                self.keep_typing(&**adapter, place).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            biased;
            reply = work => reply,
            reply = typing => reply,
        }
    }

    async fn show(&self) {
        match &self.audience {
            Audience::Chat(place) => {
                if let Some(adapter) = self.streams.adapters.get(&place.adapter) {
                    let typing = self.over.run_until_cancelled(self.keep_typing(&**adapter, place));
                    Box::pin(async { futures::join!(typing, self.keep_draft(adapter, place)) }).await;
                }
            }
            Audience::Log(batch) => self.keep_log(batch).await,
            Audience::Nobody => {}
        }
    }

    /// Up to `max_bytes` of the text so far, less any ending that may yet turn out to be a secret.
    fn settled(&self, max_bytes: usize) -> String {
        let text = self.text.lock();
        self.streams.services.current().redactor.settled(&text[..text.floor_char_boundary(max_bytes)])
    }

    /// Returns false once the reply is complete.
    async fn pause(&self, length: Duration) -> bool {
        self.over.run_until_cancelled(sleep(length)).await.is_some() && !self.over.is_cancelled()
    }

    async fn more_text(&self) -> bool {
        self.over.run_until_cancelled(self.grown.notified()).await.is_some()
    }

    async fn keep_typing(&self, adapter: &dyn Adapter, place: &PlaceId) {
        let Some(lasts) = adapter.capabilities().typing_lasts else { return };
        sleep(FIRST_TYPING).await;
        while !self.is_shown.load(Ordering::Relaxed) {
            adapter.show_typing(place).await;
            sleep(lasts * 4 / 5).await;
        }
    }

    async fn keep_draft(&self, shared: &Arc<dyn Adapter>, place: &PlaceId) {
        let adapter = &**shared;
        let Some(interval) = self.streams.pacing.edit_interval(adapter, place) else { return };
        let key = format!("{:024x}", self.streams.random.number());
        let draft_bytes = if adapter.capabilities().max_parts.is_some() { MAX_DRAFT_BYTES } else { usize::MAX };
        let mut shown = None;
        let mut is_native = true;
        let mut going = self.more_text().await && self.pause(FIRST_DRAFT.min(interval)).await;
        while going {
            if !self.streams.pacing.take_spare_turn(adapter, place, interval) {
                going = self.pause(POLL.min(interval)).await;
                continue;
            }
            let settled = self.settled(draft_bytes);
            // No answer would replace a draft of the word for silence.
            let may_be_silence = SILENCE.starts_with(settled.trim_matches(|c: char| !c.is_alphabetic()));
            let part = if may_be_silence { None } else { render_first(shared, &settled, 1).await.pop() };
            if let Some(text) = part.filter(|text| shown.as_ref() != Some(text)) {
                let message = Outgoing { provisional: true, ..Outgoing::new(place, &key, &text) };
                let draft = self.draft.lock().clone().map(|draft| draft.message);
                let streamed = self.drafted.lock().clone();
                let earlier = draft.as_ref().map(|draft| (draft, streamed.as_str()));
                let sent = match &draft {
                    _ if is_native => adapter.stream(&Streamed { message, markdown: &settled, earlier }).await,
                    Some(draft) => adapter.edit(draft, &message).await.map(|()| None),
                    None => adapter.send(&message).await.map(Some),
                };
                match sent {
                    Ok(holder) => {
                        *self.draft.lock() = holder.or(draft).map(|message| Preview { place: place.clone(), message });
                        self.is_shown.store(true, Ordering::Relaxed);
                        shown = Some(text);
                        *self.drafted.lock() = settled;
                    }
                    Err(SendError::Unsupported | SendError::Refused(_)) if is_native => {
                        is_native = false;
                        // A silent draft is replaced by a new message, so a short answer is better off with none.
                        if !adapter.capabilities().silent_drafts {
                            self.streams.pacing.return_spare_turn(place);
                        }
                        going = !self.over.is_cancelled();
                        continue;
                    }
                    Err(SendError::OverBudget(wait)) => {
                        going = self.pause(wait).await;
                        continue;
                    }
                    Err(SendError::RateLimited(wait)) => self.streams.pacing.block(place, wait),
                    Err(_) => return,
                }
            }
            going = self.more_text().await;
        }
    }

    async fn keep_log(&self, batch: &BatchId) {
        let mut logged = 0;
        let mut log = |text: &str| {
            if self.restarted.swap(false, Ordering::Relaxed) && std::mem::take(&mut logged) > 0 {
                self.streams.logs.append(batch, &self.session, "\n[That reply is withdrawn.]\n".into());
            }
            let fresh = text.get(logged..).unwrap_or(text);
            if !fresh.is_empty() {
                self.streams.logs.append(batch, &self.session, fresh.into());
            }
            logged = text.len();
        };
        while self.more_text().await && self.pause(POLL).await {
            log(&self.settled(usize::MAX));
        }
        let whole = self.streams.services.current().redactor.text(&self.text.lock()).into_owned();
        if !whole.is_empty() {
            log(&format!("{whole}\n"));
        }
    }
}
