//! `/link`: joins one person's accounts, so that their direct chats share sessions, orders and memories. Each account
//! keeps its own rights.

use crate::base::scanner::Scanner;
use crate::base::{text, time};
use crate::state::access::{Access, AccessEvent, Knock};
use crate::state::place::Place;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Background, Session};
use crate::step::actor::{Context, Step};
use crate::step::command::{Command, Invocation};
use crate::step::rights::AccessLevel;
use crate::step::sending::Response;
use crate::types::code::{Code, TICKET_LIFETIME};
use crate::types::inputs::access::AccessInput;
use crate::types::link::Link;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::Presence;

pub(crate) enum LinkCommand {
    Offer,
    Join(Code),
    Remove,
}

impl Command for LinkCommand {
    const NAME: &str = "link";
    const SUMMARY: &str = "Join your accounts on other platforms and the terminal";
    const FORMS: &[(&str, &str)] =
        &[("CODE", "the code that `/link` gave you there"), ("remove", "unlink this account")];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(if words.keyword("remove") {
            LinkCommand::Remove
        } else {
            words.next().map_or(LinkCommand::Offer, |code| LinkCommand::Join(Code::of(code)))
        })
    }

    fn run(self, place: &mut Step<'_, Place>, Invocation { by, .. }: Invocation) -> Result<Response, String> {
        if place.group || by.person.anonymous {
            return Err("Send me `/link` in a direct chat.".into());
        }
        if place.cx.is_one_shot(&place.here) {
            return Err("Send me `/link` in `baton chat`, without `-q`.".into());
        }
        let input = match self {
            LinkCommand::Offer => place.link_offer(by),
            LinkCommand::Join(code) => AccessInput::Link { code, by },
            LinkCommand::Remove => AccessInput::Unlink(by),
        };
        place.tell_access(input);
        Ok(Response::Deferred)
    }
}

fn names(link: &Link) -> String {
    let name = |who: &Requester| format!("{} on {}", text::inline(&who.person.name, 40), who.user().realm);
    Vec::from_iter(link.accounts.iter().map(name)).join(", ")
}

impl Context<'_> {
    /// A person's other accounts that are let in, the latest first.
    pub(crate) fn other_accounts<'a>(&'a self, who: &'a Requester) -> impl Iterator<Item = &'a Requester> {
        let accounts = self.access.link_of(who.user()).into_iter().flat_map(|link| link.accounts.iter().rev());
        accounts.filter(|other| other.user() != who.user() && self.access_level(other) != AccessLevel::Stranger)
    }

    /// One of those whose chat is always there.
    pub(crate) fn steady_account<'a>(&'a self, who: &'a Requester) -> Option<&'a Requester> {
        self.other_accounts(who).find(|other| self.settings.presence(&other.place.adapter) == Presence::Steady)
    }
}

impl Step<'_, Place> {
    fn link_offer(&mut self, who: Requester) -> AccessInput {
        let code = self.random(12);
        let so_far = self.cx.access.link_of(who.user()).map(|link| format!("Linked so far: {}.\n\n", names(link)));
        let text = format!(
            "{}From your other account, send me\n\n`/link {code}`\n\nIt works once, within {}. Keep it to yourself: \
             whoever sends it can open your sessions.",
            so_far.unwrap_or_default(),
            time::spoken(TICKET_LIFETIME),
        );
        AccessInput::OfferLink { who, code: Code::of(&code), offer: Post::notice(text) }
    }

    /// Lets `/resume` on their other devices find what is said here.
    pub(crate) fn note_visit(&mut self, who: &Requester) {
        let is_new = |link: &Link| link.account_in(&self.here).is_some() && !link.places.contains(&self.here);
        if !self.group && self.cx.access.link_of(who.user()).is_some_and(is_new) && !self.cx.is_one_shot(&self.here) {
            self.tell_access(AccessInput::Visited(Requester { place: self.here.clone(), ..who.clone() }));
        }
    }
}

