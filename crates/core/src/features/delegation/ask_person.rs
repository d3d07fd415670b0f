//! The tool by which a child puts a question to the person, and waits.

use serde_json::json;

use crate::base::text;
use crate::base::time::{self, Time};
use crate::state::session::events::SessionEvent;
use crate::state::session::{Call, CallState, Session};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::post::Post;
use crate::types::tool::ToolSpec;
use crate::types::transcript::ToolCall;

const MAX_QUESTION_CHARS: usize = 3_000;

pub(crate) struct AskPersonTool;

impl Tool for AskPersonTool {
    fn spec(&self) -> ToolSpec {
        let description = "Ask the person for a fact that you cannot find, and wait.";
        ToolSpec::new("ask_person", description, json!({"question": {"type": "string"}}), &["question"])
    }

    fn is_offered(&self, session: &Session, cx: &Context<'_>) -> bool {
        session.child.is_some() && !cx.is_one_shot(&session.home)
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let question = tool_use.call.required_text("question")?;
        if question.chars().count() > MAX_QUESTION_CHARS {
            return Err(format!(
                "Nobody was asked: a question has at most {MAX_QUESTION_CHARS} characters. Ask in fewer."
            ));
        }
        let patience = session.cx.settings.limits.child_approval_timeout;
        let now = session.cx.now;
        session.put_question("❓", &question, now + patience);
        Ok(CallState::Asking { until: now + patience, reminder: Some(now + patience / 2) })
    }
}

impl Session {
    pub(crate) fn question_deadline(&self) -> Option<Time> {
        let next = |call: &Call| match call.state {
            CallState::Asking { until, reminder } => Some(reminder.unwrap_or(until)),
            _ => None,
        };
        self.calls().iter().filter_map(next).min()
    }
}

impl Step<'_, Session> {
    fn put_question(&mut self, lead: &str, question: &str, until: Time) {
        let question = text::inline(question, MAX_QUESTION_CHARS);
        let number = self.child.as_ref().map(|child| child.assignment.number.clone()).unwrap_or_default();
        let left = time::spoken(until.since(self.cx.now));
        let how = format!("Reply to this, or send `/agents steer {number} ANSWER`, within {left}.");
        let mention = self.people().first().filter(|_| self.group).map(|who| who.person.clone());
        self.say(Post { mention, ..Post::notice(format!("{lead} {question}\n\n{how}")) });
    }

    pub(super) fn remind_of_question(&mut self, call: &ToolCall) {
        if let Some(&CallState::Asking { until, .. }) = self.state_of(call.id) {
            self.put_question("⏰ Still open:", &call.required_text("question").unwrap_or_default(), until);
        }
    }

    pub(crate) fn expire_questions(&mut self) {
        let now = self.cx.now;
        if self.question_deadline().is_none_or(|at| now < at) {
            return;
        }
        for Call { call, state } in self.calls().to_vec() {
            match state {
                CallState::Asking { until, .. } if until <= now => {
                    let advice = "Nobody answered in time. Go on with your best guess, and say that it is one.";
                    self.end_call(call.id, Ok(advice.into()));
                }
                CallState::Asking { until, reminder: Some(at) } if at <= now => {
                    self.remind_of_question(&call);
                    self.emit(SessionEvent::CallChanged {
                        call: call.id,
                        state: CallState::Asking { until, reminder: None },
                    });
                }
                _ => {}
            }
        }
    }
}
