//! An OpenAI-compatible model that does as the conversation says.
//!
//! After a message that holds [`script`] it takes those steps, one for each request. Otherwise it says `heard: ` and the
//! last message. It keeps no state of its own, so a request that is repeated after a crash gets the same reply.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use baton_bot_tests::eventually;
use serde_json::{Value, json};
use tokio::sync::watch;

#[derive(Clone)]
pub struct Model {
    pub url: String,
    requests: Arc<Mutex<Vec<Value>>>,
    released: watch::Sender<bool>,
    outage: Arc<Mutex<Outage>>,
}

#[derive(Clone, Copy, Default)]
pub struct Outage {
    pub ends: Option<Instant>,
    /// How many requests got a 503.
    pub refused: usize,
}

/// Each step is a text, `[TOOL, ARGUMENTS]`, `{"slow": STEP}`, which takes a second, `{"held": STEP}`, which waits for
/// [`Model::release`], `{"long": TEXT}`, whose `…` becomes 74 kB, or `{"reasoning": TEXT, "then": STEP}`.
pub fn script(steps: Value) -> String {
    format!("script={}", BASE64.encode(steps.to_string()))
}

impl Model {
    pub async fn start() -> Model {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let model = Model { url, requests: Arc::default(), released: watch::Sender::default(), outage: Arc::default() };
        tokio::spawn(axum::serve(listener, Router::new().fallback(complete).with_state(model.clone())).into_future());
        model
    }

    pub fn release(&self) {
        self.released.send_replace(true);
    }

    pub fn go_away(&self, length: Duration) {
        self.outage.lock().unwrap().ends = Some(Instant::now() + length);
    }

    pub fn outage(&self) -> Outage {
        *self.outage.lock().unwrap()
    }

    /// The requests so far whose JSON holds these words.
    pub fn asked(&self, words: &str) -> Vec<Value> {
        self.requests.lock().unwrap().iter().filter(|request| request.to_string().contains(words)).cloned().collect()
    }

    /// Waits for request number `index`, from 0, of those.
    pub async fn request(&self, words: &str, index: usize) -> Value {
        eventually(|| self.asked(words).into_iter().nth(index), || format!("no request {index} with {words:?}")).await
    }
}

fn next_step(messages: &[Value]) -> Option<Value> {
    let steps_in = |message: &Value| {
        let text = message["content"].as_str().filter(|_| message["role"] == "user")?;
        let passages = text.split_once("[end of report").filter(|_| text.starts_with("[Earlier context"));
        let code = passages.map_or(text, |(_, said)| said).split_once("script=")?.1.split_whitespace().next()?;
        serde_json::from_slice::<Vec<Value>>(&BASE64.decode(code).ok()?).ok()
    };
    let (at, steps) = messages.iter().enumerate().rev().find_map(|(at, message)| Some((at, steps_in(message)?)))?;
    steps.into_iter().nth(messages[at..].iter().filter(|message| message["role"] == "assistant").count())
}

/// A message begins with `[NAME, TIME]`.
fn without_header(message: &str) -> &str {
    let header = message.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    header
        .filter(|(header, _)| header.contains(", ") && header.contains(':'))
        .map_or(message, |(_, rest)| rest.trim_start())
}

async fn complete(State(model): State<Model>, Json(request): Json<Value>) -> Result<Json<Value>, StatusCode> {
    if model.outage().ends.is_some_and(|end| Instant::now() < end) {
        model.outage.lock().unwrap().refused += 1;
        return Err(StatusCode::SERVICE_UNAVAILABLE);
    }
    model.requests.lock().unwrap().push(request.clone());
    let messages = request["messages"].as_array().unwrap();
    let last = messages.last().unwrap()["content"].as_str().unwrap_or_default();
    if last.contains("goal: dawdle") {
        std::future::pending::<()>().await;
    }
    let mut step = next_step(messages).unwrap_or_else(|| json!(format!("heard: {}", without_header(last))));
    if let Some(held) = step.get("held").cloned() {
        model.released.subscribe().wait_for(|released| *released).await.unwrap();
        step = held;
    }
    if let Some(slow) = step.get("slow").cloned() {
        tokio::time::sleep(Duration::from_secs(1)).await;
        step = slow;
    }
    if let Some(long) = step.get("long").cloned() {
        let middle = "many words\n\n".repeat(6_200);
        step = json!(long.as_str().unwrap().replace('…', &middle));
    }
    let reasoning = step.get("reasoning").cloned();
    let mut message = match step.get("then").cloned().unwrap_or(step) {
        Value::Array(call) => {
            json!({ "tool_calls": [{ "id": "c", "function": { "name": call[0], "arguments": call[1].to_string() } }] })
        }
        text => json!({ "content": text }),
    };
    if let Some(reasoning) = reasoning {
        message["reasoning_content"] = reasoning;
    }
    let choice = json!({ "message": message, "finish_reason": "stop" });
    Ok(Json(json!({ "choices": [choice], "usage": { "prompt_tokens": 20_000, "completion_tokens": 1_000 } })))
}
