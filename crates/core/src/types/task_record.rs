//! A task as everyone outside its own chat sees it: the board, the command line, programs.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::{BatchId, BriefId, Commit, ModelName, PlaceId, RouteName, SessionId, SpaceId, TaskId};
use crate::base::time::Time;
use crate::types::check::CheckRun;
use crate::types::laptop::Hold;
use crate::types::person::{Person, Requester};
use crate::types::review::Review;
use crate::types::spending::Spent;
use crate::types::task::{Ending, Number};
use crate::types::transcript::CallId;

/// The row that lists show. The task's own session writes it, in the commit that changes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TaskRecord {
    pub session: SessionId,
    pub parent: SessionId,
    pub batch: BatchId,
    pub number: Number,
    /// Where it reports now.
    pub place: PlaceId,
    pub space: SpaceId,
    pub group: bool,
    pub chat_name: Option<String>,
    /// It runs with this person's rights.
    pub owner: Requester,
    /// Who had it before, and until when. The first is who asked for it.
    pub earlier_owners: Vec<(Person, Time)>,
    pub offer: Option<Offer>,
    /// One line. [`TaskDetail`] has all of it.
    pub goal: String,
    pub route: RouteName,
    pub model: ModelName,
    pub waits_for: Option<Wait>,
    /// Its latest call.
    pub activity: String,
    /// When it last began to wait or to run.
    pub started: Time,
    pub ended: Option<(Ending, Time)>,
    pub spent: Spent,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<ChangeRecord>,
    /// The latest runs, without their output.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckRun>,
}

/// As the task's latest result showed it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChangeRecord {
    pub branch: String,
    pub commit: Commit,
    pub stat: String,
    /// `None` until someone has accepted or discarded this commit.
    pub review: Option<Review>,
    /// Perhaps from an earlier round.
    pub pull_request: Option<String>,
}

/// What lies beside the row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TaskDetail {
    pub goal: String,
    pub conclusion: Option<Conclusion>,
    /// Of the request that started it, if a program did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

/// How a task ended, with its whole result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Conclusion {
    pub ending: Ending,
    pub at: Time,
    /// Why it is not done, and what Baton has to remark.
    pub notes: Vec<String>,
    pub result: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    /// For room to run.
    Queued,
    Running,
    /// For anything else.
    Waiting,
    Done,
    Incomplete,
    Failed,
    Stopped,
    Skipped,
}

/// The board's sections.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    NeedsPerson,
    /// It goes on by itself.
    Active,
    Ended,
}

/// What a task waits for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    /// `what` is the call, cut short if it is very long.
    Approval {
        call: CallId,
        what: String,
    },
    Answer {
        question: String,
    },
    Room,
    /// One that it comes after, or a child of its own.
    Task,
    Model,
    /// It has ended, with a change that nobody has accepted or discarded.
    Review,
    /// Its owner has been shut out.
    Owner,
    /// With no name, only for the time to pass.
    Event {
        name: Option<String>,
        until: Time,
    },
    /// It has been pulled to someone's own machine.
    Push(Hold),
}

/// A task that someone may take.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Offer {
    pub from: Requester,
    /// `None`: any admin, as its owner has been shut out.
    pub to: Option<Person>,
    pub note: String,
    pub expires: Time,
    /// Tasks that were offered with the same brief are taken together.
    pub brief: Option<(SessionId, BriefId)>,
}

impl TaskRecord {
    pub fn id(&self) -> TaskId {
        self.session.task()
    }

    /// Who asked for it.
    pub fn requester(&self) -> &Person {
        self.earlier_owners.first().map_or(&self.owner.person, |(person, _)| person)
    }

    pub fn state(&self) -> TaskState {
        match (self.ended, &self.waits_for) {
            (Some((ending, _)), _) => ending.into(),
            (None, Some(Wait::Room)) => TaskState::Queued,
            (None, Some(_)) => TaskState::Waiting,
            (None, None) => TaskState::Running,
        }
    }

