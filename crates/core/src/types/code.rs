//! The codes that people type to be let in, or to move a session.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::{PlaceId, SessionId, digest};
use crate::base::time::Time;
use crate::types::person::Requester;

pub(crate) const TICKET_LIFETIME: Duration = Duration::from_secs(600);

/// The digest of a code. The code itself is only ever in the message that shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Code(String);

impl Code {
    pub fn of(typed: &str) -> Self {
        Code(digest(&typed.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()))
    }
}

/// Leave to move a session.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ticket {
    pub code: Code,
    pub session: SessionId,
    pub owner: Requester,
    pub from: PlaceId,
    pub expires: Time,
}
