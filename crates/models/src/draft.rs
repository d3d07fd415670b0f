//! A reply while it streams in.

use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::{Reply, Watcher};
use baton_bot_core::transcript::{Assistant, CallId, Reasoning, ToolCall, Usage};
use serde_json::{Value, json};

use crate::arguments::unquoted;
use crate::dialect::goes_back_only_with_calls;
use crate::fault::{Fault, Kind};
use crate::history::Prompt;
use crate::visible::Visible;

/// Text and arguments together. A reply that reaches it counts as cut off.
const MAX_REPLY_BYTES: usize = 1_000_000;
/// The same for reasoning that is kept, with its signatures. 128,000 tokens of it take about half as much.
const MAX_REASONING_BYTES: usize = 2_000_000;
/// Far above what the core runs, so that it can say which were left out.
const MAX_CALLS: usize = 2_000;
const MAX_SOURCES: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Complete,
    OutputLimit,
}

pub struct Draft<'a> {
    pub usage: Usage,
    /// In millionths of a US dollar.
    pub charged: Option<u64>,
    pub cache_written: u64,
    pub searches: u64,
    pub ending: Option<Ending>,
    /// The address and title of each page that a search found.
    sources: Vec<(String, String)>,
    watcher: &'a dyn Watcher,
    visible: Visible,
    /// Each with the position that the stream refers to it by.
    calls: Vec<(Option<u64>, ToolCall)>,
    bytes: usize,
    /// Whatever the dialect wants back in [`crate::history::ModelTurn::reasoning`].
    reasoning: Vec<Value>,
    reasoning_bytes: usize,
    skipped_bytes: usize,
}

impl<'a> Draft<'a> {
    pub fn new(watcher: &'a dyn Watcher) -> Self {
        Draft {
            usage: Usage::default(),
            charged: None,
            cache_written: 0,
            searches: 0,
            ending: None,
            sources: Vec::new(),
            watcher,
            visible: Visible::default(),
            calls: Vec::new(),
            bytes: 0,
            reasoning: Vec::new(),
            reasoning_bytes: 0,
            skipped_bytes: 0,
        }
    }

    pub fn has_begun(&self) -> bool {
        self.bytes > 0
    }

    pub fn is_full(&self) -> bool {
        self.bytes > MAX_REPLY_BYTES || self.reasoning_bytes > MAX_REASONING_BYTES || self.calls.len() > MAX_CALLS
    }

    /// Rises with all that the model writes, and with nothing else.
    pub fn progress(&self) -> usize {
        self.bytes + self.reasoning_bytes + self.skipped_bytes + self.calls.len()
    }

    /// For text that is neither shown nor kept, but shows that the model is at work.
    pub fn skip(&mut self, text: &str) {
        self.skipped_bytes += text.len();
    }

    pub fn cite(&mut self, address: &Value, title: &Value) {
        let Some(address) = address.as_str() else { return };
        if self.sources.len() < MAX_SOURCES && !self.sources.iter().any(|(known, _)| known == address) {
            self.sources.push((address.to_owned(), title.as_str().unwrap_or_default().to_owned()));
        }
    }

    pub fn reasoning(&self) -> &[Value] {
        &self.reasoning
    }

    pub fn keep_reasoning(&mut self, block: Value) {
        self.keep_reasoning_at(self.reasoning.len(), block);
    }

    pub fn keep_reasoning_at(&mut self, position: usize, block: Value) {
        self.reasoning_bytes += block.to_string().len();
        self.reasoning.insert(position, block);
    }

    /// Adds a piece of streamed text to a field of the latest block.
    pub fn extend_reasoning(&mut self, field: &str, more: &Value) {
        let (Some(Value::Object(block)), Some(more)) = (self.reasoning.last_mut(), more.as_str()) else { return };
        self.reasoning_bytes += more.len();
        match block.get_mut(field) {
            Some(Value::String(so_far)) => so_far.push_str(more),
            _ => drop(block.insert(field.into(), more.into())),
        }
    }

    pub fn write(&mut self, text: &str) {
        self.bytes += text.len();
        self.reveal(|visible| visible.push(text));
    }

