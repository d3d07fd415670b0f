//! OpenAI's Responses API. Its newer models take tools together with reasoning nowhere else.

use baton_bot_core::ids::digest;
use baton_bot_core::transcript::Usage;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Body, Dialect, Function, compact, count, declined, items, text};
use crate::draft::{Draft, Ending};
use crate::fault::Fault;
use crate::history::{Prompt, Turn, data_url};

pub struct Responses;

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    /// Strict mode, the default here, would rule out optional and free-form arguments.
    strict: bool,
    #[serde(flatten)]
    function: Function<'a>,
}

impl Dialect for Responses {
    fn path(&self, _model: &str) -> String {
        "responses".into()
    }

    fn write(&self, prompt: &Prompt, post: RequestBuilder) -> RequestBuilder {
        let tools = prompt.tools.iter().map(|tool| Tool { strict: false, function: Function::of(tool) }).collect();
        let reasons = !prompt.remedies.drop_reasoning && !prompt.options.id.starts_with("gpt-4");
        let tuning = &prompt.options.tuning;
        let included = [("reasoning.encrypted_content", reasons), ("web_search_call.action.sources", prompt.searches)];
        let settings = json!({
            "model": prompt.options.id,
            "instructions": prompt.system,
            "max_output_tokens": prompt.output_limit(),
            "temperature": tuning.temperature,
            "reasoning": tuning.reasoning_effort.as_ref().map(|effort| json!({"effort": effort})),
            "tools": prompt.searches.then(|| json!([{"type": "web_search"}])),
            "prompt_cache_key": digest(prompt.cache_key),
            "include": Vec::from_iter(included.iter().filter(|(_, wanted)| *wanted).map(|(part, _)| part)),
            "store": false,
            "stream": true,
        });
        post.json(&Body::new(prompt, settings, ("input", prompt.turns.iter().flat_map(input_items).collect()), tools))
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), Fault> {
        let item = &event["item"];
        let response = &event["response"];
        match (text(&event["type"]), text(&item["type"])) {
            ("response.output_text.delta" | "response.refusal.delta", _) => draft.write(text(&event["delta"])),
            ("response.output_item.added", "message") if draft.has_begun() => draft.write("\n\n"),
            ("response.output_item.done", "function_call") => draft.add_call(text(&item["name"]), &item["arguments"]),
            ("response.output_item.done", "reasoning") if item["encrypted_content"].is_string() => {
                // Without its id, which would send the server looking for a stored item.
                let kept = json!({"type": "reasoning", "summary": [], "encrypted_content": item["encrypted_content"]});
                draft.keep_reasoning(kept);
            }
            ("response.output_item.done", "message") if item["phase"].is_string() => {
                draft.keep_reasoning(json!({"phase": item["phase"]}));
            }
            ("response.output_item.done", "web_search_call") => {
                // Opening a page is free.
                draft.searches += u64::from(item["action"]["type"] == "search");
                items(&item["action"]["sources"]).iter().for_each(|page| draft.cite(&page["url"], &page["title"]));
            }
            ("response.output_text.annotation.added", _) => {
                draft.cite(&event["annotation"]["url"], &event["annotation"]["title"]);
            }
            ("response.completed" | "response.incomplete", _) => {
                draft.ending = Some(match text(&response["incomplete_details"]["reason"]) {
                    "" => Ending::Complete,
                    "content_filter" => return Err(declined("content_filter")),
                    _ => Ending::OutputLimit,
                });
                let usage = &response["usage"];
                draft.cache_written = count(&usage["input_tokens_details"]["cache_write_tokens"]);
                draft.usage = Usage {
                    input: count(&usage["input_tokens"]),
                    cached: count(&usage["input_tokens_details"]["cached_tokens"]),
                    output: count(&usage["output_tokens"]),
                };
            }
            ("response.failed", _) => return Err(Fault::from_event(&json!({"error": response["error"]}))),
            ("error", _) => return Err(Fault::from_event(&json!({"error": event}))),
            // Pieces of reasoning and of arguments, which come again as whole items.
            _ => draft.skip(text(&event["delta"])),
        }
        Ok(())
    }
}

fn input_items(turn: &Turn) -> Vec<Value> {
    match turn {
        Turn::User(turn) => {
            let results = turn.results.iter();
            let results = results
                .map(|result| json!({"type": "function_call_output", "call_id": result.id, "output": result.text}));
            let words = (!turn.text.is_empty()).then(|| json!({"type": "input_text", "text": turn.text}));
            let images = turn.images.iter();
            let images =
                images.map(|image| json!({"type": "input_image", "image_url": data_url(image), "detail": "auto"}));
            let content: Vec<_> = words.into_iter().chain(images).collect();
            results.chain((!content.is_empty()).then(|| json!({"role": "user", "content": content}))).collect()
        }
        Turn::Model(turn) => {
            let (phases, reasoning): (Vec<_>, Vec<_>) =
                items(turn.reasoning).iter().partition(|kept| kept["phase"].is_string());
            // The phase tells the model whether these words were its answer, or a remark on the way.
            let phase = phases.last().map(|kept| &kept["phase"]);
            let words = json!({"role": "assistant", "content": turn.text, "phase": phase});
            let words = (!turn.text.is_empty()).then(|| compact(words));
            let calls = turn.calls.iter().map(|call| {
                let arguments = call.arguments.to_string();
                json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
            });
            reasoning.into_iter().cloned().chain(words).chain(calls).collect()
        }
    }
}
