//! What a space can be told.

use serde::{Deserialize, Serialize};

use crate::base::ids::{ModelName, RouteName, SessionId, TaskId};
use crate::base::time::Time;
use crate::types::brief::BriefEntry;
use crate::types::handoff::Latest;
use crate::types::intent::OrderChange;
use crate::types::note::{CardState, NoteAction, Writers};
use crate::types::occurrence::{Occurrence, Waiter};
use crate::types::person::Person;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::Backend;
use crate::types::spending::{Payer, Spent};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SpaceInput {
    SetBackend {
        backend: Backend,
        asker: ReplyTo,
        confirmation: String,
    },
    SetThreadModel(Option<ModelName>),
    Orders(OrderChange),
    Note {
        action: NoteAction,
        asker: ReplyTo,
        #[serde(default)]
        writers: Writers,
    },
    /// The task that runs a card has come to this.
    CardFollows {
        number: u32,
        task: TaskId,
        state: CardState,
        owner: Person,
        was_taken: bool,
    },
    Raise(Occurrence),
    Await(Waiter),
    StopWaiting(SessionId),
    Briefed(BriefEntry),
    Spent {
        route: RouteName,
        spent: Spent,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        payer: Option<Payer>,
    },
    /// Rewrite the standing file.
    Update {
        latest: Latest,
        asker: Option<ReplyTo>,
    },
    /// Drop what came from this session's family, and tell it when that is done.
    Forget(SessionId),
    /// Drop everything, as was asked at this time.
    EraseUntil(Time),
    /// What format 1 has for [`SpaceInput::EraseUntil`].
    Erase,
}
