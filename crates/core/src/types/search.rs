//! A search of what was said, and what it finds.

use serde::{Deserialize, Serialize};

use crate::base::ids::{PlaceId, SessionId, SpaceId};
use crate::base::time::Time;
use crate::types::person::Requester;
use crate::types::transcript::CallId;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Search {
    /// The sessions that the asking one was handed from, and then itself. Only these show what their tools did.
    pub sessions: Vec<SessionId>,
    /// The chats whose talk and notes it covers: the asker's own, and then its team's.
    pub chats: Vec<SpaceId>,
    /// The spaces of the asker and of their linked accounts. It reaches no other direct chat.
    pub homes: Vec<SpaceId>,
    pub query: String,
    pub filter: SearchFilter,
    /// It stops once its hits hold this much text.
    pub max_bytes: usize,
    pub reader: Reader,
    /// The call of an outside agent that waits for the hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<CallId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SearchFilter {
    /// A name, or some words of one.
    pub person: Option<String>,
    pub chat: Option<String>,
    pub since: Option<Time>,
    pub before: Option<Time>,
}

/// Who the hits are for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    #[default]
    Model,
    /// A model that wants what stands around a hit. The session is named by its short id.
    Around {
        session: String,
        number: usize,
    },
    /// A model that has not asked. It gets only strong hits, from what has left its window.
    Window,
    /// Whoever will read a brief. They get only strong hits, and nothing that a tool returned.
    Brief,
    Person(Requester),
}

/// The numbers stand in the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Said to the bot.
    Person = 2,
    /// Said in the channel around it.
    Overheard = 3,
    Reply = 4,
    /// A child's result, a brief, or a message that someone pointed at.
    Report = 5,
    Note = 6,
    /// A call, its result, or an attached file.
    Tool = 7,
}

/// A whole short message, or a part of a long one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub source: Source,
    /// A person's name, or what the text is.
    pub who: String,
    /// `None`: when its event was stored.
    pub at: Option<Time>,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    /// A note has none.
    pub session: Option<SessionId>,
    /// Its position among the passages of that session.
    pub number: usize,
    /// Empty where the platform gives no name.
    pub chat: String,
    /// To the message, or to the one that led to it. Only for a person.
    pub link: Option<String>,
    pub score: f32,
    pub passage: Passage,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    pub has_more: bool,
}

/// A chat's session, as its space lists it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SessionRecord {
    pub session: SessionId,
    pub home: PlaceId,
    pub space: SpaceId,
    pub group: bool,
    pub chat_name: Option<String>,
    /// The start of its first message.
    pub title: String,
    /// Who wrote that.
    #[serde(default)]
    pub author: String,
    /// The session whose brief it began from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handed_from: Option<SessionId>,
    /// Within the hour of its latest message.
    pub touched: Time,
}
