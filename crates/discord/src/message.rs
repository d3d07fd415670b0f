//! The reader: any message, live or from history, as a [`Quote`].

use std::time::Duration;

use baton_bot_core::ids::{self, AdapterId};
use baton_bot_core::ports::adapter::{Quote, Said};
use baton_bot_core::time::Time;
use baton_bot_wire::words::{Words, items, string};
use serde::Deserialize;
use serde_json::Value;
use serenity::all::{ChannelId, GuildId, MessageId, RoleId, Timestamp, UserId};

use crate::embeds;
use crate::files::files;
use crate::lookup::Channel;

/// An id holds the milliseconds since this moment, above 22 other bits.
const EPOCH: u64 = 1_420_070_400_000;
const DEFAULT: u64 = 0;
const REPLY: u64 = 19;

/// Kept as JSON: serenity's type fails whole on one part that it does not know, and drops text components.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Message {
    pub id: MessageId,
    pub channel_id: ChannelId,
    pub fields: Value,
}

impl TryFrom<Value> for Message {
    type Error = serde_json::Error;

    fn try_from(fields: Value) -> Result<Self, Self::Error> {
        let (id, channel_id) = (MessageId::deserialize(&fields["id"])?, ChannelId::deserialize(&fields["channel_id"])?);
        Ok(Message { id, channel_id, fields })
    }
}

pub fn time_of(id: u64) -> Time {
    Time((id >> 22) + EPOCH)
}

/// Below every id of this millisecond and above every earlier one.
pub fn first_id_at(Time(millis): Time) -> MessageId {
    MessageId::new(millis.saturating_sub(EPOCH).clamp(1, (1 << 41) - 1) << 22)
}

fn timestamp(value: &Value) -> Option<Time> {
    let instant = Timestamp::parse(value.as_str()?).ok()?;
    Some(Time::of_seconds(instant.unix_timestamp())? + Duration::from_millis(instant.millisecond().into()))
}

impl Message {
    pub fn content(&self) -> &str {
        self.fields["content"].as_str().unwrap_or_default()
    }

    pub fn author(&self) -> Option<UserId> {
        UserId::deserialize(&self.fields["author"]["id"]).ok()
    }

    /// History leaves out their name in this server.
    pub fn author_name(&self) -> &str {
        string(&self.fields["member"]["nick"]).unwrap_or(name(&self.fields["author"]))
    }

    pub fn guild(&self) -> Option<GuildId> {
        GuildId::deserialize(&self.fields["guild_id"]).ok()
    }

    pub fn written(&self) -> Time {
        time_of(self.id.get())
    }

    /// When its author last changed it. A preview or a pin does not count.
    pub fn edited(&self) -> Option<Time> {
        timestamp(&self.fields["edited_timestamp"])
    }

    pub fn timestamp(&self) -> Option<Time> {
        timestamp(&self.fields["timestamp"])
    }

    pub fn is_by_webhook(&self) -> bool {
        !self.fields["webhook_id"].is_null()
    }

    pub fn mentions_a_role(&self) -> bool {
        !items(&self.fields["mention_roles"]).is_empty()
    }

    /// Not a bot's, a webhook's or Discord's own.
    pub fn is_a_persons(&self) -> bool {
        let author = &self.fields["author"];
        let is_person = self.author().is_some() && author["bot"] != true && author["system"] != true;
        is_person && !self.is_by_webhook() && matches!(self.fields["type"].as_u64(), Some(DEFAULT | REPLY))
    }

    /// A person's, or one of a bot or webhook with a mention, which may be of us.
    pub fn may_be_for_us(&self) -> bool {
        self.is_a_persons() || (self.fields["type"] == DEFAULT && self.content().contains("<@"))
    }

    /// Joins, pins, boosts, new threads and the like.
    pub fn is_notice(&self) -> bool {
        matches!(self.fields["type"].as_u64(), Some(1..=18 | 21 | 22 | 25..=32))
    }

    /// The present address of the file whose source ends in `key`.
    pub fn address_of(&self, key: &str) -> Option<&str> {
        let mut all = self.bodies().flat_map(files).enumerate();
        all.find(|(index, file)| file.key(*index) == key).map(|(_, file)| file.address)
    }

    /// Itself, and then what it forwards.
    fn bodies(&self) -> impl Iterator<Item = &Value> {
        [&self.fields].into_iter().chain(items(&self.fields["message_snapshots"]).iter().map(|it| &it["message"]))
    }
}

pub struct Reader<'a> {
    pub me: UserId,
    pub our_role: Option<RoleId>,
    pub realm: AdapterId,
    pub channel: &'a Channel,
}

