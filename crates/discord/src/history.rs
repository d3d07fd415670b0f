//! Reading back what was said.

use baton_bot_core::ids::PlaceId;
use baton_bot_core::ports::adapter::{History, Quote, SendError, Span};
use baton_bot_wire::is_within;
use baton_bot_wire::retry::is_passing;
use serenity::all::ChannelId;

use crate::Discord;
use crate::api::{PAGE, channel_of};
use crate::lookup::Channel;
use crate::message::{Message, first_id_at, time_of};

const MOST_PAGES: usize = 3;

impl Discord {
    pub(crate) async fn read_back(&self, place: &PlaceId, span: &Span) -> Result<History, SendError> {
        let channel = self.channel(channel_of(place)?).await?;
        let (mut messages, complete) = self.newest(channel.id, span).await?;
        let first_of_post = messages.pop_if(|oldest| oldest.id.get() == channel.id.get());
        let left_out = messages.len().saturating_sub(span.most);
        messages.truncate(span.most);

        let reader = self.reader(&channel).await?;
        // A thread has the id, and so the time, of the message that it hangs under.
        let root = match (first_of_post, channel.holder()) {
            (Some(first), _) => Some(reader.quote(&first)),
            (None, Some(holder)) if is_within(span, time_of(channel.id.get())) => self.root(&channel, holder).await?,
            _ => None,
        };
        let mut messages = Vec::from_iter(root.into_iter().chain(messages.iter().rev().map(|it| reader.quote(it))));
        messages.retain(|quote| !quote.text.is_empty() || !quote.attachments.is_empty());
        Ok(History { messages, left_out, goes_on: !complete })
    }

    /// Newest first, and whether the span has no others.
    async fn newest(&self, channel: ChannelId, span: &Span) -> Result<(Vec<Message>, bool), SendError> {
        let mut before = span.before.map(first_id_at);
        let mut messages = Vec::new();
        for _ in 0..MOST_PAGES {
            let page = self.api.history(channel, before.map(|id| ("before", id)), PAGE).await?;
            let is_last = page.len() < PAGE || page.first().is_some_and(|it| Some(it.written()) <= span.after);
            before = page.first().map(|oldest| oldest.id);
            messages.extend(page.into_iter().rev().filter(|it| !it.is_notice() && is_within(span, it.written())));
            if is_last || messages.len() >= span.most {
                return Ok((messages, is_last));
            }
        }
        Ok((messages, false))
    }

    /// A thread's lives in its channel, and a post's in the post. A post whose first message is gone still has a title.
    async fn root(&self, thread: &Channel, holder: ChannelId) -> Result<Option<Quote>, SendError> {
        let find = async {
            let holder = self.channel(holder).await?;
            let home = if holder.is_forum() { thread } else { &holder };
            let (reader, root) = (self.reader(home).await?, self.api.message(home.id, thread.id.get().into()).await?);
            let title = || Quote {
                author: "someone".into(),
                written: Some(time_of(thread.id.get())),
                text: thread.title(),
                ..Quote::default()
            };
            Ok(root.filter(|it| !it.is_notice()).map(|it| reader.quote(&it)).or_else(|| holder.is_forum().then(title)))
        };
        find.await.or_else(|error| if is_passing(&error) { Err(error) } else { Ok(None) })
    }
}
