//! The shape of a tool that the core provides. Every word of its description is paid for at each step.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::types::reply_to::ReplyTo;
use crate::types::schema::Schema;
use crate::types::tool::ToolSpec;
use crate::types::transcript::{ToolCall, ToolResult};

/// How a call goes on, or why it was refused.
pub(crate) type Begun = Result<CallState, String>;

pub(crate) trait Tool: Sync {
    /// Asked for once.
    fn spec(&self) -> ToolSpec;

    fn is_offered(&self, session: &Session, cx: &Context<'_>) -> bool;

    /// Fits the spec to one session.
    fn tailor(&self, spec: ToolSpec, _session: &Session, _cx: &Context<'_>) -> ToolSpec {
        spec
    }

    /// Its calls may run beside others even if it is not read-only.
    fn is_concurrent(&self) -> bool {
        false
    }

    fn begin(&self, session: &mut Step<'_, Session>, call: &ToolUse<'_>) -> Begun;
}

/// A call that is about to begin.
pub(crate) struct ToolUse<'a> {
    pub call: &'a ToolCall,
    /// A person has allowed it.
    pub approved: bool,
    /// Bytes for messages in the model's window.
    pub room: usize,
}

impl ToolUse<'_> {
    pub fn asker(&self, session: &Session) -> ReplyTo {
        ReplyTo::Call(session.id().clone(), self.call.id)
    }

    /// For a call that is over as soon as it has begun.
    pub fn ended(&self, text: String) -> CallState {
        CallState::Ended(ToolResult { call: self.call.id, text, failed: false, image: None })
    }
}

impl ToolCall {
    pub(crate) fn arguments<T: DeserializeOwned>(&self) -> Result<T, String> {
        let json = if self.arguments.trim().is_empty() { "{}" } else { &self.arguments };
        serde_json::from_str(json)
            .map_err(|error| format!("The arguments of {} are wrong: {error}. Mend them and call again.", self.name))
    }

    pub(crate) fn required_text(&self, name: &str) -> Result<String, String> {
        let given: Value = self.arguments()?;
        let text = given[name].as_str().filter(|text| !text.trim().is_empty());
        text.map(str::to_owned).ok_or_else(|| format!("{} needs `{name}`, a string.", self.name))
    }
}

impl ToolSpec {
    pub(crate) fn new(name: &str, description: &str, properties: Value, required: &[&str]) -> Self {
        ToolSpec {
            name: name.into(),
            description: description.into(),
            parameters: Schema::new(&json!({"type": "object", "properties": properties, "required": required})),
            ..ToolSpec::default()
        }
    }
}
