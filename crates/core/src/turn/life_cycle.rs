//! When a turn begins, may take a step, must stop, and is given up.

use crate::base::time::Time;
use crate::state::session::briefing::Destination;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Wakes};
use crate::step::actor::Step;
use crate::step::rights::AccessLevel;
use crate::types::effect::Effect;
use crate::types::inputs::place::SessionUpdate;
use crate::types::transcript::Message;

/// After this many steps in a row that repeat an earlier one, a model is warned. After twice as many it is in a loop.
const REPEATS: u32 = 3;

impl Session {
    /// Something that waits is reason for a turn.
    pub(crate) fn is_woken(&self, now: Time) -> bool {
        self.ready(now).iter().any(|waiting| waiting.wakes != Wakes::No)
    }

    /// A turn is in progress, and waits for no model, call, check, search or compaction.
    pub(crate) fn is_between_steps(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.thinking.or(turn.checking).is_none() && turn.calls.is_empty())
            && self.held_answer().is_none()
            && !self.is_compacting()
            && self.remembering().is_none()
    }

    /// Why the turn is going nowhere, if it repeats itself.
    pub(crate) fn loop_found(&self) -> Option<String> {
        let repeats = self.turn.as_ref()?.repeats;
        (repeats >= 2 * REPEATS)
            .then(|| format!("It was in a loop: {repeats} steps in a row repeated a call and its result."))
    }
}

impl Step<'_, Session> {
    /// Why the turn may take no step.
    pub(crate) fn obstacle(&self) -> Option<String> {
        let settings = self.cx.settings;
        let agent = &self.agent;
        match self.cx.least_access_level(self.people()) {
            AccessLevel::Stranger => Some("The person who asked is no longer let in.".into()),

            _ if !settings.profiles.contains_key(&agent.profile) => {
                Some(format!("The profile `{}` is no longer in the config. `/handoff` to another.", agent.profile))
            }
            _ => self.cx.may_use(agent, self.people()).and(self.within_day_budget()).err(),
        }
    }

    pub(crate) fn warn_of_loop(&mut self) {
        let has_just_repeated = matches!(self.context.last(), Some(Message::Tool(_)));
        if has_just_repeated && self.turn.as_ref().is_some_and(|turn| turn.repeats == REPEATS) {
            let warning = "[You are repeating calls and getting the same results. Try something else, or answer.]";
            self.emit(SessionEvent::Noted(warning.into()));
        }
    }

    /// Gives the model one last step, to say what it has.
    pub(crate) fn limit_turn(&mut self, why: String) {
        if self.turn.as_ref().is_some_and(|turn| turn.limit.is_none()) {
            self.emit(SessionEvent::LastStep(why));
        }
    }

    /// Reasoning goes back only to the model that wrote it.
    pub(crate) fn drop_foreign_reasoning(&mut self) {
        let is_foreign = |message: &Message| match message {
            Message::Assistant(said) => said.reasoning.as_ref().is_some_and(|kept| kept.model != self.agent.model),
            _ => false,
        };
        if self.context.iter().any(is_foreign) {
            self.emit(SessionEvent::ReasoningKept(self.agent.model.clone()));
        }
    }

    pub(crate) fn request_reply(&mut self) {
        let effect = self.effect(if self.agent.is_outside(self.cx.settings) { Effect::Prompt } else { Effect::Think });
        self.emit(SessionEvent::Thinking(Some(effect)));
    }

    pub(crate) fn cancel_request(&mut self) {
        if let Some(effect) = self.thinking() {
            self.cancel(effect);
            self.emit(SessionEvent::Thinking(None));
            if self.agent.is_outside(self.cx.settings) {
                self.update_home(SessionUpdate::Withdraw);
            }
        }
    }

    /// Drops whatever the turn has under way, closes its calls, and posts the results that it was to answer for.
    pub(crate) fn abandon_turn(&mut self, why: &str) {
        let Some(turn) = self.turn.clone() else { return };
        turn.checking.into_iter().for_each(|effect| self.cancel(effect));
        if turn.held_answer.is_some() && turn.checking.is_none() {
            self.update_home(SessionUpdate::Withdraw);
        }
        self.cancel_request();
        self.abandon_calls(why);
        self.abandon_briefings();
        turn.owed.into_iter().for_each(|(place, post)| self.post(&place, post));
        if turn.trial.is_some_and(|trial| trial.undo.is_some()) {
            self.emit(SessionEvent::TakeoverUndone);
        }
        self.emit(SessionEvent::TurnEnded);
    }

    /// Drops the briefs and the search that only the turn was waiting for.
    pub(crate) fn abandon_briefings(&mut self) {
        if let Some(effect) = self.remembering() {
            self.cancel(effect);
            self.emit(SessionEvent::Remembering(None));
        }
        for briefing in self.briefings.clone() {
            if matches!(briefing.destination, Destination::Window | Destination::Children(_)) {
                self.cancel(briefing.effect);
                self.emit(SessionEvent::BriefingEnded(briefing.id));
            }
        }
    }
}
