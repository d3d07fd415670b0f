//! Shows a reply as it is written: in a chat as typing and a draft that is edited, and for a child in its live log.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use baton_bot_core::effect::Reply;
use baton_bot_core::ids::{BatchId, PlaceId, SessionId};
use baton_bot_core::ports::adapter::{Adapter, Outgoing, SendError};
use baton_bot_core::ports::models::{self, ModelError, Watcher};
use baton_bot_core::post::Preview;
use baton_bot_core::session::Audience;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::shared::{Shared, lock};

/// An answer that comes sooner needs no typing, and one that comes within [`FIRST_DRAFT`] needs no draft.
const FIRST_TYPING: Duration = Duration::from_millis(60);
const FIRST_DRAFT: Duration = Duration::from_millis(400);
const POLL: Duration = Duration::from_millis(200);
/// How long a finished answer waits for a draft that is on its way, in order to replace it.
const DRAFT_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Stream {
    shared: Arc<Shared>,
    session: SessionId,
    audience: Audience,
    text: Mutex<String>,
    grown: tokio::sync::Notify,
    draft: Mutex<Option<Preview>>,
    over: CancellationToken,
}

impl Watcher for Stream {
    fn text(&self, more: &str) {
        if self.audience != Audience::Nobody {
            lock(&self.text).push_str(more);
            self.grown.notify_one();
        }
    }

    fn restart(&self) {
        lock(&self.text).clear();
    }
}

impl Stream {
    pub fn new(shared: Arc<Shared>, session: SessionId, audience: Audience) -> Self {
        let (text, grown, draft, over) = Default::default();
        Stream { shared, session, audience, text, grown, draft, over }
    }

    pub async fn follow(&self, answer: impl Future<Output = Result<models::Reply, ModelError>>) -> Reply {
        let began = Instant::now();
        self.shared.counters.model_requests.add();
        let (mut answer, mut showing) = (pin!(answer), pin!(self.show()));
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
            self.shared.counters.model_failures.add();
            tracing::warn!("the model failed: {}", self.shared.services().redactor.text(&error.cause));
        }
        Reply::Model { result, took: began.elapsed(), draft: lock(&self.draft).take() }
    }

    async fn show(&self) {
        match &self.audience {
            Audience::Chat(place) => {
                if let Some(adapter) = self.shared.adapters.get(&place.adapter) {
                    let typing = self.over.run_until_cancelled(self.keep_typing(&**adapter, place));
                    Box::pin(async { futures::join!(typing, self.keep_draft(&**adapter, place)) }).await;
                }
            }
            Audience::Log(batch) => self.keep_log(batch).await,
            Audience::Nobody => {}
        }
    }

    /// The text so far, less any ending that may yet turn out to be a secret.
    fn settled(&self) -> String {
        self.shared.services().redactor.settled(&lock(&self.text))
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
        while lock(&self.draft).is_none() {
            adapter.show_typing(place).await;
            sleep(lasts * 4 / 5).await;
        }
    }

    async fn keep_draft(&self, adapter: &dyn Adapter, place: &PlaceId) {
        let Some(interval) = self.shared.pacing.edit_interval(adapter, place) else { return };
        let (key, mut shown) = (format!("{:024x}", self.shared.token().0), None);
        let mut going = self.more_text().await && self.pause(FIRST_DRAFT.min(interval)).await;
        while going {
            if !self.shared.pacing.take_spare_turn(adapter, place, interval) {
                going = self.pause(POLL.min(interval)).await;
                continue;
            }
            if let Some(text) =
                adapter.render(&self.settled()).into_iter().next().filter(|text| shown.as_ref() != Some(text))
            {
                let message = Outgoing { provisional: true, ..Outgoing::new(place, &key, &text) };
                let draft = lock(&self.draft).clone();
                let sent = match &draft {
                    Some(draft) => adapter.edit(&draft.message, &message).await,
                    None => adapter.send(&message).await.map(|message| {
                        *lock(&self.draft) = Some(Preview { place: place.clone(), message });
                    }),
                };
                match sent {
                    Ok(()) => shown = Some(text),
                    Err(SendError::RateLimited(wait)) => self.shared.pacing.block(place, wait),
                    Err(_) => return,
                }
            }
            going = self.more_text().await;
        }
    }

    async fn keep_log(&self, batch: &BatchId) {
        let mut logged = 0;
        let mut log = |text: &str| {
            let fresh = text.get(logged..).unwrap_or(text);
            if !fresh.is_empty() {
                self.shared.logs.append(batch, &self.session, fresh.into());
            }
            logged = text.len();
        };
        while self.more_text().await && self.pause(POLL).await {
            log(&self.settled());
        }
        let whole = self.shared.services().redactor.text(&lock(&self.text)).into_owned();
        if !whole.is_empty() {
            log(&format!("{whole}\n"));
        }
    }
}
