//! Turns people's messages and edits into events, and fetches their files.

use std::time::Duration;

use baton_bot_core::ids;
use baton_bot_core::ports::adapter::{Attachment, Body, Incoming, Person, Said, SendError, Surroundings};
use baton_bot_core::time::Time;
use baton_bot_wire::http;
use serenity::all::{Timestamp, UserId};
use serenity::http::Route;

use crate::Discord;
use crate::api::snowflake;
use crate::lookup::Channel;
use crate::message::{Message, Reader};

/// A pin or a preview repeats the time of the last edit, however long ago that was.
const EDIT_ARRIVES_WITHIN: Duration = Duration::from_secs(600);

impl Discord {
    pub(crate) async fn reader<'a>(&self, channel: &'a Channel) -> Result<Reader<'a>, SendError> {
        Ok(Reader { me: self.me().await?.id, our_role: None, realm: self.options.id.platform(), channel })
    }

    pub(crate) async fn event(&self, message: &Message, channel: &Channel) -> Result<Option<Incoming>, SendError> {
        self.heard(message.id.to_string(), message, channel, Body::Message).await
    }

    pub(crate) async fn change(&self, message: &Message, channel: &Channel) -> Result<Option<Incoming>, SendError> {
        let now = Time::of_seconds(Timestamp::now().unix_timestamp()).unwrap_or_default();
        let Some(edited) = message.edited().filter(|at| now.since(*at) < EDIT_ARRIVES_WITHIN) else { return Ok(None) };
        self.heard(format!("edit-{}-{}", message.id, edited.0), message, channel, Body::Edited).await
    }

    async fn heard(
        &self,
        key: String,
        message: &Message,
        channel: &Channel,
        body: fn(Said) -> Body,
    ) -> Result<Option<Incoming>, SendError> {
        let Some(author) = message.author() else { return Ok(None) };
        let mut reader = self.reader(channel).await?;
        if let Some(guild) = channel.guild_id.filter(|_| message.mentions_a_role()) {
            reader.our_role = self.our_role(guild).await?;
        }
        let said = reader.said(message);
        let is_from_bot = !message.is_a_persons();
        if is_from_bot && (!said.mentions_us || author == reader.me) {
            return Ok(None);
        }
        let is_empty = said.text.is_empty() && said.attachments.is_empty() && said.shared.is_empty();
        if is_empty && !said.mentions_us && channel.guild_id.is_some() {
            return Ok(None);
        }
        let from = self.person(author, message.author_name());
        let mut event = self.incoming(key, message.written(), channel, from, body(said)).await?;
        event.surroundings.is_from_bot = is_from_bot;
        let mentioned = message.fields["mentions"].as_array().into_iter().flatten();
        event.surroundings.mentions = self.mentions(mentioned, |_, name| format!("@{name}"));
        self.note_roles(channel.guild_id, author, &message.fields["member"]["roles"]);
        Ok(Some(event).filter(|event| self.edits.is_news(event)))
    }

    pub(crate) async fn incoming(
        &self,
        key: String,
        written: Time,
        channel: &Channel,
        from: Person,
        body: Body,
    ) -> Result<Incoming, SendError> {
        let (under_ours, chat_name) = tokio::join!(self.under_ours(channel), self.chat_name(channel));
        Ok(Incoming {
            key,
            place: self.place(channel),
            group: channel.guild_id.is_some(),
            from,
            under_ours: under_ours?,
            written: Some(written),
            surroundings: Surroundings { chat_name, ..Surroundings::default() },
            body,
        })
    }

    pub(crate) fn person(&self, user: UserId, name: &str) -> Person {
        let id = ids::UserId { realm: self.options.id.platform(), id: user.to_string() };
        Person { id, name: name.to_owned(), anonymous: false }
    }

    /// A file's address expires, so its message is asked for a fresh one. A slash command's file has no message.
    pub(crate) async fn fetch(&self, attachment: &Attachment, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        if attachment.source.contains("://") {
            return http::download(self.api.client.get(&attachment.source), max_bytes).await;
        }
        let mut ids = attachment.source.split('/');
        let mut next = || ids.next().unwrap_or_default();
        let route = Route::ChannelMessage { channel_id: snowflake(next())?, message_id: snowflake(next())? };
        let key = next();
        let message: Message = self.api.get(route).await?;
        let address = message.address_of(key).ok_or_else(|| SendError::Refused("the file was removed".into()))?;
        http::download(self.api.client.get(address), max_bytes).await
    }
}