impl Step<'_, Access> {
    pub(crate) fn offer_link(&mut self, who: Requester, code: Code, offer: Post) {
        self.post(&who.place, offer);
        self.emit(AccessEvent::LinkOffered(Knock { who, code, at: self.cx.now }));
    }

    pub(crate) fn link(&mut self, code: &Code, by: Requester) {
        let (link, offerer) = match self.joined(code, &by) {
            Ok(joined) => joined,
            Err(why) => return self.post(&by.place, Post::failure(why)),
        };
        let text = format!(
            "🔗 Linked: {}. These direct chats now share your orders and memories, and `/resume` lists the sessions of all. \
             If one of them is not you, send `/link remove`.",
            names(&link)
        );
        let others = link.accounts.iter().filter(|other| ![by.user(), offerer.user()].contains(&other.user()));
        for who in Vec::from_iter(others.chain([&offerer, &by]).cloned()) {
            self.post(&who.place, Post::notice(&text));
        }
        self.emit(AccessEvent::Linked(link));
    }

    /// The link that a code would make, and who gave that out.
    fn joined(&self, code: &Code, by: &Requester) -> Result<(Link, Requester), String> {
        let is_valid = |offer: &&Knock| offer.code == *code && self.cx.now < offer.at + TICKET_LIFETIME;
        let offer = self.link_offers.iter().find(is_valid);
        let offerer =
            offer.ok_or("That code is unknown, used or over 10 minutes old. `/link` gives a new one.")?.who.clone();
        if offerer.user() == by.user() {
            return Err("Send that code from your other account.".into());
        }
        let (mut link, newcomer) = match (self.link_of(offerer.user()), self.link_of(by.user())) {
            (Some(link), _) if link.has(by.user()) => return Err("These accounts are linked already.".into()),
            // Colleagues may share a terminal, and must not become one person through it.
            (Some(_), Some(_)) => return Err("Both accounts are linked to others. Send `/link remove` on one.".into()),
            (Some(link), None) => (link.clone(), by),
            (None, Some(link)) => (link.clone(), &offerer),
            (None, None) => {
                let mut link = Link::default();
                link.add(offerer.clone());
                (link, by)
            }
        };
        let platform = &newcomer.user().realm;
        if link.accounts.iter().any(|account| account.user().realm == *platform) {
            return Err(format!("A link has only one account on {platform}."));
        }
        link.add(newcomer.clone());
        Ok((link, offerer))
    }

    pub(crate) fn remove_link(&mut self, who: &Requester) {
        let answer =
            self.link_of(who.user()).map(|_| "This account is unlinked. Each session stays where it is.".into());
        self.answer(&ReplyTo::Person(who.place.clone()), answer.ok_or("This account is not linked.".into()));
        self.emit(AccessEvent::Unlinked(who.user().clone()));
    }
}

impl Step<'_, Session> {
    /// A new session reads the other chats' orders and memories with its background. An older one is told of changes.
    pub(crate) fn follow_linked_chats(&mut self) {
        let current = &self.cx.space.from_linked;
        if self.child.is_some() || *current == self.from_linked {
            return;
        }
        let missing_from = |lines: &[String], others: &[String]| {
            String::from_iter(lines.iter().filter(|line| !others.contains(line)).map(|line| format!("\n- {line}")))
        };
        let changes = [
            ("New", missing_from(current, &self.from_linked)),
            ("No longer in force", missing_from(&self.from_linked, current)),
        ];
        let changes = changes.iter().filter(|(_, lines)| !lines.is_empty());
        let changes: String = changes.map(|(label, lines)| format!("\n{label}:{lines}")).collect();
        if matches!(self.background, Background::Ready(_)) && !changes.is_empty() {
            self.emit(SessionEvent::Noted(format!("[From this person's chats on other devices.{changes}]")));
        }
        self.emit(SessionEvent::ToldOfLinked(current.clone()));
    }
}
