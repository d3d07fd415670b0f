//! A session as a child: it takes its assignment, can be stopped, and always ends by telling its place.

use crate::base::ids::{EffectId, SessionId};
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::work::WorkEvent;
use crate::state::session::{Background, CallState, Phase, Session, Waiting, Wakes};
use crate::step::actor::Step;
use crate::turn::reply::{Flaw, SILENCE, StepOutcome};
use crate::types::effect::Hint;
use crate::types::inputs::place::SessionUpdate;
use crate::types::job::{Job, SchemaCheck, Verdict};
use crate::types::person::Requester;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::GatewayMode;
use crate::types::task::{Assignment, Ending, Outcome, SpawnRequest, Task};
use crate::types::transcript::Message;

const LOG_MESSAGES: usize = 12;
/// Shorter text beside a call only says what the call is for.
const SHORTEST_REPORT: usize = 200;

impl Session {
    pub(super) fn is_unfinished_child(&self) -> bool {
        matches!(self.phase(), Some(Phase::Held | Phase::Working))
    }

    pub(crate) fn is_working_child(&self) -> bool {
        matches!(self.phase(), Some(Phase::Working))
    }

    /// What it wrote beside its last call, where `answer` only signs off after that.
    fn report_before(&self, answer: &str) -> Option<&str> {
        let mut earlier = self.context.iter().rev().skip(1).skip_while(|message| matches!(message, Message::Tool(_)));
        let Message::Assistant(said) = earlier.next()? else { return None };
        let is_report = !said.calls.is_empty() && said.text.len() >= SHORTEST_REPORT.max(2 * answer.len());
        is_report.then_some(&said.text)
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
    pub(crate) fn take_assignment(&mut self, assignment: Assignment) {
        let Task { goal, context, orders, memories, material, brief, schema, provenance, schedule, builds_on, .. } =
            assignment.task;
        self.note_beginning();
        if let Some(commit) = builds_on.or(self.pushed_commit.clone()) {
            self.note_work(WorkEvent::BuildsOn(vec![commit]));
        }
        self.trace(provenance);
        let requester = assignment.people.first().cloned().unwrap_or_default();
        let mut parts = vec![format!("{}\nYour goal: {goal}", self.cx.heading(&requester, self.cx.now))];
        parts.extend(self.frame_messages(&material, &requester));
        parts.extend((!context.is_empty()).then(|| format!("Context:\n{context}")));
        parts.extend((!orders.is_empty()).then(|| format!("The person's standing orders:\n- {}", orders.join("\n- "))));
        parts.extend((!memories.is_empty()).then(|| format!("What this chat remembers:\n- {}", memories.join("\n- "))));
        parts.extend(
            schema.map(|schema| format!("Your final message must be JSON alone, matching this schema:\n{schema}")),
        );
        parts.extend(self.describe_checks(&self.cx));
        parts.extend(brief.map(|brief| self.present(&brief)));
        let when_quiet =
            format!("If you are to report only a change or a problem, and there is none, answer {SILENCE}.");
        parts.extend(schedule.map(|_| format!("This runs on a schedule. {when_quiet}")));
        if self.cx.settings.delegation.worktree_isolation {
            let name = format!("{}-{}", assignment.number.to_string().replace('.', "-"), self.id().short());
            self.emit(SessionEvent::Isolated(Some(name)));
        }
        self.log(format!("goal: {goal}"));
        let wakes = if schedule.is_some() { Wakes::Quietly } else { Wakes::Yes };
        let waiting = Waiting { text: parts.join("\n\n"), people: assignment.people, wakes, ..Waiting::default() };
        self.queue_with(waiting, material);
    }

    pub(crate) fn child_limit(&self) -> Option<String> {
        let limit = self.child.as_ref()?.used.reached(&self.cx.settings.budgets.child)?;
        Some(format!("Its budget is {limit}."))
    }

    /// A budget that it shares with others is used up.
    pub(crate) fn wrap_up(&mut self, why: String) {
        if self.turn.is_some() { self.limit_turn(why) } else { self.halt(Ending::Limited, why) }
    }

    pub(crate) fn child_step_ended(&mut self, outcome: StepOutcome) {
        match outcome {
            StepOutcome::Calling(call) => self.report_progress(&call),
            StepOutcome::Retrying => {}
            StepOutcome::Answered(answer) => self.child_answered(answer),
            StepOutcome::Incomplete { why, answer } => {
                self.end_child(Outcome { text: answer, ..Outcome::new(Ending::Incomplete, why) });
            }
            StepOutcome::Limited { why } => self.halt(Ending::Limited, why),
        }
    }

    fn child_answered(&mut self, answer: String) {
        // A scheduled run may choose silence, but only by saying so.
        if answer.is_empty() && !matches!(self.context.last(), Some(Message::Assistant(_))) {
            let outcome = self.reject_answer(answer, Flaw::empty());
            return self.child_step_ended(outcome);
        }
        let Some(schema) = self.child.as_ref().and_then(|child| child.assignment.task.schema.clone()) else {
            return self.accept_answer(answer);
        };
        let effect = self.effect(Job::CheckSchemas(SchemaCheck { schemas: vec![schema], answer: Some(answer) }));
        self.emit(SessionEvent::Checking(Some(effect)));
    }

    pub(crate) fn answer_checked(&mut self, effect: EffectId, answer: String, verdict: Verdict) {
        if self.checking() != Some(effect) {
            return;
        }
        self.emit(SessionEvent::Checking(None));
        let outcome = match verdict {
            Verdict::Valid => return self.accept_answer(answer),
            Verdict::Invalid(mismatch) => {
                let why = format!("Its answer is invalid: {mismatch}");
                self.reject_answer(
                    answer,
                    Flaw { why, remedy: "Answer again, with that JSON alone.", keep: String::new() },
                )
            }
            Verdict::Unchecked(why) => StepOutcome::Incomplete {
                why: format!("Its answer could not be checked against the schema: {why}."),
                answer,
            },
        };
        self.child_step_ended(outcome);
    }

    fn accept_answer(&mut self, answer: String) {
        let Some(child) = &self.child else { return };
        // JSON stands alone.
        let is_prose = child.assignment.task.schema.is_none();
        let report = self.report_before(&answer).filter(|_| is_prose && !answer.is_empty());
        let answer = report.map_or(answer.clone(), |report| format!("{report}\n\n{answer}"));
        // A steer that came during the last step is read before the child ends.
        if self.has_unread_steer() { self.keep_answer(answer) } else { self.check_work(answer) }
    }

    pub(super) fn has_unread_steer(&self) -> bool {
        self.waiting.iter().any(|waiting| waiting.wakes == Wakes::Yes)
    }

    pub(super) fn keep_answer(&mut self, answer: String) {
        if self.child.as_ref().is_some_and(|child| child.assignment.task.schema.is_none()) {
            self.emit(SessionEvent::AnswerKept(answer));
        }
    }

    pub(crate) fn report_progress(&mut self, activity: &str) {
        if let Some(child) = self.child.as_ref().filter(|_| self.is_unfinished_child()) {
            let model = Some(self.agent.worker(self.cx.settings));
            self.update_home(SessionUpdate::Progress {
                activity: text::line(activity, 80),
                spent: child.unreported,
                model,
            });
            self.emit(SessionEvent::Reported);
        }
    }

    pub(crate) fn go(&mut self) {
        if matches!(self.phase(), Some(Phase::Held)) {
            self.emit(SessionEvent::Phase(Phase::Working));
            self.note_beginning();
        }
    }

    pub(crate) fn retry(&mut self, by: Requester, route: Option<&str>, parent: SessionId) {
        let Some(first) = self.child.as_ref().map(|child| child.assignment.task.clone()) else { return };
        let asker = ReplyTo::Person(by.place.clone());
        let backend = self.backend.offering(route, self.cx.settings);
        let routed = route.map(|route| backend.resolve(Some(route), &first.agent, self.cx.settings));
        match routed.unwrap_or_else(|| Ok((first.route.clone(), first.agent.clone()))) {
            Ok((route, agent)) => {
                let tasks = vec![Task { route, agent, after: Vec::new(), schedule: None, commission: None, ..first }];
                let spawn = self.spawn_request(tasks, vec![by], asker, GatewayMode::Post);
                self.update_home(SessionUpdate::Delegate(SpawnRequest {
                    parent,
                    replaces: Some(self.id().clone()),
                    ..spawn
                }));
            }
            Err(why) => self.answer(&asker, Err(why)),
        }
    }

    pub(crate) fn show_log(&self) -> String {
        let ended = self.calls().iter().filter_map(|call| match &call.state {
            CallState::Ended(result) => Some(Message::Tool(result.clone())),
            _ => None,
        });
        let latest = self.context[self.context.len().saturating_sub(LOG_MESSAGES)..].iter().cloned().chain(ended);
        let lines: Vec<_> = latest.map(|message| message.summary(280)).collect();
        if lines.is_empty() { "It has not started yet.".into() } else { text::block(&lines.join("\n")) }
    }

    /// Ends a child before it has answered, with what it had so far.
    pub(crate) fn halt(&mut self, ending: Ending, why: String) {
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
        if outcome.ending == Ending::Failed {
            self.return_unanswered_brief(outcome.why.clone());
        }
        if outcome.ending == Ending::Done {
            self.emit(SessionEvent::TurnEnded);
        } else {
            self.abandon_turn(&outcome.why);
        }
        if let Background::Reading(effect) = self.background {
            self.cancel(effect);
        }
        if self.workspace().worktree.is_some() && began {
            self.close_worktree(outcome);
        } else {
            self.hint(Hint::Release(self.id().clone()));
            self.follow_parent_and_end(outcome);
        }
    }

    pub(crate) fn follow_parent_and_end(&mut self, outcome: Outcome) {
        if self.follow_parent(&outcome.text) {
            self.emit(SessionEvent::Phase(Phase::Closing(outcome)));
        } else {
            self.report_end(outcome);
        }
    }

    pub(crate) fn report_end(&mut self, mut outcome: Outcome) {
        let Some(child) = &self.child else { return };
        self.vouch_for(&mut outcome);
        outcome.remarks.extend(child.remarks.iter().cloned());
        let earlier = child.earlier_answers.iter().filter(|answer| !outcome.text.contains(*answer));
        outcome.text = Vec::from_iter(earlier.chain([&outcome.text]).map(String::as_str)).join("\n\n");
        outcome.fell_back_to =
            (!child.failed_models.is_empty() || !self.legs.is_empty()).then(|| self.agent.worker(self.cx.settings));
        outcome.spent = child.unreported;
        outcome.provenance = self.provenance.of_writing(&outcome.text);
        self.log(format!("[{}] {}", outcome.ending.word(), outcome.why));
        self.note_conclusion(&outcome);
        self.owe_callback();
        self.update_home(SessionUpdate::Ended(outcome));
        self.emit(SessionEvent::Reported);
        self.emit(SessionEvent::Phase(Phase::Ended));
    }
}
