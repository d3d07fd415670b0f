//! Each provider's JSON, out and in.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;

use baton_bot_core::ports::tools::ToolSpec;
use baton_bot_core::schema::Schema;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::draft::Draft;
use crate::fault::{Fault, Kind};
use crate::history::Prompt;
use crate::options::Provider;

pub use self::chat::goes_back_only_with_calls;

pub trait Dialect: Sync {
    /// Under the base URL.
    fn path(&self, model: &str) -> String;

    fn authorize(&self, post: RequestBuilder, key: &str) -> RequestBuilder {
        post.bearer_auth(key)
    }

    fn write(&self, prompt: &Prompt, post: RequestBuilder) -> RequestBuilder;

    /// Takes one event of the stream. Events with an `error` never get here.
    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), Fault>;
}

pub fn of(provider: Provider) -> &'static dyn Dialect {
    match provider {
        Provider::OpenAi => &responses::Responses,
        Provider::Anthropic => &anthropic::Anthropic,
        Provider::Gemini => &gemini::Gemini,
        Provider::Ollama => &ollama::Ollama,
        Provider::OpenRouter | Provider::Compatible => &chat::Chat,
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Drops an object's null and empty fields, which providers refuse more often than missing ones.
fn compact(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !(value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty)));
    }
    object
}

/// A request's JSON. Its two large parts stand apart, as `json!` would copy the one and parse the other's schemas.
#[derive(Serialize)]
struct Body<Tool> {
    #[serde(flatten)]
    rest: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool>,
}

impl<Tool> Body<Tool> {
    /// `history` is the name of its field, and its messages.
    fn new(prompt: &Prompt, settings: Value, history: (&str, Value), tools: Vec<Tool>) -> Self {
        let mut rest = compact(settings);
        merge(&mut rest, &prompt.options.tuning.extra_body);
        rest[history.0] = history.1;
        Body { rest, tools }
    }
}

fn merge(body: &mut Value, extra: &Map<String, Value>) {
    for (name, value) in extra {
        match (&mut body[name], value) {
            (known @ Value::Object(_), Value::Object(more)) => merge(known, more),
            (known, _) => *known = value.clone(),
        }
    }
}

/// A tool, as OpenAI describes one.
#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Schema,
}

impl<'a> Function<'a> {
    fn of(tool: &'a ToolSpec) -> Self {
        Function { name: &tool.name, description: &tool.description, parameters: &tool.parameters }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ChatTool<'a> {
    function: Function<'a>,
}

/// The tools in the form of OpenAI's chat completions.
fn chat_tools<'a>(prompt: &Prompt<'a>) -> Vec<ChatTool<'a>> {
    prompt.tools.iter().map(|tool| ChatTool { function: Function::of(tool) }).collect()
}

/// Asks Anthropic's models to cache everything up to this block.
fn mark_for_cache(block: Option<&mut Value>) {
    if let Some(Value::Object(block)) = block {
        block.insert("cache_control".into(), json!({"type": "ephemeral"}));
    }
}

fn declined(reason: &str) -> Fault {
    Fault::new(Kind::Refused, "the provider withheld the reply", reason)
}
