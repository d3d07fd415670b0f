//! A session's journal.

use serde::{Deserialize, Serialize};

use crate::base::ids::{BatchId, BriefId, EffectId, ModelName, PlaceId, SpaceId};
use crate::base::time::Time;
use crate::state::session::briefing::Briefing;
use crate::state::session::relay::RelayEvent;
use crate::state::session::seen::NamedFile;
use crate::state::session::tracking::TaskChange;
use crate::state::session::work::WorkEvent;
use crate::state::session::{Background, CallState, Outage, OwnFailure, Phase, Picking, Takeover, Tombstone, Waiting};
use crate::types::agent::Agent;
use crate::types::brief::{Brief, Draft};
use crate::types::handoff::Rehoming;
use crate::types::inputs::session::Opening;
use crate::types::material::Cursor;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;
use crate::types::settings::Backend;
use crate::types::spending::Spent;
use crate::types::task::Number;
use crate::types::transcript::{Assistant, CallId, Image, ToolResult};
use crate::types::workspace::OwnFile;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SessionEvent {
    Opened(Opening),
    Shelved,
    Rehomed(Rehoming),
    BackendSet(Backend),
    Background(Background),
    ToldOfLinked(Vec<String>),

    Queued(Waiting),
    /// The talk that led up to a waiting message goes in front of it. `next` fetches its files.
    Prefaced {
        effect: EffectId,
        text: String,
        next: Option<EffectId>,
    },
    Looked {
        places: Vec<PlaceId>,
        until: Cursor,
    },
    FilesNamed(Vec<NamedFile>),
    Gathered {
        effect: EffectId,
        text: String,
        images: Vec<Image>,
    },
    /// Where what is about to enter the context came from.
    Shown(Provenance),
    TurnBegan,
    /// This many waiting messages enter the context.
    Read(usize),
    /// Baton's own words enter the context.
    Noted(String),
    /// `None`: the request failed or was dropped.
    Thinking(Option<EffectId>),
    Replied {
        message: Assistant,
        spent: Spent,
    },
    /// The model is asked to try again; `keep` is the part of its answer that stands.
    Mending {
        keep: String,
    },
    LastStep(String),
    /// The job that checks its answer. `None`: that has ended.
    Checking(Option<EffectId>),
    CallChanged {
        call: CallId,
        state: CallState,
    },
    CallEnded {
        result: ToolResult,
        read_only: bool,
        spent: Spent,
    },
    TurnEnded,

    Overflowed {
        room: usize,
    },
    /// All but the last `keep` messages give way to `brief`. They stay in the journal.
    Shrunk {
        brief: String,
        keep: usize,
    },
    /// `None`: that job has ended.
    Remembering(Option<EffectId>),
    /// Older passages go in front of the latest messages. `None`: none bears on them.
    PassagesBrought(Option<String>),
    PassagesDropped,
    Picking(Picking),
    /// Images and reasoning are dropped from the context, in case they are what a provider refuses.
    Simplified,

    /// The context loses the reasoning of all models but this one, which could not read it.
    ReasoningKept(ModelName),
    ModelSet(ModelName),
    FellBack(ModelName),
    OwnModelFailed(OwnFailure),
    /// It leaves its fallback for its own model.
    Returned,
    Relay(RelayEvent),
    Awaiting(Outage),
    Interrupted,
    /// The config has changed what its agent stands for.
    Reconfigured(Agent),
    TakeoverAsked(Takeover),
    TakenOver {
        by: Agent,
        people: Vec<Requester>,
        at: Time,
    },
    TakeoverUndone,
    TrialEnded,
    /// The agent before the latest takeover goes on.
    HandedBack,
    Owns(Vec<OwnFile>),
    /// A child's files are now in this space.
    Carried(SpaceId),
    Briefing(Briefing),
    Drafted {
        draft: Draft,
        spent: Spent,
    },
    Briefed(Brief),
    BriefingEnded(BriefId),

    ChildrenStarted(Vec<(Number, String)>),
    ChildEnded {
        number: Number,
        headline: String,
    },
    Owed(PlaceId, Post),

    Phase(Phase),
    Task(TaskChange),
    Taken {
        by: Requester,
        at: Time,
    },
    Isolated(Option<String>),
    Work(WorkEvent),
    ChildReviewed {
        branch: String,
        fate: String,
    },
    AnswerHeld(Option<String>),
    Remarked(String),
    AnswerKept(String),
    Reported,
    Reopened(BatchId),
    /// A task that was skipped waits again, in this batch.
    Revived(BatchId),

    Expiring(Time),
    /// Begins a journal that replaces an erased one.
    Erased(Tombstone),
    /// One more place or space has dropped it.
    Forgotten,
}
