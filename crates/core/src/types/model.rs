//! What a model answers, or why it did not.

use serde::{Deserialize, Serialize};

use crate::types::transcript::{Assistant, Usage};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelReply {
    pub message: Assistant,
    /// The output limit ended it. It has no calls, since the last may be incomplete.
    pub truncated: bool,
    /// Estimated where the provider gave none.
    pub usage: Usage,
    /// The part of the input that was written to a prompt cache.
    pub cache_written: u64,
    /// How often the provider searched the web for it.
    pub searches: u64,
    /// What the provider says that it charged, in millionths of a US dollar.
    pub charged: Option<u64>,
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
    /// Still down, out of reach or rate limited after the retries. That passes by itself.
    Away,
    /// Its reply kept stalling or breaking off.
    Unavailable,
    /// The key was refused, or the account is empty. A person can mend that.
    Account,
    /// The model's name or the request was refused.
    Refused,
    /// The process that made the request is gone.
    Interrupted,
}