    fn reveal(&mut self, advance: impl FnOnce(&mut Visible)) {
        let mut shown = self.visible.text.len();
        let retractions = self.visible.retractions;
        advance(&mut self.visible);
        if self.visible.retractions != retractions {
            self.watcher.restart();
            shown = 0;
        }
        if let Some(more) = self.visible.text.get(shown..).filter(|more| !more.is_empty()) {
            self.watcher.text(more);
        }
    }

    pub fn open_call(&mut self, position: Option<u64>, name: &str) {
        self.bytes += name.len();
        self.calls.push((position, ToolCall { id: CallId(0), name: name.to_owned(), arguments: String::new() }));
    }

    /// The latest call at this position.
    pub fn call_at(&self, position: Option<u64>) -> Option<&ToolCall> {
        self.calls.iter().rev().find(|(at, _)| *at == position).map(|(_, call)| call)
    }

    /// Arguments come as pieces of text, or whole as an object.
    pub fn write_arguments(&mut self, position: Option<u64>, arguments: &Value) {
        let Some((_, call)) = self.calls.iter_mut().rev().find(|(at, _)| *at == position) else { return };
        let more = match arguments {
            Value::Null => return,
            Value::String(piece) => piece.clone(),
            whole => whole.to_string(),
        };
        self.bytes += more.len();
        call.arguments.push_str(&more);
    }

    pub fn add_call(&mut self, name: &str, arguments: &Value) {
        self.open_call(None, name);
        self.write_arguments(None, arguments);
    }

    pub fn finish(mut self, model: &ModelName, prompt: &Prompt) -> Result<Reply, Fault> {
        let ending = if self.is_full() { Some(Ending::OutputLimit) } else { self.ending };
        let truncated =
            ending.ok_or_else(|| Fault::new(Kind::Broken, "the reply broke off", ""))? == Ending::OutputLimit;
        self.reveal(Visible::finish);
        if self.calls.is_empty() {
            self.recover_leaked_calls(prompt);
        }
        let mut calls: Vec<_> = self.calls.into_iter().map(|(_, call)| call).filter(|_| !truncated).collect();
        for call in &mut calls {
            let tool = prompt.tools.iter().find(|tool| tool.name == call.name);
            if call.arguments.trim().is_empty() {
                call.arguments = "{}".into();
            } else if let Some(mended) = tool.and_then(|tool| unquoted(&call.arguments, &tool.parameters)) {
                call.arguments = mended;
            }
        }
        if prompt.searches {
            let sources = String::from_iter(self.sources.iter().map(|(address, title)| format!("\n{address} {title}")));
            self.visible.text += if sources.is_empty() { "\n\nThe search named no source." } else { "\n\nSources:" };
            self.visible.text += &sources;
        }
        self.reasoning.retain(|block| !calls.is_empty() || !goes_back_only_with_calls(block));
        let reasoning = (!self.reasoning.is_empty() && !truncated).then(|| Reasoning {
            model: model.clone(),
            opaque: json!({"binding": prompt.binding, "data": self.reasoning}),
        });
        let mut usage = self.usage;
        if usage.input == 0 {
            usage.input = prompt.estimated_tokens();
        }
        if usage.output == 0 {
            usage.output = (self.bytes + self.reasoning_bytes).div_ceil(4) as u64;
        }
        Ok(Reply {
            message: Assistant { text: self.visible.text, calls, reasoning },
            truncated,
            usage,
            cache_written: self.cache_written,
            searches: self.searches,
            charged: self.charged,
        })
    }

    /// A server without a parser for its model's calls passes them on as text.
    fn recover_leaked_calls(&mut self, prompt: &Prompt) {
        for leaked in std::mem::take(&mut self.visible.leaked_calls).iter().take(MAX_CALLS) {
            let call: Value = serde_json::from_str(leaked).unwrap_or_default();
            if let Some(tool) = prompt.tools.iter().find(|tool| call["name"] == tool.name.as_str()) {
                self.add_call(&tool.name, &call["arguments"]);
            }
        }
    }
}
