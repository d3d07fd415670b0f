//! A message on its way to people.

use serde::{Deserialize, Serialize};

use crate::base::ids::{BatchId, MessageId, PlaceId, SessionId, UserId};
use crate::types::person::Person;
use crate::types::workspace::Workspace;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Post {
    pub kind: Kind,
    /// Markdown.
    pub text: String,
    /// The child or side session that a reply to this message goes to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mention: Option<Person>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub buttons: Vec<Vec<Button>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Enclosure>,
    /// The streamed draft, or the request, that this takes the place of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Preview>,
    /// Send it to this person's direct chat instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_to: Option<UserId>,
    /// A remark on the way to an answer, which rings no phone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub quiet: bool,
    /// It asks for a reply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wants_reply: bool,
    /// A card's lines, for a platform that draws them itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checklist: Option<Checklist>,
}

/// All of it is plain text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Checklist {
    pub title: String,
    pub items: Vec<ChecklistItem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChecklistItem {
    pub title: String,
    pub detail: String,
    pub state: ItemState,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ItemState {
    Waiting,
    Running,
    Done,
    Failed,
}

/// A message that an edit will replace. Its id means something only in its own place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Preview {
    pub place: PlaceId,
    pub message: MessageId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Baton's own words.
    #[default]
    Notice,
    /// A model's answer or a child's result.
    Answer,
    Failure,
    Card(BatchId),
    /// It asks for a yes or no, by this number of this place.
    Request(PlaceId, u32),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Enclosure {
    Text { name: String, text: String },
    File { workspace: Workspace, path: String },
}

impl Post {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Post { kind, text: text.into(), ..Post::default() }
    }

    pub fn notice(text: impl Into<String>) -> Self {
        Post::new(Kind::Notice, text)
    }

    pub fn failure(text: impl AsRef<str>) -> Self {
        Post::new(Kind::Failure, format!("⚠️ {}", text.as_ref()))
    }

    /// A pick-list: each choice is a label and the command that it stands for.
    pub fn with_choices(self, choices: impl IntoIterator<Item = (String, String)>) -> Self {
        let buttons = choices.into_iter().map(|(label, command)| Button { label, command });
        let buttons: Vec<_> = buttons.filter(|button| button.command.len() <= 64).collect();
        Post { buttons: buttons.chunks(3).map(<[Button]>::to_vec).collect(), ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Button {
    pub label: String,
    /// What pressing it says, as a command's line. At most 64 bytes.
    pub command: String,
}

/// A part of a page, with one row of buttons.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Panel {
    /// Markdown.
    pub text: String,
    pub buttons: Vec<Button>,
}
