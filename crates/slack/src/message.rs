//! The reader: any message, live or from history, as a [`Quote`].
//!
//! Authors and text stay in `mrkdwn` here, since the names in them are looked up afterwards.

use baton_bot_core::ids::{AdapterId, ChatId, MessageId, UserId};
use baton_bot_core::ports::adapter::{Attachment, Quote, Said};
use baton_bot_core::time::Time;
use baton_bot_wire::words::{fitting, items, string};
use serde::Deserialize;
use serde_json::Value;

use crate::api::Me;
use crate::markup::escape;
use crate::{blocks, mrkdwn};

const SLACK_ITSELF: [&str; 2] = ["USLACK", "USLACKBOT"];
const TYPED: [&str; 3] = ["file_share", "thread_broadcast", "me_message"];
/// How the subtypes of Slack's own notices begin.
const NOTICES: [&str; 12] = [
    "assistant_app_thread",
    "bot_add",
    "bot_remove",
    "channel_",
    "ekm_",
    "group_",
    "joiner_",
    "message_",
    "pinned_",
    "reminder_",
    "tombstone",
    "unpinned_",
];

/// Kept as JSON, so that a field of an unexpected shape loses nothing else.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Message(pub Value);

impl Message {
    pub fn ts(&self) -> &str {
        self.0["ts"].as_str().unwrap_or_default()
    }

    pub fn text(&self) -> &str {
        self.0["text"].as_str().unwrap_or_default()
    }

    pub fn written(&self) -> Option<Time> {
        time(self.ts())
    }

    /// The root of the thread in which this is a reply.
    pub fn thread(&self) -> Option<&str> {
        string(&self.0["thread_ts"]).filter(|root| *root != self.ts())
    }

    pub fn parent_user(&self) -> Option<&str> {
        string(&self.0["parent_user_id"])
    }

    pub fn is_by(&self, me: &Me) -> bool {
        self.0["user"] == *me.user_id || self.bot().is_some_and(|bot| me.bot_id.as_deref() == Some(bot))
    }

    /// The key that we sent it under.
    pub fn key(&self) -> Option<&str> {
        self.0["metadata"]["event_payload"]["key"].as_str()
    }

    pub fn is_edited(&self) -> bool {
        self.0["edited"].is_object()
    }

    /// A join, a new topic, the root of an assistant's thread and so on. Mail comes from Slack too, but as a bot's.
    pub fn is_notice(&self) -> bool {
        let from_slack = self.bot().is_none() && SLACK_ITSELF.iter().any(|user| self.0["user"] == *user);
        from_slack || self.subtype().is_some_and(|subtype| NOTICES.iter().any(|start| subtype.starts_with(start)))
    }

    /// Who typed it, unless that was an app or Slack itself. Only clients give a message an id of their own.
    pub fn typist(&self) -> Option<&str> {
        let typed = self.subtype().is_none_or(|it| TYPED.contains(&it) || string(&self.0["client_msg_id"]).is_some());
        self.person().filter(|_| typed && !self.is_notice())
    }

    /// The app or workflow that wrote it, if it mentions us.
    pub fn calling_app(&self, me: &Me) -> Option<&str> {
        self.bot().filter(|_| !self.is_notice() && mrkdwn::mentions(self.text(), &me.user_id))
    }

    pub fn app_name(&self) -> Option<&str> {
        string(&self.0["username"]).or(string(&self.0["bot_profile"]["name"]))
    }

    /// It links to a message that it does not show yet.
    pub fn awaits_unfurl(&self) -> bool {
        self.text().contains(".slack.com/archives/") && !items(&self.0["attachments"]).iter().any(blocks::is_message)
    }

    fn person(&self) -> Option<&str> {
        string(&self.0["user"]).filter(|_| self.bot().is_none())
    }

    fn bot(&self) -> Option<&str> {
        string(&self.0["bot_id"])
    }

    fn subtype(&self) -> Option<&str> {
        string(&self.0["subtype"])
    }
}

/// From a `ts`, which is seconds with a fraction.
fn time(ts: &str) -> Option<Time> {
    let (seconds, fraction) = ts.split_once('.').unwrap_or((ts, ""));
    let millis: u64 = format!("{fraction:0<3.3}").parse().ok()?;
    Time::of_seconds(seconds.parse().ok()?)?.0.checked_add(millis).map(Time)
}

pub fn is_direct(chat: &ChatId) -> bool {
    chat.as_str().starts_with('D')
}

pub struct Reader<'a> {
    pub me: &'a Me,
    pub realm: AdapterId,
    pub chat: &'a ChatId,
}

