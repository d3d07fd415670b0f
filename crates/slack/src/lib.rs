//! The Slack adapter.
//!
//! Internal to Baton: this crate has no stable API.

mod api;
mod blocks;
mod budget;
mod connector;
mod diagnose;
mod history;
mod home;
mod incoming;
mod interactions;
mod lookup;
mod manifest;
mod markup;
mod message;
mod mrkdwn;
mod outgoing;
mod people;
mod receive;
mod socket;
mod streaming;
mod webhook;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{AdapterId, BotId, ChatId, MessageId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{
    Account, Adapter, Attachment, Capabilities, Finding, History, Intake, Outgoing, Part, Rejected, SendError, Span,
    Streamed,
};
use baton_bot_core::settings::Platform;
use baton_bot_wire::{Budget, Cache};
pub use manifest::manifest;
use secrecy::{ExposeSecret, SecretString};

use crate::api::Api;
use crate::lookup::Known;
use crate::streaming::Streams;

#[derive(Debug, Clone)]
pub struct Options {
    pub id: AdapterId,
    pub bot_token: SecretString,
    pub delivery: Delivery,
    /// Scheme, host and port.
    pub api_url: Option<String>,
    pub sends_per_second: Option<u32>,
}

/// How Slack's events reach us.
#[derive(Debug, Clone)]
pub enum Delivery {
    Socket { app_token: SecretString },
    Webhook { listen: SocketAddr, signing_secret: SecretString },
}

pub struct Slack {
    options: Options,
    api: Api,
    budget: Budget,
    known: Known,
    streams: Streams,
    members: people::Members,
    /// The attachments of messages that were read a second time, as one mention comes as two events.
    unfurled: Cache<(ChatId, MessageId), Option<serde_json::Value>>,
}

impl Slack {
    pub fn new(options: Options) -> Self {
        Slack {
            api: Api::new(&options),
            options,
            budget: Budget::default(),
            streams: Streams::default(),
            known: Known::default(),
            members: Default::default(),
            unfurled: Cache::default(),
        }
    }
}

impl Account for Slack {
    /// An app token is `xapp-1-APP-…`. Neither a bot token nor a signing secret shows the app.
    fn bot(&self) -> Option<BotId> {
        let Delivery::Socket { app_token } = &self.options.delivery else { return None };
        let app = app_token.expose_secret().strip_prefix("xapp-1-")?.split_once('-')?.0;
        app.bytes().all(|byte| byte.is_ascii_alphanumeric()).then(|| BotId::new(app))
    }

    fn with_id(&self, id: AdapterId) -> Arc<dyn Adapter> {
        Arc::new(Slack::new(Options { id, ..self.options.clone() }))
    }
}

#[async_trait]
impl Adapter for Slack {
    fn id(&self) -> &AdapterId {
        &self.options.id
    }

    fn account(&self) -> Option<&dyn Account> {
        Some(self)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            single_receiver: false,
            edit_intervals: Some((Duration::from_millis(1500), Duration::from_secs(2))),
            silent_drafts: false,
            shares_limits: true,
            typing_lasts: Some(Duration::from_secs(60)),
            buttons: outgoing::MOST_ROWS,
            threads: true,
            history: true,
            max_parts: Some(5),
            sends_per_second: self.options.sends_per_second.unwrap_or(10),
        }
    }

    async fn receive(&self, intake: Arc<dyn Intake>) -> Result<(), Rejected> {
        receive::run(self, &*intake).await
    }

    fn render(&self, markdown: &str) -> Vec<Part> {
        self.render_first(markdown, usize::MAX)
    }

    fn render_first(&self, markdown: &str, most: usize) -> Vec<Part> {
        baton_bot_wire::render(markdown, &markup::RichText, most)
    }

    async fn send(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        self.post(message).await
    }

    async fn edit(&self, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
        self.update(id, message).await
    }

    async fn stream(&self, draft: &Streamed<'_>) -> Result<Option<MessageId>, SendError> {
        self.show_draft(draft).await.map(Some)
    }

    async fn delete(&self, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        self.remove(place, id).await
    }

    async fn mark_seen(&self, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        self.react(place, id).await
    }

    fn share_limits(&self, replicas: u32) {
        self.budget.share_among(replicas);
    }

    async fn show_typing(&self, place: &PlaceId) {
        self.show_status(place).await;
    }

    async fn open_thread(&self, chat: &PlaceId, under: Option<&MessageId>, title: &str) -> Result<PlaceId, SendError> {
        self.start_thread(chat, under, title).await
    }

    async fn direct_place(&self, user: &UserId) -> Result<PlaceId, SendError> {
        self.open_direct(user).await
    }

    async fn history(&self, place: &PlaceId, span: &Span) -> Result<History, SendError> {
        self.read_back(place, span).await
    }

    async fn download(&self, attachment: &Attachment, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        self.api.download(&attachment.source, max_bytes).await
    }

    async fn is_group(&self, chat: &ChatId) -> Option<bool> {
        Some(!message::is_direct(chat))
    }

    async fn link_to(&self, place: &PlaceId) -> Option<String> {
        self.address_of(place).await
    }

    async fn roles_of(&self, user: &UserId, among: &BTreeSet<String>) -> Result<BTreeSet<String>, SendError> {
        self.groups_of(user, among).await
    }

    async fn diagnose_access(&self, rules: &Platform) -> Vec<Finding> {
        self.check_ids(rules).await
    }

    async fn diagnose(&self) -> Vec<Finding> {
        diagnose::run(self).await
    }
}
