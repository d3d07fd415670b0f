//! The Telegram adapter.
//!
//! Internal to Baton: this crate has no stable API.

mod api;
mod backlog;
mod content;
mod diagnose;
mod files;
mod incoming;
mod joining;
mod markup;
mod message;
mod outgoing;
mod privacy;
mod receive;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{AdapterId, BotId, ChatId, MessageId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{
    Account, Adapter, Attachment, Capabilities, Finding, Intake, Outgoing, Part, Rejected, SendError, Streamed,
};
use secrecy::{ExposeSecret, SecretString};

use crate::api::Api;

#[derive(Debug, Clone)]
pub struct Options {
    pub id: AdapterId,
    pub token: SecretString,
    /// Scheme, host and port.
    pub api_url: Option<String>,
    pub sends_per_second: Option<u32>,
    /// `None`: long polling.
    pub webhook: Option<Webhook>,
}

#[derive(Debug, Clone)]
pub struct Webhook {
    /// The public HTTPS address that leads to `listen`.
    pub url: String,
    pub listen: SocketAddr,
    /// 1 to 256 letters, digits, `_` or `-`.
    pub secret: SecretString,
}

pub struct Telegram {
    options: Options,
    api: Api,
}

impl Telegram {
    pub fn new(options: Options) -> Self {
        Telegram { api: Api::new(&options), options }
    }
}

impl Account for Telegram {
    /// A token is `ID:SECRET`.
    fn bot(&self) -> Option<BotId> {
        let id: u64 = self.options.token.expose_secret().split_once(':')?.0.parse().ok()?;
        Some(BotId::new(id.to_string()))
    }

    fn with_id(&self, id: AdapterId) -> Arc<dyn Adapter> {
        Arc::new(Telegram::new(Options { id, ..self.options.clone() }))
    }
}

#[async_trait]
impl Adapter for Telegram {
    fn id(&self) -> &AdapterId {
        &self.options.id
    }

    fn account(&self) -> Option<&dyn Account> {
        Some(self)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            single_receiver: self.options.webhook.is_none(),
            // A group takes 20 messages a minute, edits included.
            edit_intervals: Some((Duration::from_secs(1), Duration::from_secs(4))),
            silent_drafts: true,
            shares_limits: false,
            typing_lasts: Some(Duration::from_secs(5)),
            buttons: 100,
            threads: true,
            history: false,
            max_parts: Some(4),
            sends_per_second: self.options.sends_per_second.unwrap_or(30),
        }
    }

    async fn receive(&self, intake: Arc<dyn Intake>) -> Result<(), Rejected> {
        Err(receive::run(&self.options, &self.api, intake).await)
    }

    fn render(&self, markdown: &str) -> Vec<Part> {
        self.render_first(markdown, usize::MAX)
    }

    fn render_first(&self, markdown: &str, most: usize) -> Vec<Part> {
        baton_bot_wire::render(markdown, &markup::Html, most)
    }

    async fn send(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        outgoing::send(&self.api, message).await
    }

    async fn edit(&self, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
        outgoing::edit(&self.api, id, message).await
    }

    async fn stream(&self, draft: &Streamed<'_>) -> Result<Option<MessageId>, SendError> {
        outgoing::show_draft(&self.api, &draft.message).await.map(|()| None)
    }

    async fn delete(&self, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        outgoing::delete(&self.api, place, id).await
    }

    async fn mark_seen(&self, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        outgoing::react(&self.api, place, id).await
    }

    async fn show_typing(&self, place: &PlaceId) {
        if let Err(error) = outgoing::show_typing(&self.api, place).await {
            tracing::debug!(%error, "could not show typing");
        }
    }

    /// A topic stands under no message.
    async fn open_thread(&self, chat: &PlaceId, _: Option<&MessageId>, title: &str) -> Result<PlaceId, SendError> {
        outgoing::open_topic(&self.api, chat, title).await
    }

    async fn direct_place(&self, user: &UserId) -> Result<PlaceId, SendError> {
        Ok(PlaceId { adapter: self.options.id.clone(), chat: ChatId::new(&user.id), thread: None })
    }

    async fn download(&self, attachment: &Attachment, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        self.api.download(&attachment.source, max_bytes).await
    }

    /// Only a supergroup has an address. Message 1 stands for a chat without topics.
    async fn is_group(&self, chat: &ChatId) -> Option<bool> {
        Some(chat.as_str().starts_with('-'))
    }

    async fn link_to(&self, place: &PlaceId) -> Option<String> {
        let chat = place.chat.as_str().strip_prefix("-100")?;
        Some(format!("https://t.me/c/{chat}/{}", place.thread.as_ref().map_or("1", |topic| topic.as_str())))
    }

    async fn diagnose(&self) -> Vec<Finding> {
        diagnose::run(&self.options, &self.api).await
    }
}
