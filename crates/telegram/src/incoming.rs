//! Reads Telegram's updates as events.

use baton_bot_core::command::COMMANDS;
use baton_bot_core::ids::{AdapterId, ChatId, MessageId, PlaceId, ThreadId, UserId};
use baton_bot_core::ports::adapter::{Attachment, Body, Incoming, Person, Quote, Said};
use baton_bot_core::time::Time;
use serde_json::Value;
use teloxide_core::types::{CallbackQuery, Chat, ChatMigration, FileMeta, Message, MessageEntityKind, Update, User};

use crate::api::Me;

/// `from` for a linked channel's posts, for anonymous admins and for channels.
const PLACEHOLDERS: [u64; 3] = [777_000, 1_087_968_824, 136_817_688];
/// Telegram Desktop cuts longer text at the best break in the second half of 4,096 units.
const PROBABLY_CUT: usize = 2048;

/// The fields for whose sake an update is mended before teloxide reads it.
const QUOTES_ELSEWHERE: &str = "external_reply";
const HAS_FILE: &str = "file_id";

pub struct Reader {
    pub adapter: AdapterId,
    pub me: Me,
}

enum Slash {
    Ours(String),
    AnotherBots,
}

pub fn parse(update: &str) -> serde_json::Result<Update> {
    if ![QUOTES_ELSEWHERE, HAS_FILE].iter().any(|field| update.contains(field)) {
        return serde_json::from_str(update);
    }
    let mut update = serde_json::from_str(update)?;
    make_readable(&mut update);
    // teloxide reads an update only from text.
    serde_json::from_str(&update.to_string())
}

/// teloxide requires some fields that Telegram leaves out, and takes a message that lacks them for an empty one.
fn make_readable(value: &mut Value) {
    let Value::Object(fields) = value else { return };
    fields.remove(QUOTES_ELSEWHERE);
    if fields.contains_key(HAS_FILE) {
        fields.entry("mime_type").or_insert(Value::Null);
    }
    fields.values_mut().for_each(make_readable);
}

impl Reader {
    pub fn message(&self, message: &Message) -> Option<Incoming> {
        let user = message.from.as_ref()?;
        // Update ids can start again from anywhere, but a message's id is its own for good.
        let mut event = Incoming {
            key: message.id.to_string(),
            place: self.place(&message.chat, Some(message)),
            group: !message.chat.is_private(),
            from: self.person(user, message.sender_chat.as_ref()),
            under_ours: None,
            written: Time::of_seconds(message.date.timestamp()),
            surroundings: Default::default(),
            body: Body::Moved(ChatId::new(message.chat.id.to_string())),
        };
        match message.chat_migration() {
            Some(ChatMigration::To { chat_id }) => event.body = Body::Moved(ChatId::new(chat_id.to_string())),
            Some(ChatMigration::From { chat_id }) => {
                event.key = "moved".into();
                event.place.chat = ChatId::new(chat_id.to_string());
            }
            None if user.is_bot && message.sender_chat.is_none() => return None,
            None => event.body = self.body(message)?,
        }
        Some(event)
    }

    pub fn press(&self, query: &CallbackQuery) -> Option<Incoming> {
        let message = query.message.as_ref()?;
        Some(Incoming {
            key: format!("press-{}", query.id),
            place: self.place(message.chat(), message.regular_message()),
            group: !message.chat().is_private(),
            from: self.person(&query.from, None),
            under_ours: None,
            written: None,
            surroundings: Default::default(),
            body: Body::Command { line: query.data.clone()?, quote: None, attachments: Vec::new() },
        })
    }

    fn body(&self, message: &Message) -> Option<Body> {
        let (text, mentions_us) = self.words(message);
        let attachments: Vec<_> = attachment(message).into_iter().collect();
        let quote = self.quote(message);
        let forwarded = message.forward_origin().is_some();
        match self.slash(&text, mentions_us || message.chat.is_private()).filter(|_| !forwarded) {
            Some(Slash::Ours(line)) => Some(Body::Command { line, quote, attachments }),
            Some(Slash::AnotherBots) => None,
            None if text.is_empty() && attachments.is_empty() && !mentions_us => None,
            None => Some(Body::Message(Said {
                id: MessageId::new(message.id.to_string()),
                more_follows: message.media_group_id().is_some() || text.encode_utf16().count() >= PROBABLY_CUT,
                text,
                mentions_us,
                quote,
                forwarded,
                attachments,
                ..Said::default()
            })),
        }
    }

