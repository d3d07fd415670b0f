//! A child keeps its task's record, in the same commit as whatever changes it.

use crate::base::text;
use crate::base::time::Time;
use crate::ports::records::Record;
use crate::state::session::events::SessionEvent;
use crate::state::session::tracking::TaskChange;
use crate::state::session::{CallState, Phase, Session};
use crate::step::actor::Step;
use crate::types::check::CheckRun;
use crate::types::inputs::place::SessionUpdate;
use crate::types::inputs::space::SpaceInput;
use crate::types::task::{Ending, Outcome};
use crate::types::task_record::{ChangeRecord, Conclusion, TaskDetail, TaskRecord, Wait};
use crate::types::transcript::{Assistant, Message};

impl Session {
    /// `None` unless it is a child.
    pub fn task_record(&self) -> Option<TaskRecord> {
        let child = self.child.as_ref()?;
        let assignment = &child.assignment;
        let tracking = &child.tracking;
        let owner = assignment.people.first().cloned().unwrap_or_default();
        let owners = tracking.earlier_owners.iter().map(|(who, _)| who).chain([&owner]);
        let chat_name =
            owners.filter(|who| who.place.channel() == self.home.channel()).find_map(|who| who.chat_name.clone());
        let ended = tracking.conclusion.as_ref().map(|conclusion| (conclusion.ending, conclusion.at));
        let without_output = |run| CheckRun { output: String::new(), ..run };
        let call = self.last_reply().and_then(|reply| reply.calls.last()).filter(|_| ended.is_none());
        Some(TaskRecord {
            session: self.id().clone(),
            parent: assignment.parent.clone(),
            batch: assignment.batch.clone(),
            number: assignment.number.clone(),
            place: self.home.clone(),
            space: self.space.clone(),
            group: self.group,
            chat_name,
            earlier_owners: tracking.earlier_owners.iter().map(|(who, until)| (who.person.clone(), *until)).collect(),
            owner,
            offer: tracking.offer.clone(),
            goal: text::line(&assignment.task.goal, 200),
            route: assignment.task.route.clone(),
            model: self.agent.model.clone(),
            waits_for: self.waits_for(),
            activity: call.map(|call| text::line(&call.summary(), 80)).unwrap_or_default(),
            started: tracking.started,
            ended,
            spent: self.spent,
            change: child.work.change.as_ref().map(|change| ChangeRecord {
                branch: change.branch.clone(),
                commit: change.commit.clone(),
                stat: change.stat.clone(),
                review: child.work.review().cloned(),
                pull_request: child.work.pull_request.clone(),
            }),
            checks: child.work.checks_of(child.work.change.as_ref()).into_iter().map(without_output).collect(),
        })
    }

    /// Its record with the detail, as the store should have it.
    pub fn whole_record(&self) -> Option<Record> {
        Some(self.task_record()?.to_record(Some(&self.task_detail()?)))
    }

    pub(super) fn task_detail(&self) -> Option<TaskDetail> {
        let child = self.child.as_ref()?;
        let task = &child.assignment.task;
        Some(TaskDetail {
            goal: task.goal.clone(),
            conclusion: child.tracking.conclusion.clone(),
            fingerprint: task.commission.as_ref().map(|commission| commission.fingerprint.clone()),
        })
    }

    fn last_reply(&self) -> Option<&Assistant> {
        self.context
            .iter()
            .rev()
            .find_map(|message| if let Message::Assistant(said) = message { Some(said) } else { None })
    }

