//! What people send, the same from every platform.

use serde::{Deserialize, Serialize};

use crate::base::ids::{ChatId, MessageId, PlaceId, UserId};
use crate::base::time::Time;
use crate::types::people::Mention;
use crate::types::person::{Person, Requester};

/// One event from a person, or another bot's mention of ours. The platform's own notices and link previews never become one.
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
    /// When it was written, where the platform says. An edit has the time of its message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Time>,
    #[serde(default, skip_serializing_if = "Surroundings::is_unknown")]
    pub surroundings: Surroundings,
    pub body: Body,
}

/// What the platform tells of where an event comes from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Surroundings {
    /// A group's name as its members see it, such as `#ops`.
    pub chat_name: Option<String>,
    /// The sender's time zone, by its IANA name.
    pub zone: Option<String>,
    /// How an admin lets the bot hear this group, where the platform hides what is not said to the bot.
    pub to_hear_all: Option<String>,
    /// It is a group whose messages cannot be read back. The runtime sets this, from the adapter's capabilities.
    pub lacks_history: bool,
    /// The other people whom the text names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Mention>,
    /// The sender's user name, where a mention gives only that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<String>,
    /// The sender is an app, a workflow or a webhook.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_from_bot: bool,
}

impl Surroundings {
    fn is_unknown(&self) -> bool {
        *self == Surroundings::default()
    }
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
    /// A message as it reads now that its author has changed it.
    Edited(Said),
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
    /// It begins with a mention of another person, or replies to one.
    pub to_another: bool,
    /// The message that it replies to.
    pub quote: Option<Quote>,
    /// The messages that it forwards, shares or unfurls.
    pub shared: Vec<Quote>,
    /// Only format 1 has a forward's words in `text`.
    pub forwarded: bool,
    pub attachments: Vec<Attachment>,
    pub link: Option<String>,
    /// Part of an album, or of a message that the client split, so more is probably on its way.
    pub more_follows: bool,
}

/// Any message that is pointed at or read back, whoever wrote it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Quote {
    pub id: MessageId,
    pub author: String,
    /// `None`: an app, a webhook, or someone whom the platform does not name.
    pub author_id: Option<UserId>,
    /// The bot wrote it.
    pub ours: bool,
    pub written: Option<Time>,
    /// All its words, wherever the platform keeps them, those of the messages that it shares included.
    pub text: String,
    pub attachments: Vec<Attachment>,
    pub link: Option<String>,
}

/// A stretch of a place's messages.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Span {
    /// Only what was written later than this.
    pub after: Option<Time>,
    /// Only what was written earlier than this.
    pub before: Option<Time>,
    /// The newest so many.
    pub most: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Oldest first.
    pub messages: Vec<Quote>,
    /// How many older messages of the span were seen and left out.
    pub left_out: usize,
    /// The span may hold more than those, which were not read.
    pub goes_on: bool,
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

impl Incoming {
    /// A native command or a pressed button has none.
    pub(crate) fn message(&self) -> Option<&MessageId> {
        match &self.body {
            Body::Message(said) | Body::Edited(said) => Some(&said.id),
            Body::Command { .. } | Body::Moved(_) => None,
        }
    }
}

impl Said {
    /// The person's own words.
    pub(crate) fn typed(&self) -> &str {
        if self.forwarded { "" } else { &self.text }
    }

    pub(crate) fn is_bare_forward(&self) -> bool {
        self.text.is_empty() && !self.shared.is_empty()
    }
}

const INLINE: &str = "inline:";

impl Attachment {
    /// A file that no platform has.
    pub fn inline(name: &str, media_type: &str, text: &str) -> Self {
        Attachment {
            name: name.into(),
            media_type: media_type.into(),
            bytes: Some(text.len() as u64),
            voice: false,
            source: format!("{INLINE}{text}"),
        }
    }

    pub fn inline_text(&self) -> Option<&str> {
        self.source.strip_prefix(INLINE)
    }

    pub(crate) fn is_picture(&self) -> bool {
        self.media_type.starts_with("image/")
    }
}

impl Requester {
    pub fn of(event: &Incoming) -> Self {
        Requester {
            person: event.from.clone(),
            place: event.place.clone(),
            chat_name: event.surroundings.chat_name.clone(),
            zone: event.surroundings.zone.clone(),
        }
    }
}
