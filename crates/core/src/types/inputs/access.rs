//! What the access list can be told.

use serde::{Deserialize, Serialize};

use crate::base::ids::{ActorId, PlaceId, UserId, digest};
use crate::base::time::Time;
use crate::types::code::{Code, Ticket};
use crate::types::people::PeopleChange;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::sign_in::SignIn;
use crate::types::spending::Spent;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AccessInput {
    /// A stranger wrote in a direct chat, perhaps the code that makes them the owner.
    Knock {
        who: Requester,
        typed: Code,
    },
    /// From an admin's chat.
    Pair {
        code: Code,
        asker: ReplyTo,
    },
    /// From the command line, which has checked the code: it may have lapsed by the time the bot next runs.
    Admit(Requester),
    Revoke(UserId),
    People(PeopleChange),
    /// Sent only while a person's or the bot's day has a budget.
    Spent(UserId, Spent),
    OfferOwnership(Code),
    WithdrawOwnership,
    /// `offer` is posted once the ticket is stored, so that nobody can have its code before it works.
    Issue {
        ticket: Ticket,
        offer: Post,
    },
    Redeem {
        code: Code,
        by: Requester,
        place: PlaceId,
    },
    /// `offer` is posted once the code is stored.
    OfferLink {
        who: Requester,
        code: Code,
        offer: Post,
    },
    Link {
        code: Code,
        by: Requester,
    },
    Unlink(Requester),
    /// A linked person has spoken in a direct place that their link does not list.
    Visited(Requester),
    Renamed {
        old: PlaceId,
        new: PlaceId,
    },
    SetZone {
        user: UserId,
        zone: String,
        /// Where to confirm it. That place then finds its schedules in the new zone.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        confirm_in: Option<ReplyTo>,
    },
    UsesZone(ZoneUse),
    Undeliverable(DeadLetter),
    /// By its [`DeadLetter::id`].
    DropDeadLetter(String),
    /// `offer` is posted in that person's direct chat once the link is stored.
    OfferSignIn {
        link: SignIn,
        offer: Option<Post>,
    },
    /// Exchanges a link for a key.
    SignIn {
        link: Code,
        key: Code,
    },
    SignOut(Code),
    /// Drop what is kept here of this chat's messages.
    Forget(PlaceId),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DeadLetter {
    pub place: PlaceId,
    pub why: String,
    pub text: String,
    pub at: Time,
    /// `None`: it cannot be sent again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub again: Option<Resend>,
}

/// What a dead letter's text was.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Resend {
    /// That of this post.
    Post(Post),
    /// A whole input for this actor.
    Input(ActorId),
}

impl DeadLetter {
    pub fn id(&self) -> String {
        digest(&format!("{} {} {}", self.place, self.at.0, self.text))
    }
}

/// A place has found this person's schedules by the clock of this zone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ZoneUse {
    pub(crate) place: PlaceId,
    pub(crate) user: UserId,
    /// What their platform says, which counts unless they have named a zone.
    pub(crate) platform_zone: Option<String>,
    pub(crate) zone: Option<String>,
}

impl ZoneUse {
    pub(crate) fn is_about_the_same(&self, other: &ZoneUse) -> bool {
        (&self.place, &self.user, &self.platform_zone) == (&other.place, &other.user, &other.platform_zone)
    }
}