    fn waits_for(&self) -> Option<Wait> {
        let child = self.child.as_ref()?;
        match child.phase {
            _ if self.is_ownerless() => return Some(Wait::Owner),
            Phase::Held if child.assignment.task.after.is_empty() => return Some(Wait::Room),
            Phase::Held => return Some(Wait::Task),
            Phase::Working => {}
            Phase::Ended if let Some(hold) = &child.tracking.hold => return Some(Wait::Push(hold.clone())),
            Phase::Ended if child.work.awaits_review() => return Some(Wait::Review),
            _ => return None,
        }
        let of_calls = self.calls().iter().find_map(|call| match call.state {
            CallState::Approving => Some(Wait::Approval { call: call.call.id, what: call.call.summary() }),
            CallState::Asking { .. } => {
                Some(Wait::Answer { question: text::line(&call.call.required_text("question").ok()?, 300) })
            }
            CallState::Waiting { ref event, until } => Some(Wait::Event { name: event.clone(), until }),
            CallState::Pending(_) if !self.running.is_empty() => Some(Wait::Task),
            _ => None,
        });
        child.tracking.asked.clone().or(of_calls).or(self.outage().map(|_| Wait::Model))
    }

    /// What a child of format 1 lacks for its record. Its place's journal may know when it began and how it ended.
    pub fn missing_events(&self, began: Option<Time>, ended: Option<(Ending, Time)>) -> Vec<SessionEvent> {
        let Some(child) = self.child.as_ref().filter(|child| child.tracking.started == Time::default()) else {
            return Vec::new();
        };
        let mut changes = vec![TaskChange::Began(began.unwrap_or(self.touched))];
        if matches!(child.phase, Phase::Ended) {
            let reply = self.last_reply();
            let has_answered = reply.is_some_and(|reply| reply.calls.is_empty());
            let guess = if has_answered { Ending::Done } else { Ending::Incomplete };
            let (ending, at) = ended.unwrap_or((guess, self.touched));
            let result = reply.map(|reply| reply.text.clone()).unwrap_or_default();
            changes.push(TaskChange::Concluded(Conclusion { ending, at, notes: child.remarks.clone(), result }));
        }
        changes.into_iter().map(SessionEvent::Task).collect()
    }
}

impl Step<'_, Session> {
    pub(crate) fn note_beginning(&mut self) {
        self.emit(SessionEvent::Task(TaskChange::Began(self.cx.now)));
    }

    pub(crate) fn note_conclusion(&mut self, outcome: &Outcome) {
        let notes =
            [&outcome.why].into_iter().chain(&outcome.remarks).filter(|note| !note.is_empty()).cloned().collect();
        let conclusion = Conclusion { ending: outcome.ending, at: self.cx.now, notes, result: outcome.text.clone() };
        self.emit(SessionEvent::Task(TaskChange::Concluded(conclusion)));
    }

    fn move_card(&mut self, task: &TaskRecord) {
        let Some((space, number)) = self.child.as_ref().and_then(|child| child.assignment.task.card.clone()) else {
            return;
        };
        let was_taken = self.emitted().iter().any(|event| matches!(event, SessionEvent::Taken { .. }));
        if was_taken || self.emitted().iter().any(|event| matches!(event, SessionEvent::Task(_))) {
            let owner = task.owner.person.clone();
            self.tell_space(
                &space,
                SpaceInput::CardFollows { number, task: task.id(), state: task.card_state(), owner, was_taken },
            );
        }
    }

    /// Comes last in each commit.
    pub(crate) fn keep_record(&mut self) {
        if self.emitted().is_empty() || !self.id().is_child() {
            return;
        }
        let Some(task) = self.task_record() else { return self.delete_record(self.id().task().key()) };
        // Its place knows of the other waits by itself.
        let wait = task.waits_for.clone().filter(|wait| !matches!(wait, Wait::Room | Wait::Task | Wait::Model));
        if self.child.as_ref().is_some_and(|child| child.tracking.told != wait) {
            self.update_home(SessionUpdate::Waits(wait.clone()));
            self.emit(SessionEvent::Task(TaskChange::Told(wait)));
        }
        self.move_card(&task);
        let changes_detail =
            |event: &SessionEvent| matches!(event, SessionEvent::Task(TaskChange::Began(_) | TaskChange::Concluded(_)));
        let whole = self.emitted().iter().any(changes_detail).then(|| self.whole_record()).flatten();
        self.put_record(whole.unwrap_or_else(|| task.to_record(None)));
    }
}
