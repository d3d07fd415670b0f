//! Runs a step's tool calls: read-only ones side by side, others alone and in order, each after any approval it needs.

use std::time::Duration;

use serde_json::Value;

use crate::base::ids::EffectId;
use crate::base::secrets::MASK;
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::tracking::TaskChange;
use crate::state::session::{Call, CallState, Session};
use crate::step::actor::Step;
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::effect::Effect;
use crate::types::inputs::place::SessionUpdate;
use crate::types::provenance::Provenance;
use crate::types::reply_to::Answer;
use crate::types::spending::Spent;
use crate::types::task_record::Wait;
use crate::types::tool::{ToolJob, ToolOutput, ToolSpec};
use crate::types::transcript::{CallId, ToolCall, ToolResult};

/// A tool that the model may call now.
pub(crate) struct Offered {
    pub spec: ToolSpec,
    /// `None` for a tool that the runtime runs.
    pub builtin: Option<&'static dyn Tool>,
}

impl Offered {
    fn is_concurrent(&self) -> bool {
        self.spec.read_only || self.builtin.is_some_and(Tool::is_concurrent)
    }
}

impl Session {
    pub(crate) fn call_in(&self, wanted: impl Fn(&CallState) -> bool) -> Option<ToolCall> {
        self.calls().iter().find(|call| wanted(&call.state)).map(|call| call.call.clone())
    }

    pub(crate) fn state_of(&self, id: CallId) -> Option<&CallState> {
        self.calls().iter().find(|call| call.call.id == id).map(|call| &call.state)
    }

    pub(crate) fn call_running(&self, effect: EffectId) -> Option<ToolCall> {
        self.call_in(|state| *state == CallState::Running(effect))
    }
}

