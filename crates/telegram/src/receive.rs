//! Long polling or a webhook. Either way an update is stored before Telegram hears that we have it.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use baton_bot_core::command::COMMANDS;
use baton_bot_core::ports::adapter::{Intake, Rejected, SendError};
use baton_bot_wire::retry::{self, Backoff, patiently};
use baton_bot_wire::{http, rejected};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use subtle::ConstantTimeEq;
use teloxide_core::payloads::{AnswerCallbackQuery, DeleteWebhook, GetUpdates, SetMyCommands, SetWebhook};
use teloxide_core::types::{AllowedUpdate, BotCommand, UpdateKind};

use crate::api::{Api, Error};
use crate::incoming::{self, Reader};
use crate::{Options, Webhook};

const WANTED: [AllowedUpdate; 2] = [AllowedUpdate::Message, AllowedUpdate::CallbackQuery];
const POLL_SECONDS: u32 = 50;
/// A poll that outlasts this is on a connection that died silently.
const POLL_WITHIN: Duration = Duration::from_secs(POLL_SECONDS as u64 + 10);
/// Present while the webhook is one that we set, and so may remove.
const OUR_WEBHOOK: &str = "webhook";

struct Receiver {
    api: Api,
    reader: Reader,
    intake: Arc<dyn Intake>,
}

pub async fn run(options: &Options, api: &Api, intake: Arc<dyn Intake>) -> Rejected {
    let me = match patiently("reach Telegram", || api.me()).await {
        Ok(me) => me,
        Err(error) => return refusal(&error, "to name the bot", "Check `token` and `api_url`."),
    };
    let receiver = Receiver { api: api.clone(), reader: Reader { adapter: options.id.clone(), me }, intake };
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
        #[derive(Deserialize)]
        struct Numbered {
            update_id: i32,
        }
        let mut backoff = Backoff::default();
        // The first call returns at once, to show that polling works.
        let mut poll = GetUpdates { offset: None, limit: None, timeout: Some(0), allowed_updates: Some(WANTED.into()) };
        loop {
            let polled = self.api.call_within::<Vec<Box<RawValue>>, _>(&poll, POLL_WITHIN).await;
            self.intake.set_connected(polled.is_ok());
            poll.timeout = Some(if polled.is_ok() { POLL_SECONDS } else { 0 });
            match polled {
                Ok(updates) => {
                    // An offset is sent only to confirm a batch. Kept longer, it could hide ids that start again lower.
                    poll.offset = None;
                    for update in updates {
                        self.take(update.get()).await;
                        let numbered = serde_json::from_str::<Numbered>(update.get());
                        poll.offset = numbered.map(|it| it.update_id.saturating_add(1)).ok().or(poll.offset);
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
                Ok(update) => receiver.take(&update).await,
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

    async fn take(&self, update: &str) {
        let (event, press) = match incoming::parse(update).map(|update| update.kind) {
            Ok(UpdateKind::Message(message)) => (self.reader.message(&message), None),
            Ok(UpdateKind::CallbackQuery(query)) => (self.reader.press(&query), Some(query.id)),
            Ok(UpdateKind::Error(_)) | Err(_) => return tracing::warn!("skipped an update that cannot be read"),
            Ok(_) => return,
        };
        if let Some(event) = event {
            retry::store(&*self.intake, event).await;
        }
        if let Some(press) = press {
            // This only stops the button's spinner, so the next update does not wait for it.
            let api = self.api.clone();
            tokio::spawn(async move { api.call::<IgnoredAny>(&AnswerCallbackQuery::new(press)).await });
        }
    }
}
