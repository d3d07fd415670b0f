//! OpenAI's chat completions, as OpenRouter and compatible servers speak them.

use baton_bot_core::transcript::Usage;
use reqwest::RequestBuilder;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::gemini::UNSIGNED;
use super::{Body, Dialect, chat_tools, compact, count, declined, items, mark_for_cache, text};
use crate::draft::{Draft, Ending};
use crate::fault::{Fault, Kind};
use crate::history::{ModelTurn, Prompt, Turn, UserTurn, data_url};
use crate::options::Provider;

/// The `type` under which DeepSeek's and Kimi's plain reasoning is kept. They want it back with a call.
const PLAIN: &str = "reasoning_content";
/// The `type` under which a call's signature is kept, as Gemini's compatible route sends it.
const SIGNED_CALL: &str = "extra_content";
const ENCRYPTED: &str = "reasoning.encrypted";

pub struct Chat;

impl Dialect for Chat {
    fn path(&self, _model: &str) -> String {
        "chat/completions".into()
    }

    fn write(&self, prompt: &Prompt, post: RequestBuilder) -> RequestBuilder {
        let options = prompt.options;
        let mut messages = Vec::new();
        if !prompt.system.is_empty() {
            messages.push(json!({"role": "system", "content": prompt.system}));
        }
        for turn in &prompt.turns {
            match turn {
                Turn::User(turn) => messages.extend(user_messages(turn)),
                Turn::Model(turn) => messages.push(assistant_message(turn, prompt.remedies.quirks.pad_reasoning)),
            }
        }
        let routed = options.provider == Provider::OpenRouter;
        if routed && options.id.starts_with("google/gemini") {
            messages.iter_mut().for_each(sign_for_gemini);
        }
        if routed && options.id.starts_with("anthropic/") {
            cache_up_to(messages.first_mut());
            cache_up_to(messages.last_mut());
        }
        let from_openai = ["gpt-5", "gpt-6", "o1", "o3", "o4"].iter().any(|family| options.id.starts_with(family));
        let limit = if from_openai { "max_completion_tokens" } else { "max_tokens" };
        let effort = options.tuning.reasoning_effort.as_ref();
        let settings = json!({
            "model": options.id,
            limit: prompt.output_limit(),
            "temperature": options.tuning.temperature,
            "reasoning_effort": effort.filter(|_| !routed),
            "reasoning": effort.filter(|_| routed).map(|effort| json!({"effort": effort})),
            "tools": prompt.searches.then(|| json!([{"type": "openrouter:web_search", "parameters": {"max_uses": 2}}])),
            "stream": true,
            "stream_options": {"include_usage": true},
            // It would cut the middle out of a long conversation without a word.
            "plugins": routed.then(|| json!([{"id": "context-compression", "enabled": false}])),
        });
        post.json(&Body::new(prompt, settings, ("messages", messages.into()), chat_tools(prompt)))
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), Fault> {
        if let usage @ Value::Object(_) = &event["usage"] {
            let (input, details) = (count(&usage["prompt_tokens"]), &usage["prompt_tokens_details"]);
            let cached = [&details["cached_tokens"], &usage["num_cached_tokens"], &usage["prompt_cache_hit_tokens"]];
            draft.usage = Usage {
                input,
                cached: cached.into_iter().map(count).max().unwrap_or_default(),
                // xAI and Gemini count reasoning only in the total.
                output: count(&usage["completion_tokens"]).max(count(&usage["total_tokens"]).saturating_sub(input)),
            };
            draft.cache_written = count(&details["cache_write_tokens"]);
            draft.searches = count(&usage["server_tool_use_details"]["web_search_requests"]);
            // With the user's own key at OpenRouter, `cost` is only its fee.
            let upstream =
                usage["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| usage["is_byok"] == true);
            draft.charged = usage["cost"].as_f64().map(|cost| ((cost + upstream.unwrap_or(0.0)) * 1e6).round() as u64);
        }
        let choice = &event["choices"][0];
        if !choice["error"].is_null() {
            return Err(Fault::from_event(choice));
        }
        // A server that cannot stream sends the whole message.
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        draft.write(text(&delta["content"]));
        draft.write(text(&delta["refusal"]));
        for part in items(&delta["content"]) {
            draft.write(text(&part["text"]));
        }
        for note in items(&delta["annotations"]) {
            draft.cite(&note["url_citation"]["url"], &note["url_citation"]["title"]);
        }
        draft.skip(text(&delta["reasoning"]));
        read_reasoning(delta, draft);
        for call in items(&delta["tool_calls"]) {
            read_call(call, draft);
        }
        match text(&choice["finish_reason"]) {
            // A whole message has ended, though Snowflake does not say why.
            "" if choice.get("delta").is_some() || !delta.is_object() => {}
            "length" | "model_length" => draft.ending = Some(Ending::OutputLimit),
            "content_filter" => return Err(declined("content_filter")),
            "error" => return Err(Fault::new(Kind::Broken, "the reply broke off", "")),
            _ => draft.ending = Some(Ending::Complete),
        }
        Ok(())
    }
}

pub fn goes_back_only_with_calls(reasoning: &Value) -> bool {
    reasoning["type"] == PLAIN
}

fn user_messages(turn: &UserTurn) -> Vec<Value> {
    let results = turn.results.iter();
    let mut messages: Vec<_> =
        results.map(|result| json!({"role": "tool", "tool_call_id": result.id, "content": result.text})).collect();
    if !turn.images.is_empty() {
        let words = (!turn.text.is_empty()).then(|| json!({"type": "text", "text": turn.text}));
        let images =
            turn.images.iter().map(|image| json!({"type": "image_url", "image_url": {"url": data_url(image)}}));
        messages.push(json!({"role": "user", "content": words.into_iter().chain(images).collect::<Value>()}));
    } else if !turn.text.is_empty() {
        messages.push(json!({"role": "user", "content": turn.text}));
    }
    messages
}

fn assistant_message(turn: &ModelTurn, needs_reasoning: bool) -> Value {
    let kept = items(turn.reasoning);
    let kept_as = |kind: &str| kept.iter().find(|item| item["type"] == kind).map(|item| &item["text"]);
    let calls = turn.calls.iter().enumerate().map(|(index, call)| {
        compact(json!({
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments.to_string()},
            SIGNED_CALL: kept_as(SIGNED_CALL).filter(|_| index == 0),
        }))
    });
    let details: Vec<_> = kept.iter().filter(|item| item["type"] != PLAIN && item["type"] != SIGNED_CALL).collect();
    let mut message = compact(json!({
        "role": "assistant",
        "tool_calls": calls.collect::<Value>(),
        "reasoning_details": details,
        PLAIN: kept_as(PLAIN).filter(|_| !turn.calls.is_empty()),
    }));
    if needs_reasoning && message[PLAIN].is_null() {
        // Kimi takes an empty one for none.
        message[PLAIN] = " ".into();
    }
    message["content"] = json!((!turn.text.is_empty()).then_some(&turn.text));
    message
}

