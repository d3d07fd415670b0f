//! What a place can be told.

use serde::{Deserialize, Serialize};

use crate::base::ids::{BatchId, MessageId, ModelName, PlaceId, SessionId};
use crate::base::time::Time;
use crate::types::code::Ticket;
use crate::types::handoff::{Arrival, Sending};
use crate::types::incoming::Incoming;
use crate::types::material::Addressed;
use crate::types::person::Requester;
use crate::types::post::{Post, Preview};
use crate::types::program::{ProgramRequest, Refusal};
use crate::types::provenance::Provenance;
use crate::types::reply_to::ReplyTo;
use crate::types::reply_to::ReturnAddress;
use crate::types::roster::Child;
use crate::types::schedule::ScheduleAction;
use crate::types::spending::Spent;
use crate::types::task::{AgentsAction, Number, Outcome, SpawnRequest};
use crate::types::task_record::{Offer, Wait};
use crate::types::task_request::TaskAction;
use crate::types::transcript::CallId;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PlaceInput {
    Incoming(Incoming),
    /// Said in a thread under one of our messages here. It is answered in that thread.
    Relayed(Incoming),
    /// This thread was opened by us, for this.
    Begin(ThreadPurpose),
    Post(Post),
    Program(ProgramRequest),
    /// Another actor's answer to a program.
    Receipt(ReturnAddress, Result<String, Refusal>),
    From {
        session: SessionId,
        note: SessionUpdate,
    },
    /// News of a child in one of this chat's threads.
    Mirror {
        thread: PlaceId,
        child: Child,
    },
    /// This session has left one of this chat's threads, so no more news of its children will come.
    Unmirror(SessionId),
    /// A thread has posted the card of a batch that is on this roster.
    CardPosted {
        batch: BatchId,
        message: MessageId,
    },
    /// A thread has posted one of this place's requests.
    RequestPosted(u32, Preview),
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
    /// The owner of a schedule here has another time zone.
    ZoneChanged,
    /// From a session that has erased itself: drop all of its family, and say when that is done.
    Forget(SessionId),
    /// Drop everything, unless that has been done for a request as late as this.
    EraseUntil(Time),
    /// What format 1 has for [`PlaceInput::EraseUntil`].
    Erase,
}

/// From a session to its home. It follows the session if that has moved.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SessionUpdate {
    Post(Post),
    Delegate(SpawnRequest),
    /// `spent` is since the last update.
    Progress {
        activity: String,
        spent: Spent,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        model: Option<ModelName>,
    },
    /// It has begun or ceased to wait for a person.
    Waits(Option<Wait>),
    /// Someone asks for this to be done to the session's task, from another place or from no chat at all.
    Act {
        action: TaskAction,
        by: Requester,
        /// It was typed in no chat.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_unseen: bool,
    },
    /// It waits for a model, until its next progress. This says why, in Markdown.
    Paused(String),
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
        /// If `what` is long, it goes in a file.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        may_attach: bool,
    },
    /// A brief for the running child of this number.
    BriefChild {
        number: Number,
        text: String,
        provenance: Provenance,
        people: Vec<Requester>,
        asker: ReplyTo,
    },
    /// It no longer needs the approvals that it asked for.
    Withdraw,
    Send(Sending),
    /// It has written the brief that goes with its person's unfinished tasks.
    HandOver(Offer),
}

/// What a new thread is for. Where none can be opened, it is done in the place that wanted one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ThreadPurpose {
    Answer(Addressed),
    /// Only format 1 opens a thread for a brief.
    Send(Sending),
}
