//! Reads Slack's messages, live or from history.

use std::time::Duration;

use baton_bot_core::ids::{ChatId, MessageId, PlaceId, ThreadId, UserId};
use baton_bot_core::ports::adapter::{Attachment, Body, Incoming, Person, Quote, Said, SendError};
use baton_bot_core::time::Time;
use futures::future::join_all;
use serde::Deserialize;
use serde_json::Value;
use slack_morphism::SlackUser;
use slack_morphism::api::SlackApiUsersInfoRequest;
use tokio::time::timeout;

use crate::Slack;
use crate::api::{Error, Me};
use crate::markup::unescape;

/// An event has 3 s in all, so a slow look-up is given up.
const LOOK_UP_WITHIN: Duration = Duration::from_secs(1);
/// How many people in one message are looked up by name.
const MOST_NAMED: usize = 5;
/// Clients cut longer text into messages of nearly 4,000 characters.
const PROBABLY_CUT: usize = 3700;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub ts: String,
    pub channel: ChatId,
    pub thread_ts: Option<String>,
    pub text: String,
    pub user: Option<String>,
    pub username: Option<String>,
    subtype: Option<String>,
    bot_id: Option<String>,
    parent_user_id: Option<String>,
    edited: Option<Value>,
    metadata: Value,
    files: Vec<File>,
    attachments: Vec<Shared>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    id: String,
    name: Option<String>,
    mimetype: Option<String>,
    size: Option<u64>,
    subtype: Option<String>,
    url_private: Option<String>,
}

/// A link's preview, or a message that was forwarded.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Shared {
    is_share: bool,
    ts: Value,
    author_id: Option<String>,
    author_name: Option<String>,
    text: Option<String>,
    files: Vec<File>,
}

impl Message {
    pub fn is_by(&self, me: &Me) -> bool {
        self.user.as_ref() == Some(&me.user_id) || self.bot_id.is_some() && self.bot_id == me.bot_id
    }

    /// The key that we sent it under.
    pub fn key(&self) -> Option<&str> {
        self.metadata["event_payload"]["key"].as_str()
    }

    pub fn opens_an_assistant_thread(&self) -> bool {
        self.subtype.as_deref() == Some("assistant_app_thread")
    }

    pub fn is_edited(&self) -> bool {
        self.edited.is_some()
    }

    /// Who typed it, unless that was a bot or Slack itself.
    fn typist(&self) -> Option<&str> {
        let typed = matches!(self.subtype.as_deref(), None | Some("file_share" | "thread_broadcast" | "me_message"));
        self.user.as_deref().filter(|user| typed && self.bot_id.is_none() && *user != "USLACKBOT")
    }
}

fn is_direct(chat: &ChatId) -> bool {
    chat.as_str().starts_with('D')
}

impl Slack {
    pub(crate) async fn event(&self, chat: &ChatId, message: &Message) -> Result<Option<Incoming>, SendError> {
        let me = self.api.me().await?;
        let Some(user) = message.typist().filter(|_| !message.is_by(me)) else { return Ok(None) };
        let text = self.as_typed(&message.text, me).await;
        let mut said = Said {
            id: MessageId::new(&message.ts),
            mentions_us: [">", "|"].iter().any(|end| message.text.contains(&format!("<@{}{end}", me.user_id))),
            attachments: self.attachments(&message.files).await,
            more_follows: text.chars().count() >= PROBABLY_CUT,
            text,
            ..Said::default()
        };
        if let Some(shared) = message.attachments.iter().find(|it| it.is_share) {
            said.attachments.extend(self.attachments(&shared.files).await);
            let text = self.as_typed(shared.text.as_deref().unwrap_or_default(), me).await;
            if said.text.is_empty() {
                said.text = text;
                said.forwarded = true;
            } else {
                said.quote = Some(Quote {
                    id: MessageId::new(shared.ts.as_str().unwrap_or_default()),
                    author: shared.author_name.clone().unwrap_or_default(),
                    ours: shared.author_id.as_ref() == Some(&me.user_id),
                    text,
                    ..Quote::default()
                });
            }
        }
        // One mention comes as two events, but they share the message's `ts`.
        let event = self.incoming(message.ts.clone(), chat, message, user, Body::Message(said)).await;
        let seconds = message.ts.split('.').next().and_then(|seconds| seconds.parse().ok());
        Ok(Some(Incoming { written: seconds.and_then(Time::of_seconds), ..event }))
    }

    /// In a channel shared with another workspace, an event gives only each file's id.
    async fn attachments(&self, files: &[File]) -> Vec<Attachment> {
        #[derive(Deserialize)]
        struct Info {
            file: File,
        }
        let complete = async |file: &File| {
            if file.url_private.is_some() {
                return attachment(file);
            }
            let info = timeout(LOOK_UP_WITHIN, self.api.get::<Info>("files.info", &[("file", Some(&file.id))])).await;
            info.ok().and_then(Result::ok).map_or_else(|| attachment(file), |info| attachment(&info.file))
        };
        join_all(files.iter().map(complete)).await
    }

