//! Messages, edits and threads.

use baton_bot_core::ids::{MessageId, PlaceId, ThreadId};
use baton_bot_core::ports::adapter::{Button, Outgoing, REPEAT_MARK, SendError};
use baton_bot_core::time::Time;
use baton_bot_wire::{MOST_SINCE_DOUBT, clip, thread_name};
use serenity::all::{
    ChannelId, ChannelType, CreateActionRow, CreateAllowedMentions, CreateButton, CreateMessage, CreateThread,
    EditMessage, EditThread, MessageFlags, Nonce, Timestamp, UserId,
};
use serenity::builder::CreateForumPost;
use serenity::http::LightMethod::{Patch, Post};
use serenity::http::Route;

use crate::api::{Error, Identified, PAGE, channel_of, snowflake};
use crate::message::Message;
use crate::{Discord, markup};

pub const MOST_ROWS: usize = 5;
pub const MOST_IN_ROW: usize = 5;
/// Discord remembers a nonce for "a few minutes". We count on two.
const NONCE_SECONDS: i64 = 120;

const UNKNOWN_CHANNEL: u32 = 10003;
const MISSING_ACCESS: u32 = 50001;
const MISSING_PERMISSIONS: u32 = 50013;
const THREAD_ARCHIVED: u32 = 50083;
const THREAD_EXISTS: u32 = 160_004;
const THREAD_LOCKED: u32 = 160_005;

impl Discord {
    pub(crate) async fn post(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        let channel_id = channel_of(message.place)?;
        let mut content = content(message);
        if message.in_doubt && self.may_be_a_repeat(channel_id, &content).await? {
            content = format!("{REPEAT_MARK}\n{content}");
        }
        let quiet = if message.rings() { MessageFlags::empty() } else { MessageFlags::SUPPRESS_NOTIFICATIONS };
        let body = CreateMessage::new()
            .content(content)
            .components(rows(message.buttons))
            .allowed_mentions(pings(message))
            .flags(quiet | MessageFlags::SUPPRESS_EMBEDS)
            .nonce(Nonce::String(message.key.to_owned()))
            .enforce_nonce(true);
        let route = Route::ChannelMessages { channel_id };
        let sent = match message.file {
            Some(file) => self.api.upload(route, &body, file).await,
            None => self.api.send(Post, route, &body).await,
        };
        Ok(MessageId::new(sent.map_err(|error| in_place(error, message.place))?.id))
    }

    /// Whether an earlier attempt may have landed so long ago that its nonce no longer stops a second copy.
    /// History does not show nonces, and the same words may be another message, so a match is never taken as this one.
    async fn may_be_a_repeat(&self, channel: ChannelId, content: &str) -> Result<bool, SendError> {
        let me = self.me().await?.id;
        let latest = match self.api.history(channel, None, PAGE).await.map_err(SendError::from) {
            Ok(latest) => latest,
            Err(SendError::Refused(_)) => return Ok(true),
            Err(SendError::Failed(why)) => return Err(SendError::Unknown(why)),
            Err(error) => return Err(error),
        };
        let lapsed_before = Time::of_seconds(Timestamp::now().unix_timestamp() - NONCE_SECONDS);
        let ours: Vec<&Message> = latest.iter().filter(|it| it.author() == Some(me) && !it.is_by_webhook()).collect();
        // A bot that may not read history is given an empty page.
        let sees_far_enough = ours.len() >= MOST_SINCE_DOUBT || (1..PAGE).contains(&latest.len());
        let is_lapsed_copy = |it: &&Message| it.content().ends_with(content.trim()) && it.timestamp() < lapsed_before;
        Ok(!sees_far_enough || ours.iter().any(is_lapsed_copy))
    }

    pub(crate) async fn replace(&self, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
        let channel_id = channel_of(message.place)?;
        let route = Route::ChannelMessage { channel_id, message_id: snowflake(id.as_str())? };
        let body = EditMessage::new()
            .content(content(message))
            .components(rows(message.buttons))
            .allowed_mentions(pings(message));
        let edited = match self.api.act(Patch, route, &body).await {
            // A post wakes an archived thread by itself, but an edit does not.
            Err(error) if error.has_code(&[THREAD_ARCHIVED]) => {
                match self.api.act(Patch, Route::Channel { channel_id }, &EditThread::new().archived(false)).await {
                    Ok(()) => self.api.act(Patch, route, &body).await,
                    refused => refused,
                }
            }
            outcome => outcome,
        };
        edited.map_err(|error| in_place(error, message.place))
    }

    pub(crate) async fn start_thread(
        &self,
        chat: &PlaceId,
        under: Option<&MessageId>,
        title: &str,
    ) -> Result<PlaceId, SendError> {
        let channel_id = snowflake(chat.chat.as_str())?;
        let name = thread_name(title, 100);
        let opening =
            CreateMessage::new().content(markup::escape(&name)).allowed_mentions(CreateAllowedMentions::new());
        let channel = self.channel(channel_id).await?;
        let thread: Identified = match channel.kind {
            _ if channel.is_forum() => {
                let post = CreateForumPost::new(name, opening).set_applied_tags(self.required_tag(channel_id).await?);
                self.api.send(Post, Route::ChannelForumPosts { channel_id }, &post).await?
            }
            ChannelType::Text | ChannelType::News => {
                let root: Identified = match under {
                    Some(id) => Identified { id: id.to_string() },
                    None => self.api.send(Post, Route::ChannelMessages { channel_id }, &opening).await?,
                };
                let route = Route::ChannelMessageThreads { channel_id, message_id: snowflake(&root.id)? };
                match self.api.act(Post, route, &CreateThread::new(name)).await {
                    Err(error) if !error.has_code(&[THREAD_EXISTS]) => return Err(error.into()),
                    _ => root,
                }
            }
            _ => return Err(SendError::Unsupported),
        };
        Ok(PlaceId { thread: Some(ThreadId::new(thread.id)), ..chat.clone() })
    }
}

fn in_place(error: Error, place: &PlaceId) -> SendError {
    let closed = [UNKNOWN_CHANNEL, MISSING_ACCESS, MISSING_PERMISSIONS, THREAD_ARCHIVED, THREAD_LOCKED];
    if place.thread.is_some() && error.has_code(&closed) { SendError::ThreadClosed } else { error.into() }
}

fn mentioned(message: &Outgoing<'_>) -> Option<UserId> {
    snowflake(&message.mention?.id.id).ok()
}

fn content(message: &Outgoing<'_>) -> String {
    let markup = &message.text.markup;
    // A quote or a fence counts only at the start of a line.
    let gap = if markup.starts_with(['>', '`']) { '\n' } else { ' ' };
    mentioned(message).map_or_else(|| markup.clone(), |user| format!("<@{user}>{gap}{markup}"))
}

fn pings(message: &Outgoing<'_>) -> CreateAllowedMentions {
    CreateAllowedMentions::new().users(mentioned(message))
}

fn rows(rows: &[Vec<Button>]) -> Vec<CreateActionRow> {
    let button = |button: &Button| CreateButton::new(&button.command).label(clip(&button.label, 80));
    let row = |buttons: &[Button]| CreateActionRow::Buttons(buttons.iter().map(button).collect());
    if rows.len() <= MOST_ROWS {
        rows.iter().filter(|buttons| !buttons.is_empty()).map(|buttons| row(buttons)).collect()
    } else {
        rows.concat().chunks(MOST_IN_ROW).take(MOST_ROWS).map(row).collect()
    }
}
