//! Writes a session as a file that Claude Code or Codex resumes as its own.

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{CodingAgent, Hold, PULL_MARK};
use crate::base::ids::digest;
use crate::base::secrets::scrub;
use crate::base::time::Time;
use crate::features::handoff::brief::compose::RECALL_HINT;
use crate::state::session::Session;
use crate::step::actor::Context;
use crate::types::transcript::{Assistant, CallId, Message, ToolCall};

pub struct Destination<'a> {
    pub agent: CodingAgent,
    /// Random. The file's ids follow from it.
    pub seed: &'a str,
    /// Where it will be resumed.
    pub folder: &'a str,
    pub hold: Option<&'a Hold>,
}

pub struct SessionFile {
    pub id: String,
    /// Where the program looks for it, under its own folder.
    pub folder: String,
    pub name: String,
    pub text: String,
}

/// Where Claude Code keeps the sessions of a folder, under its own.
pub fn project_folder(folder: &str) -> String {
    format!("projects/{}", folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

fn uuid(seed: &str) -> String {
    let hex = digest(seed);
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}

fn call_id(CallId(number): CallId) -> String {
    format!("call_baton_{number}")
}

/// A provider takes a call's name and arguments only in this shape, whatever a model once wrote.
fn name_and_input(call: &ToolCall) -> (String, Value) {
    let name = format!("{:.64}", call.name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"));
    let arguments = scrub(&call.arguments);
    let input = serde_json::from_str(&arguments).ok().filter(Value::is_object);
    (if name.is_empty() { "tool".into() } else { name }, input.unwrap_or_else(|| json!({ "arguments": arguments })))
}

impl Session {
    pub fn export(&self, cx: &Context<'_>, to: &Destination<'_>) -> SessionFile {
        let mark =
            to.hold.map(|hold| format!("{PULL_MARK} {} {}]\n", self.id().task(), hold.ticket)).unwrap_or_default();
        let brief = self.brief_for_newcomer(cx).replace(RECALL_HINT, "");
        let closing = [
            Message::user(format!(
                "{mark}You now go on with this work, with your own tools. Where it stands:\n\n{brief}"
            )),
            Message::Assistant(Assistant { text: "Understood.".into(), ..Assistant::default() }),
        ];
        let mut messages = Vec::from_iter(self.context.iter().cloned().chain(closing));
        // The calls of a step that is under way have no results yet.
        if let Some(Message::Assistant(said)) = self.context.len().checked_sub(1).map(|last| &mut messages[last]) {
            said.calls.clear();
        }
        write(&messages, to, cx.now)
    }
}

pub(super) fn write(messages: &[Message], to: &Destination<'_>, now: Time) -> SessionFile {
    let id = uuid(to.seed);
    let time = |format: &str| now.in_zone(&TimeZone::UTC).strftime(format).to_string();
    let timestamp = time("%FT%T.000Z");
    let (folder, name, lines): (_, _, Vec<Value>) = match to.agent {
        CodingAgent::ClaudeCode => {
            let line_id = |nth: usize| uuid(&format!("{} {nth}", to.seed));
            let lines = messages.iter().filter_map(claude_code_message).enumerate().map(|(nth, message)| {
                json!({
                    "type": message["role"], "uuid": line_id(nth), "parentUuid": nth.checked_sub(1).map(line_id),
                    "sessionId": id, "timestamp": timestamp, "cwd": to.folder, "isSidechain": false, "message": message,
                })
            });
            (project_folder(to.folder), format!("{id}.jsonl"), lines.collect())
        }
        CodingAgent::Codex => {
            let line = |kind: &str, payload: Value| json!({ "timestamp": timestamp, "type": kind, "payload": payload });
            let meta = json!({
                "id": id, "timestamp": timestamp, "cwd": to.folder, "originator": "baton",
                "cli_version": env!("CARGO_PKG_VERSION"),
            });
            let items = messages.iter().flat_map(codex_items).map(|item| line("response_item", item));
            let lines = [line("session_meta", meta)].into_iter().chain(items);
            (time("sessions/%Y/%m/%d"), format!("rollout-{}-{id}.jsonl", time("%FT%H-%M-%S")), lines.collect())
        }
    };
    SessionFile { id, folder, name, text: lines.iter().map(|line| format!("{line}\n")).collect() }
}

fn claude_code_message(message: &Message) -> Option<Value> {
    Some(match message {
        Message::User { text, .. } if text.trim().is_empty() => return None,
        Message::User { text, .. } => json!({ "role": "user", "content": scrub(text) }),
        Message::Assistant(said) => {
            let words = (!said.text.is_empty()).then(|| json!({ "type": "text", "text": scrub(&said.text) }));
            let calls = said.calls.iter().map(|call| {
                let (name, input) = name_and_input(call);
                json!({ "type": "tool_use", "id": call_id(call.id), "name": name, "input": input })
            });
            let content = Some(Vec::from_iter(words.into_iter().chain(calls))).filter(|blocks| !blocks.is_empty())?;
            json!({ "role": "assistant", "content": content })
        }
        Message::Tool(result) => {
            let block = json!({
                "type": "tool_result", "tool_use_id": call_id(result.call), "content": scrub(&result.text),
                "is_error": result.failed,
            });
            json!({ "role": "user", "content": [block] })
        }
    })
}

fn codex_items(message: &Message) -> Vec<Value> {
    let words = |role: &str, kind: &str, text: &str| {
        let content = [json!({ "type": kind, "text": scrub(text) })];
        (!text.is_empty()).then(|| json!({ "type": "message", "role": role, "content": content }))
    };
    match message {
        Message::User { text, .. } => Vec::from_iter(words("user", "input_text", text)),
        Message::Assistant(said) => {
            let calls = said.calls.iter().map(|call| {
                let (name, input) = name_and_input(call);
                json!({ "type": "function_call", "name": name, "arguments": input.to_string(), "call_id": call_id(call.id) })
            });
            words("assistant", "output_text", &said.text).into_iter().chain(calls).collect()
        }
        Message::Tool(result) => {
            vec![
                json!({ "type": "function_call_output", "call_id": call_id(result.call), "output": scrub(&result.text) }),
            ]
        }
    }
}
