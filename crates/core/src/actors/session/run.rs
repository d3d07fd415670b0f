//! Drives the turn, and hands what comes of each step to the session's role: chat or child.

use std::time::Duration;

use crate::features::chat::fallback::RETURN_AFTER;
use crate::state::session::events::SessionEvent;
use crate::state::session::{CallState, Session, Wakes};
use crate::step::actor::Step;
use crate::turn::reply::{StepOutcome, TakenReply};
use crate::types::model::{Failure, ModelError, ModelReply};
use crate::types::post::{Kind, Post, Preview};
use crate::types::task::Ending;

impl Step<'_, Session> {
    pub(super) fn start_calls(&mut self) {
        if self.call_in(|state| matches!(state, CallState::Queued | CallState::Approved)).is_some() {
            self.follow_config();
            self.run_calls(&self.offered_tools(&self.cx), self.room_now(&self.cx));
        }
    }

    pub(super) fn begin_turn(&mut self) {
        if self.turn.is_some() || self.is_settling() {
            return;
        }
        // Whoever shelved it may have had no right to stop its turn, or to drop the messages behind that.
        let owes_answer = || self.waiting.iter().any(|waiting| waiting.wakes == Wakes::Yes);
        let may_work = if self.child.is_some() { self.is_working_child() } else { !self.shelved || owes_answer() };
        if may_work && self.is_woken(self.cx.now) {
            self.follow_linked_chats();
            if self.child.is_none() {
                self.return_to_own_agent(RETURN_AFTER);
            }
            self.emit(SessionEvent::TurnBegan);
        } else if self.child.is_none() && self.has_backlog() {
            self.file_backlog(self.room_now(&self.cx));
        }
    }

    pub(super) fn take_next_step(&mut self) {
        let is_held =
            self.outage().is_some_and(|outage| self.cx.now < outage.next_try) || self.awaits_rest(self.cx.now);
        if !self.is_between_steps() || is_held || self.is_ownerless() {
            return;
        }
        self.return_to_own_model();
        // What people say during a read-only turn deserves a turn with all the tools.
        if self.trial().is_none() {
            self.read_waiting();
        }
        if let Some(why) = self.obstacle() {
            return self.fail(Ending::Failed, why, None);
        }
        if !self.prepare() {
            return;
        }
        let limit = if self.child.is_some() { self.child_limit() } else { self.chat_limit() };
        self.warn_of_loop();
        if let Some(why) = self.loop_found().or(limit) {
            self.limit_turn(why);
        }
        if let Some(why) = self.agents_limit() {
            return self.halt(Ending::Limited, why);
        }
        self.drop_foreign_reasoning();
        let room = self.room_now(&self.cx);
        self.drop_passages_if_full(room);
        if self.needs_compacting(room) {
            self.compact();
        } else if !self.pick_orders() && !self.look_for_passages() {
            self.request_reply();
        }
    }

    pub(super) fn model_replied(
        &mut self,
        result: Result<ModelReply, ModelError>,
        took: Duration,
        draft: Option<Preview>,
    ) {
        let confirms_takeover = self.awaits_receiver();
        let restates = self.owes_restatement();
        let TakenReply { said, outcome, spent } = match result {
            Ok(reply) => self.take_reply(reply, took),
            Err(error) => {
                self.agent_failed(&error);
                if let Err(error) = self.take_failure(error, self.room_now(&self.cx)) {
                    self.model_failed(&error, draft);
                }
                return;
            }
        };
        if self.child.is_some() {
            let outcome = if restates { self.take_restatement(said, outcome) } else { outcome };
            return self.child_step_ended(outcome);
        }
        if confirms_takeover {
            self.agent_changed();
        }
        if let Some(text) = said {
            let choices = if matches!(outcome, StepOutcome::Answered(_)) { self.trial_choices() } else { Vec::new() };
            let quiet = matches!(outcome, StepOutcome::Calling(_));
            self.say(Post { replaces: draft.clone(), quiet, ..Post::new(Kind::Answer, text).with_choices(choices) });
        }
        // After the answer, as envelopes leave in order.
        self.charge(spent);
        match outcome {
            StepOutcome::Calling(_) | StepOutcome::Retrying => {}
            StepOutcome::Answered(_) if self.trial().is_some() => self.end_trial(),
            StepOutcome::Answered(_) => self.emit(SessionEvent::TurnEnded),
            StepOutcome::Incomplete { why, .. } => self.fail(Ending::Incomplete, why, None),
            StepOutcome::Limited { why } => self.fail(Ending::Limited, why, None),
        }
    }

    pub(super) fn model_failed(&mut self, error: &ModelError, draft: Option<Preview>) {
        if error.kind != Failure::Interrupted && self.fall_back(error) {
            return;
        }
        if self.child.is_some() {
            if !self.wait_for_limit(error) {
                self.wait_or_fail(error);
            }
            return;
        }
        self.fail(Ending::Failed, self.describe_failure(error), draft);
        self.leave_fallback();
        self.return_to_own_agent(Duration::ZERO);
    }

    /// Ends the turn without its answer, and says why to whoever waits for it.
    fn fail(&mut self, ending: Ending, why: String, draft: Option<Preview>) {
        if self.child.is_some() {
            return self.halt(ending, why);
        }
        if self.awaits_receiver() {
            return self.undo_takeover(&why, draft);
        }
        self.announce_failure(ending, &why, draft);
        self.return_unanswered_brief(why);
        self.abandon_turn("The turn failed.");
    }
}
