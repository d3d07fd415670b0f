//! Messages, edits, files and threads.

use baton_bot_core::ids::{ChatId, MessageId, PlaceId, ThreadId, UserId, digest};
use baton_bot_core::ports::adapter::{
    Button, Checklist, ChecklistItem, File, ItemState, Outgoing, REPEAT_MARK, SendError,
};
use baton_bot_wire::{Allowance, clip, thread_name};
use serde::de::IgnoredAny;
use slack_morphism::api::{
    SlackApiAssistantThreadsSetStatusRequest, SlackApiChatDeleteRequest, SlackApiChatPostMessageRequest,
    SlackApiChatUpdateRequest, SlackApiConversationsOpenRequest, SlackApiFilesComplete,
    SlackApiFilesCompleteUploadExternalRequest, SlackApiFilesGetUploadUrlExternalRequest,
    SlackApiFilesUploadViaUrlRequest, SlackApiReactionsAddRequest,
};
use slack_morphism::blocks::{
    SlackActionsBlock, SlackBlock, SlackBlockButtonElement, SlackPlanBlock, SlackRichTextBlock, SlackRichTextElement,
    SlackRichTextInlineElement, SlackRichTextSection, SlackRichTextUser, SlackTaskCardBlock, SlackTaskCardStatus,
};
use slack_morphism::{SlackChannelId, SlackFileId, SlackMessageContent, SlackMessageMetadata, SlackTs};

use crate::api::Error;
use crate::history::Earlier;
use crate::markup::{escape, unescape};
use crate::{Slack, budget};

/// Each is one of a message's 50 blocks.
pub const MOST_ROWS: usize = 49;
const BAD_MARKUP: &[&str] = &["invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long"];
/// Slack finds no names or addresses in the text by itself.
const NO_PARSING: &str = "none";

impl Slack {
    pub(crate) async fn post(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        if let Some(file) = message.file {
            return self.share(message, file).await;
        }
        // History outlives our store, and a new store uses the same keys again.
        let key = format!("{}-{}", message.key, &digest(&message.text.plain)[..8]);
        let earlier = if message.in_doubt { self.find(message.place, &key).await? } else { Earlier::Absent };
        if let Earlier::Found(id) = earlier {
            return Ok(id);
        }
        let metadata =
            SlackMessageMetadata::new("baton_message".into()).with_event_payload([("key".into(), key)].into());
        let post = |content: SlackMessageContent| {
            let request =
                SlackApiChatPostMessageRequest::new(channel(message.place), content.with_metadata(metadata.clone()))
                    .opt_thread_ts(thread(message.place))
                    .with_parse(NO_PARSING.into())
                    .with_unfurl_links(false)
                    .with_unfurl_media(false);
            async move { self.api.post_message(&request).await }
        };
        Ok(MessageId::new(write(message, earlier == Earlier::CannotTell, post).await?.0))
    }

    pub(crate) async fn update(&self, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
        if message.provisional {
            self.budget.take(budget::EDITS)?;
        }
        let update = |content| {
            let request = SlackApiChatUpdateRequest::new(channel(message.place), content, id.as_str().into())
                .with_parse(NO_PARSING.into());
            async move { self.api.post::<IgnoredAny>(budget::EDITS.method, &request).await }
        };
        let attempt = async {
            if !self.streams.is_open(message.place, id) {
                match write(message, false, update).await {
                    // Another process began the stream.
                    Err(error) if error.is_any(&["streaming_state_conflict"]) => {}
                    outcome => return outcome,
                }
            }
            self.stop_stream(message.place, id).await?;
            write(message, false, update).await
        };
        attempt.await.map(drop).map_err(|error| self.against_budget(budget::EDITS, error))
    }

    /// A rate limit closes one method, and leaves the chat open.
    pub(crate) fn against_budget(&self, allowance: Allowance, error: Error) -> SendError {
        match error.classify() {
            SendError::RateLimited(wait) => {
                self.budget.close(allowance, wait);
                SendError::OverBudget(wait)
            }
            other => other,
        }
    }

