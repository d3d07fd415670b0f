//! What a person's words point at: other messages, files, and the talk around them.

use serde::{Deserialize, Serialize};

use crate::base::ids::{MessageId, PlaceId};
use crate::base::time::Time;
use crate::types::incoming::{Attachment, Incoming, Quote, Said, Span};

/// It is fetched and shown with a message, a goal or a steer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Material {
    /// Where it was sent, and so whose adapter has its files.
    pub place: PlaceId,
    pub quote: Option<Quote>,
    pub shared: Vec<Quote>,
    pub attachments: Vec<Attachment>,
    pub lookback: Option<Lookback>,
}

impl Material {
    pub(crate) fn of(said: &Said, place: &PlaceId, lookback: Option<Lookback>) -> Self {
        let forward = said.forwarded.then(|| Quote { text: said.text.clone(), ..Quote::default() });
        Material {
            place: place.clone(),
            quote: said.quote.clone(),
            shared: said.shared.iter().cloned().chain(forward).collect(),
            attachments: said.attachments.clone(),
            lookback,
        }
    }

    /// The person has sent or pointed at nothing in particular.
    pub(crate) fn is_bare(&self) -> bool {
        self.attachments.is_empty() && self.messages().next().is_none()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.is_bare() && self.lookback.is_none()
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = &Quote> {
        self.quote.iter().chain(&self.shared)
    }

    pub(crate) fn files(&self) -> Files {
        Files {
            place: self.place.clone(),
            attachments: self.attachments.clone(),
            pointed_at: self.messages().flat_map(|message| message.attachments.clone()).collect(),
        }
    }
}

/// Files to fetch from a platform.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Files {
    pub place: PlaceId,
    /// The person's own.
    pub attachments: Vec<Attachment>,
    /// Those of other messages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pointed_at: Vec<Attachment>,
}

impl Files {
    pub(crate) fn is_empty(&self) -> bool {
        self.attachments.is_empty() && self.pointed_at.is_empty()
    }
}

/// The talk that led up to a message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Lookback {
    pub place: PlaceId,
    /// The latest `/new` or `/forget`.
    pub fence: Option<Cursor>,
    pub until: Cursor,
    /// The platform hides from the bot what is not said to it.
    pub is_hidden: bool,
}

/// A point in a place's messages. Several can share one time, so it also names the message where it can.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cursor {
    pub at: Time,
    pub message: Option<MessageId>,
}

impl Cursor {
    pub(crate) fn latest<'a>(cursors: impl IntoIterator<Item = &'a Cursor>) -> Option<Cursor> {
        cursors.into_iter().max_by_key(|cursor| cursor.at).cloned()
    }

    fn position_in(&self, messages: &[Quote]) -> Option<usize> {
        messages.iter().position(|message| Some(&message.id) == self.message.as_ref())
    }

    pub(crate) fn keep_later(&self, messages: &mut Vec<Quote>) {
        messages.drain(..self.position_in(messages).map_or(0, |position| position + 1));
        messages.retain(|message| message.written.is_none_or(|at| at >= self.at));
    }

    pub(crate) fn keep_earlier(&self, messages: &mut Vec<Quote>) {
        messages.truncate(self.position_in(messages).unwrap_or(messages.len()));
    }
}

impl Span {
    /// It takes in the times of both cursors.
    pub(crate) fn around(start: Option<&Cursor>, end: &Cursor, most: usize) -> Self {
        let after = start.map(|start| Time(start.at.0.saturating_sub(1)));
        Span { after, before: Some(Time(end.at.0.saturating_add(1))), most }
    }

    pub fn holds(&self, time: Time) -> bool {
        self.after.is_none_or(|after| after < time) && self.before.is_none_or(|before| time < before)
    }
}

/// What a place knows of a message, beyond its words.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Occasion {
    pub written: Option<Time>,
    pub lookback: Option<Lookback>,
    /// It names nobody, so it may not be meant for the bot.
    pub unnamed: bool,
}

/// An event that is, or may be, meant for the bot.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Addressed {
    #[serde(flatten)]
    pub event: Incoming,
    #[serde(default)]
    pub occasion: Occasion,
}
