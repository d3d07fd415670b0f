//! What a session knows.

use serde::{Deserialize, Serialize};

use super::briefing::Briefing;
use super::takeover::Takeover;
use crate::brief::{Activity, Brief, Intent, Prose, UserMessage};
use crate::delegation::{Agent, Assignment, Number, Outcome};
use crate::ids::{EffectId, ModelName, PlaceId, SessionId, SpaceId};
use crate::ports::workspaces::Workspace;
use crate::post::Post;
use crate::rights::Requester;
use crate::settings::Backend;
use crate::spending::Spent;
use crate::time::Time;
use crate::transcript::{Image, Message, ToolCall, ToolResult};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Session {
    pub(super) id: SessionId,
    pub(super) opened: bool,
    /// The place that it reports to.
    pub home: PlaceId,
    pub(super) group: bool,
    pub space: SpaceId,
    pub agent: Agent,
    pub(super) backend: Backend,
    pub(super) child: Option<ChildRole>,
    pub(super) side: Option<Side>,
    /// The sessions that it was handed from, latest first.
    pub(super) lineage: Vec<SessionId>,
    /// Its place has gone on to another session, so it starts no turn until it is resumed.
    pub(super) shelved: bool,

    pub(super) background: Background,
    /// What its model sees. The journal has the rest.
    pub context: Vec<Message>,
    /// What will enter the context at the next step's edge.
    pub(super) waiting: Vec<Waiting>,
    pub(super) turn: Option<Turn>,
    pub(super) takeover: Option<Takeover>,
    pub(super) briefings: Vec<Briefing>,
    pub(super) window: Window,
    pub(super) last_call: u64,

    pub(super) intent: Intent,
    pub(super) deeds: Activity,
    pub(super) prose: Prose,
    /// Its latest briefs, a line each.
    pub(super) checkpoints: Vec<String>,
    /// Its unfinished children, with their goals.
    pub(super) running: Vec<(Number, String)>,
    pub spent: Spent,
    pub touched: Time,
}

/// What only a child has. Its place keeps a [`crate::place::Child`] about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct ChildRole {
    pub assignment: Assignment,
    pub workspace: Workspace,
    pub phase: Phase,
    /// Since it was started or reopened: what its budget is held against.
    pub used: Spent,
    /// What its place has not yet been told of.
    pub unreported: Spent,
    pub failed_models: Vec<ModelName>,
    pub remarks: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Until the tasks that it comes after are done.
    Held,
    Working,
    /// Its worktree is being tidied.
    Closing(Outcome),
    Ended,
}

/// What only a session has that was sent a brief by another.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Side {
    pub sender: SessionId,
    /// It has no thread of its own, and signs its messages in its sender's place.
    pub guest: bool,
    /// Kept until its model first answers, to be written to a file if it never does.
    pub unanswered: Option<Brief>,
}

/// The part of the system prompt that comes from files. It is read once, so that the prefix stays the same.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Background {
    #[default]
    Unread,
    Reading(EffectId),
    Ready(String),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Window {
    /// Where in the context the brief of earlier turns stands.
    pub brief_at: Option<usize>,
    /// The context's length when it was last shrunk. Until it grows, shrinking again gains nothing.
    pub shrunk_to: usize,
    /// The room in bytes, once a provider has said that there is less than the config claims.
    pub learned_room: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Waiting {
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) images: Vec<Image>,
    /// Whose rights a turn that reads it has, and whom it answers.
    pub(super) people: Vec<Requester>,
    pub(super) wakes: Wakes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) typed: Option<UserMessage>,
    /// Its attachments are being fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) gathering: Option<EffectId>,
    pub(super) not_before: Time,
    pub(super) at: Time,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Wakes {
    #[default]
    No,
    /// It starts a turn in which the model may say nothing.
    Quietly,
    Yes,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Turn {
    /// Who began it, then who steered it.
    pub people: Vec<Requester>,
    /// Where to answer, if that is a thread under the session's home.
    pub thread: Option<PlaceId>,
    pub expects_answer: bool,
    pub thinking: Option<EffectId>,
    /// The model of the latest request. `/model` may have chosen another since.
    pub asked: ModelName,
    /// Those of the latest reply. They enter the context together, when the last one ends.
    pub calls: Vec<Call>,
    pub steps: u64,
    /// How often in a row it has been asked to mend its answer.
    pub mends: u32,
    pub overflows: u32,
    /// The pieces of an answer that the output limit cut.
    pub partial: String,
    /// Why its next request is to be its last.
    pub limit: Option<String>,
    /// The same, once that request has been made.
    pub last_step: Option<String>,
    /// Fingerprints of its latest steps, with their results.
    pub recent: Vec<String>,
    pub trial: Option<Trial>,
    /// Results that it is to answer for, to be posted if it does not.
    pub owed: Vec<(PlaceId, Post)>,
}

/// The read-only first turn after a takeover.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Trial {
    /// What to go back to, until the receiver first answers.
    pub undo: Option<(Agent, Vec<Message>, Window)>,
    /// It broke into a turn, which goes on afterwards.
    pub interrupted: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Call {
    pub call: ToolCall,
    pub state: CallState,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallState {
    Queued,
    Approving,
    Approved,
    Running(EffectId),
    /// Another actor or a briefing will answer. The text is what has come so far.
    Pending(String),
    /// The person has been asked a question.
    Asking {
        until: Time,
    },
    Ended(ToolResult),
}

impl Session {
    pub fn id(&self) -> &SessionId {
        &self.id
    }

    pub fn workspace(&self) -> Workspace {
        match &self.child {
            Some(child) => child.workspace.clone(),
            None => Workspace { space: self.space.clone(), profile: self.agent.profile.clone(), worktree: None },
        }
    }

    pub(super) fn thinking(&self) -> Option<EffectId> {
        self.turn.as_ref()?.thinking
    }

    pub(super) fn trial(&self) -> Option<&Trial> {
        self.turn.as_ref()?.trial.as_ref()
    }

    pub(super) fn calls(&self) -> &[Call] {
        self.turn.as_ref().map_or(&[], |turn| &turn.calls)
    }

    pub(super) fn people(&self) -> &[Requester] {
        self.turn.as_ref().map_or(&[], |turn| &turn.people)
    }

    /// Where its words go now.
    pub(super) fn venue(&self) -> &PlaceId {
        self.turn.as_ref().and_then(|turn| turn.thread.as_ref()).unwrap_or(&self.home)
    }

    pub(super) fn depth(&self) -> usize {
        self.child.as_ref().map_or(0, |child| child.assignment.number.depth())
    }
}
