//! Tasks across chats: what waits for a person, what runs, what ended since yesterday, and what it cost.

use serde::{Deserialize, Serialize};

use crate::base::ids::{PlaceId, SpaceId};
use crate::types::person::Requester;
use crate::types::spending::Spent;
use crate::types::task_record::{Stage, TaskRecord};
use crate::types::task_request::{Caller, TaskFilter};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Mine,
    All,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct BoardRequest {
    pub scope: Scope,
    /// From 1.
    pub page: usize,
    /// Tasks to a page.
    pub rows: usize,
    pub by: Requester,
    /// They asked in a group.
    pub group: bool,
}

/// What a request reads, and with whose rights.
pub struct BoardQuery {
    pub caller: Caller,
    /// No task meets two of them.
    pub filters: Vec<TaskFilter>,
    /// It also counts what goes on in other people's direct chats.
    pub counts_direct_chats: bool,
}

/// A chat whose own agent waits for an approval. Its place keeps this record for as long as that lasts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WaitingChat {
    pub place: PlaceId,
    pub space: SpaceId,
    pub group: bool,
    pub owner: Requester,
    /// In one line.
    pub call: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Board {
    /// Only on the first page.
    pub waiting_chats: Vec<WaitingChat>,
    /// Those that have tasks, on this page or another.
    pub sections: Vec<BoardSection>,
    pub has_more: bool,
    pub cost: Cost,
    pub direct_chats: Option<DirectChats>,
    pub links: Vec<(PlaceId, String)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BoardSection {
    pub stage: Stage,
    pub count: Count,
    /// Those on this page.
    pub tasks: Vec<TaskRecord>,
}

/// Counting stops early, so that a board takes no longer as the store grows.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Count {
    pub number: usize,
    pub goes_on: bool,
}

/// Of tasks and of chats' own turns.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    pub spent: Spent,
    pub goes_on: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct DirectChats {
    pub open: Count,
    pub ended: Count,
    pub cost: Cost,
}
