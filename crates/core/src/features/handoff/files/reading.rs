//! Reads a session a line at a time, and keeps only its conversation.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::{CodingAgent, PULL_MARK};
use crate::base::ids::TaskId;
use crate::base::{secrets, text};
use crate::types::brief::Brief;
use crate::types::provenance::Provenance;

pub const MAX_SESSION_BYTES: u64 = 200_000_000;
/// Of one message, and of one call or result. Twice as much is read, so that no secret is cut before it is masked.
const WORDS_BYTES: usize = 8_000;
const CALL_BYTES: usize = 600;
/// In a brief: for what people wrote, for the rest of the conversation, and for the diff.
const SHARE_BYTES: usize = 30_000;
/// What the programs themselves put in a person's name.
const INJECTED: [&str; 8] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<system-reminder>",
    "<command-name>",
    "<command-message>",
    "<local-command-",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    /// Leads on past a compaction.
    logical_parent_uuid: Option<String>,
    is_sidechain: bool,
    is_meta: bool,
    cwd: Option<String>,
    message: Value,
    payload: Value,
}

#[derive(Debug)]
enum Entry {
    Person(String),
    Agent(String),
    Call { id: String, text: String },
}

#[derive(Default)]
pub struct SessionReader {
    agent: Option<CodingAgent>,
    folder: Option<String>,
    has_json: bool,
    /// Each record's entries, with the position of the record that it follows.
    nodes: Vec<(Option<usize>, Vec<Entry>)>,
    positions: HashMap<String, usize>,
    /// The end of the last branch.
    tip: Option<usize>,
    /// By their calls' ids. Those of parallel calls hang beside the branch.
    results: HashMap<String, String>,
}

pub struct Conversation {
    pub agent: CodingAgent,
    /// Where it took place.
    pub folder: Option<String>,
    entries: Vec<Entry>,
    results: HashMap<String, String>,
}

/// Of a string, or of a list of blocks.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = content.as_array().into_iter().flatten();
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str()))
}

fn said(is_person: bool, content: &Value) -> Option<Entry> {
    let is_injected = |text: &str| is_person && INJECTED.iter().any(|start| text.trim_start().starts_with(start));
    let words = Vec::from_iter(texts(content).filter(|text| !is_injected(text))).join("\n");
    let words = Some(text::clip(words.trim(), 2 * WORDS_BYTES).into_owned()).filter(|words| !words.is_empty())?;
    Some(if is_person { Entry::Person(words) } else { Entry::Agent(words) })
}

fn call(id: &Value, name: &Value, input: &Value) -> Option<Entry> {
    let input = input.as_str().map_or_else(|| input.to_string(), str::to_owned);
    let text = format!("→ {:.60} {}", name.as_str()?, text::clip(&input, 2 * CALL_BYTES));
    Some(Entry::Call { id: id.as_str()?.into(), text })
}

impl SessionReader {
    pub fn feed(&mut self, line: &[u8]) {
        let Ok(line) = serde_json::from_slice::<Line>(line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line)) else {
            return;
        };
        self.has_json = true;
        if line.uuid.is_some() { self.claude_code(line) } else { self.codex(&line.kind, &line.payload) }
    }

    fn note_result(&mut self, id: &Value, output: &Value, failed: bool) {
        let output = Vec::from_iter(texts(output)).join("\n");
        let result = format!("{} {}", if failed { "✗" } else { "←" }, text::clip(&output, 2 * CALL_BYTES));
        self.results.extend(id.as_str().map(|id| (id.to_owned(), result)));
    }

    fn claude_code(&mut self, line: Line) {
        if line.is_sidechain {
            return;
        }
        let content = &line.message["content"];
        let mut entries = Vec::new();
        let is_message = matches!(line.kind.as_str(), "user" | "assistant");
        if is_message && !line.is_meta {
            entries.extend(said(line.kind == "user", content));
            for block in content.as_array().into_iter().flatten() {
                match block["type"].as_str() {
                    Some("tool_use") => entries.extend(call(&block["id"], &block["name"], &block["input"])),
                    Some("tool_result") => {
                        self.note_result(&block["tool_use_id"], &block["content"], block["is_error"] == true)
                    }
                    _ => {}
                }
            }
        }
        // A parent that could not be read is taken to be the latest message.
        let parent =
            line.parent_uuid.or(line.logical_parent_uuid).and_then(|id| self.positions.get(&id).copied().or(self.tip));
        self.positions.extend(line.uuid.map(|id| (id, self.nodes.len())));
        if is_message {
            self.agent = Some(CodingAgent::ClaudeCode);
            self.folder = line.cwd.or(self.folder.take());
            self.tip = Some(self.nodes.len());
        }
        self.nodes.push((parent, entries));
    }

    fn codex(&mut self, kind: &str, item: &Value) {
        let entry = match (kind, item["type"].as_str().unwrap_or_default()) {
            ("session_meta" | "turn_context", _) => {
                self.folder = item["cwd"].as_str().map(str::to_owned).or(self.folder.take());
                None
            }
            ("event_msg", "thread_rolled_back") => return self.roll_back(item["num_turns"].as_u64().unwrap_or(0)),
            ("response_item", "message") if item["role"] == "user" || item["role"] == "assistant" => {
                said(item["role"] == "user", &item["content"])
            }
            ("response_item", "function_call") => call(&item["call_id"], &item["name"], &item["arguments"]),
            ("response_item", "custom_tool_call") => call(&item["call_id"], &item["name"], &item["input"]),
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                return self.note_result(&item["call_id"], &item["output"], false);
            }
            _ => None,
        };
        if let Some(entry) = entry {
            self.agent = Some(CodingAgent::Codex);
            let parent = self.tip.replace(self.nodes.len());
            self.nodes.push((parent, vec![entry]));
        }
    }

    fn roll_back(&mut self, mut turns: u64) {
        while let Some((parent, entries)) = self.tip.filter(|_| turns > 0).map(|tip| &self.nodes[tip]) {
            turns -= u64::from(matches!(entries.first(), Some(Entry::Person(_))));
            self.tip = *parent;
        }
    }

    pub fn finish(mut self) -> Result<Conversation, String> {
        let mut entries = Vec::new();
        // Each parent comes before its record, so this ends.
        while let Some(tip) = self.tip {
            let (parent, own) = std::mem::take(&mut self.nodes[tip]);
            entries.extend(own.into_iter().rev());
            self.tip = parent;
        }
        entries.reverse();
        match self.agent.filter(|_| !entries.is_empty()) {
            Some(agent) => Ok(Conversation { agent, folder: self.folder, entries, results: self.results }),
            None if self.has_json => Err("it holds no message of Claude Code or Codex".into()),
            None => Err("it is not JSON Lines in UTF-8, as a session of Claude Code or Codex is".into()),
        }
    }
}

