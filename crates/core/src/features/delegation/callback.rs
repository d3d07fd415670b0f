//! A child sends its result to the program that asked for it, on a stored timer, until that takes it.

use std::time::Duration;

use crate::base::ids::EffectId;
use crate::base::text;
use crate::base::time::Time;
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::state::session::tracking::{Calling, TaskChange};
use crate::step::actor::Step;
use crate::types::inputs::access::{AccessInput, DeadLetter};
use crate::types::job::Job;
use crate::types::post::Post;
use crate::types::task::Callback;

/// After each failure. They add up to most of a day, as Standard Webhooks advises.
const PAUSE_SECONDS: [u64; 7] = [5, 60, 300, 1_800, 7_200, 18_000, 36_000];

impl Session {
    fn callback(&self) -> Option<&Callback> {
        self.child.as_ref()?.assignment.task.commission.as_ref()?.callback.as_ref()
    }

    fn calling(&self) -> Option<&Calling> {
        self.tracking()?.calling.as_ref()
    }

    pub(crate) fn next_callback(&self) -> Option<Time> {
        if let Calling::Due { at, .. } = self.calling()? { Some(*at) } else { None }
    }
}

impl Step<'_, Session> {
    fn set_calling(&mut self, calling: Option<Calling>) {
        self.emit(SessionEvent::Task(TaskChange::Calling(calling)));
    }

    pub(super) fn owe_callback(&mut self) {
        if self.callback().is_some() {
            self.set_calling(Some(Calling::Due { at: self.cx.now, failures: 0 }));
        }
    }

    pub(crate) fn call_back_if_due(&mut self) {
        if let Some(&Calling::Due { at, failures }) = self.calling()
            && at <= self.cx.now
            && let (Some(callback), Some(task), Some(detail)) =
                (self.callback().cloned(), self.task_record(), self.task_detail())
        {
            let effect = self.effect(Job::CallBack { callback, task, detail });
            self.set_calling(Some(Calling::UnderWay { effect, failures }));
        }
    }

    pub(crate) fn called_back(&mut self, job: EffectId, outcome: Result<(), String>) {
        let failures = match self.calling() {
            Some(&Calling::UnderWay { effect, failures }) if effect == job => failures,
            _ => return,
        };
        let pause = PAUSE_SECONDS.get(failures).filter(|_| outcome.is_err());
        let now = self.cx.now;
        let next = pause.map(|pause| Calling::Due { at: now + Duration::from_secs(*pause), failures: failures + 1 });
        self.set_calling(next);
        if let (Err(cause), None) = (outcome, pause) {
            let why = format!("its callback failed {} times: {}", failures + 1, text::line(&cause, 300));
            let text = format!("The result of task {}.", self.id().task());
            self.say(Post::failure(format!("The program that asked lacks my result, as {}.", text::inline(&why, 400))));
            self.tell_access(AccessInput::Undeliverable(DeadLetter {
                place: self.home.clone(),
                why,
                text,
                at: now,
                again: None,
            }));
        }
    }
}
