//! Anthropic's Messages API.

use baton_bot_core::schema::Schema;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Body, Dialect, count, declined, items, mark_for_cache, text};
use crate::draft::{Draft, Ending};
use crate::fault::{Fault, Kind};
use crate::history::{Prompt, Turn, base64};

pub struct Anthropic;

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Schema,
}

impl Dialect for Anthropic {
    fn path(&self, _model: &str) -> String {
        "messages".into()
    }

    fn authorize(&self, post: RequestBuilder, key: &str) -> RequestBuilder {
        post.header("x-api-key", key)
    }

    fn write(&self, prompt: &Prompt, post: RequestBuilder) -> RequestBuilder {
        let mut system = Vec::from_iter(text_block(prompt.system));
        mark_for_cache(system.last_mut());
        let messages = prompt.turns.iter().enumerate().map(|(index, turn)| {
            let (role, mut content) = blocks(turn);
            // The last mark writes the cache. The one before finds what the previous request wrote, however many
            // blocks lie between.
            if role == "user" && index + 3 >= prompt.turns.len() {
                mark_for_cache(content.last_mut());
            }
            json!({"role": role, "content": content})
        });
        let tools = prompt.tools.iter().map(|tool| Tool {
            name: &tool.name,
            description: &tool.description,
            input_schema: &tool.parameters,
        });
        let tuning = &prompt.options.tuning;
        let settings = json!({
            "model": prompt.options.id,
            "system": system,
            "max_tokens": prompt.output_limit(),
            "temperature": tuning.temperature,
            "output_config": tuning.reasoning_effort.as_ref().map(|effort| json!({"effort": effort})),
            "tools": prompt.searches.then(|| json!([{"type": "web_search_20250305", "name": "web_search", "max_uses": 2}])),
            "stream": true,
        });
        let body = Body::new(prompt, settings, ("messages", messages.collect()), tools.collect());
        post.header("anthropic-version", "2023-06-01").json(&body)
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), Fault> {
        let position = event["index"].as_u64();
        let block = &event["content_block"];
        let delta = &event["delta"];
        match text(&block["type"]) {
            "text" => draft.write(text(&block["text"])),
            "tool_use" => {
                draft.open_call(position, text(&block["name"]));
                // The arguments come here only if they are not streamed.
                if block["input"].as_object().is_some_and(|input| !input.is_empty()) {
                    draft.write_arguments(position, &block["input"]);
                }
            }
            "thinking" | "redacted_thinking" => draft.keep_reasoning(block.clone()),
            "web_search_tool_result" => {
                items(&block["content"]).iter().for_each(|page| draft.cite(&page["url"], &page["title"]));
                draft.write("\n\n");
            }
            _ => {}
        }
        draft.write(text(&delta["text"]));
        draft.write_arguments(position, &delta["partial_json"]);
        draft.extend_reasoning("thinking", &delta["thinking"]);
        draft.extend_reasoning("signature", &delta["signature"]);
        let usage = event.get("usage").unwrap_or(&event["message"]["usage"]);
        let read =
            ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"].map(|part| count(&usage[part]));
        // Counts are running totals, and later events may leave some out.
        draft.usage.input = draft.usage.input.max(read.into_iter().fold(0, u64::saturating_add));
        draft.usage.cached = draft.usage.cached.max(read[2]);
        draft.cache_written = draft.cache_written.max(read[1]);
        draft.searches = draft.searches.max(count(&usage["server_tool_use"]["web_search_requests"]));
        draft.usage.output = draft.usage.output.max(count(&usage["output_tokens"]));
        match text(&delta["stop_reason"]) {
            "" => {}
            "max_tokens" => draft.ending = Some(Ending::OutputLimit),
            "refusal" => return Err(declined("refusal")),
            "model_context_window_exceeded" => {
                return Err(Fault::new(Kind::Overflow, "the reply filled its window", ""));
            }
            _ => draft.ending = Some(Ending::Complete),
        }
        Ok(())
    }
}

fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn blocks(turn: &Turn) -> (&'static str, Vec<Value>) {
    match turn {
        Turn::User(turn) => {
            let results = turn.results.iter().map(|result| {
                json!({"type": "tool_result", "tool_use_id": result.id, "content": result.text, "is_error": result.failed})
            });
            let images = turn.images.iter().map(|image| {
                let source = json!({"type": "base64", "media_type": image.media_type, "data": base64(image)});
                json!({"type": "image", "source": source})
            });
            ("user", results.chain(images).chain(text_block(&turn.text)).collect())
        }
        Turn::Model(turn) => {
            let calls = turn.calls.iter();
            let calls = calls
                .map(|call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}));
            ("assistant", items(turn.reasoning).iter().cloned().chain(text_block(&turn.text)).chain(calls).collect())
        }
    }
}
