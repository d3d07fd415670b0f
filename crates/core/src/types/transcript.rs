//! A conversation as models see it, neutral between providers.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::base::ids::ModelName;
use crate::base::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// A person's words, or a framed report or note.
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    Assistant(Assistant),
    /// The result of a call in the assistant message before it. Results follow in the order of the calls.
    Tool(ToolResult),
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Message::User { text: text.into(), images: Vec::new() }
    }

    /// As a line of a log or a summary, in about `max` bytes.
    pub fn summary(&self, max: usize) -> String {
        let whole = match self {
            Message::User { text, .. } => format!("user: {text}"),
            Message::Assistant(assistant) => {
                let said = (!assistant.text.is_empty()).then(|| format!("assistant: {}", assistant.text));
                said.into_iter().chain(assistant.calls.iter().map(ToolCall::summary)).collect::<Vec<_>>().join("\n")
            }
            Message::Tool(result) => result.summary(),
        };
        text::clip(&whole, max).into_owned()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Assistant {
    /// What people may read: no reasoning and no tool syntax.
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
}

/// Signed or encrypted reasoning, which only the endpoint that made it can read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Reasoning {
    pub model: ModelName,
    /// Whatever the provider's client needs to send it back, and to tell when it must not.
    pub opaque: serde_json::Value,
}

/// Numbers a session's tool calls. Each provider's client derives the id on the wire from it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct CallId(pub u64);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ToolCall {
    /// A provider's client leaves this 0; the session numbers the calls.
    pub id: CallId,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ToolResult {
    pub call: CallId,
    pub text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// Models are shown it in a user message after the step's results, which every provider takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
}

impl ToolCall {
    pub fn summary(&self) -> String {
        format!("→ {} {}", self.name, self.arguments)
    }
}

impl ToolResult {
    pub fn summary(&self) -> String {
        format!("{} {}", if self.failed { "✗" } else { "←" }, self.text)
    }
}

/// A picture in the workspace. The journal holds its path; the runtime loads the bytes for each request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Image {
    pub path: String,
    pub media_type: String,
    /// Empty when the file is gone or the model cannot see: a client then sends a placeholder.
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Usage {
    /// All that was read, cached or not.
    pub input: u64,
    /// The part of `input` that came from a prompt cache.
    pub cached: u64,
    pub output: u64,
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Usage) {
        self.input = self.input.saturating_add(more.input);
        self.cached = self.cached.saturating_add(more.cached);
        self.output = self.output.saturating_add(more.output);
    }
}
