//! The one actor that spans all chats: who has been let in, the codes that are out, and what could not be delivered.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::actor::{Actor, Step};
use crate::effect::{Reply, ReplyTo};
use crate::ids::{ActorId, EffectId, PlaceId, SessionId, UserId, digest};
use crate::post::Post;
use crate::rights::Requester;
use crate::time::Time;
use crate::{place, text};

const PAIRING_LIFETIME: Duration = Duration::from_secs(3600);
/// How often one stranger is answered.
const KNOCK_INTERVAL: Duration = Duration::from_secs(600);
const MAX_KNOCKS: usize = 50;
pub(crate) const TICKET_LIFETIME: Duration = Duration::from_secs(600);
const MAX_DEAD_LETTERS: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub members: Vec<Member>,
    pub dead_letters: Vec<DeadLetter>,
    knocks: Vec<Knock>,
    ownership: Option<Code>,
    tickets: Vec<Ticket>,
    /// A chat's id now, and the id that its space and settings know it by.
    renamed: Vec<(PlaceId, PlaceId)>,
    zones: Vec<(UserId, String)>,
}

/// The digest of a code. The code itself is only ever in the message that shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Code(String);

impl Code {
    pub fn of(typed: &str) -> Self {
        Code(digest(&typed.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    pub who: Requester,
    pub admin: bool,
    pub since: Time,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Knock {
    who: Requester,
    code: Code,
    at: Time,
}

/// Leave to move a session.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ticket {
    pub code: Code,
    pub session: SessionId,
    pub owner: Requester,
    pub from: PlaceId,
    pub expires: Time,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DeadLetter {
    pub place: PlaceId,
    pub why: String,
    pub text: String,
    pub at: Time,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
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
    OfferOwnership(Code),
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
    Renamed {
        old: PlaceId,
        new: PlaceId,
    },
    SetZone {
        user: UserId,
        zone: String,
    },
    Undeliverable(DeadLetter),
    /// Drop what is kept here of this chat's messages.
    Forget(PlaceId),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Knocked(Knock),
    Paired(Member),
    Revoked(UserId),
    OwnershipOffered(Code),
    Issued { ticket: Ticket, at: Time },
    Redeemed(Code),
    Renamed { old: PlaceId, new: PlaceId },
    ZoneSet { user: UserId, zone: String },
    Undeliverable(DeadLetter),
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

    /// The place itself or, if its chat has had another id, that chat by its first.
    pub fn origin<'a>(&'a self, place: &'a PlaceId) -> &'a PlaceId {
        let is_its_chat = |chat: &PlaceId| chat.adapter == place.adapter && chat.chat == place.chat;
        self.renamed.iter().find(|(new, _)| is_its_chat(new)).map_or(place, |(_, old)| old)
    }

    pub(crate) fn zone(&self, user: &UserId) -> Option<&str> {
        self.zones.iter().find(|(owner, _)| owner == user).map(|(_, zone)| zone.as_str())
    }

    /// The shortest journal that folds to this state.
    fn shortest_journal(self, now: Time) -> impl Iterator<Item = Event> {
        (self.members.into_iter().map(Event::Paired))
            .chain(self.knocks.into_iter().map(Event::Knocked))
            .chain(self.ownership.map(Event::OwnershipOffered))
            .chain(self.tickets.into_iter().map(move |ticket| Event::Issued { ticket, at: now }))
            .chain(self.renamed.into_iter().map(|(new, old)| Event::Renamed { old, new }))
            .chain(self.zones.into_iter().map(|(user, zone)| Event::ZoneSet { user, zone }))
            .chain(self.dead_letters.into_iter().map(Event::Undeliverable))
    }
}

impl Actor for Access {
    type Input = Input;
    type Event = Event;

    fn new(_: &ActorId) -> Self {
        Access::default()
    }

    fn apply(&mut self, event: &Event) {
        match event.clone() {
            Event::Knocked(knock) => {
                self.knocks.retain(|old| old.who.user() != knock.who.user() && knock.at < old.at + PAIRING_LIFETIME);
                self.knocks.push(knock);
            }
            Event::Paired(member) => {
                self.knocks.retain(|knock| knock.who.user() != member.who.user());
                self.members.retain(|old| old.who.user() != member.who.user());
                self.ownership.take_if(|_| member.admin);
                self.members.push(member);
            }
            Event::Revoked(user) => self.members.retain(|member| *member.who.user() != user),
            Event::OwnershipOffered(code) => self.ownership = Some(code),
            Event::Issued { ticket, at } => {
                self.tickets.retain(|old| at < old.expires && old.session != ticket.session);
                self.tickets.push(ticket);
            }
            Event::Redeemed(code) => self.tickets.retain(|ticket| ticket.code != code),
            Event::Renamed { old, new } => self.renamed.push((new, self.origin(&old).channel())),
            Event::ZoneSet { user, zone } => {
                self.zones.retain(|(owner, _)| *owner != user);
                self.zones.push((user, zone));
            }
            Event::Undeliverable(letter) => {
                self.dead_letters.push(letter);
                self.dead_letters.drain(..self.dead_letters.len().saturating_sub(MAX_DEAD_LETTERS));
            }
        }
    }

    fn receive(step: &mut Step<'_, Self>, input: Input) {
        match input {
            Input::Knock { who, typed } if step.ownership.as_ref() == Some(&typed) => step.let_in(who, true),
            Input::Knock { who, .. } => step.offer_pairing(who),
            Input::Pair { code, asker } => step.pair(&code, &asker),
            Input::Admit(who) => step.let_in(who, false),
            Input::Revoke(user) => step.emit(Event::Revoked(user)),
            Input::OfferOwnership(code) => step.emit(Event::OwnershipOffered(code)),
            Input::Issue { ticket, offer } => {
                step.post(&ticket.from, offer);
                step.emit(Event::Issued { ticket, at: step.cx.now });
            }
            Input::Redeem { code, by, place } => step.redeem(&code, by, &place),
            Input::Renamed { old, new } => step.emit(Event::Renamed { old, new }),
            Input::SetZone { user, zone } => step.emit(Event::ZoneSet { user, zone }),
            Input::Undeliverable(letter) => step.emit(Event::Undeliverable(letter)),
            Input::Forget(chat) => step.forget(&chat),
        }
    }

    fn reply(_: &mut Step<'_, Self>, _: EffectId, _: Reply) {}
}

impl Step<'_, Access> {
    fn offer_pairing(&mut self, who: Requester) {
        let now = self.cx.now;
        let answered = self.knocks.iter().any(|old| old.who.user() == who.user() && now < old.at + KNOCK_INTERVAL);
        let waiting = self.knocks.iter().filter(|old| now < old.at + PAIRING_LIFETIME).count();
        if answered || waiting >= MAX_KNOCKS {
            return;
        }
        let code = self.random(8);
        let text = format!(
            "I only talk to people I know. Ask an admin to send me `/pair {code}` or to run `baton pair {code}`"
        );
        self.post(&who.place, Post::notice(text));
        self.emit(Event::Knocked(Knock { who, code: Code::of(&code), at: now }));
    }

    fn pair(&mut self, code: &Code, asker: &ReplyTo) {
        let knocker = self.knocker(code, self.cx.now).cloned();
        let answer = knocker.as_ref().map(|who| format!("{} is let in.", text::inline(&who.person.name, 60)));
        if let Some(who) = knocker {
            self.let_in(who, false);
        }
        self.answer(asker, answer.ok_or_else(|| "Nobody is waiting with that code. A code lasts an hour.".into()));
    }

    fn let_in(&mut self, who: Requester, admin: bool) {
        let welcome = if admin { "You are now this bot's admin." } else { "You have been let in." };
        self.post(&who.place, Post::notice(format!("{welcome} Say anything, or try `/help`.")));
        self.emit(Event::Paired(Member { who, admin, since: self.cx.now }));
    }

    fn redeem(&mut self, code: &Code, by: Requester, place: &PlaceId) {
        match self.tickets.iter().find(|ticket| ticket.code == *code && self.cx.now < ticket.expires).cloned() {
            Some(ticket) => {
                self.emit(Event::Redeemed(ticket.code.clone()));
                self.tell_place(place, place::Input::Redeemed { ticket, by });
            }
            None => {
                let text = "That code is unknown, used or over 10 minutes old. `/resume` lists what is here.";
                self.post(&by.place, Post::failure(text));
            }
        }
    }

    fn forget(&mut self, chat: &PlaceId) {
        let mut kept = Access::clone(self);
        kept.dead_letters.retain(|letter| letter.place.channel() != *chat);
        self.erase();
        kept.shortest_journal(self.cx.now).for_each(|event| self.emit(event));
    }
}
