//! A space's task cards, memories and daily log.

use serde::{Deserialize, Serialize};

use crate::base::ids::{TaskId, UserId};
use crate::base::text;
use crate::base::time::Time;
use crate::types::note::{Assignee, CardState, Plan, Priority};

const MAX_LOG_LINES: usize = 200;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Notebook {
    pub notes: Vec<Note>,
    pub(crate) last_number: u32,
    pub log: Vec<(Time, String)>,
    /// Only in a view: the memories of linked spaces, which have no number here.
    #[serde(skip)]
    pub(crate) linked: Vec<Note>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Note {
    pub number: u32,
    pub kind: NoteKind,
    pub text: String,
    /// Format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) author: Option<UserId>,
    #[serde(default, skip_serializing_if = "Plan::is_empty")]
    pub(crate) plan: Plan,
    /// The task that a card follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Card(CardState),
    /// Given to every new session.
    HotMemory,
    /// Shown only when the notebook is opened.
    WarmMemory,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NotebookChange {
    Put(Note),
    Removed(u32),
    Logged(Time, String),
}

impl Note {
    pub(crate) fn line(&self) -> String {
        let label = match self.kind {
            NoteKind::Card(CardState::Planned) => "planned",
            NoteKind::Card(CardState::InProgress) => "in progress",
            NoteKind::Card(CardState::Done) => "done",
            NoteKind::Card(CardState::Blocked) => "blocked",
            NoteKind::HotMemory => "hot",
            NoteKind::WarmMemory => "warm",
        };
        let mut facts = vec![label.to_owned()];
        facts.extend(match self.plan.priority {
            Some(Priority::High) => Some("high priority".into()),
            Some(Priority::Low) => Some("low priority".into()),
            Some(Priority::Normal) | None => None,
        });
        if let Some(Assignee::Person(person)) = &self.plan.assignee {
            facts.push(format!("for {}", text::line(&person.name, 40)));
        }
        facts.extend(self.task.as_ref().map(|task| format!("task {task}")));
        format!("#{} ({}) {}", self.number, facts.join(", "), self.text)
    }
}

impl Notebook {
    pub(crate) fn apply(&mut self, change: NotebookChange) {
        match change {
            NotebookChange::Put(note) => {
                self.last_number = self.last_number.max(note.number);
                self.notes.retain(|old| old.number != note.number);
                self.notes.push(note);
            }
            NotebookChange::Removed(number) => self.notes.retain(|note| note.number != number),
            NotebookChange::Logged(at, line) => {
                self.log.push((at, line));
                self.log.drain(..self.log.len().saturating_sub(MAX_LOG_LINES));
            }
        }
    }

    /// By priority, and then latest first.
    pub(crate) fn lines(&self, wanted: impl Fn(NoteKind) -> bool) -> Vec<String> {
        let mut notes = Vec::from_iter(self.notes.iter().rev().filter(|note| wanted(note.kind)));
        notes.sort_by_key(|note| note.plan.priority.unwrap_or(Priority::Normal));
        notes.into_iter().map(Note::line).collect()
    }

    pub(crate) fn open_cards(&self) -> Vec<String> {
        self.lines(|kind| matches!(kind, NoteKind::Card(state) if state != CardState::Done))
    }

    pub(crate) fn hot_memories(&self) -> Vec<String> {
        let linked = self.linked.iter().filter(|note| note.kind == NoteKind::HotMemory).map(|note| note.text.clone());
        self.lines(|kind| kind == NoteKind::HotMemory).into_iter().chain(linked).collect()
    }

    /// Returns the hot ones among the other's memories.
    pub(crate) fn include(&mut self, other: &Notebook) -> Vec<String> {
        let memories = other.notes.iter().rev().filter(|note| !matches!(note.kind, NoteKind::Card(_)));
        self.linked.extend(memories.clone().cloned());
        memories.filter(|note| note.kind == NoteKind::HotMemory).map(|note| note.text.clone()).collect()
    }

    /// Latest first.
    pub(crate) fn log_of_day(&self, now: Time, zone: &jiff::tz::TimeZone) -> Vec<String> {
        let today = now.in_zone(zone).date();
        self.log.iter().rev().filter(|(at, _)| at.in_zone(zone).date() == today).map(|(_, line)| line.clone()).collect()
    }
}
