//! Messages, edits and topics.

use std::str::FromStr;

use baton_bot_core::ids::{MessageId, PlaceId, ThreadId, digest};
use baton_bot_core::ports::adapter::{Button, Outgoing, REPEAT_MARK, SendError};
use baton_bot_wire::{clip, thread_name};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use teloxide_core::payloads::{
    CreateForumTopic, DeleteMessage, EditMessageText, GetChat, SendChatAction, SendMessage, SetMessageReaction,
};
use teloxide_core::requests::Payload;
use teloxide_core::types::{self as tg, ChatAction, InlineKeyboardButton, InlineKeyboardMarkup, ParseMode};

use crate::api::{Api, Error};
use crate::markup::{disarm, escape};

const GENERAL_TOPIC: i32 = 1;
const MOST_CAPTION: usize = 1024;
const BAD_MARKUP: &[&str] = &["can't parse entities", "entities_too_long", "entity", "url_invalid", "wrong http url"];
const NO_PREVIEW: tg::LinkPreviewOptions = tg::LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

/// A message's text in one of its two forms.
struct Text {
    text: String,
    parse_mode: Option<ParseMode>,
    entities: Option<Vec<tg::MessageEntity>>,
}

pub async fn send(api: &Api, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
    #[derive(Deserialize)]
    struct Sent {
        message_id: i64,
    }
    let (chat, topic) = address(message.place)?;
    let attempt = |Text { text, parse_mode, entities }| async move {
        let payload = SendMessage {
            message_thread_id: topic,
            parse_mode,
            entities,
            link_preview_options: message.file.is_none().then_some(NO_PREVIEW),
            disable_notification: Some(!message.rings()),
            reply_markup: keyboard(message.buttons).map(Into::into).or_else(|| forced_reply(message)),
            ..SendMessage::new(chat, text)
        };
        match message.file {
            Some(file) => api.upload::<Sent>(&payload, file).await,
            None => api.call(&payload).await,
        }
    };
    // Telegram has no way to look for an earlier attempt.
    let mark = if message.in_doubt { format!("{REPEAT_MARK}\n") } else { String::new() };
    Ok(MessageId::new(in_either_form(message, &mark, attempt).await?.message_id.to_string()))
}

pub async fn edit(api: &Api, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
    let (chat, _) = address(message.place)?;
    let id = tg::MessageId(number(id.as_str())?);
    let attempt = |Text { text, parse_mode, entities }| async move {
        let payload = EditMessageText {
            parse_mode,
            entities,
            link_preview_options: Some(NO_PREVIEW),
            reply_markup: keyboard(message.buttons),
            ..EditMessageText::new(chat, id, text)
        };
        api.call::<IgnoredAny>(&payload).await
    };
    match in_either_form(message, "", attempt).await {
        Err(error) if !error.says(&["message is not modified"]) => Err(error.into()),
        _ => Ok(()),
    }
}

/// Newer than teloxide.
#[derive(Serialize)]
struct SendMessageDraft {
    draft_id: u32,
    #[serde(flatten)]
    message: SendMessage,
}

impl Payload for SendMessageDraft {
    type Output = bool;
    const NAME: &str = "SendMessageDraft";
}

/// Only a direct chat has drafts. One goes by itself when a message comes, or after 30 s.
pub async fn show_draft(api: &Api, message: &Outgoing<'_>) -> Result<(), SendError> {
    let (chat, message_thread_id) = address(message.place)?;
    if !chat.is_user() {
        return Err(SendError::Unsupported);
    }
    let draft_id = 1 + u32::from_str_radix(&digest(message.key)[..7], 16).unwrap_or_default();
    let attempt = |Text { text, parse_mode, entities }| async move {
        let message = SendMessage { message_thread_id, parse_mode, entities, ..SendMessage::new(chat, text) };
        api.call::<IgnoredAny>(&SendMessageDraft { draft_id, message }).await
    };
    in_either_form(message, "", attempt).await?;
    Ok(())
}

pub async fn delete(api: &Api, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
    api.call::<IgnoredAny>(&DeleteMessage::new(address(place)?.0, tg::MessageId(number(id.as_str())?))).await?;
    Ok(())
}

