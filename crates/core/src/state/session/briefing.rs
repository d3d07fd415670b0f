//! A brief that is being written.

use serde::{Deserialize, Serialize};

use crate::base::ids::{BriefId, EffectId, ModelName, ProfileName};
use crate::types::intent::Order;
use crate::types::person::{Person, Requester};
use crate::types::reply_to::ReplyTo;
use crate::types::task::{Number, SpawnRequest};
use crate::types::workspace::GitFacts;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Briefing {
    pub(crate) id: BriefId,
    pub(crate) purpose: String,
    pub(crate) destination: Destination,
    pub(crate) people: Vec<Requester>,
    pub(crate) asker: Option<ReplyTo>,
    /// Older ones that bear on its purpose, each with its label.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) passages: Vec<(String, String)>,
    /// What it is waiting for.
    pub(crate) effect: EffectId,
    pub(crate) stage: Stage,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Destination {
    /// It takes the place of older messages in this session's own context.
    Window,
    File {
        path: String,
        warning: String,
    },
    Agent(ProfileName),
    /// Back to the session that sent this one its brief.
    Sender,
    Standing,
    Colleague(Person),
    Children(SpawnRequest),
    RunningChild(Number),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Recalling,
    Looking,
    /// `authors` begins with the one that is writing. `orders` and `offered` are what it was shown.
    Drafting {
        git: Option<GitFacts>,
        authors: Vec<ModelName>,
        orders: Vec<Order>,
        offered: u64,
    },
    Saving {
        text: String,
    },
}
