//! What a session knows.

pub mod briefing;
pub mod events;
mod fold;
pub mod relay;
pub mod seen;
pub mod tracking;
pub mod work;

use serde::{Deserialize, Serialize};

use crate::base::ids::{Commit, EffectId, MessageId, ModelName, PlaceId, SessionId, SpaceId};
use crate::base::time::Time;
use crate::state::session::briefing::Briefing;
use crate::state::session::relay::Leg;
use crate::state::session::seen::Seen;
use crate::state::session::tracking::Tracking;
use crate::state::session::work::Work;
use crate::state::space::Space;
use crate::types::agent::Agent;
use crate::types::brief::{Activity, Brief, Prose};
use crate::types::change::{Change, Origin};
use crate::types::intent::{Intent, Order, UserMessage};
use crate::types::material::{Files, Lookback};
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;
use crate::types::settings::Backend;
use crate::types::spending::Spent;
use crate::types::task::{Assignment, Number, Outcome};
use crate::types::transcript::{Image, Message, ToolCall, ToolResult};
use crate::types::workspace::{OwnFile, Workspace};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Session {
    pub(crate) id: SessionId,
    pub(crate) opened: bool,
    /// The place that it reports to.
    pub home: PlaceId,
    pub(crate) group: bool,
    pub space: SpaceId,
    pub agent: Agent,
    pub(crate) backend: Backend,
    /// A chat's own model, and then each fallback that failed. A child keeps these in its role.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) failed_models: Vec<ModelName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) own_failure: Option<OwnFailure>,
    /// Those that could not go on and passed the work to another profile, its own agent first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) legs: Vec<Leg>,
    /// The id under which its outside agent remembers it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) agent_memory: Option<String>,
    /// That of the brief that it began from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) pushed_commit: Option<Commit>,
    pub(crate) child: Option<ChildRole>,
    pub(crate) side: Option<Side>,
    /// The sessions that it was handed from, latest first.
    pub(crate) lineage: Vec<SessionId>,
    /// Its place has gone on to another session, so it starts no turn of its own accord until it is resumed.
    pub(crate) shelved: bool,

    pub(crate) background: Background,
    /// What it has been told of [`Space::from_linked`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) from_linked: Vec<String>,
    /// What its model sees. The journal has the rest.
    pub context: Vec<Message>,
    /// What will enter the context at the next step's edge.
    pub(crate) waiting: Vec<Waiting>,
    pub(crate) turn: Option<Turn>,
    /// Those of a chat's latest turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) last_people: Vec<Requester>,
    pub(crate) takeover: Option<Takeover>,
    /// Who had the session before each takeover, latest last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier_agents: Vec<Agent>,
    pub(crate) briefings: Vec<Briefing>,
    pub(crate) window: Window,
    pub(crate) last_call: u64,

    pub(crate) intent: Intent,
    #[serde(default)]
    pub(crate) picking: Picking,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub(crate) provenance: Provenance,
    #[serde(default, skip_serializing_if = "Seen::is_empty")]
    pub(crate) seen: Seen,
    pub(crate) deeds: Activity,
    /// What goes along in a move, latest last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) own_files: Vec<OwnFile>,
    pub(crate) prose: Prose,
    /// Its latest briefs, a line each.
    pub(crate) checkpoints: Vec<String>,
    /// Its unfinished children, with their goals.
    pub(crate) running: Vec<(Number, String)>,
    pub spent: Spent,
    pub touched: Time,

    /// Where a chat's session has lived before. Each of those knows something of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) former_homes: Vec<PlaceId>,
    /// When it was found to be near its expiry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expiring: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tombstone: Option<Tombstone>,
}

/// It begins the older passages that a message has brought.
pub(crate) const EARLIER_CONTEXT: &str = "[Earlier context, which may bear on the latest message.]";

/// When to see whether a model must pick orders from words that have left the context.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Picking {
    /// When more words leave, or another model comes.
    #[default]
    Done,
    Due,
    /// The model was away.
    NextTurn,
}

/// What is left of a session that was erased or has expired. Each disk removes its files by this.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Tombstone {
    pub at: Time,
    /// It has only expired, and goes on empty.
    pub stays_open: bool,
    pub(crate) former_homes: Vec<PlaceId>,
    /// How many places and spaces have yet to say that they have dropped it.
    pub(crate) unanswered: usize,
}

