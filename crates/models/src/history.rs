//! Mends a neutral history into one that every provider takes: turns that alternate, from the user's to the user's.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use baton_bot_core::ids::digest;
use baton_bot_core::ports::models::Request;
use baton_bot_core::ports::tools::ToolSpec;
use baton_bot_core::transcript::{Assistant, CallId, Image, Message, ToolResult};
use serde_json::{Value, json};

use crate::options::{ModelOptions, Provider};
use crate::remedies::Remedies;

/// Anthropic's limit of 5 MB counts the Base64 form.
pub const MAX_IMAGE_BYTES: usize = 3_750_000;

pub struct Prompt<'a> {
    pub options: &'a ModelOptions,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub turns: Vec<Turn<'a>>,
    pub cache_key: &'a str,
    pub remedies: Remedies,
    /// The provider is to search the web.
    pub searches: bool,
    /// Stored with the reply's reasoning, which is sent back only where the same value comes out.
    pub binding: String,
}

pub enum Turn<'a> {
    User(UserTurn<'a>),
    Model(ModelTurn<'a>),
}

#[derive(Default)]
pub struct UserTurn<'a> {
    /// One for each call of the turn before, in its order.
    pub results: Vec<Outcome>,
    pub text: String,
    pub images: Vec<&'a Image>,
}

pub struct ModelTurn<'a> {
    pub text: String,
    pub calls: Vec<Call>,
    /// What this dialect kept in [`crate::draft::Draft::reasoning`], or null.
    pub reasoning: &'a Value,
}

#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// Always an object.
    pub arguments: Value,
}

#[derive(Debug)]
pub struct Outcome {
    pub id: String,
    pub name: String,
    pub text: String,
    pub failed: bool,
}

impl<'a> Prompt<'a> {
    pub fn new(request: &'a Request, options: &'a ModelOptions, remedies: Remedies) -> Self {
        let tools = if remedies.quirks.no_tools { &[] } else { request.tools.as_slice() };
        let mut mender = Mender {
            turns: Vec::new(),
            // Some providers refuse calls and results when no tool is offered.
            tools_as_text: remedies.quirks.tool_turns_as_text || tools.is_empty(),
            names: BTreeMap::new(),
        };
        let fits = |image: &Image| {
            options.info.sees_images && remedies.shows_images() && (1..=MAX_IMAGE_BYTES).contains(&image.bytes.len())
        };
        for message in &request.messages {
            match message {
                Message::User { text, .. } => mender.say(text),
                Message::Assistant(reply) => mender.reply(reply),
                Message::Tool(result) => mender.result(result),
            }
            for image in images_of(message) {
                mender.show(image, fits(image));
            }
        }
        if !matches!(mender.turns.last(), Some(Turn::User(_))) {
            mender.say("(Go on.)");
        }
        let Request { system, cache_key, .. } = request;
        let binding = options.identity();
        let mut prompt =
            Prompt { options, system, tools, turns: mender.turns, cache_key, remedies, searches: false, binding };
        prompt.bind_reasoning();
        prompt
    }

    /// Keeps only the reasoning that this endpoint wrote. Anthropic's is also bound to everything before it.
    fn bind_reasoning(&mut self) {
        let whole_prefix = self.options.provider == Provider::Anthropic || self.options.id.contains("claude");
        let mut binding = digest(&format!("{} {}", self.options.provider.name(), self.binding));
        let extend = |binding: &mut String, more: &dyn Fn() -> String| {
            if whole_prefix {
                *binding = digest(&format!("{binding}{}", more()));
            }
        };
        let tools = Vec::from_iter(self.tools.iter().map(|tool| (&tool.name, &tool.description, &tool.parameters)));
        extend(&mut binding, &|| serde_json::to_string(&(self.system, &tools)).unwrap_or_default());
        for turn in &mut self.turns {
            if let Turn::Model(turn) = turn {
                let usable = !self.remedies.drop_reasoning && turn.reasoning["binding"] == binding.as_str();
                turn.reasoning = if usable { &turn.reasoning["data"] } else { &Value::Null };
            }
            extend(&mut binding, &|| turn.outline());
        }
        self.binding = binding;
    }

    pub fn output_limit(&self) -> Option<u64> {
        self.options.output_limit().into_iter().chain(self.remedies.output_tokens).min()
    }

    pub fn history_bytes(&self) -> usize {
        self.turns.iter().map(|turn| turn.outline().len()).sum()
    }

