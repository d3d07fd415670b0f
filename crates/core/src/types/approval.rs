//! Something that waits for a person's yes or no.

use serde::{Deserialize, Serialize};

use crate::base::ids::SessionId;
use crate::base::time::Time;
use crate::types::code::Ticket;
use crate::types::person::Requester;
use crate::types::transcript::CallId;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Approval {
    pub(crate) number: u32,
    pub(crate) owner: Requester,
    pub(crate) expires: Time,
    pub(crate) matter: Matter,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Matter {
    Call { session: SessionId, call: CallId, what: String },
    ForgetSession(SessionId),
    ForgetSpace,
    MoveHere(Ticket),
}

impl Approval {
    pub(crate) fn session(&self) -> Option<&SessionId> {
        if let Matter::Call { session, .. } = &self.matter { Some(session) } else { None }
    }
}
