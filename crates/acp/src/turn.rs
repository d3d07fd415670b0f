//! What an agent says during one turn, as the host sees it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use agent_client_protocol::v1::schema::{
    ContentBlock, PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    SelectedPermissionOutcome, SessionUpdate, StopReason, ToolCall, ToolCallId, ToolCallStatus, ToolCallUpdate,
};
use baton_bot_core::ports::agents::{AgentNews, Deed, Host};
use baton_bot_core::ports::models::Reply;
use baton_bot_core::ports::tools::ToolSpec;
use baton_bot_core::spending::Spent;
use baton_bot_core::text;
use baton_bot_core::transcript::{self, Assistant, Usage};
use baton_bot_tools::Program;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;

use crate::calls::{deeds, describe};
use crate::mcp::is_ours;
use crate::meter::Meter;

const ANSWER_BYTES: usize = 1_000_000;
const OPEN_CALLS: usize = 256;
/// Of one run of text that is not the answer.
const REMARK_BYTES: usize = 8_000;
/// An agent that is silent for this long, with no call running, has stalled.
const STALL: Duration = Duration::from_secs(600);

pub enum Event {
    /// From here on the prompt may have had an effect.
    Taken,
    /// The prompt goes out in this session and folder. Earlier updates replay a loaded session.
    Prompted(String, PathBuf),
    Update(Box<SessionUpdate>),
    Permission(Box<RequestPermissionRequest>, oneshot::Sender<RequestPermissionOutcome>),
    /// Of one of Baton's own tools.
    Call(transcript::ToolCall, oneshot::Sender<Result<String, String>>),
    Ended(Result<StopReason, String>),
}

struct Transcript<'a> {
    host: &'a dyn Host,
    program: &'a Program,
    meter: &'a Meter,
    tools: &'a [ToolSpec],
    /// `None` until the prompt has gone out.
    folder: Option<PathBuf>,
    /// The latest run of text: what came before a tool call was not yet the answer.
    answer: String,
    /// A call has followed `answer`, which the host has therefore been told.
    interrupted: bool,
    /// A request for permission may name a call and leave out what was said of it before.
    calls: HashMap<ToolCallId, ToolCall>,
}

/// Returns the answer or why there is none, or `None` if the agent never took the prompt.
pub async fn follow(
    mut events: mpsc::Receiver<Event>,
    host: &dyn Host,
    program: &Program,
    meter: &Meter,
    tools: &[ToolSpec],
) -> Option<Result<Reply, String>> {
    let Event::Taken = events.recv().await? else { return None };
    let (answer, calls) = (String::new(), HashMap::new());
    let mut transcript = Transcript { host, program, meter, tools, folder: None, answer, interrupted: false, calls };
    let mut questions = FuturesUnordered::<BoxFuture<'_, ()>>::new();
    let outcome = loop {
        let is_busy = !transcript.calls.is_empty() || !questions.is_empty();
        let event = tokio::select! {
            event = events.recv() => event,
            Some(()) = questions.next() => continue,
            () = sleep(STALL), if !is_busy => break Err("the agent has been silent for 10 minutes".to_owned()),
        };
        match event {
            Some(Event::Prompted(session, folder)) => {
                transcript.folder = Some(folder);
                host.tell(AgentNews::Remembers(session)).await;
            }
            Some(Event::Update(update)) if transcript.folder.is_some() => transcript.note(*update).await,
            Some(Event::Permission(request, answer)) if questions.len() < OPEN_CALLS => {
                let RequestPermissionRequest { tool_call, options, .. } = *request;
                let call = transcript.merge(tool_call);
                let (is_granted, what) = (is_ours(&call, tools), program.redact(describe(&call)));
                let choice = async move { choose(&options, is_granted || host.permit(&what).await) };
                questions.push(choice.map(|choice| drop(answer.send(choice))).boxed());
            }
            Some(Event::Call(call, answer)) if questions.len() < OPEN_CALLS => {
                let call = transcript::ToolCall { arguments: program.redact(call.arguments), ..call };
                match tools.iter().find(|tool| tool.name == call.name) {
                    None => drop(answer.send(Err("There is no such tool.".into()))),
                    Some(tool) if tool.read_only => {
                        questions.push(host.call(call).map(|result| drop(answer.send(result))).boxed());
                    }
                    // Its result may take a day, and no agent waits that long for a tool.
                    Some(_) => {
                        drop(answer.send(Ok("Stop here. The result comes as your next message.".into())));
                        return Some(Ok(transcript.ending_in(call).await));
                    }
                }
            }
            Some(Event::Taken | Event::Update(_) | Event::Permission(..) | Event::Call(..)) => {}
            Some(Event::Ended(outcome)) => break outcome.and_then(judge),
            None => break Err("the agent was stopped before it had finished".into()),
        }
        if transcript.answer.len() > ANSWER_BYTES {
            break Err(format!("the agent's answer is longer than {ANSWER_BYTES} bytes"));
        }
    };
    if outcome.is_err() {
        transcript.tell_so_far().await;
    }
    Some(outcome.map(|()| transcript.into_reply()))
}