/// What only a child has. Its place keeps a roster entry about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ChildRole {
    pub assignment: Assignment,
    pub workspace: Workspace,
    pub phase: Phase,
    /// Since it was started or reopened: what its budget is held against.
    pub used: Spent,
    /// What its place has not yet been told of.
    pub unreported: Spent,
    pub failed_models: Vec<ModelName>,
    pub remarks: Vec<String>,
    /// Those that it gave before a late steer. They are part of its result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_answers: Vec<String>,
    #[serde(default)]
    pub tracking: Tracking,
    #[serde(default, skip_serializing_if = "Work::is_empty")]
    pub work: Work,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Until the tasks that it comes after are done.
    Held,
    Working,
    /// Its worktree is being tidied, or its files carried to where its parent has moved.
    Closing(Outcome),
    Ended,
}

/// What only a session has that was sent a brief by another.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Side {
    pub sender: SessionId,
    /// It signs its messages in its sender's place. Only in format 1 can it have a thread of its own instead.
    pub guest: bool,
    /// Kept until its model first answers, to be written to a file if it never does.
    pub unanswered: Option<Brief>,
}

/// The part of the system prompt that comes from files. It is read once, so that the prefix stays the same.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Background {
    #[default]
    Unread,
    Reading(EffectId),
    Ready(String),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Window {
    /// Where in the context the brief of earlier turns stands.
    pub brief_at: Option<usize>,
    /// The context's length when it was last compacted. Until it grows, compacting again gains nothing.
    pub shrunk_to: usize,
    /// The room in bytes, once a provider has said that there is less than the config claims.
    pub learned_room: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Waiting {
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) images: Vec<Image>,
    /// Whose rights a turn that reads it has, and whom it answers.
    pub(crate) people: Vec<Requester>,
    pub(crate) wakes: Wakes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) typed: Option<UserMessage>,
    /// The talk before it is being read, or its files fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gathering: Option<EffectId>,
    /// The talk that is being read, and the files that are to be fetched after that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) looking: Option<(Lookback, Files)>,
    /// It may not be meant for the bot.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unnamed: bool,
    /// It gives this message's new text, and takes the place of any earlier edit that still waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) edit_of: Option<MessageId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) link: Option<String>,
    pub(crate) not_before: Time,
    pub(crate) at: Time,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wakes {
    #[default]
    No,
    /// It starts a turn in which the model may say nothing.
    Quietly,
    Yes,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Turn {
    /// Who began it, then who steered it.
    pub people: Vec<Requester>,
    /// Where to answer, if that is a thread under the session's home.
    pub thread: Option<PlaceId>,
    pub expects_answer: bool,
    /// None of its messages names the bot, so the model may choose silence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unnamed: bool,
    pub thinking: Option<EffectId>,
    /// The job that checks its answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checking: Option<EffectId>,
    /// Its answer, while its check runs or waits for an approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_answer: Option<String>,
    /// The job that picks orders or finds older passages for its next step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remembering: Option<EffectId>,
    /// What older passages must bear on.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub topic: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wants_passages: bool,
    /// The model of the latest request. `/model` may have chosen another since.
    pub asked: ModelName,
    /// Those of the latest reply. They enter the context together, when the last one ends.
    pub calls: Vec<Call>,
    pub steps: u64,
    /// How often in a row it has been asked to retry its answer.
    pub mends: u32,
    pub overflows: u32,
    /// How often in a row the process has ended during its request.
    #[serde(default)]
    pub interruptions: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<Outage>,
    /// The pieces of an answer that the output limit cut.
    pub partial: String,
    /// Why its next request is to be its last.
    pub limit: Option<String>,
    /// The same, once that request has been made.
    pub last_step: Option<String>,
    /// Fingerprints of its latest steps, with their results.
    pub recent: Vec<String>,
    /// How many steps in a row have repeated one of those, and made no progress.
    #[serde(default)]
    pub repeats: u32,
    pub trial: Option<Trial>,
    /// Results that it is to answer for, to be posted if it does not.
    pub owed: Vec<(PlaceId, Post)>,
}

/// Why a session is on a fallback.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OwnFailure {
    pub(crate) at: Time,
    /// It can be waited out.
    pub(crate) passes: bool,
}

