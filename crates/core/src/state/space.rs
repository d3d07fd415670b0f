//! What outlives the sessions of one direct chat, or of one group and its threads.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::ids::{ActorId, ModelName, RouteName, SessionId};
use crate::base::time::Time;
use crate::state::State;
use crate::state::notebook::{Notebook, NotebookChange};
use crate::state::occurrences::{Occurrences, OccurrencesChange};
use crate::state::standing::{StandingChange, StandingFile};
use crate::types::brief::BriefEntry;
use crate::types::handoff::{Latest, Project};
use crate::types::intent::{Order, OrderChange, UserMessage};
use crate::types::settings::Backend;
use crate::types::spending::{Payer, SpendingRecord, Spent};

const MAX_BRIEFS: usize = 500;
const MAX_PROJECTS: usize = 5;
const MAX_WORDS_BYTES: usize = 6_000;
const DAYS_OF_SPENDING: u64 = 31;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Space {
    /// `None`: as the config says.
    pub(crate) backend: Option<Backend>,
    /// What was chosen in the channel, for the threads that the bot opens there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) thread_model: Option<ModelName>,
    pub(crate) orders: Vec<Order>,
    pub notebook: Notebook,
    #[serde(default, skip_serializing_if = "Occurrences::is_empty")]
    pub(crate) occurrences: Occurrences,
    pub briefs: Vec<BriefEntry>,
    /// What its chats and their children have spent.
    pub spending: Vec<DaySpent>,
    /// The last day on which it spent anything, by person and model. Earlier days are only in their records.
    #[serde(default)]
    pub(crate) last_day: SpendingRecord,
    pub(crate) latest: Latest,
    /// The unsifted words of the latest sessions that asked for them to be kept.
    pub(crate) words: Vec<(SessionId, UserMessage)>,
    /// Of the sessions that last asked for theirs to be kept, latest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) projects: Vec<(SessionId, Project)>,
    pub(crate) file: StandingFile,
    /// When it was last erased. Nothing that was said before then comes to a model unasked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) forgotten: Option<Time>,
    /// The sessions that wait to hear that their words are gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) forgetting: Vec<SessionId>,
    /// Only in a view: the orders and memories that it has from linked spaces, a line each.
    #[serde(skip)]
    pub(crate) from_linked: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DaySpent {
    /// Days since the epoch, in UTC.
    pub day: u64,
    pub route: RouteName,
    pub spent: Spent,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SpaceEvent {
    BackendSet(Backend),
    ThreadModelSet(Option<ModelName>),
    Orders(OrderChange),
    Noted(NotebookChange),
    Occurrences(OccurrencesChange),
    Briefed(BriefEntry),
    /// What format 1 has for [`SpaceEvent::Paid`].
    Spent(DaySpent),
    Paid(DaySpent, Option<Payer>),
    Updated(Latest),
    File(StandingChange),
    /// Each session in `forgetting` has been told.
    Confirmed,
    /// Begins a journal that replaces an erased one.
    Kept(Space),
}

impl Space {
    /// For a view: adds the orders and hot memories of the same person's direct chats on another platform.
    pub fn include(&mut self, linked: &Space) {
        let is_new = |order: &&Order| self.orders.iter().all(|own| own.text != order.text);
        let orders = Vec::from_iter(linked.orders.iter().filter(is_new).cloned());
        let memories = self.notebook.include(&linked.notebook);
        self.from_linked.extend(orders.iter().map(|order| format!("Standing order: {}", order.text)));
        self.from_linked.extend(memories.iter().map(|memory| format!("Memory: {memory}")));
        self.orders.extend(orders);
    }

    fn update(&mut self, mut latest: Latest) {
        if let Some(words) = latest.words.take() {
            self.words.retain(|(session, _)| *session != latest.session);
            self.words.extend(words.into_iter().map(|words| (latest.session.clone(), words)));
            while self.words.iter().map(|(_, words)| words.text.len()).sum::<usize>() > MAX_WORDS_BYTES {
                self.words.remove(0);
            }
        }
        if let Some(project) = latest.project.take() {
            self.projects.retain(|(session, _)| *session != latest.session);
            self.projects.insert(0, (latest.session.clone(), project));
            self.projects.truncate(MAX_PROJECTS);
        }
        self.latest = latest;
    }

    fn pay(&mut self, more: DaySpent, payer: Option<Payer>) {
        if self.last_day.day != more.day {
            self.last_day = self.spending_by_route(more.day);
        }
        self.last_day.add(payer, more.route.clone(), more.spent);
        self.spending.retain(|entry| entry.day + DAYS_OF_SPENDING > more.day);
        match self.spending.iter_mut().find(|entry| (entry.day, &entry.route) == (more.day, &more.route)) {
            Some(entry) => entry.spent += more.spent,
            None => self.spending.push(more),
        }
    }

    /// Its days of spending, if all are from format 1 and so have no records.
    pub fn unrecorded_spending(&self) -> Vec<SpendingRecord> {
        let is_recorded = self.last_day.lines.iter().any(|line| line.model != ModelName::default());
        let days = BTreeSet::from_iter(self.spending.iter().map(|entry| entry.day).filter(|_| !is_recorded));
        days.into_iter().map(|day| self.spending_by_route(day)).collect()
    }

    /// A day's record, with no people or models.
    fn spending_by_route(&self, day: u64) -> SpendingRecord {
        let mut record = SpendingRecord { day, lines: Vec::new(), ..self.last_day.clone() };
        for entry in self.spending.iter().filter(|entry| entry.day == day) {
            record.add(None, entry.route.clone(), entry.spent);
        }
        record
    }

    pub(crate) fn spent_on(&self, day: u64) -> Spent {
        self.spending.iter().filter(|entry| entry.day == day).map(|entry| entry.spent).sum()
    }
}

impl State for Space {
    type Event = SpaceEvent;

    fn new(_: &ActorId) -> Self {
        Space::default()
    }

    fn apply(&mut self, event: &SpaceEvent) {
        match event.clone() {
            SpaceEvent::BackendSet(backend) => self.backend = Some(backend),
            SpaceEvent::ThreadModelSet(model) => self.thread_model = model,
            SpaceEvent::Orders(change) => {
                change.apply_to(&mut self.orders);
                self.words.iter_mut().for_each(|(_, words)| change.strike_from(words));
            }
            SpaceEvent::Noted(change) => self.notebook.apply(change),
            SpaceEvent::Occurrences(change) => self.occurrences.apply(change),
            SpaceEvent::Briefed(entry) => {
                self.briefs.push(entry);
                self.briefs.drain(..self.briefs.len().saturating_sub(MAX_BRIEFS));
            }
            SpaceEvent::Spent(more) => self.pay(more, None),
            SpaceEvent::Paid(more, payer) => self.pay(more, payer),
            SpaceEvent::Updated(latest) => self.update(latest),
            SpaceEvent::File(change) => self.file.apply(change),
            SpaceEvent::Confirmed => self.forgetting.clear(),
            SpaceEvent::Kept(kept) => *self = kept,
        }
    }
}
