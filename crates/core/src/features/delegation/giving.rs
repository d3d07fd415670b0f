//! A task passes to a colleague. It runs with its owner's rights, so nothing changes until they take it.

use crate::base::ids::{SessionId, UserId};
use crate::base::{text, time};
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::step::rights::AccessLevel;
use crate::step::sending::Response;
use crate::types::approval::{Approval, Matter};
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::session::SessionInput;
use crate::types::people::{GivenBrief, PeopleChange};
use crate::types::person::{Person, Requester};
use crate::types::post::Post;
use crate::types::roster::{Child, RosterChange};
use crate::types::schedule::Schedule;
use crate::types::task_record::{Offer, Wait};
use crate::types::task_request::TaskAction;

/// So many of an offer's tasks are named in its message.
const LISTED: usize = 10;

fn name(person: &Person) -> String {
    text::inline(&person.name, 60)
}

impl Step<'_, Place> {
    fn offer_of(&self, task: &SessionId) -> Option<Approval> {
        self.requests.iter().find(|request| request.offer().is_some_and(|(_, tasks)| tasks.contains(task))).cloned()
    }

    /// Why this task cannot be this person's.
    fn check_new_owner(&self, child: &Child, owner: &Requester) -> Result<(), String> {
        let number = &child.number;
        if number.depth() > 1 {
            return Err(format!("{number} goes with {}, which started it.", number.top()));
        }
        let people = std::slice::from_ref(owner);
        let may_use = child.agent.as_ref().map_or(Ok(()), |agent| self.cx.may_use(agent, people));
        let may = may_use.and(self.cx.may_take_route(&child.route, people));
        may.map_err(|why| format!("{number} cannot run with the rights of {}. {why}", name(&owner.person)))
    }

    pub(super) fn give(&mut self, child: &Child, to: Person, note: &str, by: &Requester) -> Result<Response, String> {
        self.check_colleague(&to)?;
        if to.id == *child.requester.user() {
            return Err(format!("{} already has {}.", name(&to), child.number));
        }
        self.check_new_owner(child, &self.as_member(&to))?;
        let confirmation = format!("Offered to {}.", name(&to));
        let note = text::line(note, 500);
        let offer = Offer { from: by.clone(), to: Some(to), note, expires: self.cx.now + Offer::LIFETIME, brief: None };
        self.make_offer(offer, std::slice::from_ref(child))?;
        Ok(self.if_elsewhere(by, confirmation))
    }

    /// Offers all of a person's unfinished tasks with a brief. Those in this chat's threads are offered there.
    pub(crate) fn offer_all(&mut self, offer: Offer) {
        let Some(to) = offer.to.clone() else { return };
        let is_theirs = |child: &Child| {
            child.is_unfinished() && child.number.depth() == 1 && child.requester.user() == offer.from.user()
        };
        for (thread, child) in Vec::from_iter(self.mirrored.iter().filter(|(_, child)| is_theirs(child)).cloned()) {
            let give = TaskAction::Give { to: to.clone(), note: offer.note.clone() };
            self.ask_thread(&thread, &child, give, Requester { place: thread.clone(), ..offer.from.clone() });
        }
        let mut children = Vec::new();
        let mut refusals = Vec::new();
        for child in self.roster.children.iter().filter(|child| is_theirs(child)) {
            match self.check_new_owner(child, &self.as_member(&to)) {
                Ok(()) => children.push(child.clone()),
                Err(why) => refusals.push(why),
            }
        }
        let place = offer.from.place.clone();
        refusals.extend(self.make_offer(offer, &children).err());
        if !refusals.is_empty() {
            self.post(&place, Post::failure(refusals.join("\n")));
        }
    }

    fn make_offer(&mut self, offer: Offer, children: &[Child]) -> Result<(), String> {
        if !self.has_room_for_request() {
            return Err("Nothing was offered: too many requests wait here.".into());
        }
        for child in children {
            self.drop_from_offer(&child.session);
            self.tell_session(&child.session, SessionInput::Offered(Some(offer.clone())));
        }
        let number = self.last_request + 1;
        let from = name(&offer.from.person);
        let lead = match (&offer.to, &offer.brief) {
            (None, _) => format!("{from} is no longer let in. Unless an admin takes this task, it will be stopped."),
            (Some(_), None) => format!("{from} offers you a task."),
            (Some(_), Some(_)) => format!("{from} offers you the work in that brief."),
        };
        let note = (!offer.note.is_empty()).then(|| format!(" “{}”", text::inline(&offer.note, 500)));
        let now = self.cx.now;
        let listed: String = children.iter().take(LISTED).map(|child| child.listed(now)).collect();
        let others = (children.len() > LISTED).then(|| format!("- {} more\n", children.len() - LISTED));
        let take =
            children.first().map_or(format!("/approve {number}"), |child| format!("/agents take {}", child.number));
        let text = format!(
            "🤝 {lead}{}\n\n{listed}{}\n`{take}` takes it, within {}.",
            note.unwrap_or_default(),
            others.unwrap_or_default(),
            time::spoken(Offer::LIFETIME)
        );
        let choices = [("Take".into(), format!("approve {number}")), ("Decline".into(), format!("deny {number}"))];
        let post = Post { mention: offer.to.clone().or_else(|| self.an_admin()), ..Post::notice(text) };
        let owner = offer.from.clone();
        let place = owner.place.clone();
        let expires = offer.expires;
        let matter = Matter::Offer { offer, tasks: children.iter().map(|child| child.session.clone()).collect() };
        let request = Approval { number, owner, expires, matter, reminder: None, message: None };
        self.open_request(request, post.with_choices(choices), &place);
        Ok(())
    }

    /// A message pings one person. The others find it in `/agents mine`.
    fn an_admin(&self) -> Option<Person> {
        let realm = self.here.adapter.platform();
        let access = self.cx.access;
        let known = access.people.known.iter().rev().map(|known| known.person.clone());
        let paired = access.members.iter().map(|member| member.who.person.clone());
        let listed = self.cx.settings.platforms.get(&realm)?.admins.iter().map(|id| Person {
            id: UserId { realm: realm.clone(), id: id.clone() },
            name: "Admin".into(),
            anonymous: false,
        });
        let mut all = known.chain(paired).chain(listed);
        all.find(|person| person.id.realm == realm && self.cx.is_admin(&self.as_member(person)))
    }

    /// The rest of that offer stands.
    fn drop_from_offer(&mut self, task: &SessionId) {
        let Some(mut request) = self.offer_of(task) else { return };
        let Matter::Offer { offer, tasks } = &mut request.matter else { return };
        tasks.retain(|offered| offered != task);
        if tasks.is_empty() && offer.brief.is_none() {
            self.close_request(&request, "This offer is withdrawn.".into());
        } else {
            self.emit(PlaceEvent::Requested(request));
        }
    }

    fn if_elsewhere(&self, by: &Requester, confirmation: String) -> Response {
        if by.place.channel() == self.here.channel() { Response::Deferred } else { Response::Text(confirmation) }
    }

    pub(super) fn take_task(&mut self, child: &Child, by: &Requester) -> Result<Response, String> {
        if let Some(request) = self.offer_of(&child.session) {
            return self.accept_offer(&request, by);
        }
        if child.requester.user() == by.user() {
            return Err(format!("{} is already yours.", self.name_in(&by.place, child)));
        }
        if !self.group || !self.cx.may_control_all(by, &self.here) {
            return Err(format!("That task is not offered to you. {} can do that.", name(&child.requester.person)));
        }
        let owner = self.taker(by);
        self.check_new_owner(child, &owner)?;
        let text = format!("🤝 {} took {}.", name(&by.person), self.titles(std::slice::from_ref(&child.session)));
        self.send(Post { mention: Some(child.requester.person.clone()), ..Post::notice(text) });
        self.transfer(child, &owner);
        Ok(self.if_elsewhere(by, "It is yours now.".into()))
    }

    pub(super) fn decline_task(&mut self, child: &Child, by: &Requester) -> Result<Response, String> {
        let request = self.offer_of(&child.session).ok_or("That task is not offered to anyone.")?;
        self.decline_offer(&request, by)
    }

    /// Their account on this platform, so that pings reach them, with the rights that it has here.
    fn taker(&self, by: &Requester) -> Requester {
        let realm = self.here.adapter.platform();
        let mut accounts = [by].into_iter().chain(self.cx.other_accounts(by));
        match accounts.find(|account| account.user().realm == realm && self.cx.stands_for(by, account.user())) {
            Some(account) if account.place.channel() == self.here.channel() => account.clone(),
            Some(account) => Requester { zone: account.zone.clone(), ..self.as_member(&account.person) },
            None => by.clone(),
        }
    }

    fn is_offered_to(&self, offer: &Offer, who: &Requester) -> bool {
        offer.to.as_ref().map_or_else(|| self.cx.is_admin(who), |to| self.cx.stands_for(who, &to.id))
    }

    pub(crate) fn accept_offer(&mut self, request: &Approval, by: &Requester) -> Result<Response, String> {
        let Some((offer, tasks)) = request.offer() else { return Ok(Response::Deferred) };
        if !self.is_offered_to(offer, by) && !self.cx.may_control_all(by, &self.here) {
            return Err("That is not offered to you.".into());
        }
        let owner = self.taker(by);
        let children = Vec::from_iter(tasks.iter().filter_map(|task| self.roster.by_session(task)).cloned());
        children.iter().try_for_each(|child| self.check_new_owner(child, &owner))?;
        let mut outcome =
            format!("🤝 {} took {} from {}.", name(&by.person), self.titles(tasks), name(&offer.from.person));
        outcome.extend((!offer.note.is_empty()).then(|| format!(" “{}”", text::inline(&offer.note, 500))));
        let mut how = String::new();
        if let Some((session, id)) = offer.brief.clone() {
            how = format!(" It goes on here, or by `/resume {id}` in a chat of their own.");
            self.tell_access(AccessInput::People(PeopleChange::Given(GivenBrief {
                to: owner.user().clone(),
                session,
                id,
            })));
        }
        let is_let_in = self.cx.access_level(&offer.from) != AccessLevel::Stranger;
        let word = Post::notice(format!("{} has {} now.{how}", name(&by.person), self.titles(tasks)));
        self.post(&self.place_of(request), Post { mention: is_let_in.then(|| offer.from.person.clone()), ..word });
        // First, so that a task which has lost its owner is never without an offer too.
        children.iter().for_each(|child| self.transfer(child, &owner));
        self.close_offer(request, outcome);
        Ok(self.if_elsewhere(by, "It is yours now.".into()))
    }

    pub(crate) fn decline_offer(&mut self, request: &Approval, by: &Requester) -> Result<Response, String> {
        let Some((offer, _)) = request.offer() else { return Ok(Response::Deferred) };
        let is_giver = self.cx.stands_for(by, offer.from.user());
        if !is_giver && !self.is_offered_to(offer, by) && !self.cx.is_admin(by) {
            return Err("That is not offered to you.".into());
        }
        let verb = if is_giver { "withdrew" } else { "declined" };
        self.end_untaken(request, &format!("{} {verb}", name(&by.person)), !is_giver);
        Ok(self.if_elsewhere(by, "It stays with its owner.".into()))
    }

    pub(crate) fn lapse_offers(&mut self) {
        let has_lapsed = |request: &&Approval| request.offer().is_some() && request.expires <= self.cx.now;
        for request in Vec::from_iter(self.requests.iter().filter(has_lapsed).cloned()) {
            self.end_untaken(&request, "Nobody took", true);
        }
    }

    /// `who_did` comes before "the offer".
    fn end_untaken(&mut self, request: &Approval, who_did: &str, tells_giver: bool) {
        let Some((offer, tasks)) = request.offer() else { return };
        let outcome = format!("{who_did} the offer of {}.", self.titles(tasks));
        self.close_request(request, outcome.clone());
        // An edit rings no phone.
        if tells_giver && self.cx.access_level(&offer.from) != AccessLevel::Stranger {
            let word = Post::notice(format!("{outcome} Nothing has changed hands."));
            self.send(Post { mention: Some(offer.from.person.clone()), ..word });
        }
        for task in tasks {
            match self.roster.by_session(task).filter(|child| child.waits == Some(Wait::Owner)).cloned() {
                Some(child) if offer.to.is_some() => self.offer_to_admins(&child),
                orphan => {
                    orphan.inspect(|child| self.stop_for_want_of_owner(child));
                    self.tell_session(task, SessionInput::Offered(None));
                }
            }
        }
    }

    /// `**1** fix the login, **2** …`.
    fn titles(&self, tasks: &[SessionId]) -> String {
        let children = tasks.iter().filter_map(|task| self.roster.by_session(task));
        let titles = children.map(|child| format!("**{}** {}", child.number, text::inline(&child.goal, 40)));
        let titles = text::fitting(titles.collect(), 600, str::len, |others| format!("{others} more"));
        if titles.is_empty() { "the work".into() } else { titles.join(", ") }
    }

    /// With the children below it, their requests, and the schedule that it is a run of.
    fn transfer(&mut self, top: &Child, owner: &Requester) {
        for session in Vec::from_iter(self.roster.tree(&top.number).map(|child| child.session.clone())) {
            self.emit(PlaceEvent::Roster(RosterChange::Taken(session.clone(), owner.clone())));
            self.mirror(&session);
            self.tell_session(&session, SessionInput::TakenBy(owner.clone()));
            for request in self.requests_of(&session) {
                let request = Approval { owner: owner.clone(), ..request };
                self.remind_of(&request);
                self.emit(PlaceEvent::Requested(request));
            }
        }
        if let Some(schedule) = self.schedules.iter().find(|schedule| Some(schedule.number) == top.schedule).cloned() {
            self.emit(PlaceEvent::Scheduled(Schedule { owner: owner.clone(), ..schedule }));
        }
    }

    /// A child says itself when it has lost its owner, and when that is over.
    pub(super) fn follow_ownership(&mut self, task: &SessionId) {
        let Some(child) = self.roster.by_session(task).filter(|child| child.number.depth() == 1).cloned() else {
            return;
        };
        let offer = self.offer_of(task);
        let is_to_admins = |request: &Approval| request.offer().is_some_and(|(offer, _)| offer.to.is_none());
        if child.waits == Some(Wait::Owner) {
            if offer.is_none() && self.cx.access_level(&child.requester) == AccessLevel::Stranger {
                self.offer_to_admins(&child);
            }
        } else if let Some(request) = offer.filter(is_to_admins) {
            self.close_offer(&request, format!("Child **{}** no longer needs a new owner.", child.number));
        }
    }

    fn offer_to_admins(&mut self, child: &Child) {
        let from = Requester { place: self.here.clone(), ..child.requester.clone() };
        let offer = Offer { from, to: None, note: String::new(), expires: self.cx.now + Offer::LIFETIME, brief: None };
        if self.make_offer(offer, std::slice::from_ref(child)).is_err() {
            self.stop_for_want_of_owner(child);
        }
    }
}