/// A child waits for a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Outage {
    pub(crate) since: Time,
    pub(crate) next_try: Time,
}

/// A takeover that has been asked for, and waits for the running calls to end.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Takeover {
    pub(crate) to: Agent,
    pub(crate) purpose: String,
    pub(crate) people: Vec<Requester>,
}

/// The read-only first turn after a takeover.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Trial {
    /// What to go back to, until the receiver first answers.
    pub undo: Option<(Agent, Vec<Message>, Window)>,
    /// It broke into a turn, which goes on afterwards.
    pub interrupted: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Call {
    pub call: ToolCall,
    pub state: CallState,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reminder: Option<Time>,
    },
    /// For an event, or else until this time.
    Waiting {
        event: Option<String>,
        until: Time,
    },
    Ended(ToolResult),
}

impl Session {
    pub(crate) fn phase(&self) -> Option<&Phase> {
        self.child.as_ref().map(|child| &child.phase)
    }

    pub(crate) fn work(&self) -> Option<&Work> {
        self.child.as_ref().map(|child| &child.work)
    }

    /// As its latest result showed it.
    pub fn change(&self) -> Option<&Change> {
        self.work()?.change.as_ref()
    }

    /// `None` if it has no worktree.
    pub(crate) fn worktree_origin(&self) -> Option<Origin> {
        let child = self.child.as_ref().filter(|child| child.workspace.worktree.is_some())?;
        Some(Origin {
            parent: child.assignment.task.parents_worktree.clone(),
            after: child.work.builds_on.clone(),
            into: child.work.change.as_ref().and_then(|change| change.into.clone()),
        })
    }

    pub fn id(&self) -> &SessionId {
        &self.id
    }

    pub fn workspace(&self) -> Workspace {
        match &self.child {
            Some(child) => child.workspace.clone(),
            None => self.agent.workspace_in(&self.space),
        }
    }

    pub(crate) fn thinking(&self) -> Option<EffectId> {
        self.turn.as_ref()?.thinking
    }

    pub(crate) fn is_before_first_reply(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.steps == 0)
    }

    pub(crate) fn checking(&self) -> Option<EffectId> {
        self.turn.as_ref()?.checking
    }

    pub(crate) fn held_answer(&self) -> Option<&String> {
        self.turn.as_ref()?.held_answer.as_ref()
    }

    pub(crate) fn remembering(&self) -> Option<EffectId> {
        self.turn.as_ref()?.remembering
    }

    pub(crate) fn is_passages(message: &Message) -> bool {
        matches!(message, Message::User { text, .. } if text.starts_with(EARLIER_CONTEXT))
    }

    pub(crate) fn trial(&self) -> Option<&Trial> {
        self.turn.as_ref()?.trial.as_ref()
    }

    pub(crate) fn calls(&self) -> &[Call] {
        self.turn.as_ref().map_or(&[], |turn| &turn.calls)
    }

    pub(crate) fn people(&self) -> &[Requester] {
        self.turn.as_ref().map_or(&[], |turn| &turn.people)
    }

    /// Where its words go now.
    pub(crate) fn venue(&self) -> &PlaceId {
        self.turn.as_ref().and_then(|turn| turn.thread.as_ref()).unwrap_or(&self.home)
    }

    pub(crate) fn orders(&self, space: &Space) -> Vec<Order> {
        self.intent.orders_in_force(&space.orders)
    }

    /// The receiver of a takeover has yet to answer, so the takeover can be undone.
    pub(crate) fn awaits_receiver(&self) -> bool {
        self.trial().is_some_and(|trial| trial.undo.is_some())
    }

    pub(crate) fn failed_models(&self) -> &[ModelName] {
        self.child.as_ref().map_or(&self.failed_models, |child| &child.failed_models)
    }

    pub(crate) fn outage(&self) -> Option<&Outage> {
        self.turn.as_ref()?.outage.as_ref()
    }

    pub(crate) fn depth(&self) -> usize {
        self.child.as_ref().map_or(0, |child| child.assignment.number.depth())
    }
}
