//! Runs a step's tool calls: read-only ones side by side, others alone and in order, each after any approval it needs.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Event;
use super::state::{CallState, Session};
use super::toolbox::{self, Builtin};
use super::window;
use crate::actor::Step;
use crate::command::scanner::Scanner;
use crate::effect::{Answer, Effect, Hint, ReplyTo};
use crate::ids::EffectId;
use crate::job::Job;
use crate::place::{ScheduleAction, SessionUpdate, When};
use crate::ports::tools::{ToolJob, ToolOutput, ToolSpec};
use crate::post::{Enclosure, Post};
use crate::spending::Spent;
use crate::time::{self, Time};
use crate::transcript::{CallId, ToolCall, ToolResult};
use crate::{space, text};

const MAX_RECALL_BYTES: usize = 6_000;

/// How a call that was allowed goes on.
pub(super) type Begun = Result<CallState, String>;

pub(super) fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, String> {
    let json = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    serde_json::from_str(json)
        .map_err(|error| format!("The arguments of {} are wrong: {error}. Mend them and call again.", call.name))
}

impl Session {
    pub(super) fn question_deadline(&self) -> Option<Time> {
        self.calls()
            .iter()
            .filter_map(|call| if let CallState::Asking { until } = call.state { Some(until) } else { None })
            .min()
    }

    pub(super) fn call_in(&self, wanted: impl Fn(&CallState) -> bool) -> Option<ToolCall> {
        self.calls().iter().find(|call| wanted(&call.state)).map(|call| call.call.clone())
    }

    pub(super) fn state_of(&self, id: CallId) -> Option<&CallState> {
        self.calls().iter().find(|call| call.call.id == id).map(|call| &call.state)
    }
}

