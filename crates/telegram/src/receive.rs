//! Long polling or a webhook. Either way an update is stored before Telegram hears that we have it.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use baton_bot_core::command::COMMANDS;
use baton_bot_core::ports::adapter::{Intake, Rejected, SendError};
use baton_bot_wire::retry::{self, Backoff, patiently};
use baton_bot_wire::{Edits, http, rejected};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use teloxide_core::payloads::{AnswerCallbackQuery, DeleteWebhook, GetUpdates, SetMyCommands, SetWebhook};
use teloxide_core::types::{AllowedUpdate, BotCommand, CallbackQueryId};

use crate::api::{Api, Error};
use crate::backlog::{Backlog, Sorted};
use crate::message::Reader;
use crate::privacy::{Privacy, TO_HEAR_ALL};
use crate::{Options, Webhook};

const WANTED: [AllowedUpdate; 4] =
    [AllowedUpdate::Message, AllowedUpdate::EditedMessage, AllowedUpdate::CallbackQuery, AllowedUpdate::MyChatMember];
const POLL_SECONDS: u32 = 50;
/// A poll that outlasts this is on a connection that died silently.
const POLL_WITHIN: Duration = Duration::from_secs(POLL_SECONDS as u64 + 10);
/// How long an album is given to grow.
const ALBUM_PAUSE: Duration = Duration::from_millis(400);
/// Present while the webhook is one that we set, and so may remove.
const OUR_WEBHOOK: &str = "webhook";

struct Receiver {
    api: Api,
    reader: Reader,
    intake: Arc<dyn Intake>,
    edits: Edits,
    privacy: Privacy,
}

pub async fn run(options: &Options, api: &Api, intake: Arc<dyn Intake>) -> Rejected {
    let me = match patiently("reach Telegram", || api.me()).await {
        Ok(me) => me,
        Err(error) => return refusal(&error, "to name the bot", "Check `token` and `api_url`."),
    };
    let reader = Reader { adapter: options.id.clone(), me };
    let receiver = Receiver { api: api.clone(), reader, intake, edits: Edits::default(), privacy: Privacy::default() };
    let receiving = async {
        match &options.webhook {
            Some(webhook) => receiver.listen(webhook).await,
            None => receiver.poll().await,
        }
    };
    tokio::select! {
        rejected = receiving => rejected,
        never = async { set_menu(api).await; std::future::pending().await } => never,
    }
}

async fn set_menu(api: &Api) {
    let menu = SetMyCommands::new(COMMANDS.iter().map(|command| BotCommand::new(command.name, command.summary)));
    if let Err(error) = patiently("set the command menu", || api.call::<IgnoredAny>(&menu)).await {
        tracing::warn!(?error, "Telegram refused the command menu");
    }
}

fn refusal(error: &Error, what: &str, fix: &str) -> Rejected {
    error.bad_token().unwrap_or_else(|| rejected(format!("Telegram refused {what}: {}", error.classify()), fix))
}

pub fn webhook_in_the_way() -> Rejected {
    rejected(
        "Telegram sends this bot's messages to a webhook, so they cannot be polled",
        "Give Baton a bot of its own, or open https://api.telegram.org/botTOKEN/deleteWebhook with your token in it.",
    )
}

impl Receiver {
    async fn poll(self) -> Rejected {
        let (mut backoff, mut backlog) = (Backoff::default(), Backlog::default());
        // The first call returns at once, to show that polling works.
        let mut poll = GetUpdates { offset: None, limit: None, timeout: Some(0), allowed_updates: Some(WANTED.into()) };
        loop {
            let polled = self.api.call_within::<Vec<Box<RawValue>>, _>(&poll, POLL_WITHIN).await;
            self.intake.set_connected(polled.is_ok());
            poll.timeout = Some(if polled.is_ok() { POLL_SECONDS } else { 0 });
            match polled {
                Ok(updates) => {
                    let Sorted { ready, offset, is_holding } =
                        backlog.sort(updates.iter().map(|it| parse(it.get())).collect());
                    self.take(&ready).await;
                    // An offset is sent only to confirm a batch. Kept longer, it could hide ids that start again lower.
                    poll.offset = offset;
                    if is_holding {
                        tokio::time::sleep(ALBUM_PAUSE).await;
                    }
                }
                Err(error) => {
                    if let Err(rejected) = self.recover(error, &mut backoff).await {
                        return rejected;
                    }
                }
            }
        }
    }

