//! Ends a turn early: by `/stop`, or because the place has gone on to another session.

use std::collections::BTreeSet;

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Wakes};
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::effect::Hint;
use crate::types::inputs::session::Directive;
use crate::types::person::Requester;
use crate::types::reply_to::Answer;
use crate::types::roster::RosterChange;
use crate::types::task_request::TaskAction;

pub(crate) struct Stop;

impl Command for Stop {
    const NAME: &str = "stop";
    const SUMMARY: &str = "Stop the answer that I am working on";

    fn parse(_: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Stop)
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        if place.act_on_author(&invocation, TaskAction::Stop) {
            return Ok(Response::Deferred);
        }
        place.hush_batches(&invocation.by);
        Ok(place.direct_author(invocation, Directive::Stop))
    }
}

impl Step<'_, Place> {
    /// After `/stop`, no batch of that person's gives the session a turn.
    fn hush_batches(&mut self, by: &Requester) {
        let theirs = self.roster.unfinished().filter(|child| self.cx.may_direct(by, child.requester.user()));
        let batches: BTreeSet<_> = theirs.map(|child| child.batch.clone()).collect();
        batches.into_iter().for_each(|batch| self.emit(PlaceEvent::Roster(RosterChange::Hushed(batch))));
    }
}

impl Step<'_, Session> {
    pub(crate) fn shelve(&mut self) {
        self.interrupt();
        self.emit(SessionEvent::Shelved);
        self.hint(Hint::Release(self.id().clone()));
    }

    pub(crate) fn shelve_for(&mut self, by: &Requester) {
        if self.may_direct_turn(by, "stop this turn").is_ok() {
            self.shelve()
        } else {
            self.emit(SessionEvent::Shelved)
        }
    }

    /// Ends the turn. What was waiting stays in the conversation, and starts no other.
    fn interrupt(&mut self) -> bool {
        let busy = self.turn.is_some() || self.waiting.iter().any(|waiting| waiting.wakes != Wakes::No);
        if busy {
            self.abandon_turn("The person stopped this turn.");
            let gathering: Vec<_> = self.waiting.iter().filter_map(|waiting| waiting.gathering).collect();
            gathering.into_iter().for_each(|effect| self.cancel(effect));
            self.emit(SessionEvent::Read(self.waiting.len()));
            self.emit(SessionEvent::Noted(
                "[The person stopped that turn. Do not take it up again unless they ask.]".into(),
            ));
        }
        busy
    }

    pub(crate) fn may_direct_turn(&self, by: &Requester, to_do: &str) -> Result<(), String> {
        let may = self.people().is_empty() || self.people().iter().any(|owner| self.cx.may_direct(by, owner.user()));
        if may { Ok(()) } else { Err(format!("Only the person who asked, or an admin, can {to_do}.")) }
    }

    pub(crate) fn stop_turn(&mut self, by: &Requester) -> Answer {
        self.may_direct_turn(by, "stop this turn")?;
        let stopped = if self.interrupt() { "⏹ Stopped this turn." } else { "No turn is in progress." };
        Ok(match self.running.as_slice() {
            [] => stopped.into(),
            _ => format!("{stopped} Still running:\n{}\n\n`/agents stop all` ends those.", self.running_list()),
        })
    }

    fn running_list(&self) -> String {
        self.running.iter().map(|(number, goal)| format!("\n- {number} · {}", text::inline(goal, 60))).collect()
    }
}