pub async fn react(api: &Api, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
    let reaction = Some(vec![tg::ReactionType::Emoji { emoji: "👀".into() }]);
    let on = SetMessageReaction::new(address(place)?.0, tg::MessageId(number(id.as_str())?));
    api.call::<IgnoredAny>(&SetMessageReaction { reaction, ..on }).await?;
    Ok(())
}

/// Under privacy mode, a reply is all that the bot hears. In a group it is opened only for the person mentioned.
fn forced_reply(message: &Outgoing<'_>) -> Option<tg::ReplyMarkup> {
    message.wants_reply.then(|| tg::ForceReply { selective: message.mention.is_some(), ..tg::ForceReply::new() }.into())
}

/// Tries the markup, and plain text if that is refused.
async fn in_either_form<T, F>(message: &Outgoing<'_>, mark: &str, attempt: impl Fn(Text) -> F) -> Result<T, Error>
where
    F: Future<Output = Result<T, Error>>,
{
    let mention = message.mention.filter(|person| !person.anonymous).and_then(|person| {
        let name = Some(person.name.trim()).filter(|name| !name.is_empty()).unwrap_or(&person.id.id);
        Some((tg::UserId(person.id.id.parse().ok()?), disarm(clip(name, 64))))
    });
    let name = mention.as_ref().map(|(_, name)| format!("{name} ")).unwrap_or_default();
    let plain = format!("{mark}{name}{}", message.text.plain);
    let clipped = if message.file.is_some() { clip(&plain, MOST_CAPTION) } else { &plain };

    if clipped.len() == plain.len() {
        let link = mention.as_ref().map(|(id, name)| format!("<a href=\"tg://user?id={id}\">{}</a> ", escape(name)));
        let text = format!("{mark}{}{}", link.unwrap_or_default(), message.text.markup);
        match attempt(Text { text, parse_mode: Some(ParseMode::Html), entities: None }).await {
            Err(error) if error.says(BAD_MARKUP) => tracing::warn!(?error, "markup was refused; sending plain text"),
            outcome => return outcome,
        }
    }
    let entity =
        |(id, name): (_, String)| tg::MessageEntity::text_mention_id(id, mark.len(), name.encode_utf16().count());
    attempt(Text { text: clipped.to_owned(), parse_mode: None, entities: mention.map(|it| vec![entity(it)]) }).await
}

fn keyboard(rows: &[Vec<Button>]) -> Option<InlineKeyboardMarkup> {
    let button = |button: &Button| InlineKeyboardButton::callback(&button.label, &button.command);
    (!rows.is_empty()).then(|| InlineKeyboardMarkup::new(rows.iter().map(|row| row.iter().map(button))))
}

pub async fn show_typing(api: &Api, place: &PlaceId) -> Result<(), SendError> {
    let (chat, message_thread_id) = address(place)?;
    api.call::<IgnoredAny>(&SendChatAction { message_thread_id, ..SendChatAction::new(chat, ChatAction::Typing) })
        .await?;
    Ok(())
}

pub async fn open_topic(api: &Api, place: &PlaceId, title: &str) -> Result<PlaceId, SendError> {
    #[derive(Deserialize)]
    struct Chat {
        #[serde(default)]
        is_forum: bool,
    }
    #[derive(Deserialize)]
    struct Topic {
        message_thread_id: i64,
    }
    let (chat, _) = address(place)?;
    let has_topics = match chat.is_user() {
        true => api.me().await?.has_topics_enabled,
        false => api.call::<Chat>(&GetChat::new(chat)).await?.is_forum,
    };
    if !has_topics {
        return Err(SendError::Unsupported);
    }
    let topic: Topic = api.call(&CreateForumTopic::new(chat, thread_name(title, 128))).await?;
    Ok(PlaceId { thread: Some(ThreadId::new(topic.message_thread_id.to_string())), ..place.clone() })
}

fn address(place: &PlaceId) -> Result<(tg::ChatId, Option<tg::ThreadId>), SendError> {
    let topic = place.thread.as_ref().map(|thread| number(thread.as_str())).transpose()?;
    let topic = topic.filter(|id| *id != GENERAL_TOPIC).map(|id| tg::ThreadId(tg::MessageId(id)));
    Ok((tg::ChatId(number(place.chat.as_str())?), topic))
}

fn number<T: FromStr>(id: &str) -> Result<T, SendError> {
    id.parse().map_err(|_| SendError::Refused(format!("{id} is not a Telegram id")))
}