    async fn recover(&self, error: Error, backoff: &mut Backoff) -> Result<(), Rejected> {
        error.bad_token().map_or(Ok(()), Err)?;
        let mut why = error.classify();
        if error.says(&["webhook is active"]) {
            if self.intake.bookmarks().await.is_ok_and(|bookmarks| !bookmarks.contains_key(OUR_WEBHOOK)) {
                return Err(webhook_in_the_way());
            }
            if self.api.call::<IgnoredAny>(&DeleteWebhook::new()).await.is_ok() {
                self.note_webhook(None).await;
            }
        } else if error.is_another_poller() {
            why = SendError::Failed("another program polls with this token: stop it, or use another bot".into());
        }
        backoff.wait_out("poll Telegram", &why).await;
        Ok(())
    }

    async fn listen(self, webhook: &Webhook) -> Rejected {
        let fix = "`webhook_url` must be public HTTPS on port 443, 80, 88 or 8443, and `webhook_secret` may hold only \
                   letters, digits, `_` and `-`.";
        let Ok(url) = webhook.url.parse() else { return rejected("Telegram's `webhook_url` is no address", fix) };
        let request = SetWebhook {
            secret_token: Some(webhook.secret.expose_secret().to_owned()),
            // One at a time keeps the order.
            max_connections: Some(1),
            allowed_updates: Some(WANTED.into()),
            ..SetWebhook::new(url)
        };
        if let Err(error) = patiently("set the webhook", || self.api.call::<IgnoredAny>(&request)).await {
            return refusal(&error, "the webhook", fix);
        }
        self.note_webhook(Some("set")).await;

        let intake = self.intake.clone();
        let receiver = Arc::new(self);
        let secret = webhook.secret.clone();
        let hook = axum::routing::post(|request: Request| async move {
            let given = request.headers().get("x-telegram-bot-api-secret-token").filter(|given| !given.is_empty());
            if !given.is_some_and(|given| given.as_bytes().ct_eq(secret.expose_secret().as_bytes()).into()) {
                return StatusCode::UNAUTHORIZED;
            }
            match String::from_request(request, &()).await {
                Ok(update) => receiver.take(&[parse(&update)]).await,
                Err(unread) => return unread.status(),
            }
            StatusCode::OK
        });
        http::serve(webhook.listen, hook, &*intake).await
    }

    async fn note_webhook(&self, value: Option<&str>) {
        if let Err(error) = self.intake.set_bookmark(OUR_WEBHOOK, value).await {
            tracing::warn!(%error, "could not note whose the webhook is");
        }
    }

    async fn take(&self, updates: &[Value]) {
        updates.iter().filter_map(|update| update.get("my_chat_member")).for_each(|change| self.privacy.note(change));
        for mut event in self.reader.events(updates).into_iter().filter(|event| self.edits.is_news(event)) {
            if event.group && self.privacy.hides(&self.api, &self.reader.me, &event.place.chat).await {
                event.surroundings.to_hear_all = Some(TO_HEAR_ALL.into());
            }
            retry::store(&*self.intake, event).await;
        }
        for press in updates.iter().filter_map(|update| update["callback_query"]["id"].as_str()) {
            // This only stops the button's spinner, so the next update does not wait for it.
            let (api, answer) = (self.api.clone(), AnswerCallbackQuery::new(CallbackQueryId(press.to_owned())));
            tokio::spawn(async move { api.call::<IgnoredAny>(&answer).await });
        }
    }
}

/// One that is nested too deeply keeps its id, so that it is confirmed and does not come again for ever.
fn parse(update: &str) -> Value {
    #[derive(Deserialize)]
    struct Numbered {
        update_id: i64,
    }
    serde_json::from_str(update).unwrap_or_else(|_| {
        tracing::warn!("skipped an update that cannot be read");
        json!({ "update_id": serde_json::from_str::<Numbered>(update).ok().map(|it| it.update_id) })
    })
}
