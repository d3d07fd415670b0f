//! A session moves to another place with its children, and the old place forwards whatever still comes for them.

use crate::base::ids::{ChatId, PlaceId, SessionId};
use crate::base::{text, time};
use crate::state::access::{Access, AccessEvent};
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::step::sending::Response;
use crate::types::approval::{Approval, Matter};
use crate::types::code::{Code, TICKET_LIFETIME, Ticket};
use crate::types::effect::Hint;
use crate::types::handoff::{Arrival, Binding, Rehoming};
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::place::PlaceInput;
use crate::types::inputs::session::SessionInput;
use crate::types::person::Requester;
use crate::types::post::{Kind, Post};
use crate::types::roster::RosterChange;
use crate::types::schedule::Schedule;
use crate::types::settings::Presence;

impl Step<'_, Place> {
    pub(crate) fn forwarding_address(&self, input: &PlaceInput) -> Option<PlaceId> {
        let session = match input {
            PlaceInput::From { session, .. } | PlaceInput::SetAside(session) | PlaceInput::Restored(session) => {
                Some(session)
            }
            PlaceInput::Incoming(_) | PlaceInput::Forget(_) | PlaceInput::EraseUntil(_) | PlaceInput::Erase => {
                return None;
            }
            _ => None,
        };
        let moved = self.forwards.iter().find(|(moved, _)| Some(moved.family()) == session.map(SessionId::family));
        moved.map(|(_, to)| to.clone()).or_else(|| self.successor.clone())
    }

    pub(crate) fn offer_move(&mut self, platform: &str, by: Requester) -> Result<Response, String> {
        self.need_admin_in_group(&by, "move a session")?;
        let platforms = self.cx.settings.platforms.keys();
        if !platforms.clone().any(|known| known.as_str() == platform) {
            return Err(text::unknown("platform", platform, platforms));
        }
        let session = self.session_about("");
        let is_there = |other: &&Requester| !self.group && other.user().realm.as_str() == platform;
        let there = self.cx.other_accounts(&by).find(is_there).cloned();
        if let Some(there) = there {
            // Nobody knows which terminal they will open next.
            if self.cx.settings.presence(&there.place.adapter) != Presence::Steady {
                return Ok(Response::Text(format!("In the {platform}, send me `/resume {}`", session.short())));
            }
            self.release(&session, by, &there.place.clone(), there);
            return Ok(Response::Deferred);
        }
        let code = self.random(16);
        let running = self.roster.unfinished().filter(|child| child.session.family() == session.family()).count();
        let from = self.here.clone();
        let expires = self.cx.now + TICKET_LIFETIME;
        let ticket = Ticket { code: Code::of(&code), session, owner: by.clone(), from, expires };
        let offer = format!(
            "On {}, send me\n\n`/resume {code}`\n\nIt works once, within {}. The conversation moves with \
             its own files, its orders and its children ({} running). This chat's other files, notebook and schedules stay behind.",
            text::inline(platform, 40),
            time::spoken(TICKET_LIFETIME),
            running,
        );
        let offer = Post { private_to: self.group.then(|| by.user().clone()), ..Post::notice(offer) };
        self.tell_access(AccessInput::Issue { ticket, offer });
        Ok(if self.group { Response::Text("The code goes to your direct chat.".into()) } else { Response::Deferred })
    }

    pub(crate) fn redeemed(&mut self, ticket: Ticket, by: Requester) {
        if !self.group {
            return self.call_over(ticket, by);
        }
        let question = "Everyone here will be able to ask about that conversation. Move it here?";
        self.ask(Matter::MoveHere(ticket), by.clone(), question, &by.place);
    }

    pub(crate) fn call_over(&mut self, ticket: Ticket, by: Requester) {
        self.tell_place(&ticket.from.clone(), PlaceInput::Release { ticket, to: self.here.clone(), by });
    }

    /// `owner` here and `by` there are the same person.
    pub(crate) fn release(&mut self, session: &SessionId, owner: Requester, to: &PlaceId, by: Requester) {
        match self.binding(session).cloned() {
            None => self.post(to, Post::failure("That session has been erased, or has already moved.")),
            Some(_) if *to == self.here => self.send(Post::failure("That session is already here.")),
            Some(binding) => {
                self.say_moved(&binding, to);
                self.hand_over(binding, true, to, Some((owner, by)), Vec::new());
            }
        }
    }

    pub(super) fn say_moved(&mut self, binding: &Binding, to: &PlaceId) {
        let platform = to.adapter.platform();
        let notice = Post::notice(if self.session() == Some(&binding.session) {
            format!("This session has moved to {platform}. Your next message starts a new one.")
        } else {
            format!("The session “{}” has moved to {platform}.", text::inline(&binding.title, 60))
        });
        if self.is_closed_now() { self.emit(PlaceEvent::Unseen(notice)) } else { self.send(notice) }
    }

    pub(super) fn hand_over(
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
        if self.here.thread.is_some() && !arrival.children.is_empty() {
            self.tell_place(&self.here.channel(), PlaceInput::Unmirror(session.clone()));
        }
        let offers = self.requests.iter().filter(|request| request.offer().is_some() && request.is_about(family));
        for offer in Vec::from_iter(offers.cloned()) {
            self.close_offer(&offer, "This offer is withdrawn, as its session has moved.".into());
        }
        self.leave_cards(&arrival, to);
        self.tell_place(to, PlaceInput::Arrive(arrival));
        self.emit(PlaceEvent::Left { session, to: to.clone() });
    }

    /// A card cannot follow, and would say "running" for ever.
    fn leave_cards(&mut self, arrival: &Arrival, to: &PlaceId) {
        for batch in arrival.batches.iter().filter(|_| arrival.person.is_some()) {
            let Some(message) = batch.card.clone().filter(|_| self.roster.is_open(&batch.id)) else { continue };
            let members = arrival.children.iter().filter(|child| child.batch == batch.id);
            let numbers = Vec::from_iter(members.map(|child| child.number.to_string())).join(", ");
            let post = Post::new(
                Kind::Card(batch.id.clone()),
                format!("📲 **{numbers}** moved to {}.", to.adapter.platform()),
            );
            self.hint(Hint::Card { place: batch.thread.clone().unwrap_or_else(|| self.here.clone()), message, post });
        }
    }

    /// The platform has given this chat a new id. Everything moves, and keeps its space.
    pub(crate) fn follow_chat(&mut self, chat: ChatId) {
        let to = PlaceId { chat, ..self.here.clone() };
        if self.successor.is_some() || to == self.here {
            return;
        }
        self.tell_access(AccessInput::Renamed { old: self.here.channel(), new: to.channel() });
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
        self.emit(PlaceEvent::Succeeded(to));
    }

    pub(crate) fn arrive(&mut self, arrival: Arrival) {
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
            // Schedules have other numbers here.
            child.schedule = None;
        }
        for batch in &mut batches {
            batch.card = None;
            batch.thread = None;
            batch.people.iter_mut().for_each(|who| rehoming.rename(who));
        }
        let session = binding.session.clone();
        for member in children.iter().map(|child| &child.session).chain([&session]) {
            self.tell_session(member, SessionInput::Rehome(rehoming.clone()));
        }
        let running: Vec<_> =
            children.iter().filter(|child| child.is_unfinished()).map(|child| child.number.clone()).collect();
        if rehoming.person.is_some() {
            let children = if running.is_empty() {
                String::new()
            } else {
                format!(" Children still running: {}.", text::choices(&running))
            };
            let title = text::inline(&binding.title, 60);
            let take_up = format!("resume {}", session.short());
            self.send(if current {
                Post::notice(format!("📲 The session “{title}” goes on here.{children}"))
            } else {
                let text = format!("📲 Your other device has closed, so “{title}” now reports here.{children}");
                Post::notice(format!("{text} To talk to it, send `/{take_up}`"))
                    .with_choices([("Talk to it".into(), take_up)])
            });
        }
        self.emit(PlaceEvent::Arrived { session, group, at: self.cx.now });
        self.emit(PlaceEvent::Roster(RosterChange::Added { batches, children }));
        if current {
            self.bind(Some(binding), None);
        } else {
            if rehoming.person.is_none() {
                self.tell_session(&binding.session, SessionInput::Shelve);
            }
            self.emit(PlaceEvent::Listed(binding));
        }
        for schedule in schedules {
            self.emit(PlaceEvent::Scheduled(Schedule { number: self.last_schedule + 1, ..schedule }));
        }
        for Approval { mut owner, matter, .. } in requests {
            rehoming.rename(&mut owner);
            if let Matter::Call { session, call, what } = matter {
                self.ask_for_call(session, call, what, owner, &rehoming.home, false);
            }
        }
    }
}

impl Step<'_, Access> {
    pub(crate) fn issue(&mut self, ticket: Ticket, offer: Post) {
        self.post(&ticket.from, offer);
        if self.cx.settings.presence(&ticket.from.adapter) != Presence::Steady {
            self.emit(AccessEvent::Departure(ticket.from.clone()));
        }
        self.emit(AccessEvent::Issued { ticket, at: self.cx.now });
    }

    pub(crate) fn redeem(&mut self, code: &Code, by: Requester, place: &PlaceId) {
        match self.tickets.iter().find(|ticket| ticket.code == *code && self.cx.now < ticket.expires).cloned() {
            Some(ticket) => {
                self.emit(AccessEvent::Redeemed(ticket.code.clone()));
                self.tell_place(place, PlaceInput::Redeemed { ticket, by });
            }
            None => {
                let text = "That code is unknown, used or over 10 minutes old. `/resume` lists what is here.";
                self.post(&by.place, Post::failure(text));
            }
        }
    }
}
