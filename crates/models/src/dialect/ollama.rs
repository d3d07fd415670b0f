//! Ollama's own API. Its OpenAI route cannot set the window, and drops what does not fit without a word.

use baton_bot_core::transcript::Usage;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::{Body, Dialect, chat_tools, compact, count, items, text};
use crate::draft::{Draft, Ending};
use crate::fault::Fault;
use crate::history::{Prompt, Turn, base64};

pub struct Ollama;

impl Dialect for Ollama {
    fn path(&self, _model: &str) -> String {
        "api/chat".into()
    }

    fn write(&self, prompt: &Prompt, post: RequestBuilder) -> RequestBuilder {
        let options = prompt.options;
        let system = (!prompt.system.is_empty()).then(|| json!({"role": "system", "content": prompt.system}));
        let effort = options.tuning.reasoning_effort.as_ref();
        let settings = json!({
            "model": options.id,
            "options": compact(json!({
                "num_ctx": options.info.context_tokens,
                "num_predict": prompt.output_limit(),
                "temperature": options.tuning.temperature,
            })),
            "think": effort.map(|effort| if effort == "none" { json!(false) } else { json!(effort) }),
            "truncate": false,
            "shift": false,
            "stream": true,
        });
        let messages = system.into_iter().chain(prompt.turns.iter().flat_map(messages)).collect();
        post.json(&Body::new(prompt, settings, ("messages", messages), chat_tools(prompt)))
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), Fault> {
        draft.skip(text(&event["message"]["thinking"]));
        draft.write(text(&event["message"]["content"]));
        for call in items(&event["message"]["tool_calls"]) {
            draft.add_call(text(&call["function"]["name"]), &call["function"]["arguments"]);
        }
        if event["done"] == true {
            draft.usage =
                Usage { input: count(&event["prompt_eval_count"]), cached: 0, output: count(&event["eval_count"]) };
            draft.ending = Some(if event["done_reason"] == "length" { Ending::OutputLimit } else { Ending::Complete });
        }
        Ok(())
    }
}

fn messages(turn: &Turn) -> Vec<Value> {
    match turn {
        Turn::User(turn) => {
            let results = turn.results.iter().map(|result| {
                json!({"role": "tool", "tool_call_id": result.id, "tool_name": result.name, "content": result.text})
            });
            let images: Vec<_> = turn.images.iter().copied().map(base64).collect();
            let said = !turn.text.is_empty() || !images.is_empty();
            results
                .chain(said.then(|| compact(json!({"role": "user", "content": turn.text, "images": images}))))
                .collect()
        }
        Turn::Model(turn) => {
            let calls = turn.calls.iter();
            let calls =
                calls.map(|call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}));
            vec![compact(json!({"role": "assistant", "content": turn.text, "tool_calls": calls.collect::<Value>()}))]
        }
    }
}
