//! The tool that sends a workspace file to the chat.

use serde_json::json;

use crate::base::ids::EffectId;
use crate::base::text;
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::job::Job;
use crate::types::post::{Enclosure, Post};
use crate::types::tool::ToolSpec;

pub(crate) struct SendFileTool;

impl Tool for SendFileTool {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new("send_file", "Send a workspace file to the chat.", json!({"path": {"type": "string"}}), &["path"])
    }

    fn is_offered(&self, session: &Session, cx: &Context<'_>) -> bool {
        session.agent.has_tool("read_file", cx.settings)
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let path = tool_use.call.required_text("path")?;
        Ok(CallState::Running(session.effect(Job::CheckFile { workspace: session.workspace(), path })))
    }
}

impl Step<'_, Session> {
    pub(crate) fn file_checked(&mut self, effect: EffectId, checked: Result<(), String>) {
        let Some(call) = self.call_running(effect) else { return };
        let answer = checked.and_then(|()| call.required_text("path")).map(|path| {
            let caption = Post::notice(format!("📎 {}", text::inline(&path, 200)));
            self.say(Post { file: Some(Enclosure::File { workspace: self.workspace(), path }), ..caption });
            "The file is on its way.".into()
        });
        self.end_call(call.id, answer);
    }
}
