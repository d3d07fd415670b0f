//! People and models ask for the same things in the same way, and differ only in where the answer goes.

use serde::{Deserialize, Serialize};

use crate::base::ids::{PlaceId, SessionId};
use crate::types::transcript::CallId;

/// Who waits for the answer to a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ReplyTo {
    Person(PlaceId),
    Call(SessionId, CallId),
}

/// Markdown for a [`ReplyTo`]: what was done, or why not.
pub type Answer = Result<String, String>;