impl Reader<'_> {
    /// With everything that it shares in its text and among its files.
    pub fn quote(&self, message: &Message) -> Quote {
        let (mut quote, shared) = self.parts(message);
        let mut out = blocks::words();
        out.push(&quote.text);
        for part in shared {
            if (&part.author, &part.author_id) != (&quote.author, &quote.author_id) || part.id != quote.id {
                let by = part.author_id.filter(|_| part.author.is_empty());
                out.lead(&format!("Shared from {}: ", by.map_or(part.author, |user| format!("<@{}>", user.id))));
            }
            out.line(&part.text.into());
            quote.attachments.extend(part.attachments);
        }
        Quote { text: out.finish(), ..quote }
    }

    pub fn said(&self, message: &Message) -> Said {
        let (Quote { id, text, attachments, link, .. }, shared) = self.parts(message);
        let mentions_us = mrkdwn::mentions(&text, &self.me.user_id);
        let to_another = !mentions_us && !is_direct(self.chat) && mrkdwn::begins_with_a_mention(&text);
        Said { id, text, mentions_us, to_another, shared, attachments, link, ..Said::default() }
    }

    /// Its own words and files, and then what it shares. An author who is a person has no name yet.
    fn parts(&self, message: &Message) -> (Quote, Vec<Quote>) {
        let fields = &message.0;
        let app = string(&fields["username"]).or(string(&fields["bot_profile"]["name"])).unwrap_or("an app");
        let author_id = message.person().map(|user| self.user(user));
        let bare = Quote {
            id: MessageId::new(message.ts()),
            author: if author_id.is_some() { String::new() } else { escape(app) },
            author_id,
            ours: message.is_by(self.me),
            written: message.written(),
            link: self.link(message),
            ..Quote::default()
        };
        let (mut own, mut beside) = (blocks::words(), blocks::words());
        // A person types rich text, and pastes any other block.
        let is_own = |block: &&Value| message.person().is_none() || blocks::is_rich_text(block);
        let (typed, pasted): (Vec<_>, Vec<_>) = items(&fields["blocks"]).iter().partition(is_own);
        pasted.into_iter().for_each(|block| beside.line(block));
        let text = match string(&fields["text"]) {
            Some(text) if message.person().is_some() => text.to_owned(),
            _ => {
                blocks::body(&mut own, &fields["text"], &typed);
                own.finish()
            }
        };
        let attached = items(&fields["attachments"]).iter().map(|attachment| self.attached(attachment, &bare));
        let mut shared = Vec::from_iter([Quote { text: beside.finish(), ..bare.clone() }].into_iter().chain(attached));
        shared.retain(|part| !part.text.is_empty() || !part.attachments.is_empty());
        (Quote { text, attachments: files(&fields["files"]), ..bare }, fitting(shared))
    }

    /// Another message, a link's preview, or else more of the message that it is `on`.
    fn attached(&self, attachment: &Value, on: &Quote) -> Quote {
        let field = |name: &str| string(&attachment[name]);
        let link = field("from_url").or(field("original_url")).or(field("app_unfurl_url")).map(str::to_owned);
        let (text, attachments) = (blocks::attachment(attachment), files(&attachment["files"]));
        let origin = if blocks::is_message(attachment) {
            let author_id = field("author_id").map(|user| self.user(user));
            let name = field("author_name").or(field("author_subname"));
            Quote {
                id: MessageId::new(field("ts").unwrap_or_default()),
                author: escape(name.unwrap_or(if author_id.is_some() { "" } else { "someone" })),
                author_id,
                ours: field("author_id") == Some(&self.me.user_id),
                written: field("ts").and_then(time),
                link,
                ..Quote::default()
            }
        } else if link.is_some() {
            Quote { author: escape(field("service_name").unwrap_or("a link's preview")), link, ..Quote::default() }
        } else {
            on.clone()
        };
        Quote { text, attachments, ..origin }
    }

    /// Built as Slack builds it, which spares a call of `chat.getPermalink`.
    fn link(&self, message: &Message) -> Option<String> {
        let (workspace, chat) = (self.me.url.trim_end_matches('/'), self.chat);
        let thread = message.thread().map(|root| format!("?thread_ts={root}&cid={chat}")).unwrap_or_default();
        message.written().map(|_| format!("{workspace}/archives/{chat}/p{}{thread}", message.ts().replace('.', "")))
    }

    fn user(&self, id: &str) -> UserId {
        UserId { realm: self.realm.clone(), id: id.to_owned() }
    }
}

fn files(list: &Value) -> Vec<Attachment> {
    items(list).iter().filter(|file| file["mode"] != "tombstone").map(file).collect()
}

/// One without an address has its id as its source. It stays listed, so that people hear that it could not be fetched.
pub fn file(file: &Value) -> Attachment {
    let field = |name: &str| string(&file[name]);
    Attachment {
        name: field("name").or(field("title")).unwrap_or("file").to_owned(),
        media_type: field("mimetype").unwrap_or("application/octet-stream").to_owned(),
        bytes: file["size"].as_u64(),
        voice: field("subtype") == Some("slack_audio"),
        source: field("url_private").or(field("id")).unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
mod tests;
