//! Turns people's messages and edits into events.

use std::time::Duration;

use baton_bot_core::ids::{ChatId, MessageId, PlaceId, ThreadId, UserId};
use baton_bot_core::ports::adapter::{Body, Incoming, Person, Said, SendError, Surroundings};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::api::Me;
use crate::lookup::LOOK_UP_WITHIN;
use crate::message::{Message, Reader, is_direct};
use crate::{Slack, mrkdwn};

/// Clients cut longer text into messages of nearly 4,000 characters.
const PROBABLY_CUT: usize = 3700;
/// Slack takes about a second to show the message behind a pasted link.
const UNFURLED_AFTER: Duration = Duration::from_millis(1200);

impl Slack {
    pub(crate) fn reader<'a>(&self, me: &'a Me, chat: &'a ChatId) -> Reader<'a> {
        Reader { me, realm: self.options.id.platform(), chat }
    }

    /// For a `message` or an `app_mention`.
    pub(crate) async fn live(&self, event: &Value) -> Result<Option<Incoming>, SendError> {
        let chat = &ChatId::new(event["channel"].as_str().unwrap_or_default());
        if event["subtype"] == "message_changed" {
            return self.change(chat, event).await;
        }
        let mut message = Message(event.clone());
        // An edit can raise `app_mention` again.
        if message.is_edited() {
            return Ok(None);
        }
        self.await_unfurl(chat, &mut message).await;
        self.event(chat, &message).await
    }

    pub(crate) async fn event(&self, chat: &ChatId, message: &Message) -> Result<Option<Incoming>, SendError> {
        // One mention comes as two events, but they share the message's `ts`.
        self.heard(message.ts().to_owned(), chat, message, Body::Message).await
    }

    /// Previews, replies and language detection change a message too, but not its text.
    async fn change(&self, chat: &ChatId, event: &Value) -> Result<Option<Incoming>, SendError> {
        let message = Message(event["message"].clone());
        if !message.is_edited() || event["previous_message"]["text"] == event["message"]["text"] {
            return Ok(None);
        }
        let at = event["ts"].as_str().unwrap_or_default();
        self.heard(format!("edit-{}-{at}", message.ts()), chat, &message, Body::Edited).await
    }

    async fn heard(
        &self,
        key: String,
        chat: &ChatId,
        message: &Message,
        body: fn(Said) -> Body,
    ) -> Result<Option<Incoming>, SendError> {
        let me = self.api.me().await?;
        let app = message.calling_app(me);
        let Some(user) = message.typist().or(app).filter(|_| !message.is_by(me)) else { return Ok(None) };
        if app.is_none() {
            self.streams.note_speaker(chat, message, user);
        }
        let said = self.reader(me, chat).said(message);
        let finished = async {
            let said = self.finish_said(said, me).await;
            body(Said { more_follows: said.text.chars().count() >= PROBABLY_CUT, ..said })
        };
        let mut event = self.incoming(key, chat, message, user, finished).await;
        if let Some(app) = app {
            event.surroundings.is_from_bot = true;
            event.from.name = message.app_name().unwrap_or(app).into();
        }
        // Their names have been asked for by now.
        event.surroundings.mentions = self.mentions(message.text()).await;
        Ok(Some(Incoming { written: message.written(), ..event }))
    }

    /// Reads a message to us once more, with what its link shows. Following the link ourselves could bring a message
    /// that its sender may not see.
    async fn await_unfurl(&self, chat: &ChatId, message: &mut Message) {
        let Ok(me) = self.api.me().await else { return };
        let is_to_us = is_direct(chat) || mrkdwn::mentions(message.text(), &me.user_id);
        if !is_to_us || !message.awaits_unfurl() || message.typist().is_none() {
            return;
        }
        let (place, ts) = (self.place(chat, message), message.ts().to_owned());
        let ask = async {
            sleep(UNFURLED_AFTER).await;
            let again = timeout(LOOK_UP_WITHIN, self.message_at(&place, &ts)).await.ok().and_then(Result::ok);
            Ok::<_, ()>(again.flatten().map(|mut again| again.0["attachments"].take()))
        };
        if let Ok(Some(attachments)) = self.unfurled.get_or_fetch((chat.clone(), MessageId::new(&ts)), ask).await {
            message.0["attachments"] = attachments;
        }
    }

    /// An event in the place where `beside` is. Its look-ups and those for `body` run side by side.
    pub(crate) async fn incoming(
        &self,
        key: String,
        chat: &ChatId,
        beside: &Message,
        user: &str,
        body: impl Future<Output = Body>,
    ) -> Incoming {
        let place = self.place(chat, beside);
        let (profile, chat_name, ours, body) =
            tokio::join!(self.profile_of(user), self.chat_name(chat), self.hangs_under_ours(&place, beside), body);
        let id = UserId { realm: self.options.id.platform(), id: user.into() };
        Incoming {
            key,
            place,
            group: !is_direct(chat),
            from: Person { id, name: profile.name.unwrap_or_else(|| user.to_owned()), anonymous: false },
            under_ours: beside.thread().filter(|_| ours).map(MessageId::new),
            written: None,
            surroundings: Surroundings { chat_name, zone: profile.zone, ..Surroundings::default() },
            body,
        }
    }

    pub(crate) async fn address_of(&self, place: &PlaceId) -> Option<String> {
        let root = place.thread.as_ref().map(|root| format!("/p{}", root.as_str().replace('.', "")));
        let workspace = self.api.me().await.ok()?.url.trim_end_matches('/');
        Some(format!("{workspace}/archives/{}{}", place.chat, root.unwrap_or_default()))
    }

    fn place(&self, chat: &ChatId, message: &Message) -> PlaceId {
        PlaceId { adapter: self.options.id.clone(), chat: chat.clone(), thread: message.thread().map(ThreadId::new) }
    }
}
