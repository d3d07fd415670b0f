//! Takes a model's reply, or its failure, and says what came of the step.

use std::time::Duration;

use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Waiting};
use crate::step::actor::Step;
use crate::types::model::{Failure, ModelError, ModelReply};
use crate::types::spending::Spent;
use crate::types::transcript::{CallId, Message, ToolCall};

/// How often an empty, cut or invalid answer is asked for again.
const MAX_RETRIES: u32 = 2;
const MAX_OVERFLOWS: u32 = 3;
/// The turn itself may be what brings the process down.
const MAX_INTERRUPTIONS: u32 = 5;
const MAX_CALLS: usize = 128;
/// What a model says when it has nothing to add. Few can be brought to say nothing at all.
pub const SILENCE: &str = "NO_REPLY";

pub(crate) enum StepOutcome {
    /// The model has called tools. This is the last call, as a line of a log.
    Calling(String),
    /// The model is to be asked again.
    Retrying,
    /// The whole answer. It is empty where the model was free to say nothing.
    Answered(String),
    /// The retries are used up.
    Incomplete { why: String, answer: String },
    /// That was the last step that a limit allowed.
    Limited { why: String },
}

pub(crate) struct TakenReply {
    /// What the model wrote for people in this step.
    pub said: Option<String>,
    pub outcome: StepOutcome,
    pub spent: Spent,
}

/// What keeps an answer from being final.
pub(crate) struct Flaw {
    pub why: String,
    /// What the model is told to do about it.
    pub remedy: &'static str,
    /// The part of the answer that stands.
    pub keep: String,
}

impl Flaw {
    pub fn empty() -> Self {
        Flaw { why: "Its answer was empty.".into(), remedy: "Answer now, in plain text.", keep: String::new() }
    }
}

impl Step<'_, Session> {
    pub(crate) fn take_reply(&mut self, reply: ModelReply, took: Duration) -> TakenReply {
        let price = self.turn.as_ref().and_then(|turn| self.cx.settings.models.get(&turn.asked)?.price);
        let spent = Spent::step(took, &reply, price.filter(|_| !self.agent.is_outside(self.cx.settings)));
        let ModelReply { mut message, truncated, .. } = reply;
        let last_step = self.turn.as_ref().and_then(|turn| turn.last_step.clone());
        message.calls.retain(|_| last_step.is_none());
        if message.calls.len() > MAX_CALLS {
            let text = format!(
                "[Of your {} calls, those after the limit of {MAX_CALLS} were not run. Make them again.]",
                message.calls.len()
            );
            self.queue(Waiting { text, ..Waiting::default() });
            message.calls.truncate(MAX_CALLS);
        }
        (self.last_call + 1..).zip(&mut message.calls).for_each(|(id, call)| call.id = CallId(id));
        if message.text.trim().is_empty() {
            message.text.clear();
        }
        // An empty reply never enters the context.
        message.reasoning.take_if(|_| message.text.is_empty() && message.calls.is_empty());
        let said = Some(without_silence(&message.text)).filter(|text| !text.trim().is_empty());
        let chose_silence = message.text.contains(SILENCE) && self.turn.as_ref().is_some_and(|turn| turn.unnamed);
        let last_call = message.calls.last().map(ToolCall::activity);
        self.emit(SessionEvent::Replied { message, spent });

        let outcome = match (last_call, last_step) {
            (Some(call), _) => StepOutcome::Calling(call),
            (None, Some(why)) => StepOutcome::Limited { why },
            (None, None) => self.judge_answer(said.as_deref().unwrap_or_default(), truncated, chose_silence),
        };
        TakenReply { said, outcome, spent }
    }

    fn judge_answer(&mut self, text: &str, truncated: bool, chose_silence: bool) -> StepOutcome {
        let partial = self.turn.as_ref().map_or("", |turn| &turn.partial);
        let answer = format!("{partial}{text}");
        let owes_answer =
            self.turn.as_ref().is_some_and(|turn| (turn.expects_answer && !chose_silence) || !turn.owed.is_empty());
        let flaw = if truncated {
            let why = "Its answer was cut off by the output limit.".into();
            Flaw { why, remedy: "Go on from exactly where it stops.", keep: answer.clone() }
        } else if answer.is_empty() && owes_answer {
            Flaw::empty()
        } else {
            return StepOutcome::Answered(answer);
        };
        self.reject_answer(answer, flaw)
    }

    pub(crate) fn reject_answer(&mut self, answer: String, Flaw { why, remedy, keep }: Flaw) -> StepOutcome {
        if self.turn.as_ref().is_none_or(|turn| turn.mends >= MAX_RETRIES) {
            return StepOutcome::Incomplete { why, answer };
        }
        self.emit(SessionEvent::Mending { keep });
        self.emit(SessionEvent::Noted(format!("[{} {remedy}]", why.replacen("Its", "Your", 1))));
        StepOutcome::Retrying
    }

    /// Has the model asked again, or gives the error back where that would mend nothing.
    pub(crate) fn take_failure(&mut self, error: ModelError, room: usize) -> Result<(), ModelError> {
        // A reload may have taken its model away between the commit and the request.
        let has_left_config =
            error.kind == Failure::Refused && !self.cx.settings.models.contains_key(&self.agent.model);
        let replaced = has_left_config || self.turn.as_ref().is_some_and(|turn| turn.asked != self.agent.model);
        self.emit(SessionEvent::Thinking(None));
        if replaced {
            return Ok(());
        }
        let suspect = |message: &Message| match message {
            Message::User { images, .. } => !images.is_empty(),
            Message::Assistant(assistant) => assistant.reasoning.is_some(),
            Message::Tool(_) => false,
        };
        match error.kind {
            Failure::Overflow if self.turn.as_ref().is_some_and(|turn| turn.overflows < MAX_OVERFLOWS) => {
                self.emit(SessionEvent::Overflowed { room: self.size_from(0, room) * 2 / 3 });
            }
            Failure::Interrupted
                if self.turn.as_ref().is_some_and(|turn| turn.interruptions + 1 < MAX_INTERRUPTIONS) =>
            {
                self.emit(SessionEvent::Interrupted)
            }
            Failure::Refused if self.context.iter().any(suspect) => self.emit(SessionEvent::Simplified),
            _ => return Err(error),
        }
        Ok(())
    }
}

/// Models also put the word on a line of its own, or at the end, beside what they do have to say.
fn without_silence(text: &str) -> String {
    if !text.contains(SILENCE) {
        return text.into();
    }
    let is_decoration = |c: char| c.is_whitespace() || ".`*".contains(c);
    let spoken = Vec::from_iter(text.lines().filter(|line| line.trim_matches(is_decoration) != SILENCE)).join("\n");
    let after_sentence =
        spoken.trim_end().strip_suffix(SILENCE).filter(|before| before.trim_end().ends_with(['.', '!', '?']));
    after_sentence.unwrap_or(&spoken).trim().into()
}