impl Reader<'_> {
    /// With everything that it shares in its text and among its files.
    pub fn quote(&self, message: &Message) -> Quote {
        let (mut quote, shared) = self.parts(message, message.content());
        let mut out = embeds::words();
        out.push(&quote.text);
        for part in shared {
            if part.author != quote.author {
                out.lead(&format!("Shared from {}: ", part.author));
            }
            out.line(&part.text.into());
            quote.attachments.extend(part.attachments);
        }
        Quote { text: out.finish(), ..quote }
    }

    pub fn said(&self, message: &Message) -> Said {
        let mut our_names = vec![format!("<@{}>", self.me), format!("<@!{}>", self.me)];
        our_names.extend(self.our_role.map(|role| format!("<@&{role}>")));
        let typed = our_names.iter().fold(message.content().to_owned(), |text, name| text.replace(name, ""));
        let mentions_us = typed != message.content();
        let (Quote { id, text, attachments, link, .. }, shared) = self.parts(message, &typed);

        let original = Message::deserialize(&message.fields["referenced_message"]).ok();
        let answers_another = original.as_ref().is_some_and(|it| it.is_a_persons() && it.author() != message.author());
        let names_another = typed.trim_start().starts_with("<@");
        Said {
            id,
            text,
            mentions_us,
            to_another: !mentions_us && self.channel.guild_id.is_some() && (answers_another || names_another),
            quote: original.map(|original| self.quote(&original)),
            shared,
            attachments,
            link,
            // Clients send the comment on a forward as the next message.
            more_follows: message.bodies().count() > 1,
            ..Said::default()
        }
    }

    /// Its own words and files, and then what it shares.
    fn parts(&self, message: &Message, content: &str) -> (Quote, Vec<Quote>) {
        let fields = &message.fields;
        let person = message.author().filter(|_| message.is_a_persons());
        let bare = Quote {
            id: ids::MessageId::new(message.id.to_string()),
            author: message.author_name().to_owned(),
            author_id: person.map(|user| ids::UserId { realm: self.realm.clone(), id: user.to_string() }),
            ours: message.author() == Some(self.me),
            written: Some(message.written()),
            link: Some(link(self.channel.guild_id, message.channel_id, message.id)),
            ..Quote::default()
        };
        let source = |key| format!("{}/{}/{key}", message.channel_id, message.id);
        let mut numbers = 0..;
        let mut attachments = |body| {
            let numbered = files(body).zip(&mut numbers);
            Vec::from_iter(numbered.map(|(file, index)| file.with_source(source(file.key(index)))))
        };
        let own_files = attachments(fields);

        let mut beside = embeds::words();
        // Only the first message of a forum post has the id of its channel.
        if message.id.get() == self.channel.id.get() {
            beside.push(&self.channel.title());
        }
        // People cannot write embeds, so theirs are previews.
        let all = items(&fields["embeds"]);
        let (previews, embeds) = all.split_at(if person.is_some() { all.len() } else { 0 });
        extras(&mut beside, fields, embeds);
        let mut shared = vec![Quote { text: with_names(&beside.finish(), fields), ..bare.clone() }];
        shared.extend(previews.iter().map(preview));
        for snapshot in message.bodies().skip(1) {
            shared
                .push(Quote { attachments: attachments(snapshot), ..forward(snapshot, &fields["message_reference"]) });
        }
        shared.retain(|part| !part.text.is_empty() || !part.attachments.is_empty());
        (Quote { text: with_names(content, fields), attachments: own_files, ..bare }, shared)
    }
}

/// All that a message shows besides its content.
fn extras(out: &mut Words, body: &Value, embeds: &[Value]) {
    embeds.iter().for_each(|embed| embeds::embed(out, embed));
    out.lines(&body["components"]);
    embeds::poll(out, &body["poll"]);
    items(&body["sticker_items"]).iter().for_each(|sticker| out.field(&"Sticker".into(), &sticker["name"]));
}

/// Discord does not say who wrote what is forwarded.
fn forward(snapshot: &Value, origin: &Value) -> Quote {
    let mut out = embeds::words();
    out.line(&snapshot["content"]);
    extras(&mut out, snapshot, items(&snapshot["embeds"]));
    let (guild, id) =
        (GuildId::deserialize(&origin["guild_id"]).ok(), MessageId::deserialize(&origin["message_id"]).ok());
    Quote {
        id: ids::MessageId::new(id.map(|id| id.to_string()).unwrap_or_default()),
        author: "someone".into(),
        written: timestamp(&snapshot["timestamp"]),
        text: with_names(&out.finish(), snapshot),
        link: ChannelId::deserialize(&origin["channel_id"]).ok().zip(id).map(|(channel, id)| link(guild, channel, id)),
        ..Quote::default()
    }
}

fn preview(embed: &Value) -> Quote {
    let mut out = embeds::words();
    embeds::embed(&mut out, embed);
    let link = string(&embed["url"]).map(str::to_owned);
    let text = Some(out.finish()).filter(|text| Some(text) != link.as_ref()).unwrap_or_default();
    let author = string(&embed["provider"]["name"]).unwrap_or("a link's preview").to_owned();
    Quote { author, text, link, ..Quote::default() }
}

fn link(guild: Option<GuildId>, channel: ChannelId, message: MessageId) -> String {
    format!("https://discord.com/channels/{}/{channel}/{message}", guild.map_or("@me".into(), |id| id.to_string()))
}

pub fn name(user: &Value) -> &str {
    string(&user["global_name"]).or(string(&user["username"])).unwrap_or("someone")
}

fn with_names(text: &str, body: &Value) -> String {
    let named = items(&body["mentions"]).iter().fold(text.replace("<@!", "<@"), |text, user| {
        text.replace(&format!("<@{}>", user["id"].as_str().unwrap_or_default()), &format!("@{}", name(user)))
    });
    named.trim().to_owned()
}

#[cfg(test)]
mod tests;
