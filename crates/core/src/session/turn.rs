//! A turn: ask the model, run its calls, and ask again until it has answered.

use std::time::Duration;

use super::Event;
use super::state::{Phase, Session, Wakes};
use crate::actor::Step;
use crate::delegation::{Ending, Outcome};
use crate::effect::Effect;
use crate::place::SessionUpdate;
use crate::ports::models::{Failure, ModelError, Reply};
use crate::post::{Kind, Post, Preview};
use crate::rights::AccessLevel;
use crate::spending::Spent;
use crate::text;
use crate::transcript::{CallId, Message};

/// How often an empty, cut or invalid answer is asked for again.
const MAX_MENDS: u32 = 2;
const MAX_OVERFLOWS: u32 = 3;
/// This many identical steps with identical results are a loop.
const LOOP: usize = 5;
const MAX_CALLS: usize = 64;
/// What a model says when it has nothing to add. Few can be brought to say nothing at all.
pub(super) const SILENCE: &str = "NO_REPLY";

/// What keeps an answer from being final.
struct Flaw {
    why: String,
    /// What the model is told to do about it.
    remedy: &'static str,
    /// The part of the answer that stands.
    keep: String,
}

impl Step<'_, Session> {
    pub(super) fn begin_turn(&mut self) {
        let working = self.child.as_ref().map_or(!self.shelved, |child| matches!(child.phase, Phase::Working));
        let woken = self.waiting[..self.readable()].iter().any(|waiting| waiting.wakes != Wakes::No);
        match (&self.turn, working && woken) {
            (None, true) => self.emit(Event::TurnBegan),
            (None, false) if self.child.is_none() => self.file_unread(),
            _ => {}
        }
    }

    pub(super) fn take_next_step(&mut self) {
        let at_edge = self.turn.as_ref().is_some_and(|turn| turn.thinking.is_none() && turn.calls.is_empty());
        if !at_edge || self.is_shrinking() {
            return;
        }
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
        if let Some(why) = self.limit_reached() {
            self.wrap_up(why);
        }
        if self.needs_shrinking() {
            return self.shrink();
        }
        let effect = self.effect(if self.agent.is_outside(self.cx.settings) { Effect::Prompt } else { Effect::Think });
        self.emit(Event::Thinking(Some(effect)));
    }

    fn obstacle(&self) -> Option<String> {
        let (settings, agent) = (self.cx.settings, &self.agent);
        match self.cx.least_access_level(self.people()) {
            AccessLevel::Stranger => Some("The person who asked is no longer let in.".into()),
            AccessLevel::Allowed if agent.is_outside(settings) => {
                Some("Outside agents are for trusted people only.".into())
            }
            _ if !settings.profiles.contains_key(&agent.profile) => {
                Some(format!("The profile `{}` is no longer in the config. `/handoff` to another.", agent.profile))
            }
            _ => None,
        }
    }

    fn limit_reached(&self) -> Option<String> {
        let (turn, settings) = (self.turn.as_ref()?, self.cx.settings);
        if turn.recent.iter().filter(|step| Some(*step) == turn.recent.first()).count() >= LOOP {
            return Some(format!("It was in a loop: the same call gave the same result {LOOP} times."));
        }
        let most = settings.limits.turn_steps;
        match &self.child {
            Some(child) => child.used.reached(&settings.budgets.child).map(|limit| format!("Its budget is {limit}.")),
            None => (turn.steps >= most).then(|| format!("A turn has a limit of {most} steps.")),
        }
    }

    /// Gives the model one last step, to say what it has.
    pub(super) fn wrap_up(&mut self, why: String) {
        match &self.turn {
            Some(turn) if turn.limit.is_none() => self.emit(Event::LastStep(why)),
            Some(_) => {}
            None => self.halt(Ending::Limited, why),
        }
    }

    pub(super) fn thought(&mut self, result: Result<Reply, ModelError>, took: Duration, draft: Option<Preview>) {
        let Reply { mut message, truncated, usage } = match result {
            Ok(reply) => reply,
            Err(error) => return self.model_failed(&error, draft),
        };
        let last_step = self.turn.as_ref().and_then(|turn| turn.last_step.clone());
        message.calls.truncate(if last_step.is_some() { 0 } else { MAX_CALLS });
        (self.last_call + 1..).zip(&mut message.calls).for_each(|(id, call)| call.id = CallId(id));
        if message.text.trim().is_empty() {
            message.text.clear();
        }
        let price = self.turn.as_ref().and_then(|turn| self.cx.settings.models.get(&turn.asked)?.price);
        let spent = Spent::step(took, usage, price.filter(|_| !self.agent.is_outside(self.cx.settings)));
        let (text, calls) = (message.text.clone(), message.calls.clone());
        let confirms_takeover = self.trial().is_some_and(|trial| trial.undo.is_some());
        self.emit(Event::Replied { message, spent });
        if confirms_takeover {
            self.update_standing_file(None);
        }
        let silent = text.is_empty() || text.trim().trim_matches(['.', '`', '*']) == SILENCE;
        if self.child.is_none() && !silent {
            self.say(Post { replaces: draft, ..Post::new(Kind::Answer, &text) });
        }
        match (calls.last(), last_step) {
            (Some(call), _) => self.report_progress(&call.summary()),
            (None, Some(why)) => self.fail(Ending::Limited, why, None),
            (None, None) => self.answered_with(if silent { "" } else { &text }, truncated),
        }
    }

    fn answered_with(&mut self, text: &str, truncated: bool) {
        let Some(turn) = &self.turn else { return };
        let answer = format!("{}{text}", turn.partial);
        let flaw = if truncated {
            let why = "Its answer was cut off by the output limit.".into();
            Some(Flaw { why, remedy: "Go on from exactly where it stops.", keep: answer.clone() })
        } else if answer.is_empty() && (turn.expects_answer || !turn.owed.is_empty()) {
            Some(Flaw {
                why: "Its answer was empty.".into(),
                remedy: "Answer now, in plain text.",
                keep: String::new(),
            })
        } else {
            self.check_schema(&answer).err().map(|mismatch| Flaw {
                why: format!("Its answer is invalid: {mismatch}"),
                remedy: "Answer again, with that JSON alone.",
                keep: String::new(),
            })
        };
        match flaw {
            Some(Flaw { why, remedy, keep }) if turn.mends < MAX_MENDS => {
                self.emit(Event::Mending { keep });
                self.emit(Event::Noted(format!("[{} {remedy}]", why.replacen("Its", "Your", 1))));
            }
            Some(Flaw { why, .. }) if self.child.is_some() => {
                self.end_child(Outcome { text: answer, ..Outcome::new(Ending::Incomplete, why) })
            }
            Some(Flaw { why, .. }) => self.fail(Ending::Incomplete, why, None),
            None if self.trial().is_some() => self.end_trial(),
            // A steer that came during the last step is read before the child ends.
            None if self.child.is_some() && self.waiting.iter().any(|waiting| waiting.wakes == Wakes::Yes) => {}
            None if self.child.is_some() => self.end_child(Outcome { text: answer, ..Outcome::new(Ending::Done, "") }),
            None => self.emit(Event::TurnEnded),
        }
    }

    fn model_failed(&mut self, error: &ModelError, draft: Option<Preview>) {
        let replaced = self.turn.as_ref().is_some_and(|turn| turn.asked != self.agent.model);
        self.emit(Event::Thinking(None));
        if replaced {
            return;
        }
        if error.kind == Failure::Overflow && self.turn.as_ref().is_some_and(|turn| turn.overflows < MAX_OVERFLOWS) {
            return self.emit(Event::Overflowed { room: self.room_after_overflow() });
        }
        let suspect = |message: &Message| match message {
            Message::User { images, .. } => !images.is_empty(),
            Message::Assistant(assistant) => assistant.reasoning.is_some(),
            Message::Tool(_) => false,
        };
        if error.kind == Failure::Refused && self.context.iter().any(suspect) {
            return self.emit(Event::Simplified);
        }
        if let Some(model) = self.next_fallback(self.cx.settings) {
            self.log(format!("{} failed ({error}); falling back to {model}", self.agent.model));
            return self.emit(Event::FellBack(model));
        }
        // A child's failure reaches its parent's model, which is shown routes and never models.
        let who = if self.child.is_some() {
            "Its model".into()
        } else {
            text::inline(&self.agent.describe(self.cx.settings), 120)
        };
        let cause = error.cause.trim_end_matches('.');
        let cause = if self.child.is_some() { text::line(cause, 400) } else { text::inline(cause, 400) };
        self.fail(Ending::Failed, format!("{who} did not answer: {cause}."), draft);
    }

    /// Ends the turn without its answer, and says why to whoever waits for it.
    fn fail(&mut self, ending: Ending, why: String, draft: Option<Preview>) {
        if self.child.is_some() {
            return self.halt(ending, why);
        }
        if self.trial().is_some_and(|trial| trial.undo.is_some()) {
            return self.undo_takeover(&why, draft);
        }
        let text = match ending {
            Ending::Failed => why.clone(),
            _ => format!("{} did not finish. {why}", text::inline(&self.agent.describe(self.cx.settings), 120)),
        };
        self.say(Post { replaces: draft, ..Post::failure(text) });
        self.return_unanswered_brief(why);
        self.abandon_turn("The turn failed.");
    }

    /// Drops whatever the turn has under way, closes its calls, and posts the results that it was to answer for.
    pub(super) fn abandon_turn(&mut self, why: &str) {
        let Some(turn) = self.turn.clone() else { return };
        self.stop_thinking();
        self.abandon_calls(why);
        self.abandon_briefings();
        turn.owed.into_iter().for_each(|(place, post)| self.post(&place, post));
        if turn.trial.is_some_and(|trial| trial.undo.is_some()) {
            self.emit(Event::TakeoverUndone);
        }
        self.emit(Event::TurnEnded);
    }

    pub(super) fn stop_thinking(&mut self) {
        if let Some(effect) = self.thinking() {
            self.cancel(effect);
            self.emit(Event::Thinking(None));
            if self.agent.is_outside(self.cx.settings) {
                self.note(SessionUpdate::Withdraw);
            }
        }
    }

    /// Posts in this session's own name.
    pub(super) fn say(&mut self, mut post: Post) {
        let signature = match (&self.child, &self.side) {
            (Some(child), _) => Some(format!("Child {}", child.assignment.number)),
            (_, Some(side)) if side.guest => Some(text::inline(self.agent.profile.as_str(), 60)),
            _ => None,
        };
        if let Some(signature) = signature {
            (post.text, post.author) = (format!("**{signature}:**\n\n{}", post.text), Some(self.id().clone()));
        }
        match self.turn.as_ref().and_then(|turn| turn.thread.clone()) {
            Some(thread) => self.post(&thread, post),
            None => self.note(SessionUpdate::Post(post)),
        }
    }
}
