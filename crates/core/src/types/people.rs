//! What is known of people beyond the config: their names, their roles, and who is shut out.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::ids::{BriefId, SessionId, UserId};
use crate::types::person::Person;

/// Those who changed least lately make room. A mention still names them.
const MAX_KNOWN: usize = 2_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct People {
    /// Those who have spoken to the bot in a group.
    pub known: Vec<Acquaintance>,
    /// Of the roles that the config names, those that the platform last said they have.
    pub roles: Vec<(UserId, BTreeSet<String>)>,
    /// No chat or role lets them in.
    pub shut_out: Vec<UserId>,
    pub(crate) given_briefs: Vec<GivenBrief>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Acquaintance {
    pub person: Person,
    pub handle: Option<String>,
}

/// Someone whom a message names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Mention {
    /// As it stands in the text.
    pub shown: String,
    pub person: Person,
}

/// A brief that its taker can resume in any chat.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GivenBrief {
    pub(crate) to: UserId,
    pub(crate) session: SessionId,
    pub(crate) id: BriefId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PeopleChange {
    Met(Acquaintance),
    HasRoles(UserId, BTreeSet<String>),
    ShutOut(UserId),
    Restored(UserId),
    /// It takes the place of the last that its session gave them.
    Given(GivenBrief),
    Kept(People),
}

impl People {
    pub fn roles_of(&self, user: &UserId) -> Option<&BTreeSet<String>> {
        self.roles.iter().find(|(holder, _)| holder == user).map(|(_, roles)| roles)
    }

    pub(crate) fn has_role(&self, user: &UserId, any_of: &BTreeSet<String>) -> bool {
        !any_of.is_empty() && self.roles_of(user).is_some_and(|roles| !roles.is_disjoint(any_of))
    }

    pub fn name_of(&self, user: &UserId) -> Option<&str> {
        self.known.iter().find(|known| known.person.id == *user).map(|known| known.person.name.as_str())
    }

    pub(crate) fn apply(&mut self, change: PeopleChange) {
        match change {
            PeopleChange::Met(new) => {
                self.known.retain(|old| old.person.id != new.person.id);
                self.known.push(new);
                self.known.drain(..self.known.len().saturating_sub(MAX_KNOWN));
            }
            PeopleChange::HasRoles(user, roles) => {
                self.roles.retain(|(holder, _)| *holder != user);
                self.roles.extend((!roles.is_empty()).then_some((user, roles)));
            }
            PeopleChange::ShutOut(user) => self.shut_out.extend((!self.shut_out.contains(&user)).then_some(user)),
            PeopleChange::Restored(user) => self.shut_out.retain(|shut_out| *shut_out != user),
            PeopleChange::Given(new) => {
                self.given_briefs.retain(|old| (&old.to, &old.session) != (&new.to, &new.session));
                self.given_briefs.push(new);
                self.given_briefs.drain(..self.given_briefs.len().saturating_sub(MAX_KNOWN));
            }
            PeopleChange::Kept(kept) => *self = kept,
        }
    }
}