    pub fn stage(&self) -> Stage {
        if self.offer.is_some() || self.waits_for.as_ref().is_some_and(Wait::needs_person) {
            Stage::NeedsPerson
        } else if self.ended.is_some() {
            Stage::Ended
        } else {
            Stage::Active
        }
    }

    pub fn hold(&self) -> Option<&Hold> {
        if let Some(Wait::Push(hold)) = &self.waits_for { Some(hold) } else { None }
    }

    pub fn is_to_review(&self) -> bool {
        self.waits_for == Some(Wait::Review) && self.offer.is_none()
    }

    /// Its branch, its check and what became of its change, as plain text.
    pub fn change_facts(&self) -> Vec<String> {
        let review = self.change.as_ref().and_then(|change| change.review.as_ref());
        let branch = self.change.iter().map(|change| change.branch.clone());
        let check = self.checks.last().map(|run| format!("check {}", run.verdict()));
        branch.chain(check).chain(review.map(|review| review.fate.words())).collect()
    }

    /// Its position in lists.
    pub fn changed(&self) -> Time {
        self.ended.map_or(self.started, |(_, at)| at)
    }

    pub fn elapsed(&self, now: Time) -> Duration {
        self.ended.map_or(now, |(_, at)| at).since(self.started)
    }
}

impl From<Ending> for TaskState {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Done => TaskState::Done,
            Ending::Failed => TaskState::Failed,
            Ending::Stopped => TaskState::Stopped,
            Ending::Limited | Ending::Incomplete => TaskState::Incomplete,
            Ending::Skipped => TaskState::Skipped,
        }
    }
}

impl TaskState {
    pub const ALL: [TaskState; 8] = [
        TaskState::Queued,
        TaskState::Running,
        TaskState::Waiting,
        TaskState::Done,
        TaskState::Incomplete,
        TaskState::Failed,
        TaskState::Stopped,
        TaskState::Skipped,
    ];

    pub fn name(self) -> &'static str {
        match self {
            TaskState::Queued => "queued",
            TaskState::Running => "running",
            TaskState::Waiting => "waiting",
            TaskState::Done => "done",
            TaskState::Incomplete => "incomplete",
            TaskState::Failed => "failed",
            TaskState::Stopped => "stopped",
            TaskState::Skipped => "skipped",
        }
    }
}

impl Stage {
    pub const ALL: [Stage; 3] = [Stage::NeedsPerson, Stage::Active, Stage::Ended];

    pub fn name(self) -> &'static str {
        match self {
            Stage::NeedsPerson => "waiting",
            Stage::Active => "running",
            Stage::Ended => "ended",
        }
    }
}

impl Offer {
    pub(crate) const LIFETIME: Duration = Duration::from_secs(86_400);
}

impl Wait {
    /// A longer call is listed with a gap.
    pub(crate) const MAX_CALL_BYTES: usize = 1_500;

    pub fn needs_person(&self) -> bool {
        matches!(self, Wait::Approval { .. } | Wait::Answer { .. } | Wait::Review | Wait::Owner | Wait::Push(_))
    }

    /// To follow "waits for".
    pub fn words(&self) -> &'static str {
        match self {
            Wait::Approval { .. } => "an approval",
            Wait::Answer { .. } => "an answer",
            Wait::Room => "room",
            Wait::Task => "another task",
            Wait::Model => "a model",
            Wait::Review => "review",
            Wait::Owner => "a new owner",
            Wait::Push(_) => "its holder's push",
            Wait::Event { name: Some(_), .. } => "an event",
            Wait::Event { name: None, .. } => "a time",
        }
    }

    /// The same with its particulars, as plain text.
    pub fn describe(&self) -> String {
        match self {
            Wait::Event { name: Some(name), .. } => format!("the event {name}"),
            Wait::Event { name: None, until } => until.stamp(&jiff::tz::TimeZone::UTC),
            other => other.words().into(),
        }
    }
}