    /// An event in the place where `beside` is.
    pub(crate) async fn incoming(
        &self,
        key: String,
        chat: &ChatId,
        beside: &Message,
        user: &str,
        body: Body,
    ) -> Incoming {
        let thread = beside.thread_ts.as_ref().filter(|root| **root != beside.ts);
        let place = PlaceId { adapter: self.options.id.clone(), chat: chat.clone(), thread: thread.map(ThreadId::new) };
        let (name, ours) = tokio::join!(self.name_of(user), self.hangs_under_ours(&place, beside));
        let from = Person { id: UserId { realm: self.options.id.platform(), id: user.into() }, name, anonymous: false };
        let under_ours = thread.filter(|_| ours).map(MessageId::new);
        Incoming {
            key,
            place,
            group: !is_direct(chat),
            from,
            under_ours,
            written: None,
            surroundings: Default::default(),
            body,
        }
    }

    async fn hangs_under_ours(&self, place: &PlaceId, reply: &Message) -> bool {
        let (Some(_), Ok(me)) = (&place.thread, self.api.me().await) else { return false };
        let says_so = reply.parent_user_id.as_ref().map(|parent| *parent == me.user_id);
        // Slack puts our name on the root of an assistant's thread too, and that is a conversation of its own.
        if let Some(ours) = says_so.filter(|ours| !ours || !is_direct(&place.chat)) {
            return ours;
        }
        let ask = async {
            let root = self.root(place).await?;
            Ok::<_, Error>(root.is_some_and(|root| root.is_by(me) && !root.opens_an_assistant_thread()))
        };
        let asked = timeout(LOOK_UP_WITHIN, self.under_ours.get_or_fetch(place.clone(), ask)).await;
        asked.ok().and_then(Result::ok).or(says_so).unwrap_or(false)
    }

    /// Their id, where Slack does not tell.
    pub(crate) async fn name_of(&self, user: &str) -> String {
        let ask = async {
            let known = match self.api.session().users_info(&SlackApiUsersInfoRequest::new(user.into())).await {
                Ok(answer) => shown_name(answer.user),
                Err(error) => match Error::from(error) {
                    Error::Said(_) | Error::Unreadable => None,
                    passing => return Err(passing),
                },
            };
            Ok(known.unwrap_or_else(|| user.to_owned()))
        };
        let asked = timeout(LOOK_UP_WITHIN, self.names.get_or_fetch(user.to_owned(), ask)).await;
        asked.ok().and_then(Result::ok).unwrap_or_else(|| user.to_owned())
    }

    /// Undoes Slack's escapes and `<…>` sequences, and takes our own name out.
    pub(crate) async fn as_typed(&self, text: &str, me: &Me) -> String {
        let mut pieces = text.split('<');
        let mut typed = pieces.next().unwrap_or_default().to_owned();
        let mut named = 0;
        for piece in pieces {
            let Some((sequence, rest)) = piece.split_once('>') else {
                typed += &format!("<{piece}");
                continue;
            };
            let (target, label) = sequence.split_once('|').map_or((sequence, ""), |parts| parts);
            typed += &match (target.split_at_checked(1), label) {
                (Some(("@", user)), _) if user == me.user_id => String::new(),
                (Some(("@", user)), "") if named < MOST_NAMED => {
                    named += 1;
                    format!("@{}", self.name_of(user).await)
                }
                (Some(("!", group)), "") => format!("@{group}"),
                (_, "") => target.to_owned(),
                (Some((sigil @ ("@" | "#"), _)), label) => format!("{sigil}{label}"),
                // Slack links what looks like an address by itself, as in `<http://notes.md|notes.md>`.
                (_, label) if target.starts_with('!') || target.ends_with(label) => label.to_owned(),
                (_, label) => format!("{label} ({target})"),
            };
            typed += rest;
        }
        unescape(typed.trim())
    }
}

fn shown_name(user: SlackUser) -> Option<String> {
    let chosen = user.profile.into_iter().flat_map(|profile| [profile.display_name, profile.real_name]);
    chosen.chain([user.name]).flatten().find(|name| !name.is_empty())
}

/// One without an address stays listed, so that its sender hears that it could not be fetched.
fn attachment(file: &File) -> Attachment {
    Attachment {
        name: file.name.clone().unwrap_or("file".into()),
        media_type: file.mimetype.clone().unwrap_or("application/octet-stream".into()),
        bytes: file.size,
        voice: file.subtype.as_deref() == Some("slack_audio"),
        source: file.url_private.clone().unwrap_or_default(),
    }
}
