//! A session moves to another place with its children, and the old place forwards whatever still comes for them.

use serde::{Deserialize, Serialize};

use super::inputs::Input;
use super::requests::{Matter, Request};
use super::roster::{Batch, Change, Child};
use super::schedule::Schedule;
use super::state::{Binding, Event, Place};
use crate::access::{self, Code, TICKET_LIFETIME, Ticket};
use crate::actor::Step;
use crate::effect::Answer;
use crate::ids::{ChatId, PlaceId, SessionId, SpaceId};
use crate::post::Post;
use crate::rights::Requester;
use crate::session::{self, Rehoming};
use crate::{text, time};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Arrival {
    binding: Binding,
    /// It is bound here. Otherwise it is an earlier session, and came for its children's sake.
    current: bool,
    children: Vec<Child>,
    batches: Vec<Batch>,
    requests: Vec<Request>,
    schedules: Vec<Schedule>,
    /// Its owner, there and here. `None` when the chat itself has only been given a new id.
    person: Option<(Requester, Requester)>,
    group: bool,
    space: SpaceId,
}

impl Step<'_, Place> {
    pub(super) fn forwarding_address(&self, input: &Input) -> Option<PlaceId> {
        let session = match input {
            Input::From { session, .. } | Input::SetAside(session) => Some(session),
            Input::Incoming(_) | Input::Erase => return None,
            _ => None,
        };
        let moved = self.forwards.iter().find(|(moved, _)| Some(moved.family()) == session.map(SessionId::family));
        moved.map(|(_, to)| to.clone()).or_else(|| self.successor.clone())
    }

    pub(super) fn offer_move(&mut self, platform: &str, by: Requester) -> Answer {
        self.need_admin_in_group(&by, "move a session")?;
        let platforms = self.cx.settings.platforms.keys();
        if !platforms.clone().any(|known| known.as_str() == platform) {
            return Err(text::unknown("platform", platform, platforms));
        }
        let (session, code) = (self.session_about(""), self.random(16));
        let running = self.roster.unfinished().filter(|child| child.session.family() == session.family()).count();
        let (from, expires) = (self.here.clone(), self.cx.now + TICKET_LIFETIME);
        let ticket = Ticket { code: Code::of(&code), session, owner: by.clone(), from, expires };
        let offer = format!(
            "On {}, send me\n\n`/resume {code}`\n\nIt works once, within {}; keep Baton running here until then. The conversation and \
             its children ({} running) move. This chat's files, notebook and schedules stay behind.",
            text::inline(platform, 40),
            time::spoken(TICKET_LIFETIME),
            running,
        );
        let offer = Post { private_to: self.group.then(|| by.user().clone()), ..Post::notice(offer) };
        self.tell_access(access::Input::Issue { ticket, offer });
        Ok(if self.group { "The code goes to your direct chat.".into() } else { String::new() })
    }

    pub(super) fn redeemed(&mut self, ticket: Ticket, by: Requester) {
        if !self.group {
            return self.call_over(ticket, by);
        }
        let question = "Everyone here will be able to ask about that conversation. Move it here?";
        self.ask(Matter::MoveHere(ticket), by.clone(), question, &by.place);
    }

    pub(super) fn call_over(&mut self, ticket: Ticket, by: Requester) {
        self.tell_place(&ticket.from.clone(), Input::Release { ticket, to: self.here.clone(), by });
    }

    pub(super) fn release(&mut self, ticket: &Ticket, to: &PlaceId, by: Requester) {
        let known = self.current.iter().chain(&self.earlier).find(|binding| binding.session == ticket.session).cloned();
        match known {
            None => self.post(to, Post::failure("That session has been erased, or has already moved.")),
            Some(_) if *to == self.here => self.send(Post::failure("That session is already here.")),
            Some(binding) => {
                self.send(Post::notice(format!(
                    "This session has moved to {}. Your next message starts a new one.",
                    to.adapter.platform()
                )));
                self.hand_over(binding, true, to, Some((ticket.owner.clone(), by)), Vec::new());
            }
        }
    }

    fn hand_over(
        &mut self,
        binding: Binding,
        current: bool,
        to: &PlaceId,
        person: Option<(Requester, Requester)>,
        schedules: Vec<Schedule>,
    ) {
        let session = binding.session.clone();
        let family = session.family();
        let arrival = Arrival {
            children: self.roster.children.iter().filter(|child| child.session.family() == family).cloned().collect(),
            batches: self.roster.batches.iter().filter(|batch| batch.parent.family() == family).cloned().collect(),
            requests: self
                .requests
                .iter()
                .filter(|r| r.session().is_some_and(|asker| asker.family() == family))
                .cloned()
                .collect(),
            group: self.group,
            space: self.space_id(),
            binding,
            current,
            schedules,
            person,
        };
        self.tell_place(to, Input::Arrive(arrival));
        self.emit(Event::Left { session, to: to.clone() });
    }

    /// The platform has given this chat a new id. Everything moves, and keeps its space.
    pub(super) fn follow_chat(&mut self, chat: ChatId) {
        let to = PlaceId { chat, ..self.here.clone() };
        if self.successor.is_some() || to == self.here {
            return;
        }
        self.tell_access(access::Input::Renamed { old: self.here.channel(), new: to.channel() });
        let guest = self.guest.clone().map(|session| Binding { session, title: String::new(), since: self.cx.now });
        for binding in self.earlier.clone().into_iter().rev().chain(guest) {
            self.hand_over(binding, false, &to, None, Vec::new());
        }
        let schedules = self.schedules.clone();
        if !schedules.is_empty() {
            self.session_about("");
        }
        if let Some(binding) = self.current.clone() {
            self.hand_over(binding, true, &to, None, schedules);
        }
        self.emit(Event::Succeeded(to));
    }

    pub(super) fn arrive(&mut self, arrival: Arrival) {
        let Arrival { binding, current, mut children, mut batches, requests, schedules, person, group, space } =
            arrival;
        let (group, space) = if person.is_some() { (self.group, self.space_id()) } else { (group, space) };
        let tops = children.iter().filter(|child| child.number.depth() == 1).map(|child| child.number.0[0]);
        let clash = tops.clone().any(|top| top <= self.roster.last_number);
        let renumbered = tops.filter(|_| clash).zip(self.roster.last_number + 1..).collect();
        let rehoming = Rehoming { home: self.here.clone(), group, space, person, renumbered };
        for child in &mut children {
            rehoming.renumber(&mut child.number);
            rehoming.rename(&mut child.requester);
        }
        for batch in &mut batches {
            (batch.card, batch.thread) = (None, None);
            batch.people.iter_mut().for_each(|who| rehoming.rename(who));
        }
        let session = binding.session.clone();
        for member in children.iter().map(|child| &child.session).chain([&session]) {
            self.tell_session(member, session::Input::Rehome(rehoming.clone()));
        }
        let running: Vec<_> =
            children.iter().filter(|child| child.is_unfinished()).map(|child| child.number.clone()).collect();
        if rehoming.person.is_some() {
            let children = if running.is_empty() {
                String::new()
            } else {
                format!(" Children still running: {}.", text::choices(&running))
            };
            self.send(Post::notice(format!(
                "📲 The session “{}” goes on here.{children}",
                text::inline(&binding.title, 60)
            )));
        }
        self.emit(Event::Arrived { session, group, at: self.cx.now });
        self.emit(Event::Roster(Change::Added { batches, children }));
        self.bind(Some(binding));
        if !current {
            self.bind(None);
        }
        for schedule in schedules {
            self.emit(Event::Scheduled(Schedule { number: self.last_schedule + 1, ..schedule }));
        }
        for Request { mut owner, matter, .. } in requests {
            rehoming.rename(&mut owner);
            if let Matter::Call { session, call, what } = matter {
                self.ask_for_call(session, call, what, owner, &rehoming.home);
            }
        }
    }
}
