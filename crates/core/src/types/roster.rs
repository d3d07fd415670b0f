//! The children that report to a place, and the batches that they were started in.

use serde::{Deserialize, Serialize};

use crate::base::ids::{BatchId, MessageId, PlaceId, RouteName, SessionId};
use crate::base::time::Time;
use crate::types::agent::Agent;
use crate::types::person::Requester;
use crate::types::settings::GatewayMode;
use crate::types::spending::Spent;
use crate::types::task::{Ending, Number};
use crate::types::task_record::Wait;
use crate::types::transcript::CallId;

/// How many finished top-level children stay on it, to be continued or run again.
const MAX_FINISHED: usize = 50;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Roster {
    /// Sorted by number, which is the order of a tree.
    pub children: Vec<Child>,
    pub(crate) batches: Vec<Batch>,
    pub(crate) last_number: u32,
    /// How many were ever started here, at any depth.
    pub(crate) started: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Child {
    pub number: Number,
    pub session: SessionId,
    pub parent: SessionId,
    pub batch: BatchId,
    pub goal: String,
    pub route: RouteName,
    pub requester: Requester,
    pub state: ChildState,
    /// When it last began to wait or to run.
    pub since: Time,
    pub spent: Spent,
    pub activity: String,
    /// It waits for a model that is away.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
    /// The tasks that it comes after.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) after: Vec<SessionId>,
    /// It started from a brief, by `/handoff`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) was_sent: bool,
    /// The schedule that started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) schedule: Option<u32>,
    /// What it started on. Format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) agent: Option<Agent>,
    /// What it has said that it waits for. Meanwhile it holds no slot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) waits: Option<Wait>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ChildState {
    /// For these to be done, or with none for room to run.
    Waiting(Vec<SessionId>),
    Running,
    Ended {
        ending: Ending,
        at: Time,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Batch {
    pub(crate) id: BatchId,
    pub(crate) parent: SessionId,
    /// The call that started it, if a model did.
    pub(crate) call: Option<CallId>,
    pub(crate) mode: GatewayMode,
    pub(crate) people: Vec<Requester>,
    pub(crate) thread: Option<PlaceId>,
    pub(crate) card: Option<MessageId>,
    /// A person stopped all of it, so its end gives the parent no turn.
    pub(crate) hushed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RosterChange {
    /// Children that are on it already, as reopened ones are, are replaced.
    Added {
        batches: Vec<Batch>,
        children: Vec<Child>,
    },
    State {
        session: SessionId,
        state: ChildState,
        at: Time,
    },
    Progressed {
        session: SessionId,
        activity: String,
        spent: Spent,
    },
    CardPosted {
        batch: BatchId,
        message: MessageId,
    },
    Hushed(BatchId),
    Paused(SessionId),
    Waits(SessionId, Option<Wait>),
    Taken(SessionId, Requester),
}

impl Child {
    pub(crate) fn is_queued(&self) -> bool {
        matches!(&self.state, ChildState::Waiting(on) if on.is_empty())
    }

    pub(crate) fn holds_slot(&self) -> bool {
        self.is_unfinished() && !self.is_queued() && self.waits.is_none()
    }

    pub(crate) fn ending(&self) -> Option<Ending> {
        if let ChildState::Ended { ending, .. } = self.state { Some(ending) } else { None }
    }

    pub fn is_unfinished(&self) -> bool {
        !matches!(self.state, ChildState::Ended { .. })
    }
}

impl Roster {
    pub(crate) fn apply(&mut self, change: RosterChange) {
        match change {
            RosterChange::Added { batches, children } => {
                self.children.retain(|old| children.iter().all(|new| new.session != old.session));
                self.last_number = children
                    .iter()
                    .filter_map(|child| child.number.0.first().copied())
                    .fold(self.last_number, u32::max);
                self.started += children.len();
                self.children.extend(children);
                self.children.sort_by(|a, b| a.number.cmp(&b.number));
                self.batches.extend(batches);
                self.prune();
            }
            RosterChange::State { session, state, at } => {
                if let Some(child) = self.children.iter_mut().find(|child| child.session == session) {
                    child.since = if state == ChildState::Running { at } else { child.since };
                    child.state = state;
                }
            }
            RosterChange::Progressed { session, activity, spent } => {
                if let Some(child) = self.children.iter_mut().find(|child| child.session == session) {
                    child.activity = activity;
                    child.paused = false;
                    child.spent += spent;
                }
            }
            RosterChange::CardPosted { batch, message } => {
                self.change_batch(&batch, |batch| batch.card = Some(message))
            }
            RosterChange::Paused(session) => {
                if let Some(child) = self.children.iter_mut().find(|child| child.session == session) {
                    child.paused = true;
                }
            }
            RosterChange::Waits(session, wait) => self.change_child(&session, |child| child.waits = wait),
            RosterChange::Taken(session, owner) => self.change_owner(&session, &owner),
            RosterChange::Hushed(batch) => self.change_batch(&batch, |batch| batch.hushed = true),
        }
    }

    fn change_child(&mut self, session: &SessionId, change: impl FnOnce(&mut Child)) {
        self.children.iter_mut().find(|child| child.session == *session).map(change);
    }

    /// The parent's turn about a batch has the new owner's rights once the old has nothing left in it.
    fn change_owner(&mut self, session: &SessionId, owner: &Requester) {
        let Some(Child { batch, requester: old, .. }) = self.by_session(session).cloned() else { return };
        self.change_child(session, |child| child.requester = owner.clone());
        if !self.children.iter().any(|child| child.batch == batch && child.requester.user() == old.user()) {
            self.change_batch(&batch, |batch| batch.people.iter_mut().for_each(|who| who.give_way(old.user(), owner)));
        }
    }

    fn change_batch(&mut self, id: &BatchId, change: impl FnOnce(&mut Batch)) {
        self.batches.iter_mut().find(|batch| batch.id == *id).map(change);
    }

    fn prune(&mut self) {
        let settled = |top: &&Child| top.number.depth() == 1 && !self.tree(&top.number).any(Child::is_unfinished);
        let old: Vec<_> =
            self.children.iter().rev().filter(settled).skip(MAX_FINISHED).map(|top| top.number.clone()).collect();
        self.children.retain(|child| !old.contains(&child.number.top()));
        self.batches.retain(|batch| self.children.iter().any(|child| child.batch == batch.id));
    }

    pub(crate) fn remove_family(&mut self, family: &str) {
        self.children.retain(|child| child.session.family() != family);
        self.prune();
    }

    pub(crate) fn by_session(&self, session: &SessionId) -> Option<&Child> {
        self.children.iter().find(|child| child.session == *session)
    }

    pub fn by_number(&self, number: &Number) -> Option<&Child> {
        self.children.iter().find(|child| child.number == *number)
    }

    pub(crate) fn batch(&self, id: &BatchId) -> Option<&Batch> {
        self.batches.iter().find(|batch| batch.id == *id)
    }

    /// A child and all below it.
    pub(crate) fn tree<'a>(&'a self, root: &'a Number) -> impl Iterator<Item = &'a Child> {
        self.children.iter().filter(move |child| child.number.is_within(root))
    }

    pub(crate) fn unfinished(&self) -> impl Iterator<Item = &Child> {
        self.children.iter().filter(|child| child.is_unfinished())
    }

    pub(crate) fn is_open(&self, batch: &BatchId) -> bool {
        self.unfinished().any(|child| child.batch == *batch)
    }
}
