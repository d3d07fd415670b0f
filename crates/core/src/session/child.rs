//! A session as a child: it takes its assignment, can be steered and stopped, and always ends by telling its place.

use super::Event;
use super::state::{Background, CallState, Phase, Session, Waiting, Wakes};
use crate::actor::Step;
use crate::delegation::{Assignment, Ending, Outcome, Task};
use crate::effect::{Hint, ReplyTo};
use crate::ids::{BatchId, ModelName, PlaceId, SessionId};
use crate::job::Job;
use crate::place::{SessionUpdate, SpawnRequest};
use crate::ports::workspaces::Changes;
use crate::post::Post;
use crate::rights::Requester;
use crate::settings::{GatewayMode, Settings};
use crate::text;
use crate::transcript::Message;

const LOG_MESSAGES: usize = 12;

impl Session {
    pub(super) fn next_fallback(&self, settings: &Settings) -> Option<ModelName> {
        let child = self.child.as_ref().filter(|_| !self.agent.is_outside(settings))?;
        let untried = |model: &&ModelName| **model != self.agent.model && !child.failed_models.contains(model);
        settings.delegation.fallbacks.iter().find(untried).cloned()
    }

    fn phase(&self) -> Option<&Phase> {
        self.child.as_ref().map(|child| &child.phase)
    }

    fn is_unfinished_child(&self) -> bool {
        matches!(self.phase(), Some(Phase::Held | Phase::Working))
    }

    /// For a child that ends without a final answer.
    fn so_far(&self) -> String {
        let said = self.context.iter().rev().find_map(|message| match message {
            Message::Assistant(assistant) if !assistant.text.is_empty() => Some(assistant.text.clone()),
            _ => None,
        });
        let changed: Vec<_> = self.deeds.changed.iter().map(|path| text::inline(path, 160)).collect();
        let changed = (!changed.is_empty()).then(|| format!("Files changed: {}", changed.join(", ")));
        said.into_iter().chain(changed).collect::<Vec<_>>().join("\n\n")
    }
}

