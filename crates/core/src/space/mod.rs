//! A space: what outlives the sessions of one direct chat, or of one group and its threads.

mod notebook;
mod standing;

use serde::{Deserialize, Serialize};

pub use notebook::{CardState, NoteAction, Notebook};

use crate::actor::{Actor, Step};
use crate::brief::{Goal, Order, OrderChange, UserMessage};
use crate::effect::{Reply, ReplyTo};
use crate::ids::{ActorId, BriefId, EffectId, RouteName, SessionId};
use crate::job::{Job, JobResult};
use crate::settings::Backend;
use crate::spending::Spent;
use crate::time::Time;

const MAX_BRIEFS: usize = 500;
const MAX_WORDS_BYTES: usize = 6_000;
const DAYS_OF_SPENDING: u64 = 31;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Space {
    /// `None`: as the config says.
    pub(crate) backend: Option<Backend>,
    pub(crate) orders: Vec<Order>,
    pub(crate) notebook: Notebook,
    pub briefs: Vec<BriefEntry>,
    /// What children have spent.
    pub spending: Vec<DaySpent>,
    latest: Latest,
    /// The unsifted words of the latest sessions that asked for them to be kept.
    words: Vec<(SessionId, UserMessage)>,
    file: standing::File,
}

/// Where to find a brief. Its text is in its session's journal, and goes when that does.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BriefEntry {
    pub id: BriefId,
    pub session: SessionId,
    pub purpose: String,
    pub from: String,
    pub to: String,
    pub at: Time,
    /// Tells a file that holds this brief from one that someone else wrote.
    pub digest: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DaySpent {
    /// Days since the epoch, in UTC.
    pub day: u64,
    pub route: RouteName,
    pub spent: Spent,
}

/// What the session that last had the standing file rewritten was about.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Latest {
    pub session: SessionId,
    pub agent: String,
    pub goals: Vec<Goal>,
    /// What people wrote there that no model has sifted for orders. `None` leaves what was kept before.
    pub words: Option<Vec<UserMessage>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    SetBackend {
        backend: Backend,
        asker: ReplyTo,
        confirmation: String,
    },
    Orders(OrderChange),
    Note {
        action: NoteAction,
        asker: ReplyTo,
    },
    Briefed(BriefEntry),
    Spent {
        route: RouteName,
        spent: Spent,
    },
    /// Rewrite the standing file.
    Update {
        latest: Latest,
        asker: Option<ReplyTo>,
    },
    /// Drop what came from this session's family.
    Forget(SessionId),
    Erase,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    BackendSet(Backend),
    Orders(OrderChange),
    Noted(notebook::Change),
    Briefed(BriefEntry),
    Spent(DaySpent),
    Updated(Latest),
    File(standing::Change),
    /// Begins a journal that replaces an erased one.
    Kept(Space),
}

impl Space {
    fn update(&mut self, mut latest: Latest) {
        if let Some(words) = latest.words.take() {
            self.words.retain(|(session, _)| *session != latest.session);
            self.words.extend(words.into_iter().map(|words| (latest.session.clone(), words)));
            while self.words.iter().map(|(_, words)| words.text.len()).sum::<usize>() > MAX_WORDS_BYTES {
                self.words.remove(0);
            }
        }
        self.latest = latest;
    }

    pub(crate) fn spent_on(&self, day: u64) -> Spent {
        self.spending.iter().filter(|entry| entry.day == day).map(|entry| entry.spent).sum()
    }
}

impl Actor for Space {
    type Input = Input;
    type Event = Event;

    fn new(_: &ActorId) -> Self {
        Space::default()
    }

    fn apply(&mut self, event: &Event) {
        match event.clone() {
            Event::BackendSet(backend) => self.backend = Some(backend),
            Event::Orders(change) => {
                change.apply_to(&mut self.orders);
                self.words.iter_mut().for_each(|(_, words)| change.strike_from(words));
            }
            Event::Noted(change) => self.notebook.apply(change),
            Event::Briefed(entry) => {
                self.briefs.push(entry);
                self.briefs.drain(..self.briefs.len().saturating_sub(MAX_BRIEFS));
            }
            Event::Spent(more) => {
                self.spending.retain(|entry| entry.day + DAYS_OF_SPENDING > more.day);
                match self.spending.iter_mut().find(|entry| (entry.day, &entry.route) == (more.day, &more.route)) {
                    Some(entry) => entry.spent += more.spent,
                    None => self.spending.push(more),
                }
            }
            Event::Updated(latest) => self.update(latest),
            Event::File(change) => self.file.apply(change),
            Event::Kept(kept) => *self = kept,
        }
    }

    fn receive(step: &mut Step<'_, Self>, input: Input) {
        match input {
            Input::SetBackend { backend, asker, confirmation } => {
                step.emit(Event::BackendSet(backend));
                step.answer(&asker, Ok(confirmation));
            }
            Input::Orders(change) => {
                step.emit(Event::Orders(change));
                step.rewrite_file(None);
            }
            Input::Note { action, asker } => {
                let answer = step.note(action);
                step.answer(&asker, answer);
            }
            Input::Briefed(entry) => step.emit(Event::Briefed(entry)),
            Input::Spent { route, spent } => step.emit(Event::Spent(DaySpent { day: step.cx.now.day(), route, spent })),
            Input::Update { latest, asker } => {
                step.emit(Event::Updated(latest));
                step.rewrite_file(asker);
            }
            Input::Forget(session) => step.forget(&session),
            Input::Erase => {
                // Spending stays, or erasing a space would reset its daily budget.
                let kept = Space { spending: step.spending.clone(), ..Space::default() };
                step.erase();
                step.emit(Event::Kept(kept));
            }
        }
    }

    fn reply(step: &mut Step<'_, Self>, effect: EffectId, reply: Reply) {
        if let Reply::Job(JobResult::Text(result)) = reply {
            step.file_chore_done(effect, result);
        }
    }

    fn advance(step: &mut Step<'_, Self>) {
        if step.file.needs_reading() {
            let effect = step.effect(Job::ReadStanding { space: step.id.space().unwrap_or_default() });
            step.emit(Event::File(standing::Change::Reading(effect)));
        }
    }
}

impl Step<'_, Space> {
    fn forget(&mut self, session: &SessionId) {
        let mut kept = Space::clone(self);
        kept.briefs.retain(|brief| brief.session.family() != session.family());
        kept.words.retain(|(from, _)| from != session);
        let in_file = kept.latest.session == *session || kept.words.len() < self.words.len();
        if kept.latest.session == *session {
            kept.latest = Latest::default();
        }
        self.erase();
        self.emit(Event::Kept(kept));
        if in_file {
            self.rewrite_file(None);
        }
    }
}
