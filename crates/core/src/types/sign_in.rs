//! Leave to use the dashboard with somebody's rights.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::UserId;
use crate::base::time::Time;
use crate::types::code::Code;
use crate::types::task_request::Caller;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SignIn {
    pub code: Code,
    pub kind: SignInKind,
    pub caller: Caller,
    pub expires: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SignInKind {
    /// It lands in a log or a chat, so it is good only to be exchanged for a key, once.
    Link,
    /// Only one browser has it.
    Key,
}

impl SignIn {
    pub(crate) const KEY_LIFETIME: Duration = Duration::from_secs(30 * 86_400);

    /// `None`: the operator.
    pub(crate) fn user(&self) -> Option<&UserId> {
        self.caller.person().map(|who| who.user())
    }
}
