//! Outside agents, which keep their own state and run their own tools.

use async_trait::async_trait;

use crate::base::ids::SessionId;
use crate::types::model::ModelReply;
use crate::types::tool::ToolSpec;
use crate::types::transcript::{Image, ToolCall};
use crate::types::workspace::Workspace;

pub use crate::types::outside::{AgentNews, Deed, DeedKind};

#[async_trait]
pub trait Agents: Send + Sync {
    /// One turn of the agent that `prompt.workspace.profile` names, and returns its final text with the
    /// spending that it has not yet told of. A turn that was refused,
    /// cut short or lost with its process is an error. Dropping the future cancels the turn.
    async fn prompt(&self, prompt: &Prompt, host: &dyn Host) -> Result<ModelReply, AgentError>;

    /// The session has ended: stops its agent's process.
    async fn release(&self, session: &SessionId);
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prompt {
    pub session: SessionId,
    pub workspace: Workspace,
    /// What an agent that does not yet know this session is told before `text`. May be empty.
    pub briefing: String,
    pub text: String,
    pub images: Vec<Image>,
    /// See [`AgentNews::Remembers`]. An agent that can load it needs no briefing.
    pub memory: Option<String>,
    /// Baton's own. [`Host::call`] answers one that is read-only. Any other ends the turn, as the reply's call.
    pub tools: Vec<ToolSpec>,
}

/// What an agent can ask of us during a turn.
#[async_trait]
pub trait Host: Send + Sync {
    fn text(&self, more: &str);

    /// One line on what it has begun to do.
    fn activity(&self, line: &str);

    async fn tell(&self, news: AgentNews);

    /// Asks the person, showing all of `what`. Waits for their answer.
    async fn permit(&self, what: &str) -> bool;

    /// Runs one of the prompt's read-only tools.
    async fn call(&self, call: ToolCall) -> Result<String, String>;
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct AgentError(pub String);