    fn slash(&self, text: &str, addressed: bool) -> Option<Slash> {
        let line = text.strip_prefix('/')?;
        let (word, arguments) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        let (name, bot) = word.split_once('@').map_or((word, None), |(name, bot)| (name, Some(bot)));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return None;
        }
        let name = name.to_ascii_lowercase();
        let is_ours = match bot {
            Some(bot) => bot.eq_ignore_ascii_case(&self.me.username),
            None => addressed || COMMANDS.iter().any(|command| command.name == name),
        };
        Some(match name.as_str() {
            _ if !is_ours => Slash::AnotherBots,
            // Clients send this by themselves when a chat begins.
            "start" => Slash::Ours("help".into()),
            _ => Slash::Ours(name + arguments),
        })
    }

    /// The text with hidden links spelled out and our name taken out, and whether our name was there.
    fn words(&self, message: &Message) -> (String, bool) {
        let Some(typed) = message.text().or(message.caption()) else {
            let sticker = message.sticker().map(|sticker| sticker.emoji.clone().unwrap_or("(a sticker)".into()));
            let location = message.location().map(|at| format!("(location {}, {})", at.latitude, at.longitude));
            return (sticker.or(location).unwrap_or_default(), false);
        };
        // By hand, since teloxide panics on an entity that does not fit its text.
        let units: Vec<u16> = typed.encode_utf16().collect();
        let mut text = String::new();
        let mut copied = 0;
        let mut mentions_us = false;
        for entity in message.entities().or(message.caption_entities()).unwrap_or_default() {
            let end = entity.offset.saturating_add(entity.length);
            let (Some(before), Some(within)) = (units.get(copied..entity.offset), units.get(entity.offset..end)) else {
                continue;
            };
            let within = String::from_utf16_lossy(within);
            let is_us = match &entity.kind {
                MessageEntityKind::Mention => within.trim_start_matches('@').eq_ignore_ascii_case(&self.me.username),
                MessageEntityKind::TextMention { user } => user.id.0 == self.me.id,
                _ => false,
            };
            let shown = match &entity.kind {
                _ if is_us => String::new(),
                MessageEntityKind::TextLink { url } => format!("{within} ({url})"),
                _ => continue,
            };
            text += &(String::from_utf16_lossy(before) + &shown);
            copied = end;
            mentions_us = mentions_us || is_us;
        }
        text += &String::from_utf16_lossy(&units[copied..]);
        (text.trim().to_owned(), mentions_us)
    }

    fn quote(&self, message: &Message) -> Option<Quote> {
        // Every plain message in a topic is shown as a reply to the topic's first.
        let Some(original) = message.reply_to_message().filter(|it| it.forum_topic_created().is_none()) else {
            let author = "someone in another chat or topic".into();
            let text = message.quote()?.text.clone();
            return Some(Quote { id: MessageId::default(), ours: false, author, text, ..Quote::default() });
        };
        let author = self.person(original.from.as_ref()?, original.sender_chat.as_ref());
        Some(Quote {
            id: MessageId::new(original.id.to_string()),
            ours: author.id.id == self.me.id.to_string(),
            author: author.name,
            text: message.quote().map_or_else(|| self.words(original).0, |part| part.text.clone()),
            ..Quote::default()
        })
    }

    fn place(&self, chat: &Chat, message: Option<&Message>) -> PlaceId {
        // A reply chain has a thread id too, but is no topic.
        let topic = message.filter(|message| message.is_topic_message).and_then(|message| message.thread_id);
        let thread = topic.map(|topic| ThreadId::new(topic.to_string()));
        PlaceId { adapter: self.adapter.clone(), chat: ChatId::new(chat.id.to_string()), thread }
    }

    fn person(&self, user: &User, speaking_as: Option<&Chat>) -> Person {
        Person {
            id: UserId { realm: self.adapter.platform(), id: user.id.to_string() },
            name: speaking_as.and_then(Chat::title).map_or_else(|| user.full_name(), str::to_owned),
            anonymous: speaking_as.is_some() || PLACEHOLDERS.contains(&user.id.0),
        }
    }
}

/// Name and type are noted now, because `getFile` forgets them.
fn attachment(message: &Message) -> Option<Attachment> {
    fn of(file: &FileMeta, name: Option<&str>, media_type: Option<impl ToString>) -> Attachment {
        Attachment {
            name: name.unwrap_or("file").to_owned(),
            media_type: media_type.map_or("application/octet-stream".into(), |it| it.to_string()),
            // teloxide's stand-in for a size that was left out.
            bytes: (file.size != u32::MAX).then_some(file.size.into()),
            voice: false,
            source: file.id.to_string(),
        }
    }
    let largest_photo = message.photo().and_then(|sizes| sizes.iter().max_by_key(|size| size.width));
    let found = [
        largest_photo.map(|it| of(&it.file, Some("photo.jpg"), Some("image/jpeg"))),
        message.voice().map(|it| {
            // A transcriber tells the format by the name.
            let (name, media_type) = match it.mime_type.as_ref().map(|it| it.essence_str()) {
                Some("audio/mpeg") => ("voice.mp3", "audio/mpeg"),
                Some("audio/mp4") => ("voice.m4a", "audio/mp4"),
                _ => ("voice.ogg", "audio/ogg"),
            };
            Attachment { voice: true, ..of(&it.file, Some(name), Some(media_type)) }
        }),
        message.video_note().map(|it| Attachment { voice: true, ..of(&it.file, Some("note.mp4"), Some("video/mp4")) }),
        message.document().map(|it| of(&it.file, it.file_name.as_deref(), it.mime_type.as_ref())),
        message.audio().map(|it| of(&it.file, it.file_name.as_deref(), it.mime_type.as_ref())),
        message.video().map(|it| of(&it.file, it.file_name.as_deref(), it.mime_type.as_ref())),
        message.animation().map(|it| of(&it.file, it.file_name.as_deref(), it.mime_type.as_ref())),
    ];
    found.into_iter().flatten().next()
}
