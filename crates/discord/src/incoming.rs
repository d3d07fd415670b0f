//! Reads Discord's messages, live or from history, and fetches their files.

use baton_bot_core::ids::{self, MessageId};
use baton_bot_core::ports::adapter::{Attachment, Body, Incoming, Person, Quote, Said, SendError};
use baton_bot_core::time::Time;
use baton_bot_wire::http;
use serenity::all::{self as discord, ChannelId, Message, MessageFlags, MessageType, User, UserId};
use serenity::http::Route;

use crate::Discord;
use crate::api::snowflake;
use crate::lookup::Channel;

impl Discord {
    pub(crate) async fn event(&self, message: &Message, channel: &Channel) -> Result<Option<Incoming>, SendError> {
        let me = self.me().await?.id;
        let mut our_names = vec![format!("<@{me}>"), format!("<@!{me}>")];
        if let Some(guild) = channel.guild_id.filter(|_| !message.mention_roles.is_empty()) {
            our_names.extend(self.our_role(guild).await?.map(|role| format!("<@&{role}>")));
        }
        let mentions_us = our_names.iter().any(|name| message.content.contains(name));
        let text = match message.message_snapshots.first() {
            Some(forward) => with_names(&forward.content, &forward.mentions),
            None => {
                let rest = our_names.iter().fold(message.content.clone(), |text, name| text.replace(name, ""));
                with_names(&rest, &message.mentions)
            }
        };
        let attachments: Vec<_> = files(message).map(|file| attachment(message, file)).collect();
        if text.is_empty() && attachments.is_empty() && !mentions_us {
            return Ok(None);
        }
        let said = Said {
            id: MessageId::new(message.id.to_string()),
            text,
            mentions_us,
            quote: message.referenced_message.as_deref().map(|original| quote(original, me)),
            forwarded: !message.message_snapshots.is_empty(),
            attachments,
            // Discord's albums are one message, and its clients turn long text into a file.
            more_follows: false,
            ..Said::default()
        };
        let nick = message.member.as_ref().and_then(|member| member.nick.as_deref());
        let from = self.person(&message.author, nick);
        let event = self.incoming(message.id.to_string(), channel, from, Body::Message(said)).await?;
        Ok(Some(Incoming { written: Time::of_seconds(message.timestamp.unix_timestamp()), ..event }))
    }

    pub(crate) async fn incoming(
        &self,
        key: String,
        channel: &Channel,
        from: Person,
        body: Body,
    ) -> Result<Incoming, SendError> {
        let under_ours = self.under_ours(channel).await?;
        Ok(Incoming {
            key,
            place: self.place(channel),
            group: channel.guild_id.is_some(),
            from,
            under_ours,
            written: None,
            surroundings: Default::default(),
            body,
        })
    }

    pub(crate) fn person(&self, user: &User, nick: Option<&str>) -> Person {
        let id = ids::UserId { realm: self.options.id.platform(), id: user.id.to_string() };
        Person { id, name: nick.unwrap_or(user.display_name()).to_owned(), anonymous: false }
    }

    pub(crate) async fn earlier_in(
        &self,
        thread: ChannelId,
        before: discord::MessageId,
        limit: usize,
    ) -> Result<Vec<Quote>, SendError> {
        let me = self.me().await?.id;
        let messages = self.api.history(thread, Some(("before", before)), limit).await?;
        let shown = messages.iter().map(|message| match (message.kind, &message.referenced_message) {
            (MessageType::ThreadStarterMessage, Some(root)) => quote(root, me),
            _ => quote(message, me),
        });
        Ok(shown.filter(|quote| !quote.text.is_empty()).take(limit).collect())
    }

    /// A file's address expires, so its message is asked for a fresh one.
    pub(crate) async fn fetch(&self, attachment: &Attachment, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        let mut ids = attachment.source.split('/');
        let mut next = || ids.next().unwrap_or_default();
        let route = Route::ChannelMessage { channel_id: snowflake(next())?, message_id: snowflake(next())? };
        let id: discord::AttachmentId = snowflake(next())?;
        let message: Message = self.api.get(route).await?;
        let file = files(&message).find(|file| file.id == id);
        let url = file.ok_or_else(|| SendError::Refused("the file was removed".into()))?.url.clone();
        http::download(self.api.client.get(url), max_bytes).await
    }
}

/// Not a bot's, a webhook's or Discord's own.
pub fn is_a_persons(message: &Message) -> bool {
    let typed = matches!(message.kind, MessageType::Regular | MessageType::InlineReply);
    typed && !message.author.bot && !message.author.system && message.webhook_id.is_none()
}

fn quote(message: &Message, me: UserId) -> Quote {
    let forward = message.message_snapshots.first();
    Quote {
        id: MessageId::new(message.id.to_string()),
        author: message.author.display_name().to_owned(),
        ours: message.author.id == me,
        text: with_names(forward.map_or(&message.content, |forward| &forward.content), &message.mentions),
        ..Quote::default()
    }
}

fn with_names(text: &str, mentions: &[User]) -> String {
    let named = mentions.iter().fold(text.replace("<@!", "<@"), |text, user| {
        text.replace(&format!("<@{}>", user.id), &format!("@{}", user.display_name()))
    });
    named.trim().to_owned()
}

fn files(message: &Message) -> impl Iterator<Item = &discord::Attachment> {
    message.attachments.iter().chain(message.message_snapshots.iter().flat_map(|forward| &forward.attachments))
}

fn attachment(message: &Message, file: &discord::Attachment) -> Attachment {
    let is_voice_message = message.flags.is_some_and(|flags| flags.contains(MessageFlags::IS_VOICE_MESSAGE));
    let media_type = file.content_type.as_deref().and_then(|full| full.split(';').next());
    Attachment {
        name: file.filename.clone(),
        media_type: media_type.unwrap_or("application/octet-stream").to_owned(),
        bytes: Some(file.size.into()),
        voice: is_voice_message || file.waveform.is_some(),
        source: format!("{}/{}/{}", message.channel_id, message.id, file.id),
    }
}
