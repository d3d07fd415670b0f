//! Who has been let in, the codes that are out, and what could not be delivered.

use std::time::Duration;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::base::ids::{ActorId, AdapterId, ChatId, PlaceId, SpaceId, UserId};
use crate::base::time::Time;
use crate::state::State;
use crate::types::code::{Code, TICKET_LIFETIME, Ticket};
use crate::types::inputs::access::{DeadLetter, ZoneUse};
use crate::types::link::Link;
use crate::types::people::{People, PeopleChange};
use crate::types::person::Requester;
use crate::types::settings::Settings;
use crate::types::sign_in::{SignIn, SignInKind};
use crate::types::spending::{Spent, Tally};
use crate::types::task_request::Caller;

pub(crate) const PAIRING_LIFETIME: Duration = Duration::from_secs(3600);
const MAX_DEAD_LETTERS: usize = 100;
const MAX_DEPARTURES: usize = 16;
/// Of each kind, for one person.
const MAX_SIGN_INS: usize = 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Access {
    pub members: Vec<Member>,
    pub dead_letters: Vec<DeadLetter>,
    #[serde(default)]
    pub people: People,
    #[serde(default)]
    pub(crate) tally: Tally,
    pub(crate) knocks: Vec<Knock>,
    pub(crate) ownership: Option<Code>,
    #[serde(default)]
    pub(crate) ownership_ends: Time,
    pub(crate) tickets: Vec<Ticket>,
    /// A chat's id now, and the id that its space and settings know it by.
    renamed: Vec<(PlaceId, PlaceId)>,
    zones: Vec<(UserId, String)>,
    /// The places to tell when a zone changes, each with when it said so.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) zone_uses: Vec<(ZoneUse, Time)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    links: Vec<Link>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) link_offers: Vec<Knock>,
    /// The latest places that gave out a code for a move, and that may have closed since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    departures: Vec<PlaceId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sign_ins: Vec<SignIn>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Member {
    pub who: Requester,
    pub admin: bool,
    pub since: Time,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Knock {
    pub(crate) who: Requester,
    pub(crate) code: Code,
    pub(crate) at: Time,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AccessEvent {
    Knocked(Knock),
    Paired(Member),
    Revoked(UserId),
    People(PeopleChange),
    Spent {
        day: u64,
        user: UserId,
        spent: Spent,
    },
    OwnershipOffered(Code),
    OwnershipEnds(Time),
    Issued {
        ticket: Ticket,
        at: Time,
    },
    Redeemed(Code),
    Departure(PlaceId),
    LinkOffered(Knock),
    /// It replaces the link that any of its accounts had.
    Linked(Link),
    Unlinked(UserId),
    Visited(Requester),
    Renamed {
        old: PlaceId,
        new: PlaceId,
    },
    ZoneSet {
        user: UserId,
        zone: String,
    },
    ZoneUsed(ZoneUse, Time),
    /// Its place has been told.
    ZoneOutdated(ZoneUse),
    Undeliverable(DeadLetter),
    DeadLetterDropped(String),
    SignInKept(SignIn, Time),
    SignInEnded(Code),
}

impl Access {
    fn member(&self, user: &UserId) -> Option<&Member> {
        self.members.iter().find(|member| member.who.user() == user)
    }

    pub fn is_paired(&self, user: &UserId) -> bool {
        self.member(user).is_some()
    }

    pub fn is_admin(&self, user: &UserId) -> bool {
        self.member(user).is_some_and(|member| member.admin)
    }

    /// The stranger who was given this code.
    pub fn knocker(&self, code: &Code, now: Time) -> Option<&Requester> {
        self.knocks
            .iter()
            .find(|knock| knock.code == *code && now < knock.at + PAIRING_LIFETIME)
            .map(|knock| &knock.who)
    }

    /// Whose link or key this is.
    pub fn signed_in(&self, code: &Code, kind: SignInKind, now: Time) -> Option<&Caller> {
        self.sign_ins.iter().find(|it| it.code == *code && it.kind == kind && now < it.expires).map(|it| &it.caller)
    }

    fn keep_sign_in(&mut self, new: SignIn, now: Time) {
        self.sign_ins.retain(|old| now < old.expires);
        let is_alike = |old: &SignIn| old.kind == new.kind && old.user() == new.user();
        if self.sign_ins.iter().filter(|old| is_alike(old)).count() >= MAX_SIGN_INS
            && let Some(oldest) = self.sign_ins.iter().position(is_alike)
        {
            self.sign_ins.remove(oldest);
        }
        self.sign_ins.push(new);
    }

    /// The place itself or, if its chat has had another id, that chat by its first.
    pub fn origin<'a>(&'a self, place: &'a PlaceId) -> &'a PlaceId {
        let is_its_chat = |chat: &PlaceId| chat.adapter == place.adapter && chat.chat == place.chat;
        self.renamed.iter().find(|(new, _)| is_its_chat(new)).map_or(place, |(_, old)| old)
    }

    pub(crate) fn link_of(&self, user: &UserId) -> Option<&Link> {
        self.links.iter().find(|link| link.has(user))
    }

    /// That of the person whose direct chats are this space.
    pub(crate) fn link_in(&self, space: &SpaceId) -> Option<&Link> {
        self.links.iter().find(|link| link.accounts.iter().any(|account| account.place.space() == *space))
    }

    /// The same person's direct chats on other platforms.
    pub fn linked_spaces(&self, space: &SpaceId) -> Vec<SpaceId> {
        let accounts = self.link_in(space).into_iter().flat_map(|link| &link.accounts);
        accounts.map(|account| account.place.space()).filter(|other| other != space).collect()
    }

    /// The places that a session may be fetched from.
    pub fn reachable_places(&self) -> impl Iterator<Item = &PlaceId> {
        self.links.iter().flat_map(|link| &link.places).chain(&self.departures)
    }

    fn unlink(&mut self, user: &UserId) {
        self.links.iter_mut().filter(|link| link.has(user)).for_each(|link| link.remove(user));
        self.links.retain(|link| link.accounts.len() > 1);
        self.link_offers.retain(|offer| offer.who.user() != user);
    }

    /// The space of a chat that the config names, by its id now or its first.
    pub fn space_of(&self, platform: &AdapterId, chat: &ChatId) -> SpaceId {
        let renamed = self.renamed.iter().find(|(new, _)| new.adapter.platform() == *platform && new.chat == *chat);
        let named = PlaceId { adapter: platform.clone(), chat: chat.clone(), thread: None };
        renamed.map_or(&named, |(_, old)| old).space()
    }

    /// The zone that they have named, or else their platform's, or else the config's.
    pub(crate) fn zone_of(&self, user: &UserId, platform_zone: Option<&str>, settings: &Settings) -> TimeZone {
        let named = self.zones.iter().find(|(owner, _)| owner == user).map(|(_, zone)| zone.as_str());
        let found = named.into_iter().chain(platform_zone).find_map(|name| TimeZone::get(name).ok());
        found.unwrap_or_else(|| settings.time_zone.clone())
    }

    /// The shortest journal that folds to this state.
    pub(crate) fn shortest_journal(self, now: Time) -> impl Iterator<Item = AccessEvent> {
        let Tally { day, lines } = self.tally;
        (self.members.into_iter().map(AccessEvent::Paired))
            .chain([AccessEvent::People(PeopleChange::Kept(self.people))])
            .chain(lines.into_iter().map(move |(user, spent)| AccessEvent::Spent { day, user, spent }))
            .chain(self.knocks.into_iter().map(AccessEvent::Knocked))
            .chain(self.ownership.map(AccessEvent::OwnershipOffered))
            .chain([AccessEvent::OwnershipEnds(self.ownership_ends)])
            .chain(self.tickets.into_iter().map(move |ticket| AccessEvent::Issued { ticket, at: now }))
            .chain(self.renamed.into_iter().map(|(new, old)| AccessEvent::Renamed { old, new }))
            .chain(self.zones.into_iter().map(|(user, zone)| AccessEvent::ZoneSet { user, zone }))
            .chain(self.zone_uses.into_iter().map(|(used, at)| AccessEvent::ZoneUsed(used, at)))
            .chain(self.links.into_iter().map(AccessEvent::Linked))
            .chain(self.link_offers.into_iter().map(AccessEvent::LinkOffered))
            .chain(self.departures.into_iter().map(AccessEvent::Departure))
            .chain(self.sign_ins.into_iter().map(move |sign_in| AccessEvent::SignInKept(sign_in, now)))
            .chain(self.dead_letters.into_iter().map(AccessEvent::Undeliverable))
    }
}

impl State for Access {
    type Event = AccessEvent;

    fn new(_: &ActorId) -> Self {
        Access::default()
    }

    fn apply(&mut self, event: &AccessEvent) {
        match event.clone() {
            AccessEvent::Knocked(knock) => {
                self.knocks.retain(|old| old.who.user() != knock.who.user() && knock.at < old.at + PAIRING_LIFETIME);
                self.knocks.push(knock);
            }
            AccessEvent::Paired(member) => {
                self.knocks.retain(|knock| knock.who.user() != member.who.user());
                self.members.retain(|old| old.who.user() != member.who.user());
                self.ownership.take_if(|_| member.admin);
                self.people.apply(PeopleChange::Restored(member.who.user().clone()));
                self.members.push(member);
            }
            AccessEvent::People(change) => self.people.apply(change),
            AccessEvent::Spent { day, user, spent } => self.tally.add(day, user, spent),
            AccessEvent::Revoked(user) => {
                self.members.retain(|member| *member.who.user() != user);
                self.sign_ins.retain(|sign_in| sign_in.user() != Some(&user));
                self.unlink(&user);
            }
            AccessEvent::OwnershipOffered(code) => self.ownership = Some(code),
            AccessEvent::OwnershipEnds(at) => self.ownership_ends = at,
            AccessEvent::Issued { ticket, at } => {
                self.tickets.retain(|old| at < old.expires && old.session != ticket.session);
                self.tickets.push(ticket);
            }
            AccessEvent::Redeemed(code) => self.tickets.retain(|ticket| ticket.code != code),
            AccessEvent::Departure(place) => {
                self.departures.retain(|old| *old != place);
                self.departures.insert(0, place);
                self.departures.truncate(MAX_DEPARTURES);
            }
            AccessEvent::LinkOffered(offer) => {
                self.link_offers
                    .retain(|old| old.who.user() != offer.who.user() && offer.at < old.at + TICKET_LIFETIME);
                self.link_offers.push(offer);
            }
            AccessEvent::Linked(link) => {
                link.accounts.iter().for_each(|account| self.unlink(account.user()));
                self.links.push(link);
            }
            AccessEvent::Unlinked(user) => self.unlink(&user),
            AccessEvent::Visited(who) => {
                self.links.iter_mut().filter(|link| link.has(who.user())).for_each(|link| link.visit(who.place.clone()))
            }
            AccessEvent::Renamed { old, new } => self.renamed.push((new, self.origin(&old).channel())),
            AccessEvent::ZoneSet { user, zone } => {
                self.zones.retain(|(owner, _)| *owner != user);
                self.zones.push((user, zone));
            }
            AccessEvent::ZoneUsed(used, at) => {
                self.zone_uses.retain(|(old, _)| !old.is_about_the_same(&used));
                self.zone_uses.push((used, at));
            }
            AccessEvent::ZoneOutdated(used) => self.zone_uses.retain(|(old, _)| *old != used),
            AccessEvent::DeadLetterDropped(id) => self.dead_letters.retain(|letter| letter.id() != id),
            AccessEvent::SignInKept(sign_in, at) => self.keep_sign_in(sign_in, at),
            AccessEvent::SignInEnded(code) => self.sign_ins.retain(|sign_in| sign_in.code != code),
            AccessEvent::Undeliverable(letter) => {
                self.dead_letters.push(letter);
                self.dead_letters.drain(..self.dead_letters.len().saturating_sub(MAX_DEAD_LETTERS));
            }
        }
    }
}
