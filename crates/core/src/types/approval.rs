//! Something that waits for a person's yes or no.

use serde::{Deserialize, Serialize};

use crate::base::ids::SessionId;
use crate::base::time::Time;
use crate::types::code::Ticket;
use crate::types::person::Requester;
use crate::types::post::Preview;
use crate::types::task_record::Offer;
use crate::types::transcript::CallId;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Approval {
    pub(crate) number: u32,
    pub(crate) owner: Requester,
    pub(crate) expires: Time,
    pub(crate) matter: Matter,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reminder: Option<Time>,
    /// The message that asks, once it is posted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<Preview>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Matter {
    Call { session: SessionId, call: CallId, what: String },
    ForgetSession(SessionId),
    ForgetSpace,
    MoveHere(Ticket),
    Offer { offer: Offer, tasks: Vec<SessionId> },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Approve,
    /// This request, and the rest of its task's.
    ApproveTask,
    Deny,
}

impl Approval {
    pub(crate) fn offer(&self) -> Option<(&Offer, &[SessionId])> {
        if let Matter::Offer { offer, tasks } = &self.matter { Some((offer, tasks)) } else { None }
    }

    /// It is about this session, or one of its children.
    pub(crate) fn is_about(&self, family: &str) -> bool {
        let offered = self.offer().into_iter();
        let offered = offered.flat_map(|(offer, tasks)| tasks.iter().chain(offer.brief.iter().map(|(from, _)| from)));
        offered.chain(self.session()).any(|session| session.family() == family)
    }

    pub(crate) fn session(&self) -> Option<&SessionId> {
        if let Matter::Call { session, .. } = &self.matter { Some(session) } else { None }
    }
}