impl Step<'_, Session> {
    pub(crate) fn run_calls(&mut self, offered: &[Offered], room: usize) {
        let mut any_unfinished = false;
        let mut writer_unfinished = false;
        for Call { call, state } in self.calls().to_vec() {
            let tool = offered.iter().find(|tool| tool.spec.name == call.name);
            let concurrent = tool.is_none_or(Offered::is_concurrent);
            let its_turn = !any_unfinished || (concurrent && !writer_unfinished);
            if its_turn && matches!(state, CallState::Queued | CallState::Approved) {
                let tool_use = ToolUse { call: &call, approved: state == CallState::Approved, room };
                let begun = match tool {
                    Some(tool) => self.begin_call(tool, &tool_use),
                    None => Err(text::unknown("tool", &call.name, offered.iter().map(|tool| &tool.spec.name))),
                };
                match begun {
                    Ok(CallState::Ended(result)) => self.end_call(call.id, Ok(result.text)),
                    Ok(state) => self.emit(SessionEvent::CallChanged { call: call.id, state }),
                    Err(why) => self.end_call(call.id, Err(why)),
                }
            }
            let unfinished = self.state_of(call.id).is_some_and(|state| !matches!(state, CallState::Ended(_)));
            any_unfinished |= unfinished;
            writer_unfinished |= unfinished && !concurrent;
        }
    }

    fn begin_call(&mut self, tool: &Offered, tool_use: &ToolUse<'_>) -> Begun {
        let call = tool_use.call;
        if !tool_use.approved {
            self.log(call.summary());
        }
        let given: serde_json::Map<String, Value> = call.arguments()?;
        if tool.builtin.is_none() && Value::Object(given.clone()).to_string().contains(MASK) {
            return Err(format!(
                "Not run: {MASK} stands for a secret that you cannot see, and this call would put that text in its \
                 place. To change a file, use edit_file on the text around it. In a command, name its variable."
            ));
        }
        if !tool_use.approved
            && let Some(what) = self.needs_approval(&tool.spec, &given)
            && !self.passes_with_task(&what)
        {
            return Ok(self.ask_approval(call.id, what));
        }
        if let Some(builtin) = tool.builtin {
            return builtin.begin(self, tool_use);
        }
        let job = ToolJob {
            session: self.id().clone(),
            workspace: self.workspace(),
            name: call.name.clone(),
            arguments: Value::Object(given),
        };
        Ok(CallState::Running(self.effect(Effect::Tool { job, repeatable: tool.spec.read_only })))
    }

    /// The call as a person is shown it, if one must allow it.
    fn needs_approval(&self, tool: &ToolSpec, given: &serde_json::Map<String, Value>) -> Option<String> {
        let text = |name: &str| given.get(name).and_then(Value::as_str);
        if let Some(address) = text("url").filter(|address| tool.fetches && !self.provenance.allows(address)) {
            return Some(format!(
                "{} {address}\n\nNobody gave it this address, which could carry what it has read in your files.",
                tool.name
            ));
        }
        tool.needs_approval.then(|| match text("command").filter(|_| given.len() == 1) {
            Some(command) => command.to_owned(),
            None => format!("{} {:#}", tool.name, Value::Object(given.clone())),
        })
    }

    /// Notes where something came from that the model is about to be shown.
    pub(crate) fn trace(&mut self, source: Provenance) {
        if let Some(news) = self.provenance.news_in(source) {
            self.emit(SessionEvent::Shown(news));
        }
    }

    /// Someone has allowed all of this task's requests. The log then shows this one in full.
    pub(crate) fn passes_with_task(&mut self, what: &str) -> bool {
        let Some(by) = self.tracking().and_then(|tracking| tracking.allowed_by.clone()) else { return false };
        self.log(format!("allowed for this task by {}: {what}", by.name));
        true
    }

    pub(crate) fn ask_approval(&mut self, call: CallId, what: String) -> CallState {
        let owner = self.people().first().cloned().unwrap_or_default();
        let place = self.venue().clone();
        if self.child.is_some() {
            let what = text::clip(&what, Wait::MAX_CALL_BYTES).into_owned();
            self.emit(SessionEvent::Task(TaskChange::Asked(Some(Wait::Approval { call, what }))));
        }
        let may_attach = self.agent.is_outside(self.cx.settings);
        self.update_home(SessionUpdate::Ask { call, what, owner, place, may_attach });
        CallState::Approving
    }

    pub(crate) fn answered(&mut self, call: CallId, answer: Answer) {
        if matches!(self.state_of(call), Some(CallState::Pending(_))) {
            self.end_call(call, answer);
        }
    }

    pub(crate) fn tool_ended(&mut self, effect: EffectId, output: ToolOutput, took: Duration) {
        if let Some(call) = self.call_running(effect) {
            let profile = self.cx.settings.profiles.get(&self.agent.profile);
            let spec = profile.and_then(|profile| profile.tools.iter().find(|tool| tool.name == call.name));
            let read_only = spec.is_some_and(|spec| spec.read_only);
            if let Some(spec) = spec {
                self.trace(Provenance::of_result(spec, &call.arguments, &output.text));
            }
            let ToolOutput { text, failed, image, cost } = output;
            self.charge(cost);
            let spent = Spent { millis: Spent::time(took).millis, ..cost };
            self.record_result(ToolResult { call: call.id, text, failed, image }, read_only, spent);
        }
    }

    pub(crate) fn end_call(&mut self, call: CallId, answer: Answer) {
        let failed = answer.is_err();
        let text = answer.unwrap_or_else(|why| why);
        self.record_result(ToolResult { call, text, failed, image: None }, true, Spent::default());
    }

    fn record_result(&mut self, result: ToolResult, read_only: bool, spent: Spent) {
        self.log(result.summary());
        self.emit(SessionEvent::CallEnded { result, read_only, spent });
    }

    /// Every call gets a result, or no provider would take the history again.
    pub(crate) fn abandon_calls(&mut self, why: &str) {
        self.abandon_calls_in(|_| true, why);
    }

    pub(crate) fn abandon_calls_in(&mut self, is_meant: impl Fn(&CallState) -> bool, why: &str) {
        if self.call_in(|state| *state == CallState::Approving).is_some() {
            self.update_home(SessionUpdate::Withdraw);
        }
        for call in Vec::from_iter(self.calls().iter().filter(|call| is_meant(&call.state)).cloned()) {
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
