//! Has each model call a tool, as delegating takes.

use std::time::Duration;

use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::adapter::{File, Finding};
use baton_bot_core::ports::models::{Failure, ModelError, Models, Request, Unwatched};
use baton_bot_core::ports::tools::ToolSpec;
use baton_bot_core::schema::Schema;
use baton_bot_core::transcript::Message;
use baton_bot_models::{ModelClients, ModelOptions, Provider};
use futures::future::join_all;
use serde_json::{Value, json};

use super::{Section, advice};
use crate::config::Config;

/// Enough for a local server to load a model.
const PATIENCE: Duration = Duration::from_secs(180);
const TOOL: &str = "check_in";

pub async fn models(config: &Config) -> Vec<Section> {
    let clients = ModelClients::new(&config.models);
    let sections = config.models.iter().map(async |(name, options)| {
        let trial = async {
            if only_transcribes(name, options, config) {
                clients.transcribe(name, silence()).await.map(|_| Finding::Fine(format!("{} takes audio", options.id)))
            } else {
                call_tool(&clients, name, &options.id).await
            }
        };
        let late = ModelError { kind: Failure::Unavailable, cause: format!("no answer in {} s", PATIENCE.as_secs()) };
        let outcome = tokio::time::timeout(PATIENCE, trial).await.unwrap_or(Err(late));
        Section::of(format!("model {name}"), outcome.unwrap_or_else(|error| failure(&error, options)))
    });
    join_all(sections).await
}

/// Gemini transcribes with its chat models.
fn only_transcribes(name: &ModelName, options: &ModelOptions, config: &Config) -> bool {
    config.settings.transcriber.as_ref() == Some(name)
        && options.provider != Provider::Gemini
        && config.settings.profiles.values().all(|profile| profile.model != *name)
}

async fn call_tool(clients: &ModelClients, name: &ModelName, id: &str) -> Result<Finding, ModelError> {
    let tool = ToolSpec {
        name: TOOL.into(),
        description: "Reports that you are ready.".into(),
        parameters: Schema::new(&json!({"properties": {"word": {"type": "string"}}, "required": ["word"]})),
        ..ToolSpec::default()
    };
    let request = Request {
        model: name.clone(),
        system: "You are being tested for tool use.".into(),
        tools: vec![tool],
        messages: vec![Message::user(format!("Call the tool {TOOL} with the word \"ready\"."))],
        cache_key: TOOL.into(),
        urgent: true,
        impatient: true,
        after_outage: false,
    };
    let calls = clients.complete(&request, &Unwatched).await?.message.calls;
    let has_word = |arguments| serde_json::from_str::<Value>(arguments).is_ok_and(|json| json["word"].is_string());
    Ok(if calls.iter().any(|call| call.name == TOOL && has_word(&call.arguments)) {
        Finding::Fine(format!("{id} answers, and calls tools"))
    } else {
        Finding::Warning(advice(
            format!("{id} answers, but did not call a tool when told to, so only `/delegate` may start children"),
            "Choose a model that calls tools, or turn them on in its server (for llama.cpp, `--jinja`).",
        ))
    })
}

fn failure(error: &ModelError, options: &ModelOptions) -> Finding {
    let server = options.base_url.origin().ascii_serialization();
    let fix = match error.kind {
        Failure::Account | Failure::Refused => {
            format!("Check its `api_key` and `model` against your account at {server}.")
        }
        Failure::Away | Failure::Unavailable | Failure::Interrupted => {
            format!("Check its `base_url`, and that {server} is up and can be reached from here.")
        }
        Failure::Overflow => "Give the model a larger window in its server.".into(),
    };
    Finding::Failure(advice(format!("{}: {error}", options.id), fix))
}

/// One second, as 8-bit mono WAV.
fn silence() -> File {
    const RATE: u32 = 16_000;
    let [rate, size] = [RATE, RATE + 36].map(u32::to_le_bytes);
    let parts: [&[u8]; 8] = [
        b"RIFF",
        &size,
        b"WAVEfmt \x10\0\0\0\x01\0\x01\0",
        &rate,
        &rate,
        b"\x01\0\x08\0data",
        &rate,
        &[128; RATE as usize],
    ];
    File { name: "silence.wav".into(), bytes: parts.concat() }
}
