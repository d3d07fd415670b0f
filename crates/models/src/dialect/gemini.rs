//! Google's Gemini API.

use baton_bot_core::schema::Schema;
use baton_bot_core::transcript::Usage;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Body, Dialect, compact, count, declined, items, text};
use crate::draft::{Draft, Ending};
use crate::fault::{Fault, Kind};
use crate::history::{Prompt, Turn, base64};

/// Stands in for the signature of a call that another model made.
pub const UNSIGNED: &str = "skip_thought_signature_validator";

pub struct Gemini;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<Declaration<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    /// `parameters` would take only a subset of JSON Schema.
    parameters_json_schema: &'a Schema,
}

impl Dialect for Gemini {
    fn path(&self, model: &str) -> String {
        format!("models/{}:streamGenerateContent", model.trim_start_matches("models/"))
    }

    fn authorize(&self, post: RequestBuilder, key: &str) -> RequestBuilder {
        post.header("x-goog-api-key", key)
    }

    fn write(&self, prompt: &Prompt, post: RequestBuilder) -> RequestBuilder {
        let declarations = prompt.tools.iter().map(|tool| Declaration {
            name: &tool.name,
            description: &tool.description,
            parameters_json_schema: &tool.parameters,
        });
        let tools = (!prompt.tools.is_empty()).then(|| Tools { function_declarations: declarations.collect() });
        let tuning = &prompt.options.tuning;
        let generation = compact(json!({
            "maxOutputTokens": prompt.output_limit(),
            "temperature": tuning.temperature,
            "thinkingConfig": tuning.reasoning_effort.as_ref().map(|effort| json!({"thinkingLevel": effort})),
        }));
        let settings = json!({
            "tools": prompt.searches.then(|| json!([{"googleSearch": {}}])),
            "systemInstruction": (!prompt.system.is_empty()).then(|| json!({"parts": [{"text": prompt.system}]})),
            "generationConfig": (generation != json!({})).then_some(generation),
        });
        let contents = prompt.turns.iter().flat_map(contents).collect();
        post.query(&[("alt", "sse")]).json(&Body::new(prompt, settings, ("contents", contents), Vec::from_iter(tools)))
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), Fault> {
        if let Some(reason) = event["promptFeedback"]["blockReason"].as_str() {
            return Err(declined(reason));
        }
        let candidate = &event["candidates"][0];
        for part in items(&candidate["content"]["parts"]) {
            if part["thought"] == true {
                draft.skip(text(&part["text"]));
            } else {
                draft.write(text(&part["text"]));
            }
            if let Some(call) = part.get("functionCall") {
                draft.add_call(text(&call["name"]), &call["args"]);
            }
            if let Some(signature) = part.get("thoughtSignature") {
                // A call's own signature is the one that is checked.
                let place = if part["functionCall"].is_null() { draft.reasoning().len() } else { 0 };
                draft.keep_reasoning_at(place, signature.clone());
            }
        }
        let grounding = &candidate["groundingMetadata"];
        draft.searches = draft.searches.max(items(&grounding["webSearchQueries"]).len() as u64);
        for page in items(&grounding["groundingChunks"]) {
            draft.cite(&page["web"]["uri"], &page["web"]["title"]);
        }
        if let Some(usage) = event.get("usageMetadata") {
            draft.usage = Usage {
                input: count(&usage["promptTokenCount"]).saturating_add(count(&usage["toolUsePromptTokenCount"])),
                cached: count(&usage["cachedContentTokenCount"]),
                output: count(&usage["candidatesTokenCount"]).saturating_add(count(&usage["thoughtsTokenCount"])),
            };
        }
        match text(&candidate["finishReason"]) {
            "" => {}
            "STOP" => draft.ending = Some(Ending::Complete),
            // More is to come. If it does not in this stream, the model is told to go on.
            "MAX_TOKENS" | "CONTINUATION" => draft.ending = Some(Ending::OutputLimit),
            reason @ ("MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" | "UNEXPECTED_TOOL_CALL" | "OTHER") => {
                return Err(Fault::new(Kind::Broken, "the reply broke off", reason));
            }
            reason => return Err(declined(reason)),
        }
        Ok(())
    }
}

fn contents(turn: &Turn) -> Vec<Value> {
    let words = |text: &str| (!text.is_empty()).then(|| json!({"text": text}));
    let content = |role, parts: Vec<Value>| (!parts.is_empty()).then(|| json!({"role": role, "parts": parts}));
    match turn {
        Turn::User(turn) => {
            let results = turn.results.iter().map(|result| {
                let field = if result.failed { "error" } else { "output" };
                // Without its call's id, the model may answer with nothing.
                json!({"functionResponse": {"id": result.id, "name": result.name, "response": {field: result.text}}})
            });
            let images = turn.images.iter();
            let images =
                images.map(|image| json!({"inlineData": {"mimeType": image.media_type, "data": base64(image)}}));
            let said = images.chain(words(&turn.text)).collect();
            content("user", results.collect()).into_iter().chain(content("user", said)).collect()
        }
        Turn::Model(turn) => {
            let mut parts = Vec::from_iter(words(&turn.text));
            let signed = if turn.calls.is_empty() { 0 } else { parts.len() };
            let calls = turn.calls.iter().map(|call| json!({"id": call.id, "name": call.name, "args": call.arguments}));
            parts.extend(calls.map(|call| json!({"functionCall": call})));
            let signature = turn.reasoning[0].as_str().or((!turn.calls.is_empty()).then_some(UNSIGNED));
            if let (Some(part), Some(signature)) = (parts.get_mut(signed), signature) {
                part["thoughtSignature"] = signature.into();
            }
            Vec::from_iter(content("model", parts))
        }
    }
}
