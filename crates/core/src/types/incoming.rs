//! What people send, the same from every platform.

use serde::{Deserialize, Serialize};

use crate::base::ids::{ChatId, MessageId, PlaceId};
use crate::base::time::Time;
use crate::types::person::{Person, Requester};

/// One event from a person. Other bots, edits and link previews never become one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Incoming {
    /// The same for every delivery of this event, and for no other in its place.
    pub key: String,
    pub place: PlaceId,
    /// Anyone but `from` can read this place.
    pub group: bool,
    pub from: Person,
    /// The message that this thread was opened under, where the bot wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under_ours: Option<MessageId>,
    /// When it was written, where the platform says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Time>,
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// The core finds `!NAME` and `handoff:` in it.
    Message(Said),
    /// A native command without its slash or `@botname`, such as `agents stop 1`, or a pressed button's command.
    Command {
        line: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        quote: Option<Quote>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Attachment>,
    },
    /// This chat now has another id.
    Moved(ChatId),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Said {
    pub id: MessageId,
    /// As the person typed it: without the platform's escapes, and without the mention of the bot.
    pub text: String,
    /// It mentions the bot or its role.
    pub mentions_us: bool,
    /// The message that it replies to.
    pub quote: Option<Quote>,
    /// Someone else wrote `text`.
    pub forwarded: bool,
    pub attachments: Vec<Attachment>,
    /// Part of an album, or of a message that the client split, so more is probably on its way.
    pub more_follows: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Quote {
    pub id: MessageId,
    pub author: String,
    /// The bot wrote it.
    pub ours: bool,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Attachment {
    /// As the sender named it, so not safe as a path.
    pub name: String,
    pub media_type: String,
    pub bytes: Option<u64>,
    pub voice: bool,
    /// What its adapter's download needs. It is stored, so it holds no token.
    pub source: String,
}

impl Requester {
    pub fn of(event: &Incoming) -> Self {
        Requester { person: event.from.clone(), place: event.place.clone() }
    }
}
