//! People and models ask for the same things in the same way, and differ only in where the answer goes.

use serde::{Deserialize, Serialize};

use crate::base::ids::RequestId;
use crate::base::ids::{PlaceId, SessionId};
use crate::base::time::Time;
use crate::types::transcript::CallId;

/// Who waits for the answer to a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ReplyTo {
    Person(PlaceId),
    Call(SessionId, CallId),
    Program(ReturnAddress),
}

impl ReplyTo {
    pub(crate) fn is_model(&self) -> bool {
        matches!(self, ReplyTo::Call(..))
    }
}

/// Where a program finds its answer: in a record that this place writes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReturnAddress {
    pub place: PlaceId,
    pub id: RequestId,
    /// Tells a repeat from another request with the same id.
    pub fingerprint: String,
    /// After this nobody looks for the answer, so the chat is told of a refusal.
    pub awaited_until: Time,
    pub kept_until: Time,
}

/// Markdown for a [`ReplyTo`]: what was done, or why not.
pub type Answer = Result<String, String>;