impl Transcript<'_> {
    async fn note(&mut self, update: SessionUpdate) {
        let (host, program) = (self.host, self.program);
        let call: ToolCallUpdate = match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                let ContentBlock::Text(more) = chunk.content else { return };
                if !more.text.trim().is_empty() && std::mem::take(&mut self.interrupted) && !self.answer.is_empty() {
                    self.answer.clear();
                    host.text("\n\n");
                }
                self.answer.push_str(&more.text);
                return host.text(&program.redact(more.text));
            }
            SessionUpdate::ToolCall(call) => {
                self.tell_so_far().await;
                call.into()
            }
            SessionUpdate::ToolCallUpdate(update) => update,
            _ => return,
        };
        let titled = call.fields.title.is_some();
        let is_known = titled || self.calls.contains_key(&call.tool_call_id);
        let call = self.merge(call);
        if titled {
            host.activity(&format!("{:.200}", program.redact(call.title.clone()).lines().next().unwrap_or_default()));
        }
        if !is_known {
            // A late word on a call that has ended.
            self.calls.remove(&call.tool_call_id);
        } else if has_ended(&call) && !is_ours(&call, self.tools) {
            for Deed { kind, subject, failure } in deeds(&call, &self.folder.clone().unwrap_or_default()) {
                let (subject, failure) = (program.redact(subject), failure.map(|words| program.redact(words)));
                host.tell(AgentNews::Did(Deed { kind, subject, failure })).await;
            }
        }
    }

    /// Its words and its spending, for the journal.
    async fn tell_so_far(&mut self) {
        if !std::mem::replace(&mut self.interrupted, true) && !self.answer.trim().is_empty() {
            let words = self.program.redact(self.answer.trim().to_owned());
            self.host.tell(AgentNews::Said(text::clip(&words, REMARK_BYTES).into())).await;
        }
        let (usage, microdollars) = self.meter.take();
        if usage != Usage::default() || microdollars.is_some_and(|more| more > 0) {
            let (microdollars, unpriced) = (microdollars.unwrap_or(0), microdollars.is_none());
            self.host.tell(AgentNews::Spent(Spent { usage, microdollars, unpriced, ..Spent::default() })).await;
        }
    }

    /// All that is known of the call, with this update.
    fn merge(&mut self, update: ToolCallUpdate) -> ToolCall {
        let id = update.tool_call_id;
        let mut call = self.calls.remove(&id).unwrap_or_else(|| ToolCall::new(id.clone(), "An unnamed action"));
        call.update(update.fields);
        if !has_ended(&call) && self.calls.len() < OPEN_CALLS {
            self.calls.insert(id, call.clone());
        }
        call
    }

    async fn ending_in(mut self, call: transcript::ToolCall) -> Reply {
        self.tell_so_far().await;
        Reply { message: Assistant { calls: vec![call], ..Assistant::default() }, ..self.into_reply() }
    }

    fn into_reply(self) -> Reply {
        let text = self.program.redact(self.answer.trim().to_owned());
        let (usage, charged) = self.meter.take();
        Reply { message: Assistant { text, ..Assistant::default() }, usage, charged, ..Reply::default() }
    }
}

fn has_ended(call: &ToolCall) -> bool {
    matches!(call.status, ToolCallStatus::Completed | ToolCallStatus::Failed)
}

fn judge(reason: StopReason) -> Result<(), String> {
    match reason {
        StopReason::EndTurn => Ok(()),
        StopReason::Refusal => Err("the agent refused".into()),
        StopReason::MaxTokens => Err("the agent was cut short at its limit of tokens".into()),
        StopReason::MaxTurnRequests => Err("the agent was cut short at its limit of steps".into()),
        _ => Err("the agent stopped before it had finished".into()),
    }
}

/// The person answered for this one call, so a standing choice is never made for them.
fn choose(options: &[PermissionOption], allowed: bool) -> RequestPermissionOutcome {
    let kind = if allowed { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
    match options.iter().find(|option| option.kind == kind) {
        Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone())),
        None => RequestPermissionOutcome::Cancelled,
    }
}
