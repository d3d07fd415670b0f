//! What a place can be told.

use serde::{Deserialize, Serialize};

use super::moving::Arrival;
use super::roster::Child;
use super::schedule::ScheduleAction;
use crate::access::Ticket;
use crate::brief::Brief;
use crate::command::AgentsAction;
use crate::delegation::{Agent, Outcome, Task};
use crate::effect::ReplyTo;
use crate::ids::{BatchId, MessageId, PlaceId, SessionId};
use crate::ports::adapter::Incoming;
use crate::post::Post;
use crate::rights::Requester;
use crate::settings::{Backend, GatewayMode};
use crate::spending::Spent;
use crate::transcript::CallId;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Incoming(Incoming),
    /// Said in a thread under one of our messages here. It is answered in that thread.
    Relayed(Incoming),
    /// This thread was opened by us, for this.
    Begin(ThreadPurpose),
    Post(Post),
    From {
        session: SessionId,
        note: SessionUpdate,
    },
    /// News of a child in one of this chat's threads.
    Mirror {
        thread: PlaceId,
        child: Child,
    },
    /// A thread has posted the card of a batch that is on this roster.
    CardPosted {
        batch: BatchId,
        message: MessageId,
    },
    /// A session may move here.
    Redeemed {
        ticket: Ticket,
        by: Requester,
    },
    /// A session is to move from here.
    Release {
        ticket: Ticket,
        to: PlaceId,
        by: Requester,
    },
    Arrive(Arrival),
    /// The runtime cannot go on with this session.
    SetAside(SessionId),
    /// A session that was set aside can be driven again.
    Restored(SessionId),
    Erase,
}

/// From a session to its home. It follows the session if that has moved.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionUpdate {
    Post(Post),
    Delegate(SpawnRequest),
    /// `spent` is since the last note.
    Progress {
        activity: String,
        spent: Spent,
    },
    Ended(Outcome),
    Agents {
        action: AgentsAction,
        people: Vec<Requester>,
        asker: ReplyTo,
    },
    Schedule {
        action: ScheduleAction,
        people: Vec<Requester>,
        asker: ReplyTo,
    },
    Ask {
        call: CallId,
        what: String,
        owner: Requester,
        place: PlaceId,
    },
    /// It no longer needs the approvals that it asked for.
    Withdraw,
    Send(Sending),
}

/// A batch that a session wants started.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SpawnRequest {
    pub parent: SessionId,
    pub tasks: Vec<Task>,
    pub people: Vec<Requester>,
    pub asker: ReplyTo,
    pub mode: GatewayMode,
    pub backend: Backend,
    /// Where the results go, if that is a thread under the parent's home.
    pub thread: Option<PlaceId>,
}

/// A brief on its way to a fresh session.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sending {
    pub sender: SessionId,
    pub agent: Agent,
    pub backend: Backend,
    pub group: bool,
    pub brief: Brief,
    pub people: Vec<Requester>,
    pub asker: Option<ReplyTo>,
    /// The end of the sentence that confirms it.
    pub receipt: String,
}

/// What a new thread is for. Where none can be opened, it is done in the place that wanted one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThreadPurpose {
    Answer(Incoming),
    Send(Sending),
}

/// Someone wants a fresh session from a brief.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Resumption {
    pub by: Requester,
}
