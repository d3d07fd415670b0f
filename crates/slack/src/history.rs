//! Reading back what was said.

use baton_bot_core::ids::{MessageId, PlaceId};
use baton_bot_core::ports::adapter::{History, SendError, Span};
use baton_bot_core::time::Time;
use baton_bot_wire::{MOST_SINCE_DOUBT, is_within};
use serde::Deserialize;

use crate::Slack;
use crate::api::Error;
use crate::message::Message;

/// How many messages a page holds, and how many pages are read.
type Reach = (&'static str, usize);

const USUAL: Reach = ("200", 5);
/// A thread's newest replies are on its last page.
const WHOLE_THREAD: Reach = ("500", 10);
/// Given `oldest` alone, Slack starts a channel's pages from there and not from the newest message.
const END_OF_TIME: &str = "9999999999.000000";

/// What became of an attempt whose answer was lost.
#[derive(PartialEq)]
pub enum Earlier {
    Found(MessageId),
    Absent,
    CannotTell,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Page {
    messages: Vec<Message>,
    response_metadata: Cursor,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cursor {
    next_cursor: String,
}

impl Slack {
    /// A channel's pages go back in time, and a thread's go forward.
    async fn page(&self, place: &PlaceId, asked: &[(&str, Option<&str>)]) -> Result<Page, Error> {
        let thread = place.thread.as_ref().map(|thread| thread.as_str());
        let method = if thread.is_some() { "conversations.replies" } else { "conversations.history" };
        let always = [("channel", Some(place.chat.as_str())), ("ts", thread), ("include_all_metadata", Some("true"))];
        self.api.get(method, &[&always, asked].concat()).await
    }

    /// Reads until `enough` says so. Returns the messages, oldest first, and whether those are all.
    async fn read(
        &self,
        place: &PlaceId,
        bounds: &[(&str, Option<&str>)],
        (size, most_pages): Reach,
        enough: impl Fn(&[Message]) -> bool,
    ) -> Result<(Vec<Message>, bool), Error> {
        let mut messages = Vec::new();
        let mut cursor = None::<String>;
        let mut complete = false;
        for _ in 0..most_pages {
            let page =
                self.page(place, &[bounds, &[("limit", Some(size)), ("cursor", cursor.as_deref())]].concat()).await?;
            cursor = Some(page.response_metadata.next_cursor).filter(|cursor| !cursor.is_empty());
            messages.extend(page.messages);
            complete = cursor.is_none();
            if complete || enough(&messages) {
                break;
            }
        }
        // Every page of a thread repeats its root.
        messages.sort_by(|a, b| a.ts().cmp(b.ts()));
        messages.dedup_by(|a, b| a.ts() == b.ts());
        Ok((messages, complete))
    }

    /// Looks for our message with this key in its metadata.
    pub(crate) async fn find(&self, place: &PlaceId, key: &str) -> Result<Earlier, SendError> {
        let me = self.api.me().await?;
        let key_of = |message: &Message| message.key().filter(|_| message.is_by(me)).map(str::to_owned);
        let enough = |read: &[Message]| {
            let keys: Vec<_> = read.iter().filter_map(key_of).collect();
            keys.iter().any(|found| found == key) || place.thread.is_none() && keys.len() >= MOST_SINCE_DOUBT
        };
        match self.read(place, &[], USUAL, &enough).await.map_err(SendError::from) {
            Ok((messages, complete)) => Ok(match messages.iter().find(|it| key_of(it).as_deref() == Some(key)) {
                Some(found) => Earlier::Found(MessageId::new(found.ts())),
                None if complete || enough(&messages) => Earlier::Absent,
                None => Earlier::CannotTell,
            }),
            Err(SendError::Refused(_)) => Ok(Earlier::CannotTell),
            Err(SendError::Failed(why)) => Err(SendError::Unknown(why)),
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn since(&self, place: &PlaceId, after: &str) -> Result<Vec<Message>, Error> {
        let (mut messages, _) = self.read(place, &[("oldest", Some(after))], USUAL, |_| false).await?;
        messages.retain(|message| message.ts() > after);
        Ok(messages)
    }

    pub(crate) async fn root(&self, thread: &PlaceId) -> Result<Option<Message>, Error> {
        Ok(self.page(thread, &[("limit", Some("1"))]).await?.messages.into_iter().next())
    }

    /// One message, as it is now.
    pub(crate) async fn message_at(&self, place: &PlaceId, ts: &str) -> Result<Option<Message>, Error> {
        let only = [("oldest", Some(ts)), ("latest", Some(ts)), ("inclusive", Some("true"))];
        Ok(self.page(place, &only).await?.messages.into_iter().find(|message| message.ts() == ts))
    }

    pub(crate) async fn read_back(&self, place: &PlaceId, span: &Span) -> Result<History, SendError> {
        let reader = self.reader(self.api.me().await?, &place.chat);
        let oldest = span.after.map(|after| ts(after, 999));
        let latest = span.before.map_or(END_OF_TIME.into(), |before| ts(before, 0));
        let bounds = [("oldest", oldest.as_deref()), ("latest", Some(latest.as_str()))];
        let counts = |it: &Message| !it.is_notice() && it.written().is_some_and(|written| is_within(span, written));
        let enough =
            |read: &[Message]| place.thread.is_none() && read.iter().filter(|it| counts(it)).count() >= span.most;
        let reach = if place.thread.is_some() { WHOLE_THREAD } else { USUAL };
        let (mut messages, complete) = self.read(place, &bounds, reach, enough).await?;
        messages.retain(counts);

        let is_root = |message: &Message| place.thread.as_ref().is_some_and(|root| root.as_str() == message.ts());
        let (root, replies): (Vec<_>, Vec<_>) = messages.into_iter().partition(is_root);
        let left_out = replies.len().saturating_sub(span.most);
        let mut messages = Vec::from_iter(root.iter().chain(&replies[left_out..]).map(|it| reader.quote(it)));
        messages.retain(|quote| !quote.text.is_empty() || !quote.attachments.is_empty());
        self.finish_quotes(&mut messages).await;
        Ok(History { messages, left_out, goes_on: !complete })
    }
}

fn ts(Time(millis): Time, micros: u16) -> String {
    format!("{}.{:03}{micros:03}", millis / 1000, millis % 1000)
}