    pub(crate) async fn remove(&self, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        let request = SlackApiChatDeleteRequest::new(channel(place), id.as_str().into());
        Ok(self.api.post::<IgnoredAny>("chat.delete", &request).await.map(drop)?)
    }

    pub(crate) async fn react(&self, place: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        let request = SlackApiReactionsAddRequest::new(channel(place), "eyes".into(), id.as_str().into());
        Ok(self.api.post::<IgnoredAny>("reactions.add", &request).await.map(drop)?)
    }

    /// Slack names the file but not its message, and takes no metadata by which to find an earlier attempt.
    async fn share(&self, message: &Outgoing<'_>, file: &File) -> Result<MessageId, SendError> {
        // Nobody sees the file before the last step.
        let id = self.upload(file).await.map_err(|error| match error.classify() {
            SendError::Unknown(why) => SendError::Failed(why),
            other => other,
        })?;
        let uploaded = SlackApiFilesComplete::new(id.clone()).with_title(file.name.clone());
        let request = SlackApiFilesCompleteUploadExternalRequest::new(vec![uploaded])
            .with_channel_id(channel(message.place))
            .opt_thread_ts(thread(message.place))
            .with_initial_comment(plain(message, message.in_doubt));
        match self.api.session().files_complete_upload_external(&request).await.map_err(Error::from) {
            Ok(_) | Err(Error::Unreadable) => Ok(MessageId::new(id.0)),
            Err(error) => Err(error.into()),
        }
    }

    async fn upload(&self, file: &File) -> Result<SlackFileId, Error> {
        let session = self.api.session();
        let request = SlackApiFilesGetUploadUrlExternalRequest::new(file.name.clone(), file.bytes.len());
        let slot = session.get_upload_url_external(&request).await?;
        let request = SlackApiFilesUploadViaUrlRequest::new(
            slot.upload_url,
            file.bytes.clone(),
            "application/octet-stream".into(),
        );
        session.files_upload_via_url(&request).await?;
        Ok(slot.file_id)
    }

    /// Slack lets an app show that it is at work only in a thread.
    pub(crate) async fn show_status(&self, place: &PlaceId) {
        let Some(thread) = thread(place) else { return };
        let request = SlackApiAssistantThreadsSetStatusRequest::new(channel(place), "is thinking…".into(), thread);
        if let Err(error) = self.api.session().assistant_threads_set_status(&request).await {
            tracing::debug!(error = ?Error::from(error), "could not show a status");
        }
    }

    /// A thread begins with its first reply, so only its root is needed.
    pub(crate) async fn start_thread(
        &self,
        chat: &PlaceId,
        under: Option<&MessageId>,
        title: &str,
    ) -> Result<PlaceId, SendError> {
        let root = match under {
            Some(id) => id.to_string(),
            None => {
                let content = SlackMessageContent::new().with_text(escape(&thread_name(title, 200)));
                self.api.post_message(&SlackApiChatPostMessageRequest::new(channel(chat), content)).await?.0
            }
        };
        Ok(PlaceId { thread: Some(ThreadId::new(root)), ..chat.clone() })
    }

    pub(crate) async fn open_direct(&self, user: &UserId) -> Result<PlaceId, SendError> {
        let request = SlackApiConversationsOpenRequest::new().with_users(vec![user.id.as_str().into()]);
        let opened = self.api.session().conversations_open(&request).await.map_err(Error::from)?;
        Ok(PlaceId { adapter: self.options.id.clone(), chat: ChatId::new(opened.channel.id.0), thread: None })
    }
}

pub fn channel(place: &PlaceId) -> SlackChannelId {
    place.chat.as_str().into()
}

pub fn thread(place: &PlaceId) -> Option<SlackTs> {
    place.thread.as_ref().map(|root| root.as_str().into())
}

