//! What a session can be told.

use serde::{Deserialize, Serialize};

use crate::base::ids::{BatchId, Commit, PlaceId, SessionId, SpaceId};
use crate::base::time::Time;
use crate::types::agent::Agent;
use crate::types::brief::Brief;
use crate::types::handoff::{Handoff, Rehoming};
use crate::types::incoming::Said;
use crate::types::laptop::{Hold, Pushed};
use crate::types::material::{Material, Occasion};
use crate::types::occurrence::Occurrence;
use crate::types::outside::AgentNews;
use crate::types::person::{Person, Requester};
use crate::types::program::NewTask;
use crate::types::provenance::Provenance;
use crate::types::reply_to::ReturnAddress;
use crate::types::reply_to::{Answer, ReplyTo};
use crate::types::review::{Decision, Fate};
use crate::types::schedule::Schedule;
use crate::types::settings::Backend;
use crate::types::task::{Assignment, Ending, Number, Report};
use crate::types::task_record::Offer;
use crate::types::transcript::{CallId, ToolCall};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SessionInput {
    Open(Opening),
    Say {
        from: Requester,
        said: Said,
        #[serde(default)]
        occasion: Occasion,
    },
    /// `is_overheard`: the message was not said to the bot.
    Edited {
        from: Requester,
        said: Said,
        written: Time,
        is_overheard: bool,
    },
    Directive {
        by: Requester,
        directive: Directive,
    },
    /// Its place has gone on to another session.
    Shelve,
    /// The same, on this person's word. A turn that they may not stop goes on to its end.
    ShelveFor(Requester),
    Rehome(Rehoming),
    Erase,
    /// A place or a space has dropped what it held of this session.
    Forgotten,

    /// The result of a call that another actor carried out.
    Answered {
        call: CallId,
        answer: Answer,
    },
    /// A person's answer to an approval: `None` allows it.
    Decided {
        call: CallId,
        refusal: Option<String>,
    },

    /// This person allows the rest of the task's requests.
    AllowTask(Person),
    Offered(Option<Offer>),
    TakenBy(Requester),
    /// Its place finds that its owner is no longer let in.
    CheckOwner,
    /// With their goals. `answers` is the call that this completes, if it does not wait for the results.
    Started {
        children: Vec<(Number, String)>,
        answers: Option<CallId>,
    },
    Report(Report),
    /// `wake` has the people whose rights a turn about the results would have.
    BatchEnded {
        call: Option<CallId>,
        wake: Option<Vec<Requester>>,
    },

    /// `typed`: a person wrote it, not the parent's model.
    Steer {
        text: String,
        people: Vec<Requester>,
        typed: bool,
        #[serde(default, skip_serializing_if = "Material::is_empty")]
        material: Material,
        place: PlaceId,
        #[serde(default, skip_serializing_if = "Provenance::is_empty")]
        provenance: Provenance,
    },
    /// A task that was skipped waits again, in this batch.
    Revive(BatchId),
    /// Show its change.
    Diff(ReplyTo),
    /// From someone who has the right.
    Review {
        by: Requester,
        decision: Decision,
    },
    /// What has become of a child's change.
    Reviewed {
        number: Number,
        branch: String,
        fate: Fate,
    },
    /// The tasks that this child comes after are done, or there is room for it.
    Go,
    Halt {
        ending: Ending,
        why: String,
    },
    /// A budget that it shares with others is used up.
    WrapUp {
        why: String,
    },
    Reopen {
        text: String,
        by: Requester,
        batch: BatchId,
        #[serde(default, skip_serializing_if = "Material::is_empty")]
        material: Material,
        /// Who goes on in place of its agent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        successor: Option<Agent>,
    },

    /// The agent that this brief was sent to did not answer.
    Unanswered {
        brief: Brief,
        by: Requester,
        why: String,
    },
    /// A program wants a child started.
    Commission {
        task: NewTask,
        by: Requester,
        address: ReturnAddress,
    },
    /// The event that this call waits for, with its number.
    Woken {
        call: CallId,
        number: u64,
        event: Occurrence,
    },
    /// What strangers say of a child's change. It reads that if it is sent back.
    Feedback(String),
    Pushed(Pushed),
    /// `None`: it has been taken back.
    Held(Option<Hold>),
    HandedBack {
        text: String,
        commit: Option<Commit>,
    },
    AgentActs(String),
    AgentTells(AgentNews),
    AgentCalls(ToolCall),
    /// Its turn ends once this is granted, which shows that all its news has been read.
    AgentEnds(CallId),
    AgentAsks {
        request: CallId,
        what: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Opening {
    pub home: PlaceId,
    pub group: bool,
    pub space: SpaceId,
    pub agent: Agent,
    pub backend: Backend,
    pub role: Role,
    /// What it starts from, and on whose word.
    pub brief: Option<(Brief, Vec<Requester>)>,
}

impl Opening {
    pub(crate) fn starting_brief(&self) -> Option<&Brief> {
        match &self.role {
            Role::Child(assignment) => assignment.task.brief.as_ref(),
            _ => self.brief.as_ref().map(|(brief, _)| brief),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Chat,
    Child(Assignment),
    /// What format 1 has for a child that was sent a brief. `guest`: it has no thread of its own.
    Side {
        sender: SessionId,
        guest: bool,
    },
}

/// A person's command, where it concerns a session.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Directive {
    Delegate {
        goal: String,
        route: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        check: Option<String>,
        #[serde(flatten)]
        material: Material,
        with_recent_turns: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        card: Option<u32>,
        /// Of the goal.
        #[serde(default, skip_serializing_if = "Provenance::is_empty")]
        provenance: Provenance,
    },
    ShowRoutes,
    SetBackend(Backend),
    Handoff(Handoff),
    RunSchedule(Schedule),
    HandBack,
    /// `/handoff back`, with the children that it may mean.
    Back {
        sent: Vec<(Number, SessionId)>,
    },
    GoOn,
    AskAgain,
    Model(Option<String>),
    Stop,
    Status,
    Orders {
        remove: Option<usize>,
    },
    Log,
    Retry {
        route: Option<String>,
        parent: SessionId,
    },
}
