//! `/agents`, and the same actions when a parent's model asks for them.

use super::inputs::{Input, SessionUpdate};
use super::roster::{Batch, Change, Child, ChildState};
use super::state::{Event, Place};
use crate::actor::Step;
use crate::command::AgentsAction;
use crate::delegation::{Ending, Number};
use crate::effect::{Answer, Envelope, ReplyTo};
use crate::ids::{PlaceId, SessionId};
use crate::post::Post;
use crate::rights::{AccessLevel, Requester};
use crate::session::{self, Directive};
use crate::settings::GatewayMode;

impl Child {
    /// `/agents` from outside any chat. It has the rights of the child's requester, and is answered in `place`.
    pub fn operators_envelope(&self, place: &PlaceId, action: AgentsAction) -> Envelope {
        let mut by = self.requester.clone();
        by.person.name = "The operator".into();
        let note = SessionUpdate::Agents { action, people: vec![by], asker: ReplyTo::Person(place.clone()) };
        Envelope::Place(place.clone(), Input::From { session: self.session.clone(), note })
    }
}

impl Step<'_, Place> {
    pub(super) fn manage(&mut self, action: AgentsAction, people: &[Requester], asker: &ReplyTo) {
        let number = match &action {
            AgentsAction::List => return self.answer(asker, Ok(self.list_agents(asker))),
            AgentsAction::Stop(None) => return self.stop_all(people, asker),
            AgentsAction::Stop(Some(number)) | AgentsAction::Log(number) => number,
            AgentsAction::Steer { number, .. } | AgentsAction::Retry { number, .. } => number,
        };
        let answer = match self.roster.by_number(number).filter(|child| self.concerns(asker, child)).cloned() {
            Some(child) => self.act_on(&child, action, people, asker),
            None => self.pass_to_thread(number.clone(), action, people, asker),
        };
        self.answer_if_any(asker, answer);
    }

    /// People see every child here, and a model only those below it.
    pub(super) fn concerns(&self, asker: &ReplyTo, child: &Child) -> bool {
        let ReplyTo::Call(session, _) = asker else { return true };
        let below = |above: &Child| child.number.is_within(&above.number) && child.number != above.number;
        child.session.family() == session.family() && self.roster.by_session(session).is_none_or(below)
    }

    fn pass_to_thread(
        &mut self,
        number: Number,
        action: AgentsAction,
        people: &[Requester],
        asker: &ReplyTo,
    ) -> Answer {
        let in_threads =
            self.mirrored.iter().filter(|(_, child)| child.number == number && matches!(asker, ReplyTo::Person(_)));
        let (running, finished): (Vec<_>, Vec<_>) = in_threads.cloned().partition(|(_, child)| child.is_unfinished());
        match if running.is_empty() { finished.as_slice() } else { running.as_slice() } {
            [] => Err(format!("There is no child {number} here. `/agents` lists them.")),
            [(thread, child)] => {
                self.ask_thread(thread, &child.session, action, people, asker);
                Ok(String::new())
            }
            _ => Err(format!("Several threads have a child {number}. Say it in the thread, with `!agents`.")),
        }
    }

    fn ask_thread(
        &mut self,
        thread: &PlaceId,
        about: &SessionId,
        action: AgentsAction,
        people: &[Requester],
        asker: &ReplyTo,
    ) {
        let note = SessionUpdate::Agents { action, people: people.to_vec(), asker: asker.clone() };
        self.tell_place(thread, Input::From { session: about.clone(), note });
    }

    fn may_direct(&self, people: &[Requester], child: &Child) -> bool {
        people.iter().all(|who| self.cx.may_direct(who, child.requester.user()))
    }

    fn act_on(&mut self, child: &Child, action: AgentsAction, people: &[Requester], asker: &ReplyTo) -> Answer {
        let (number, by) = (&child.number, people.first().cloned().unwrap_or_default());
        if !matches!(action, AgentsAction::Log(_)) && !self.may_direct(people, child) {
            return Err(format!("Only the person who asked for {number}, or an admin, can do that."));
        }
        let directive = match action {
            AgentsAction::Steer { text, .. } if text.trim().is_empty() => {
                let invitation = Post::notice(format!(
                    "Reply to this message to steer {number}, or send `/agents steer {number} TEXT`."
                ));
                self.post(&by.place, Post { author: Some(child.session.clone()), ..invitation });
                return Ok(String::new());
            }
            AgentsAction::Steer { text, .. } if child.is_unfinished() => {
                let (typed, people) = (matches!(asker, ReplyTo::Person(_)), people.to_vec());
                self.tell_session(&child.session, session::Input::Steer { text, people, typed, place: by.place });
                return Ok(format!("Steer queued: {number} reads it at its next step."));
            }
            AgentsAction::Steer { text, reopen: true, .. } => return self.reopen(child, text, by),
            AgentsAction::Steer { .. } => {
                return Err(format!(
                    "That did not land: {number} has finished. `/agents steer {number} --reopen …` continues it."
                ));
            }
            AgentsAction::Stop(_) if child.is_unfinished() => {
                self.stop(child, &by, asker);
                // A person gets the child's own last message, unless its parent is to answer for it.
                let reports = self.roster.batch(&child.batch).is_some_and(|batch| batch.mode != GatewayMode::Wait);
                return Ok(if reports && *asker == ReplyTo::Person(self.here.clone()) {
                    String::new()
                } else {
                    format!("Stopping {number}.")
                });
            }
            AgentsAction::Stop(_) => return Err(format!("There is nothing to stop: {number} has finished.")),
            AgentsAction::Retry { .. } if child.is_unfinished() => {
                return Err(format!("{number} has not finished. Stop it first."));
            }
            AgentsAction::Retry { route, .. } => Directive::Retry { route, parent: self.session_about(&child.goal) },
            AgentsAction::Log(_) | AgentsAction::List => Directive::Log,
        };
        self.tell_session(&child.session, session::Input::Directive { by, directive });
        Ok(String::new())
    }

    fn stop(&mut self, child: &Child, by: &Requester, asker: &ReplyTo) {
        let why = match asker {
            ReplyTo::Person(_) => format!("{} stopped it.", by.person.name),
            ReplyTo::Call(..) => "The agent that started it stopped it.".into(),
        };
        self.halt(child, why);
    }

    fn halt(&mut self, child: &Child, why: String) {
        self.emit(Event::Roster(Change::Hushed(child.batch.clone())));
        self.tell_session(&child.session, session::Input::Halt { ending: Ending::Stopped, why });
    }

    fn stop_all(&mut self, people: &[Requester], asker: &ReplyTo) {
        let stoppable =
            |child: &Child| child.is_unfinished() && child.number.depth() == 1 && self.may_direct(people, child);
        let own: Vec<_> = self.roster.children.iter().filter(|child| stoppable(child)).cloned().collect();
        let in_threads: Vec<_> = self.mirrored.iter().filter(|(_, child)| stoppable(child)).cloned().collect();
        let answer = match own.len() + in_threads.len() {
            0 => "No child that you may stop is running.".into(),
            all => format!("Stopping {}.", crate::text::count(all, "child", "children")),
        };
        self.answer(asker, Ok(answer));
        own.iter().for_each(|child| self.stop(child, &people.first().cloned().unwrap_or_default(), asker));
        for (thread, child) in in_threads {
            self.ask_thread(
                &thread,
                &child.session,
                AgentsAction::Stop(Some(child.number)),
                people,
                &ReplyTo::Person(thread.clone()),
            );
        }
    }

    pub(super) fn stop_children_of_strangers(&mut self) {
        let revoked =
            self.roster.unfinished().filter(|child| self.cx.access_level(&child.requester) == AccessLevel::Stranger);
        for child in revoked.cloned().collect::<Vec<_>>() {
            self.halt(&child, "The person who asked is no longer let in.".into());
        }
    }

    /// After `/stop`, no batch of that person's gives the session a turn.
    pub(super) fn hush_batches(&mut self, by: &Requester) {
        let theirs = self.roster.unfinished().filter(|child| self.cx.may_direct(by, child.requester.user()));
        let batches: std::collections::BTreeSet<_> = theirs.map(|child| child.batch.clone()).collect();
        batches.into_iter().for_each(|batch| self.emit(Event::Roster(Change::Hushed(batch))));
    }

    fn reopen(&mut self, child: &Child, text: String, by: Requester) -> Answer {
        self.check_room(&child.parent, 1)?;
        let (id, parent) = (self.new_batch_id(&child.parent), child.parent.clone());
        let thread = (by.place != self.here).then(|| by.place.clone());
        self.tell_session(&child.session, session::Input::Reopen { text, by: by.clone(), batch: id.clone() });
        let child = Child { batch: id.clone(), state: ChildState::Running, since: self.cx.now, ..child.clone() };
        self.enrol(
            Batch {
                id,
                parent,
                call: None,
                mode: GatewayMode::Post,
                people: vec![by],
                thread,
                card: None,
                hushed: false,
            },
            vec![child],
        );
        Ok(String::new())
    }
}