/// Sends the richest form that Slack takes: a plan, the markup, or plain text.
async fn write<T, Sent: Future<Output = Result<T, Error>>>(
    message: &Outgoing<'_>,
    marked: bool,
    send: impl Fn(SlackMessageContent) -> Sent,
) -> Result<T, Error> {
    let content = |blocks| SlackMessageContent::new().with_text(plain(message, marked)).with_blocks(blocks);
    let as_plan = message.checklist.filter(|_| !marked).map(|list| with_buttons(plan(list), message));
    let as_markup = serde_json::from_str(&message.text.markup).ok().map(|elements| blocks(message, marked, elements));
    for blocks in [as_plan, as_markup].into_iter().flatten() {
        match send(content(blocks)).await {
            Err(error) if error.is_any(BAD_MARKUP) => {
                tracing::warn!(?error, "blocks were refused; sending plainer ones")
            }
            outcome => return outcome,
        }
    }
    let plain_blocks = match message.buttons {
        [] => Vec::new(),
        // Buttons are blocks, and blocks hide the plain text.
        _ => blocks(message, marked, vec![SlackRichTextSection::from(unescape(&message.text.plain)).into()]),
    };
    send(content(plain_blocks)).await
}

/// What a notification shows, and all that is shown where there are no blocks.
fn plain(message: &Outgoing<'_>, marked: bool) -> String {
    let mark = if marked { format!("{REPEAT_MARK}\n") } else { String::new() };
    let mention = message.mention.map(|person| format!("<@{}> ", escape(&person.id.id))).unwrap_or_default();
    format!("{mark}{mention}{}", message.text.plain)
}

fn blocks(message: &Outgoing<'_>, marked: bool, mut elements: Vec<SlackRichTextElement>) -> Vec<SlackBlock> {
    let mut lead: Vec<SlackRichTextInlineElement> = Vec::from_iter(marked.then(|| format!("{REPEAT_MARK}\n").into()));
    if let Some(person) = message.mention {
        lead.extend([SlackRichTextUser::new(person.id.id.as_str().into()).into(), " ".into()]);
    }
    match elements.first_mut() {
        Some(SlackRichTextElement::Section(section)) => drop(section.elements.splice(..0, lead)),
        _ if lead.is_empty() => {}
        _ => elements.insert(0, SlackRichTextSection::new(lead).into()),
    }
    with_buttons(SlackRichTextBlock::new(elements).into(), message)
}

fn plan(list: &Checklist) -> SlackBlock {
    let task = |(index, item): (usize, &ChecklistItem)| {
        let status = match item.state {
            ItemState::Waiting => SlackTaskCardStatus::Pending,
            ItemState::Running => SlackTaskCardStatus::InProgress,
            ItemState::Done => SlackTaskCardStatus::Complete,
            ItemState::Failed => SlackTaskCardStatus::Error,
        };
        let details = SlackRichTextBlock::new(vec![SlackRichTextSection::from(item.detail.clone()).into()]);
        SlackTaskCardBlock::new(index.to_string().into(), item.title.clone())
            .with_status(status)
            .with_details(details.into())
    };
    SlackPlanBlock::new(list.title.clone(), list.items.iter().enumerate().map(task).collect()).into()
}

fn with_buttons(body: SlackBlock, message: &Outgoing<'_>) -> Vec<SlackBlock> {
    let rows = message.buttons.iter().filter(|row| !row.is_empty()).take(MOST_ROWS).map(|row| actions(row));
    std::iter::once(body).chain(rows).collect()
}

pub fn actions(row: &[Button]) -> SlackBlock {
    let button = |(index, button): (usize, &Button)| {
        SlackBlockButtonElement::new(clip(&button.label, 75).into())
            .with_action_id(index.to_string().into())
            .with_value(button.command.clone())
            .into()
    };
    SlackActionsBlock::new(row.iter().enumerate().map(button).collect()).into()
}