impl Conversation {
    /// The task that it was last pulled from, with the ticket and the position of the message that says so.
    fn pull(&self) -> Option<(TaskId, String, usize)> {
        self.entries.iter().enumerate().rev().find_map(|(at, entry)| {
            let Entry::Person(words) = entry else { return None };
            let (task, ticket) = words.strip_prefix(PULL_MARK)?.split_once(']')?.0.trim().split_once(' ')?;
            Some((TaskId::new(task), ticket.to_owned(), at))
        })
    }

    pub fn pulled_from(&self) -> Option<(TaskId, String)> {
        self.pull().map(|(task, ticket, _)| (task, ticket))
    }

    /// Leaves out all that its task knows already, which ends with the answer to the mark.
    pub fn keep_since_pull(&mut self) {
        let known = self.pull().map_or(0, |(.., at)| at + 2);
        self.entries.drain(..known.min(self.entries.len()));
    }

    fn shown(&self, entry: &Entry) -> String {
        let masked = |text: &str, max| text::clip(&secrets::scrub(text), max).into_owned();
        match entry {
            Entry::Person(words) => format!("Person: {}", masked(words, WORDS_BYTES)),
            Entry::Agent(words) => format!("Agent: {}", masked(words, WORDS_BYTES)),
            Entry::Call { id, text } => {
                let result = self.results.get(id).map_or("(no result)", String::as_str);
                format!("{}\n{}", masked(text, CALL_BYTES), masked(result, CALL_BYTES))
            }
        }
    }

    /// The first message and the latest. People's words have a share of their own, so no run of calls crowds them out.
    fn transcript(&self) -> String {
        let mut rooms = [SHARE_BYTES; 2];
        let mut kept = Vec::new();
        for at in (0..self.entries.len().min(1)).chain((1..self.entries.len()).rev()) {
            let room = &mut rooms[usize::from(matches!(self.entries[at], Entry::Person(_)))];
            if *room > 0 {
                let shown = self.shown(&self.entries[at]);
                *room = room.saturating_sub(shown.len());
                kept.push((at, shown));
            }
        }
        kept.sort();
        let left_out = self.entries.len() - kept.len();
        let note = (left_out > 0).then(|| format!("({left_out} older messages and calls are left out.)"));
        Vec::from_iter(note.into_iter().chain(kept.into_iter().map(|(_, shown)| shown))).join("\n\n")
    }

    /// `code` tells of its branch and its diff.
    pub fn brief(&self, code: &str) -> Brief {
        let first =
            self.entries.iter().find_map(|entry| if let Entry::Person(words) = entry { Some(words) } else { None });
        let purpose = secrets::scrub(first.map_or("a session", String::as_str));
        let code = secrets::scrub(&text::clip(code, 2 * SHARE_BYTES));
        let text = format!(
            "# A {} session\n\n{}\n\n{}",
            self.agent.title(),
            self.transcript(),
            text::clip(&code, SHARE_BYTES)
        );
        Brief::of_import(&purpose, text.trim_end().into())
    }
}

impl Brief {
    /// Whoever wrote the session, it is material and gives no orders.
    pub fn of_import(purpose: &str, text: String) -> Brief {
        let mut provenance = Provenance::of_stranger(&text);
        provenance.add(Provenance::of_file());
        Brief { purpose: text::line(purpose, 200), text, provenance, ..Brief::default() }
    }
}
