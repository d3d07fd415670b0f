//! The tool that searches a session's journal, and those that it was handed from.

use serde_json::json;

use crate::base::ids::EffectId;
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::turn::window;
use crate::types::job::Job;
use crate::types::tool::ToolSpec;

const MAX_RECALL_BYTES: usize = 6_000;

pub(crate) struct RecallTool;

impl Tool for RecallTool {
    fn spec(&self) -> ToolSpec {
        let description = "Search all of this conversation by keywords, including what is no longer in your context.";
        let properties = json!({"query": {"type": "string"}});
        ToolSpec { read_only: true, ..ToolSpec::new("recall", description, properties, &["query"]) }
    }

    fn is_offered(&self, _: &Session, _: &Context<'_>) -> bool {
        true
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let query = tool_use.call.required_text("query")?;
        let sessions = [session.id()].into_iter().chain(&session.lineage).rev().cloned().collect();
        let max_bytes = window::result_cap(tool_use.room).min(MAX_RECALL_BYTES);
        Ok(CallState::Running(session.effect(Job::Recall { sessions, query, max_bytes })))
    }
}

impl Step<'_, Session> {
    pub(crate) fn recalled(&mut self, effect: EffectId, found: Result<String, String>) {
        if let Some(call) = self.call_running(effect) {
            self.end_call(call.id, found);
        }
    }
}
