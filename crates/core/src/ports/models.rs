//! Language models, by name.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::ids::ModelName;
use crate::ports::adapter::File;
use crate::ports::tools::ToolSpec;
use crate::transcript::{Assistant, Message, Usage};

#[async_trait]
pub trait Models: Send + Sync {
    /// Streams one reply, with time-outs and retries. Dropping the future drops the request.
    async fn complete(&self, request: &Request, watcher: &dyn Watcher) -> Result<Reply, ModelError>;

    async fn transcribe(&self, model: &ModelName, audio: File) -> Result<String, ModelError>;
}

/// Follows a reply as it is written.
pub trait Watcher: Send + Sync {
    /// More of what will be [`Assistant::text`].
    fn text(&self, more: &str);

    /// The attempt failed and another begins: forget the text so far.
    fn restart(&self);
}

/// For a reply that nobody follows.
pub struct Unwatched;

impl Watcher for Unwatched {
    fn text(&self, _more: &str) {}
    fn restart(&self) {}
}

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub model: ModelName,
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// Every call has its result. Neighbours may share a role, and the history may hold calls of tools that are not
    /// in `tools`, or reasoning of other models: the client mends what its provider would refuse.
    pub messages: Vec<Message>,
    /// The same for requests that share a prefix.
    pub cache_key: String,
    /// A person is waiting, so it goes ahead of children at a busy endpoint.
    pub urgent: bool,
    /// Something else can take over, so give up after one quick retry.
    pub impatient: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub message: Assistant,
    /// The output limit ended it. It has no calls, since the last may be incomplete.
    pub truncated: bool,
    /// Estimated where the provider gave none.
    pub usage: Usage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{cause}")]
pub struct ModelError {
    pub kind: Failure,
    /// A short clause for people, with the status and the provider's words: `the key was refused (401: bad key)`.
    pub cause: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// The request does not fit the model's window.
    Overflow,
    /// Still down, stalled, rate limited or breaking off after the retries.
    Unavailable,
    /// The key, the model's name or the request was refused.
    Refused,
}
