//! Language models, by name.

use async_trait::async_trait;

use crate::base::ids::ModelName;
use crate::ports::adapter::File;
use crate::types::model::ModelReply;
use crate::types::spending::Spent;
use crate::types::tool::ToolSpec;
use crate::types::transcript::Message;

pub use crate::types::model::{Failure, ModelError, ModelReply as Reply};

#[async_trait]
pub trait Models: Send + Sync {
    /// Streams one reply, with time-outs and retries. Dropping the future drops the request.
    async fn complete(&self, request: &Request, watcher: &dyn Watcher) -> Result<ModelReply, ModelError>;

    async fn transcribe(&self, model: &ModelName, audio: File) -> Result<String, ModelError>;
}

/// A provider's own search of the web.
#[async_trait]
pub trait WebSearcher: std::fmt::Debug + Send + Sync {
    /// What it found, with its sources, and what that cost.
    async fn search(&self, query: &str) -> Result<(String, Spent), ModelError>;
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
    /// It is asked again after an outage. Of all such requests, one at a time finds out whether that is over.
    pub after_outage: bool,
}
