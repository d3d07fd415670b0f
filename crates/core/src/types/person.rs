//! Who speaks.

use serde::{Deserialize, Serialize};

use crate::base::ids::{PlaceId, UserId};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Person {
    pub id: UserId,
    pub name: String,
    /// The id is a placeholder that many share, so it is never listed or paired.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub anonymous: bool,
}

/// A person, with where they spoke: a listed chat lets in everyone who speaks there.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Requester {
    pub person: Person,
    pub place: PlaceId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chat_name: Option<String>,
    /// The time zone that their platform has for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
}

impl Requester {
    /// Becomes `new`, if it is `old`.
    pub(crate) fn give_way(&mut self, old: &UserId, new: &Requester) {
        if self.user() == old {
            *self = new.clone();
        }
    }

    pub fn user(&self) -> &UserId {
        &self.person.id
    }
}
