//! A card has an assignee and a priority, and follows the task that runs it.

use crate::base::ids::TaskId;
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::notebook::{Note, NoteKind, NotebookChange};
use crate::state::space::{Space, SpaceEvent};
use crate::step::actor::{Context, Step};
use crate::types::note::{Assignee, CardState, Plan, Priority};
use crate::types::people::Mention;
use crate::types::person::{Person, Requester};
use crate::types::task_record::{TaskRecord, TaskState, Wait};

pub(super) const PRIORITIES: [&str; 3] = ["high", "normal", "low"];

impl Priority {
    pub(super) fn named(word: &str) -> Result<Self, String> {
        match word.to_lowercase().as_str() {
            "high" => Ok(Priority::High),
            "normal" => Ok(Priority::Normal),
            "low" => Ok(Priority::Low),
            _ => Err(text::unknown("priority", word, PRIORITIES)),
        }
    }
}

impl Context<'_> {
    /// Whom `text` begins with, and the rest of it.
    pub(super) fn find_assignee<'t>(
        &self,
        text: &'t str,
        mentions: &[Mention],
        by: &Requester,
    ) -> Result<(Assignee, &'t str), String> {
        let mut words = Scanner::new(text);
        if words.keyword("nobody") {
            Ok((Assignee::Nobody, words.rest()))
        } else if words.keyword("me") {
            Ok((Assignee::Person(by.person.clone()), words.rest()))
        } else {
            self.find_person(text, mentions, &by.place).map(|(person, rest)| (Assignee::Person(person), rest))
        }
    }

    /// Takes `for=` and `priority=` from the start of a card's title.
    pub(super) fn read_plan(&self, title: &mut String, mentions: &[Mention], by: &Requester) -> Result<Plan, String> {
        let mut plan = Plan::default();
        while let Some((key, rest)) = title.split_once('=').map(|(key, rest)| (key.trim().to_lowercase(), rest.trim()))
        {
            let rest = if key == "for" && plan.assignee.is_none() {
                let (assignee, rest) = self.find_assignee(rest, mentions, by)?;
                plan.assignee = Some(assignee);
                rest
            } else if key == "priority" && plan.priority.is_none() {
                let mut words = Scanner::new(rest);
                plan.priority = Some(Priority::named(words.next().unwrap_or_default())?);
                words.rest()
            } else {
                break;
            };
            *title = rest.to_owned();
        }
        Ok(plan)
    }

    /// The title of a card that may be run.
    pub(crate) fn card_to_run(&self, number: u32) -> Result<String, String> {
        match self.space.notebook.notes.iter().find(|note| note.number == number) {
            Some(Note { kind: NoteKind::Card(CardState::InProgress), task: Some(task), .. }) => {
                Err(format!("Card {number} is in progress. `/agents show {task}` shows its task."))
            }
            Some(Note { kind: NoteKind::Card(_), text, .. }) => Ok(text.clone()),
            _ => Err(format!("There is no card {number}. `/notes` lists them.")),
        }
    }
}

impl TaskRecord {
    pub(crate) fn card_state(&self) -> CardState {
        match self.state() {
            TaskState::Done => CardState::Done,
            TaskState::Stopped | TaskState::Skipped => CardState::Planned,
            TaskState::Failed | TaskState::Incomplete => CardState::Blocked,
            _ if self.waits_for.as_ref().is_some_and(Wait::needs_person) => CardState::Blocked,
            TaskState::Queued | TaskState::Running | TaskState::Waiting => CardState::InProgress,
        }
    }
}

impl Step<'_, Space> {
    /// A card that was assigned keeps its person, until its task passes to another.
    pub(crate) fn card_follows(&mut self, number: u32, task: TaskId, state: CardState, owner: Person, was_taken: bool) {
        let is_it = |note: &&Note| note.number == number && matches!(note.kind, NoteKind::Card(_));
        let Some(mut card) = self.notebook.notes.iter().find(is_it).cloned() else { return };
        if was_taken || !matches!(card.plan.assignee, Some(Assignee::Person(_))) {
            card.plan.assignee = Some(Assignee::Person(owner));
        }
        let card = Note { kind: NoteKind::Card(state), task: Some(task), ..card };
        self.emit(SpaceEvent::Noted(NotebookChange::Put(card)));
        if state == CardState::Done {
            self.rewrite_file(None);
        }
    }
}
