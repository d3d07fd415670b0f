//! How a stranger is let in: by a code that an admin types, or by the code that makes the first admin.

use std::time::Duration;

use crate::base::ids::AdapterId;
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::base::time::Time;
use crate::state::access::{Access, AccessEvent, Knock, Member, PAIRING_LIFETIME};
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::code::Code;
use crate::types::incoming::{Body, Incoming, Said};
use crate::types::inputs::access::AccessInput;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::{Platform, Settings};

/// How often one stranger is answered.
const KNOCK_INTERVAL: Duration = Duration::from_secs(600);
const MAX_KNOCKS: usize = 50;

pub(crate) struct Pair(Code);

impl Command for Pair {
    const NAME: &str = "pair";
    const SUMMARY: &str = "Let a stranger in (admins)";
    const FORMS: &[(&str, &str)] = &[("CODE", "the code that they were given")];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Pair(Code::of(&words.required("Which code?")?)))
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        if !place.cx.is_admin(&invocation.by) {
            return Err("Only an admin can let someone in.".into());
        }
        place.tell_access(AccessInput::Pair { code: self.0, asker: invocation.asker() });
        Ok(Response::Deferred)
    }
}

impl Step<'_, Place> {
    pub(crate) fn turn_away(&mut self, who: Requester, event: &Incoming) {
        let typed = match &event.body {
            Body::Message(Said { text, .. }) | Body::Command { line: text, .. } => text.split_whitespace().last(),
            Body::Edited(_) | Body::Moved(_) => None,
        };
        if !event.group && !matches!(event.body, Body::Edited(_)) && !who.person.anonymous {
            self.tell_access(AccessInput::Knock { who, typed: Code::of(typed.unwrap_or_default()) });
        }
    }
}

impl Access {
    pub fn offers_ownership(&self, now: Time) -> bool {
        self.ownership.is_some() && now < self.ownership_ends
    }

    /// Nobody is listed or paired on this platform, so its first admin is yet to be made.
    pub fn is_unclaimed(&self, adapter: &AdapterId, settings: &Settings) -> bool {
        let name = adapter.platform();
        let lists_nobody = |platform: &Platform| {
            platform.admins.is_empty()
                && platform.allow_users.is_empty()
                && platform.allow_chats.is_empty()
                && platform.roles.all().is_empty()
        };
        settings.platforms.get(&name).is_none_or(lists_nobody)
            && self.members.iter().all(|member| member.who.user().realm != name)
    }
}

impl Step<'_, Access> {
    pub(crate) fn knock(&mut self, who: Requester, typed: &Code) {
        let is_offered = self.offers_ownership(self.cx.now) && self.is_unclaimed(&who.place.adapter, self.cx.settings);
        if is_offered && self.ownership.as_ref() == Some(typed) {
            self.let_in(who, true)
        } else {
            self.offer_pairing(who)
        }
    }

    pub(crate) fn offer_ownership(&mut self, code: Code) {
        self.emit(AccessEvent::OwnershipOffered(code));
        self.emit(AccessEvent::OwnershipEnds(self.cx.now + PAIRING_LIFETIME));
    }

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
        self.emit(AccessEvent::Knocked(Knock { who, code: Code::of(&code), at: now }));
    }

    pub(crate) fn pair(&mut self, code: &Code, asker: &ReplyTo) {
        let knocker = self.knocker(code, self.cx.now).cloned();
        let answer = knocker.as_ref().map(|who| format!("{} is let in.", text::inline(&who.person.name, 60)));
        if let Some(who) = knocker {
            self.let_in(who, false);
        }
        self.answer(asker, answer.ok_or_else(|| "Nobody is waiting with that code. A code lasts an hour.".into()));
    }

    pub(crate) fn let_in(&mut self, who: Requester, admin: bool) {
        let welcome = if admin { "You are now this bot's admin." } else { "You have been let in." };
        self.post(&who.place, Post::notice(format!("{welcome} Say anything, or try `/help`.")));
        self.emit(AccessEvent::Paired(Member { who, admin, since: self.cx.now }));
    }
}