impl Step<'_, Session> {
    pub(super) fn take_assignment(&mut self, assignment: Assignment) {
        let Task { goal, context, orders, schema, .. } = assignment.task;
        let mut parts = vec![format!("Your goal: {goal}")];
        parts.extend((!context.is_empty()).then(|| format!("Context:\n{context}")));
        parts.extend((!orders.is_empty()).then(|| format!("The person's standing orders:\n- {}", orders.join("\n- "))));
        parts.extend(
            schema.map(|schema| format!("Your final message must be JSON alone, matching this schema:\n{schema}")),
        );
        if self.cx.settings.delegation.worktree_isolation {
            let name = format!("{}-{}", assignment.number.to_string().replace('.', "-"), self.id().short());
            self.emit(Event::Isolated(Some(name)));
        }
        self.log(format!("goal: {goal}"));
        self.queue(Waiting {
            text: parts.join("\n\n"),
            people: assignment.people,
            wakes: Wakes::Yes,
            ..Waiting::default()
        });
    }

    pub(super) fn log(&mut self, line: String) {
        if let Some(child) = &self.child {
            self.hint(Hint::Log { batch: child.assignment.batch.clone(), session: self.id().clone(), line });
        }
    }

    pub(super) fn report_progress(&mut self, activity: &str) {
        if let Some(child) = self.child.as_ref().filter(|_| self.is_unfinished_child()) {
            self.note(SessionUpdate::Progress { activity: text::line(activity, 80), spent: child.unreported });
            self.emit(Event::Reported);
        }
    }

    pub(super) fn go(&mut self) {
        if matches!(self.phase(), Some(Phase::Held)) {
            self.emit(Event::Phase(Phase::Working));
        }
    }

    pub(super) fn steer(&mut self, steer: &str, people: Vec<Requester>, typed: bool, place: &PlaceId) {
        let Some(number) = self.child.as_ref().map(|child| child.assignment.number.clone()) else { return };
        let most = self.cx.settings.limits.queued_messages;
        let obstacle = match self.is_unfinished_child() {
            false => Some(format!("had already finished. `/agents steer {number} --reopen …` continues it")),
            true => (self.waiting.len() >= most).then(|| format!("already has {most} messages waiting")),
        };
        if let Some(obstacle) = obstacle {
            return self.post(place, Post::failure(format!("That steer did not land: {number} {obstacle}.")));
        }
        self.log(format!("steer: {steer}"));
        let question = self.call_in(|state| matches!(state, CallState::Asking { .. })).filter(|_| typed);
        if let Some(call) = &question {
            self.end_call(call.id, Ok("The person has answered: see the next message.".into()));
        }
        let label = match (question, typed) {
            (Some(_), _) => "The person's answer",
            (None, true) => "An addition to your goal, from the person",
            (None, false) => "An addition to your goal, from the agent that started you",
        };
        self.add_to_goal(label, steer, people, typed);
    }

    fn add_to_goal(&mut self, label: &str, addition: &str, people: Vec<Requester>, typed: bool) {
        let typed = people.first().filter(|_| typed).and_then(|who| self.typed_by(who, addition));
        // Whoever adds to the work, it still has no more rights than those who asked for it.
        let first = self.child.iter().flat_map(|child| child.assignment.people.clone());
        let people = first.chain(people).collect();
        self.queue(Waiting {
            text: format!("[{label}] {addition}"),
            people,
            typed,
            wakes: Wakes::Yes,
            ..Waiting::default()
        });
    }

    pub(super) fn reopen(&mut self, addition: &str, by: Requester, batch: BatchId) {
        self.emit(Event::Reopened(batch));
        self.log(format!("reopened: {addition}"));
        self.add_to_goal("A follow-up to your result, from the person", addition, vec![by], true);
    }

    pub(super) fn retry(&mut self, by: Requester, route: Option<&str>, parent: SessionId) {
        let Some(first) = self.child.as_ref().map(|child| child.assignment.task.clone()) else { return };
        let (asker, backend) = (ReplyTo::Person(by.place.clone()), self.backend);
        let routed = route.map(|route| backend.resolve(Some(route), &first.agent, self.cx.settings));
        match routed.unwrap_or_else(|| Ok((first.route.clone(), first.agent.clone()))) {
            Ok((route, agent)) => {
                let tasks = vec![Task { route, agent, after: Vec::new(), ..first }];
                let commission = self.commission(tasks, vec![by], asker, GatewayMode::Post);
                self.note(SessionUpdate::Delegate(SpawnRequest { parent, ..commission }));
            }
            Err(why) => self.answer(&asker, Err(why)),
        }
    }

    pub(super) fn show_log(&self) -> String {
        let ended = self.calls().iter().filter_map(|call| match &call.state {
            CallState::Ended(result) => Some(Message::Tool(result.clone())),
            _ => None,
        });
        let latest = self.context[self.context.len().saturating_sub(LOG_MESSAGES)..].iter().cloned().chain(ended);
        let lines: Vec<_> = latest.map(|message| message.summary(280)).collect();
        if lines.is_empty() { "It has not started yet.".into() } else { text::block(&lines.join("\n")) }
    }

    /// Ends a child before it has answered, with what it had so far.
    pub(super) fn halt(&mut self, ending: Ending, why: String) {
        if self.is_unfinished_child() {
            self.end_child(Outcome { text: self.so_far(), ..Outcome::new(ending, why) });
        }
    }

    pub(super) fn end_child(&mut self, mut outcome: Outcome) {
        let began = !self.context.is_empty();
        let unread = self.waiting.iter().filter(|waiting| began && waiting.wakes == Wakes::Yes).count();
        if unread > 0 {
            outcome.remarks.push(format!("{} did not land.", text::count(unread, "steer", "steers")));
        }
        if outcome.ending == Ending::Done {
            self.emit(Event::TurnEnded);
        } else {
            self.abandon_turn(&outcome.why);
        }
        if let Background::Reading(effect) = self.background {
            self.cancel(effect);
        }
        let (session, workspace) = (self.id().clone(), self.workspace());
        if workspace.worktree.is_some() && began {
            self.effect(Job::CloseWorktree { session, workspace });
            self.emit(Event::Phase(Phase::Closing(outcome)));
        } else {
            self.hint(Hint::Release(session));
            self.report_end(outcome);
        }
    }

    pub(super) fn worktree_closed(&mut self, changes: Result<Option<Changes>, String>) {
        let Some(Phase::Closing(mut outcome)) = self.phase().cloned() else { return };
        outcome.remarks.push(match changes {
            Ok(Some(Changes { branch, stat })) => format!("Branch {branch}: {stat}"),
            Ok(None) => "It changed nothing, so its worktree was removed.".into(),
            Err(why) => format!("Its worktree was left as it is: {why}"),
        });
        self.report_end(outcome);
    }

    fn report_end(&mut self, mut outcome: Outcome) {
        let Some(child) = &self.child else { return };
        outcome.remarks.extend(child.remarks.iter().cloned());
        outcome.fell_back_to = (!child.failed_models.is_empty()).then(|| self.agent.model.clone());
        outcome.spent = child.unreported;
        self.log(format!("[{}] {}", outcome.ending.word(), outcome.why));
        self.note(SessionUpdate::Ended(outcome));
        self.emit(Event::Reported);
        self.emit(Event::Phase(Phase::Ended));
    }
}
