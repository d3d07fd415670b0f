//! The tool by which a child puts a question to the person, and waits.

use serde_json::json;

use crate::base::text;
use crate::base::time::{self, Time};
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::post::Post;
use crate::types::tool::ToolSpec;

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
        let question = text::inline(&question, MAX_QUESTION_CHARS);
        let patience = session.cx.settings.limits.approval_timeout;
        let number = session.child.as_ref().map(|child| child.assignment.number.clone()).unwrap_or_default();
        let how = format!("Reply to this, or send `/agents steer {number} ANSWER`, within {}.", time::spoken(patience));
        let mention = session.people().first().filter(|_| session.group).map(|who| who.person.clone());
        session.say(Post { mention, ..Post::notice(format!("❓ {question}\n\n{how}")) });
        Ok(CallState::Asking { until: session.cx.now + patience })
    }
}

impl Session {
    pub(crate) fn question_deadline(&self) -> Option<Time> {
        self.calls()
            .iter()
            .filter_map(|call| if let CallState::Asking { until } = call.state { Some(until) } else { None })
            .min()
    }
}

impl Step<'_, Session> {
    pub(crate) fn expire_questions(&mut self) {
        let now = self.cx.now;
        while let Some(call) = self.call_in(|state| matches!(state, CallState::Asking { until } if *until <= now)) {
            let advice = "Nobody answered in time. Go on with your best guess, and say that it is one.";
            self.end_call(call.id, Ok(advice.into()));
        }
    }
}