/// OpenRouter finds the signature of a turn's calls by the first one's id, which has been renumbered.
fn sign_for_gemini(message: &mut Value) {
    let Some(id) = message.pointer("/tool_calls/0/id").cloned() else { return };
    let mut details = items(&message["reasoning_details"]).to_vec();
    match details.iter_mut().find(|detail| detail["type"] == ENCRYPTED) {
        Some(signature) => signature["id"] = id,
        None => {
            let format = "google-gemini-v1";
            details.push(json!({"type": ENCRYPTED, "id": id, "data": UNSIGNED, "format": format, "index": 0}));
        }
    }
    message["reasoning_details"] = details.into();
}

fn cache_up_to(message: Option<&mut Value>) {
    let Some(content) = message.and_then(|message| message.get_mut("content")) else { return };
    if content.is_string() {
        *content = json!([{"type": "text", "text": content.take()}]);
    }
    mark_for_cache(content.as_array_mut().and_then(|parts| parts.last_mut()));
}

/// Joins the pieces of each block of reasoning, since a signature covers a whole block.
fn read_reasoning(delta: &Value, draft: &mut Draft) {
    let plain =
        Some(text(&delta[PLAIN])).filter(|more| !more.is_empty()).map(|more| json!({"type": PLAIN, "text": more}));
    for piece in items(&delta["reasoning_details"]).iter().chain(&plain) {
        let continued = |block: &Value| {
            block["type"] == piece["type"] && block["index"] == piece["index"] && piece["data"].is_null()
        };
        if draft.reasoning().last().is_some_and(continued) {
            for field in ["text", "summary", "signature"] {
                draft.extend_reasoning(field, &piece[field]);
            }
        } else {
            draft.keep_reasoning(piece.clone());
        }
    }
}

/// Servers leave out or repeat ids, positions and names, so a call begins with a name that continues no other.
fn read_call(call: &Value, draft: &mut Draft) {
    let position = call["index"].as_u64();
    let name = text(&call["function"]["name"]);
    let unfinished = |arguments: &str| {
        !arguments.trim_end().ends_with('}') || serde_json::from_str::<IgnoredAny>(arguments).is_err()
    };
    let arguments = &call["function"]["arguments"];
    let continues = || {
        draft.call_at(position).is_some_and(|open| {
            open.name == name && (unfinished(&open.arguments) || (*arguments == "" && call["id"].is_null()))
        })
    };
    if !name.is_empty() && !continues() {
        draft.open_call(position, name);
    }
    draft.write_arguments(position, arguments);
    if let Some(signature) = call.get(SIGNED_CALL) {
        draft.keep_reasoning(json!({"type": SIGNED_CALL, "text": signature}));
    }
}