impl Step<'_, Session> {
    pub(super) fn run_calls(&mut self) {
        let now = self.cx.now;
        while let Some(call) = self.call_in(|state| matches!(state, CallState::Asking { until } if *until <= now)) {
            self.end_call(
                call.id,
                Ok("Nobody answered in time. Go on with your best guess, and say that it is one.".into()),
            );
        }
        if self.calls().is_empty() {
            return;
        }
        let offered = self.offered_tools(&self.cx);
        let (mut any_unfinished, mut writer_unfinished) = (false, false);
        for call in self.calls().to_vec() {
            let spec = offered.iter().find(|spec| spec.name == call.call.name);
            let bears_company =
                spec.is_none_or(|spec| spec.read_only || Builtin::named(&spec.name) == Some(Builtin::Delegate));
            let its_turn = !any_unfinished || (bears_company && !writer_unfinished);
            if its_turn && matches!(call.state, CallState::Queued | CallState::Approved) {
                let begun =
                    spec.ok_or_else(|| text::unknown("tool", &call.call.name, offered.iter().map(|spec| &spec.name)));
                match begun.and_then(|spec| self.begin_call(&call.call, spec, call.state == CallState::Approved)) {
                    Ok(CallState::Ended(result)) => self.end_call(call.call.id, Ok(result.text)),
                    Ok(state) => self.emit(Event::CallChanged { call: call.call.id, state }),
                    Err(why) => self.end_call(call.call.id, Err(why)),
                }
            }
            let unfinished = self.state_of(call.call.id).is_some_and(|state| !matches!(state, CallState::Ended(_)));
            any_unfinished |= unfinished;
            writer_unfinished |= unfinished && !bears_company;
        }
    }

    fn begin_call(&mut self, call: &ToolCall, spec: &ToolSpec, approved: bool) -> Begun {
        if !approved {
            self.log(call.summary());
        }
        let given: serde_json::Map<String, Value> = arguments(call)?;
        if spec.needs_approval && !approved {
            let what = match given.get("command").and_then(Value::as_str).filter(|_| given.len() == 1) {
                Some(command) => command.to_owned(),
                None => format!("{} {:#}", call.name, Value::Object(given)),
            };
            return Ok(self.ask_approval(call.id, what));
        }
        let asker = ReplyTo::Call(self.id().clone(), call.id);
        let text = |name: &str| given.get(name).and_then(Value::as_str).filter(|text| !text.trim().is_empty());
        let needed = |name: &str| {
            text(name).map(str::to_owned).ok_or_else(|| format!("{} needs `{name}`, a string.", call.name))
        };
        let effect = match Builtin::named(&call.name) {
            Some(Builtin::Delegate) => return self.delegate_call(call),
            Some(Builtin::Handoff) => return self.handoff_call(call, approved),
            Some(Builtin::Notebook) => return self.notebook_call(call, asker),
            Some(Builtin::Schedule) => return self.schedule_call(call, asker),
            Some(Builtin::AskPerson) => return Ok(self.ask_person(&needed("question")?)),
            Some(Builtin::Recall) => {
                let sessions = [self.id()].into_iter().chain(&self.lineage).rev().cloned().collect();
                let max_bytes = window::result_cap(self.room_now(&self.cx)).min(MAX_RECALL_BYTES);
                Job::Recall { sessions, query: needed("query")?, max_bytes }.into()
            }
            Some(Builtin::SendFile) => Job::CheckFile { workspace: self.workspace(), path: needed("path")? }.into(),
            None => {
                let (session, workspace) = (self.id().clone(), self.workspace());
                let job = ToolJob { session, workspace, name: call.name.clone(), arguments: Value::Object(given) };
                Effect::Tool { job, repeatable: spec.read_only }
            }
        };
        Ok(CallState::Running(self.effect(effect)))
    }

    fn notebook_call(&mut self, call: &ToolCall, asker: ReplyTo) -> Begun {
        let toolbox::NotebookArguments { action, text, number, state } = arguments(call)?;
        let state =
            state.map(|name| space::CardState::named(&name).ok_or(format!("There is no state {name}."))).transpose()?;
        let action = match action.as_str() {
            "order" => return self.record_order(&text, number).map(|text| ended(call.id, text)),
            "card" => space::NoteAction::Card { number, state, title: text },
            "remember" | "remember_warm" => space::NoteAction::Remember { warm: action != "remember", text },
            "log" => space::NoteAction::Log(text),
            "remove" => space::NoteAction::Remove(number.ok_or("Removing needs `number`.")?),
            "show" => space::NoteAction::Show,
            other => return Err(text::unknown("action", other, toolbox::NOTEBOOK_ACTIONS)),
        };
        self.tell_space(&self.space.clone(), space::Input::Note { action, asker });
        Ok(CallState::Pending(String::new()))
    }

    fn schedule_call(&mut self, call: &ToolCall, asker: ReplyTo) -> Begun {
        let action = match arguments(call)? {
            toolbox::ScheduleArguments { remove: Some(number), .. } => ScheduleAction::Remove(number),
            toolbox::ScheduleArguments { when: Some(when), goal: Some(goal), .. } => {
                ScheduleAction::Add { when: When::read(&mut Scanner::new(&when))?, goal }
            }
            toolbox::ScheduleArguments { when: None, goal: None, .. } => ScheduleAction::List,
            _ => return Err("A schedule needs both `when` and `goal`.".into()),
        };
        self.note(SessionUpdate::Schedule { action, people: self.people().to_vec(), asker });
        Ok(CallState::Pending(String::new()))
    }

    fn ask_person(&mut self, question: &str) -> CallState {
        let (patience, number) =
            (self.cx.settings.limits.approval_timeout, self.child.as_ref().map(|c| &c.assignment.number));
        let how = format!(
            "Reply to this, or send `/agents steer {} ANSWER`, within {}.",
            number.cloned().unwrap_or_default(),
            time::spoken(patience)
        );
        let mention = self.people().first().filter(|_| self.group).map(|who| who.person.clone());
        self.say(Post { mention, ..Post::notice(format!("❓ {}\n\n{how}", text::inline(question, 1500))) });
        CallState::Asking { until: self.cx.now + patience }
    }

    pub(super) fn ask_approval(&mut self, call: CallId, what: String) -> CallState {
        let (owner, place) = (self.people().first().cloned().unwrap_or_default(), self.venue().clone());
        self.note(SessionUpdate::Ask { call, what, owner, place });
        CallState::Approving
    }

    pub(super) fn agent_asks(&mut self, request: CallId, what: String) {
        // The first turn after a takeover is read-only, and refusing is the only hold that we have on an outside agent.
        if self.thinking().is_some() && self.trial().is_none() {
            self.ask_approval(request, what);
        } else {
            self.hint(Hint::Permit { request, granted: false });
        }
    }

    pub(super) fn decided(&mut self, call: CallId, refusal: Option<String>) {
        match (self.state_of(call), refusal) {
            (Some(CallState::Approving), None) => self.emit(Event::CallChanged { call, state: CallState::Approved }),
            (Some(CallState::Approving), Some(why)) => self.end_call(call, Err(format!("It was not run: {why}"))),
            (_, refusal) => self.hint(Hint::Permit { request: call, granted: refusal.is_none() }),
        }
    }

    pub(super) fn answered(&mut self, call: CallId, answer: Answer) {
        if matches!(self.state_of(call), Some(CallState::Pending(_))) {
            self.end_call(call, answer);
        }
    }

    pub(super) fn tool_ended(&mut self, effect: EffectId, output: ToolOutput, took: Duration) {
        if let Some(call) = self.call_in(|state| *state == CallState::Running(effect)) {
            let profile = self.cx.settings.profiles.get(&self.agent.profile);
            let read_only =
                profile.is_some_and(|profile| profile.tools.iter().any(|t| t.name == call.name && t.read_only));
            self.record_result(ToolResult { call: call.id, text: output.text, failed: output.failed }, read_only, took);
        }
    }

    pub(super) fn chore_call_ended(&mut self, effect: EffectId, result: Result<String, String>) {
        let Some(call) = self.call_in(|state| *state == CallState::Running(effect)) else { return };
        let result = match Builtin::named(&call.name) {
            Some(Builtin::SendFile) => result.and_then(|_| {
                let path = arguments::<Value>(&call)?["path"].as_str().unwrap_or_default().to_owned();
                let caption = Post::notice(format!("📎 {}", text::inline(&path, 200)));
                self.say(Post { file: Some(Enclosure::File { workspace: self.workspace(), path }), ..caption });
                Ok("The file is on its way.".into())
            }),
            _ => result,
        };
        self.end_call(call.id, result);
    }

    pub(super) fn end_call(&mut self, call: CallId, answer: Answer) {
        let failed = answer.is_err();
        self.record_result(ToolResult { call, text: answer.unwrap_or_else(|why| why), failed }, true, Duration::ZERO);
    }

    fn record_result(&mut self, result: ToolResult, read_only: bool, took: Duration) {
        self.log(result.summary());
        self.emit(Event::CallEnded { result, read_only, spent: Spent::time(took) });
    }

    /// Every call gets a result, or no provider would take the history again.
    pub(super) fn abandon_calls(&mut self, why: &str) {
        if self.call_in(|state| *state == CallState::Approving).is_some() {
            self.note(SessionUpdate::Withdraw);
        }
        for call in self.calls().to_vec() {
            let fate = match call.state {
                CallState::Ended(_) => continue,
                CallState::Running(effect) => {
                    self.cancel(effect);
                    "This call was cut off, and may have had part of its effect.".into()
                }
                CallState::Pending(so_far) => format!("What this call started goes on.\n{so_far}"),
                _ => "This call was not run.".into(),
            };
            self.end_call(call.call.id, Err(format!("{why} {fate}")));
        }
    }
}

/// For a call that is over as soon as it has begun.
pub(super) fn ended(call: CallId, text: String) -> CallState {
    CallState::Ended(ToolResult { call, text, failed: false })
}
