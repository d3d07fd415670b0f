//! The Discord adapter.
//!
//! Internal to Baton: this crate has no stable API.

mod api;
mod commands;
mod diagnose;
mod embeds;
mod files;
mod gateway;
mod history;
mod incoming;
mod lookup;
mod markup;
mod message;
mod outgoing;
mod people;
mod receive;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use baton_bot_core::ids::{AdapterId, BotId, ChatId, MessageId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{
    Account, Adapter, Attachment, Capabilities, Finding, History, Intake, Outgoing, Part, Rejected, SendError, Span,
};
use baton_bot_core::settings::Platform;
use baton_bot_wire::Edits;
pub use diagnose::invite_link;
use secrecy::{ExposeSecret, SecretString};
use serenity::http::{LightMethod, Route};

use crate::api::{Api, Identified, channel_of, snowflake};
use crate::lookup::Known;

/// 👀, as it stands in an address.
const EYES: &str = "%F0%9F%91%80";

#[derive(Debug, Clone)]
pub struct Options {
    pub id: AdapterId,
    /// Without `Bot ` in front.
    pub token: SecretString,
    /// Scheme, host and port.
    pub api_url: Option<String>,
    pub sends_per_second: Option<u32>,
}

pub struct Discord {
    options: Options,
    api: Arc<Api>,
    known: Known,
    members: people::Members,
    edits: Edits,
}

impl Discord {
    pub fn new(options: Options) -> Self {
        Discord {
            api: Arc::new(Api::new(&options)),
            options,
            known: Known::default(),
            members: Default::default(),
            edits: Edits::default(),
        }
    }

    /// Asks Discord which application the token belongs to, and returns its [`invite_link`].
    pub async fn invite_link(&self) -> Result<String, SendError> {
        Ok(invite_link(self.application().await?.id.get()))
    }
}

impl Account for Discord {
    /// A token is the bot's id in Base64, a dot, and more.
    fn bot(&self) -> Option<BotId> {
        let encoded = self.options.token.expose_secret().split_once('.')?.0;
        let digits = BASE64_STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok()?;
        let id: u64 = str::from_utf8(&digits).ok()?.parse().ok()?;
        Some(BotId::new(id.to_string()))
    }

    fn with_id(&self, id: AdapterId) -> Arc<dyn Adapter> {
        Arc::new(Discord::new(Options { id, ..self.options.clone() }))
    }
}

#[async_trait]
impl Adapter for Discord {
    fn id(&self) -> &AdapterId {
        &self.options.id
    }

    fn account(&self) -> Option<&dyn Account> {
        Some(self)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            single_receiver: true,
            edit_intervals: Some((Duration::from_millis(1200), Duration::from_millis(1500))),
            silent_drafts: true,
            shares_limits: false,
            typing_lasts: Some(Duration::from_secs(10)),
            buttons: outgoing::MOST_ROWS * outgoing::MOST_IN_ROW,
            threads: true,
            history: true,
            max_parts: Some(6),
            sends_per_second: self.options.sends_per_second.unwrap_or(50),
        }
    }

    async fn receive(&self, intake: Arc<dyn Intake>) -> Result<(), Rejected> {
        receive::run(self, &*intake).await
    }

    fn render(&self, markdown: &str) -> Vec<Part> {
        self.render_first(markdown, usize::MAX)
    }

    fn render_first(&self, markdown: &str, most: usize) -> Vec<Part> {
        baton_bot_wire::render(markdown, &markup::Markdown, most)
    }

    async fn send(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        self.post(message).await
    }

    async fn edit(&self, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
        self.replace(id, message).await
    }

    async fn delete(&self, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        let route = Route::ChannelMessage { channel_id: channel_of(place)?, message_id: snowflake(id.as_str())? };
        Ok(self.api.act(LightMethod::Delete, route, &()).await?)
    }

    async fn mark_seen(&self, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        let (channel_id, message_id) = (channel_of(place)?, snowflake(id.as_str())?);
        let route = Route::ChannelMessageReactionMe { channel_id, message_id, reaction: EYES };
        Ok(self.api.act(LightMethod::Put, route, &()).await?)
    }

    async fn show_typing(&self, place: &PlaceId) {
        let Ok(channel_id) = channel_of(place) else { return };
        if let Err(error) = self.api.act(LightMethod::Post, Route::ChannelTyping { channel_id }, &()).await {
            tracing::debug!(?error, "could not show typing");
        }
    }

    async fn open_thread(&self, chat: &PlaceId, under: Option<&MessageId>, title: &str) -> Result<PlaceId, SendError> {
        self.start_thread(chat, under, title).await
    }

    async fn direct_place(&self, user: &UserId) -> Result<PlaceId, SendError> {
        let body = serde_json::json!({ "recipient_id": user.id });
        let channel: Identified = self.api.send(LightMethod::Post, Route::UserMeDmChannels, &body).await?;
        Ok(PlaceId { adapter: self.options.id.clone(), chat: ChatId::new(channel.id), thread: None })
    }

    async fn history(&self, place: &PlaceId, span: &Span) -> Result<History, SendError> {
        self.read_back(place, span).await
    }

    async fn download(&self, attachment: &Attachment, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        self.fetch(attachment, max_bytes).await
    }

    async fn is_group(&self, chat: &ChatId) -> Option<bool> {
        Some(self.channel(chat.as_str().parse().ok()?).await.ok()?.guild_id.is_some())
    }

    async fn link_to(&self, place: &PlaceId) -> Option<String> {
        self.address_of(place).await
    }

    async fn roles_of(&self, user: &UserId, among: &BTreeSet<String>) -> Result<BTreeSet<String>, SendError> {
        self.member_roles(user, among).await
    }

    async fn diagnose_access(&self, rules: &Platform) -> Vec<Finding> {
        self.check_ids(rules).await
    }

    async fn diagnose(&self) -> Vec<Finding> {
        diagnose::run(self).await
    }
}