    /// Whether it holds images or reasoning.
    pub fn is_rich(&self) -> bool {
        self.turns.iter().any(|turn| match turn {
            Turn::User(turn) => !turn.images.is_empty(),
            Turn::Model(turn) => !turn.reasoning.is_null(),
        })
    }

    /// A rough count, for servers that report no usage.
    pub fn estimated_tokens(&self) -> u64 {
        let tools = self.tools.iter().map(|tool| tool.description.len() + tool.parameters.json().len());
        (self.system.len() + tools.sum::<usize>() + self.history_bytes()).div_ceil(4) as u64
    }
}

impl Turn<'_> {
    /// Differs whenever what is sent differs.
    fn outline(&self) -> String {
        match self {
            Turn::User(UserTurn { results, text, images }) => {
                let images: Vec<_> = images.iter().map(|image| (&image.path, image.bytes.len())).collect();
                format!("{results:?}{text}{images:?}")
            }
            Turn::Model(ModelTurn { text, calls, reasoning }) => format!("{reasoning}{text}{calls:?}"),
        }
    }
}

struct Mender<'a> {
    turns: Vec<Turn<'a>>,
    tools_as_text: bool,
    names: BTreeMap<CallId, String>,
}

impl<'a> Mender<'a> {
    fn with_user(&mut self, change: impl FnOnce(&mut UserTurn<'a>)) {
        if let Some(Turn::User(turn)) = self.turns.last_mut() {
            return change(turn);
        }
        let mut turn = UserTurn::default();
        change(&mut turn);
        self.turns.push(Turn::User(turn));
    }

    fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.with_user(|turn| append(&mut turn.text, text));
        }
    }

    fn show(&mut self, image: &'a Image, visible: bool) {
        if visible {
            self.with_user(|turn| turn.images.push(image));
        } else {
            self.say(&format!("(An image that you cannot see: {}. If you need it, say so.)", image.path));
        }
    }

    fn result(&mut self, result: &ToolResult) {
        let name = self.names.remove(&result.call);
        let text = if result.text.trim().is_empty() { "(no output)" } else { &result.text };
        match name {
            Some(name) if !self.tools_as_text => {
                let outcome = Outcome { id: wire_id(result.call), name, text: text.into(), failed: result.failed };
                self.with_user(|turn| turn.results.push(outcome));
            }
            // Quoted, so that a tool's words cannot pass for the person's.
            name => self.say(&format!("(Report from the tool {}: {})", name.unwrap_or_default(), json!(text))),
        }
    }

    fn reply(&mut self, reply: &'a Assistant) {
        let mut text = if reply.text.trim().is_empty() { String::new() } else { reply.text.clone() };
        let mut calls = Vec::new();
        for call in &reply.calls {
            let name = wire_name(&call.name);
            self.names.insert(call.id, name.clone());
            if self.tools_as_text {
                append(&mut text, &format!("(I used the tool {name} with {})", call.arguments));
            } else {
                let arguments = serde_json::from_str(&call.arguments).ok().filter(Value::is_object);
                calls.push(Call { id: wire_id(call.id), name, arguments: arguments.unwrap_or_else(|| json!({})) });
            }
        }
        if text.is_empty() && calls.is_empty() {
            return;
        }
        if self.turns.is_empty() {
            self.say("(The conversation so far follows.)");
        }
        if let Some(Turn::Model(earlier)) = self.turns.last_mut() {
            append(&mut earlier.text, &text);
            earlier.calls.extend(calls);
            earlier.reasoning = &Value::Null;
        } else {
            let reasoning = reply.reasoning.as_ref().filter(|_| calls.len() == reply.calls.len());
            let reasoning = reasoning.map_or(&Value::Null, |reasoning| &reasoning.opaque);
            self.turns.push(Turn::Model(ModelTurn { text, calls, reasoning }));
        }
    }
}

fn images_of(message: &Message) -> &[Image] {
    match message {
        Message::User { images, .. } => images,
        _ => &[],
    }
}

fn append(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(more);
}

/// Nine letters and digits: Mistral takes nothing else, and everyone takes that.
fn wire_id(call: CallId) -> String {
    format!("c{:08x}", call.0 & 0xffff_ffff)
}

/// A model may have called a name that no provider would take back.
fn wire_name(name: &str) -> String {
    let lead = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "tool" };
    let rest = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    lead.chars().chain(rest).take(64).collect()
}

pub fn base64(image: &Image) -> String {
    BASE64_STANDARD.encode(&image.bytes)
}

pub fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, base64(image))
}
