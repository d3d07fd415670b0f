//! Slack's own streaming, which only a thread has. An edit ends the stream, and puts the rendered text in its place.

use baton_bot_core::ids::{ChatId, MessageId, PlaceId};
use baton_bot_core::ports::adapter::{SendError, Streamed};
use baton_bot_wire::{Cache, clip};
use serde::de::IgnoredAny;
use slack_morphism::SlackMessageContent;
use slack_morphism::api::{
    SlackApiChatAppendStreamRequest, SlackApiChatStartStreamRequest, SlackApiChatStopStreamRequest,
};

use crate::api::{Error, Posted};
use crate::message::{Message, is_direct};
use crate::outgoing::{channel, thread};
use crate::{Slack, budget};

/// The message that replaces a stream holds no more.
const MOST_STREAMED: usize = 4_000;

#[derive(Default)]
pub struct Streams {
    /// By a thread's root: who spoke there last. In a channel, a stream must name whom it is for.
    speakers: Cache<(ChatId, String), String>,
    is_open: Cache<(ChatId, MessageId), bool>,
}

impl Streams {
    pub fn note_speaker(&self, chat: &ChatId, message: &Message, user: &str) {
        self.speakers.insert((chat.clone(), message.thread().unwrap_or(message.ts()).to_owned()), user.to_owned());
    }

    pub fn is_open(&self, place: &PlaceId, id: &MessageId) -> bool {
        self.is_open.get(&(place.chat.clone(), id.clone())) == Some(true)
    }
}

impl Slack {
    pub(crate) async fn show_draft(&self, draft: &Streamed<'_>) -> Result<MessageId, SendError> {
        let (place, markdown) = (draft.message.place, clip(draft.markdown, MOST_STREAMED));
        let Some((id, earlier)) = draft.earlier else { return self.start_stream(place, markdown).await };
        // A stream only grows.
        let more = markdown.strip_prefix(clip(earlier, MOST_STREAMED)).ok_or(SendError::Unsupported)?;
        if !more.is_empty() {
            self.budget.take(budget::APPENDS)?;
            let request = SlackApiChatAppendStreamRequest::new(channel(place), id.as_str().into())
                .with_markdown_text(disarm(more));
            let appended = self.api.post::<IgnoredAny>(budget::APPENDS.method, &request).await;
            appended.map_err(|error| self.against_budget(budget::APPENDS, error))?;
        }
        Ok(id.clone())
    }

    async fn start_stream(&self, place: &PlaceId, markdown: &str) -> Result<MessageId, SendError> {
        let root = thread(place).ok_or(SendError::Unsupported)?;
        let mut request = SlackApiChatStartStreamRequest::new(channel(place)).with_markdown_text(disarm(markdown));
        if !is_direct(&place.chat) {
            let user =
                self.streams.speakers.get(&(place.chat.clone(), root.0.clone())).ok_or(SendError::Unsupported)?;
            request.recipient_user_id = Some(user.into());
            request.recipient_team_id = Some(self.api.me().await?.team_id.clone());
        }
        // Edits have a budget of their own.
        self.budget.take(budget::NEW_STREAMS).map_err(|_| SendError::Unsupported)?;
        let started = self.api.post::<Posted>(budget::NEW_STREAMS.method, &request.with_thread_ts(root)).await;
        let id = match started.map_err(|error| self.against_budget(budget::NEW_STREAMS, error)) {
            Err(SendError::OverBudget(_)) => return Err(SendError::Unsupported),
            started => MessageId::new(started?.ts.0),
        };
        self.streams.is_open.insert((place.chat.clone(), id.clone()), true);
        Ok(id)
    }

    pub(crate) async fn stop_stream(&self, place: &PlaceId, id: &MessageId) -> Result<(), Error> {
        let request =
            SlackApiChatStopStreamRequest::new(channel(place), id.as_str().into(), SlackMessageContent::new());
        match self.api.post::<IgnoredAny>("chat.stopStream", &request).await {
            Err(error) if !error.is_any(&["message_not_in_streaming_state", "stopped_by_user"]) => return Err(error),
            _ => self.streams.is_open.insert((place.chat.clone(), id.clone()), false),
        }
        Ok(())
    }
}

/// Slack reads this as Markdown, where `<!channel>` pings. A space of no width stops that, however the text is cut.
fn disarm(markdown: &str) -> String {
    markdown.replace('<', "<\u{200b}").replace('@', "@\u{200b}")
}
