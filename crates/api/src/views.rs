//! A task as programs see it. These names are stable.

use baton_bot_core::ids::PlaceId;
use baton_bot_core::tasks::{TaskDetail, TaskRecord, TaskState, Wait};
use baton_bot_core::time::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first three are unfinished.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Queued,
    Running,
    Waiting,
    Done,
    Incomplete,
    Failed,
    Stopped,
    Skipped,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    pub id: String,
    /// What its chat calls it. Null while it is only stored.
    pub number: Option<String>,
    pub state: State,
    /// A list has only its first 200 characters.
    pub goal: String,
    /// Null until it has ended, and in a list.
    pub result: Option<String>,
    /// Why it is not done, and what else Baton has to remark.
    pub notes: Vec<String>,
    /// Such as `slack:C0123`.
    pub chat: String,
    pub chat_name: Option<String>,
    pub thread: Option<String>,
    /// Whose rights it has, such as `slack:U0123`.
    pub owner: String,
    pub requester: String,
    pub route: String,
    /// In words, such as `the event deploy-7`.
    pub waits_for: Option<String>,
    /// Its latest call.
    pub activity: String,
    /// RFC 3339, as are all times.
    pub started_at: Option<String>,
    pub ended_at: Option<String>,
    pub seconds: u64,
    pub tokens: u64,
    /// Null if some step had no known price.
    pub dollars: Option<f64>,
    /// `dollars` holds steps at an estimated price.
    pub estimated: bool,
    /// How its latest check went, in words.
    pub check: Option<String>,
    pub change: Option<Change>,
}

/// What a task has committed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub branch: String,
    pub commit: String,
    pub stat: String,
    /// What became of it, in words. Null until someone has accepted or discarded it.
    pub review: Option<String>,
    pub pull_request: Option<String>,
}

pub(crate) fn rfc3339(time: Time) -> String {
    let instant = i64::try_from(time.0).ok().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
    instant.unwrap_or(jiff::Timestamp::MAX).to_string()
}

pub(crate) fn chat_of(place: &PlaceId) -> String {
    format!("{}:{}", place.adapter.platform(), place.chat)
}

impl State {
    pub fn has_ended(self) -> bool {
        !matches!(self, State::Queued | State::Running | State::Waiting)
    }

    pub fn name(self) -> &'static str {
        TaskState::from(self).name()
    }
}

impl From<TaskState> for State {
    fn from(state: TaskState) -> Self {
        match state {
            TaskState::Queued => State::Queued,
            TaskState::Running => State::Running,
            TaskState::Waiting => State::Waiting,
            TaskState::Done => State::Done,
            TaskState::Incomplete => State::Incomplete,
            TaskState::Failed => State::Failed,
            TaskState::Stopped => State::Stopped,
            TaskState::Skipped => State::Skipped,
        }
    }
}

impl From<State> for TaskState {
    fn from(state: State) -> Self {
        TaskState::ALL.into_iter().find(|own| State::from(*own) == state).unwrap_or(TaskState::Queued)
    }
}

impl Task {
    pub(crate) fn of(task: &TaskRecord, detail: Option<&TaskDetail>, now: Time) -> Task {
        let conclusion = detail.and_then(|detail| detail.conclusion.as_ref());
        Task {
            id: task.id().to_string(),
            number: Some(task.number.to_string()),
            state: task.state().into(),
            goal: detail.map_or(&task.goal, |detail| &detail.goal).clone(),
            result: conclusion.map(|conclusion| conclusion.result.clone()),
            notes: conclusion.map(|conclusion| conclusion.notes.clone()).unwrap_or_default(),
            chat: chat_of(&task.place),
            chat_name: task.chat_name.clone(),
            thread: task.place.thread.as_ref().map(ToString::to_string),
            owner: task.owner.user().to_string(),
            requester: task.requester().id.to_string(),
            route: task.route.to_string(),
            waits_for: task.waits_for.as_ref().map(Wait::describe),
            activity: task.activity.clone(),
            started_at: Some(rfc3339(task.started)),
            ended_at: task.ended.map(|(_, at)| rfc3339(at)),
            seconds: task.elapsed(now).as_secs(),
            tokens: task.spent.usage.total(),
            dollars: (!task.spent.unpriced).then(|| task.spent.microdollars as f64 / 1e6),
            estimated: task.spent.estimated,
            check: task.checks.last().map(|run| run.verdict().to_string()),
            change: task.change.as_ref().map(|change| Change {
                branch: change.branch.clone(),
                commit: change.commit.to_string(),
                stat: change.stat.clone(),
                review: change.review.as_ref().map(|review| review.fate.words()),
                pull_request: change.pull_request.clone(),
            }),
        }
    }
}
