//! Reading back what was said.

use baton_bot_core::ids::{MessageId, PlaceId};
use baton_bot_core::ports::adapter::{Quote, SendError};
use baton_bot_wire::MOST_SINCE_DOUBT;
use serde::Deserialize;

use crate::Slack;
use crate::api::Error;
use crate::incoming::Message;

const PAGE: &str = "200";
const MOST_PAGES: usize = 5;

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

    /// Reads until `enough` says so. Returns the messages, oldest first, and whether all that matter are there.
    async fn read(
        &self,
        place: &PlaceId,
        bound: (&str, Option<&str>),
        enough: impl Fn(&[Message]) -> bool,
    ) -> Result<(Vec<Message>, bool), Error> {
        let mut messages = Vec::new();
        let mut cursor = None::<String>;
        let mut complete = false;
        for _ in 0..MOST_PAGES {
            let page = self.page(place, &[bound, ("limit", Some(PAGE)), ("cursor", cursor.as_deref())]).await?;
            cursor = Some(page.response_metadata.next_cursor).filter(|cursor| !cursor.is_empty());
            messages.extend(page.messages);
            complete = cursor.is_none() || enough(&messages);
            if complete {
                break;
            }
        }
        // Every page of a thread repeats its root.
        messages.sort_by(|a, b| a.ts.cmp(&b.ts));
        messages.dedup_by(|a, b| a.ts == b.ts);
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
        match self.read(place, ("oldest", None), enough).await.map_err(SendError::from) {
            Ok((messages, complete)) => Ok(match messages.iter().find(|it| key_of(it).as_deref() == Some(key)) {
                Some(found) => Earlier::Found(MessageId::new(&found.ts)),
                None if complete => Earlier::Absent,
                None => Earlier::CannotTell,
            }),
            Err(SendError::Refused(_)) => Ok(Earlier::CannotTell),
            Err(SendError::Failed(why)) => Err(SendError::Unknown(why)),
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn since(&self, place: &PlaceId, after: &str) -> Result<Vec<Message>, Error> {
        let (mut messages, _) = self.read(place, ("oldest", Some(after)), |_| false).await?;
        messages.retain(|message| message.ts.as_str() > after);
        Ok(messages)
    }

    pub(crate) async fn root(&self, thread: &PlaceId) -> Result<Option<Message>, Error> {
        Ok(self.page(thread, &[("limit", Some("1"))]).await?.messages.into_iter().next())
    }

    pub(crate) async fn earlier_in(
        &self,
        thread: &PlaceId,
        before: &MessageId,
        limit: usize,
    ) -> Result<Vec<Quote>, SendError> {
        let me = self.api.me().await?;
        let (mut messages, _) = self.read(thread, ("latest", Some(before.as_str())), |_| false).await?;
        messages
            .retain(|it| it.ts.as_str() < before.as_str() && !it.text.is_empty() && !it.opens_an_assistant_thread());
        let mut quotes = Vec::new();
        for message in &messages[messages.len().saturating_sub(limit)..] {
            let author = match &message.user {
                Some(user) => self.name_of(user).await,
                None => message.username.clone().unwrap_or("an app".into()),
            };
            let text = self.as_typed(&message.text, me).await;
            quotes.push(Quote {
                id: MessageId::new(&message.ts),
                author,
                ours: message.is_by(me),
                text,
                ..Quote::default()
            });
        }
        Ok(quotes)
    }
}
