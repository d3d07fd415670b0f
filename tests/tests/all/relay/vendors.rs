//! A loopback model for the real Claude Code and Codex. It takes the steps that it is given, in order.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub enum Step {
    Say(&'static str),
    /// A file's name and its one line.
    Write(&'static str, &'static str),
    /// One of Baton's tools, with its arguments.
    Call(&'static str, &'static str),
    UsageLimit,
}

#[derive(Clone, Default)]
pub struct Vendors {
    url: String,
    steps: Arc<Mutex<VecDeque<Step>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Vendors {
    pub async fn start(steps: impl IntoIterator<Item = Step>) -> Vendors {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let vendors = Vendors { url, steps: Arc::new(Mutex::new(steps.into_iter().collect())), ..Vendors::default() };
        let routes = Router::new().route("/v1/messages", post(messages)).route("/v1/responses", post(responses));
        tokio::spawn(axum::serve(listener, routes.with_state(vendors.clone())).into_future());
        vendors
    }

    /// Sets both programs up in this home, and returns their variables.
    pub fn environment(&self, home: &Path) -> Vec<(&'static str, String)> {
        let url = self.url.as_str();
        let codex = format!(
            "model = 'm'\nmodel_provider = 'loopback'\nsandbox_mode = 'danger-full-access'\n\
             [model_providers.loopback]\nname = 'loopback'\nbase_url = '{url}/v1'\nwire_api = 'responses'\n"
        );
        fs::create_dir_all(home.join(".codex")).unwrap();
        fs::write(home.join(".codex/config.toml"), codex).unwrap();
        let variables = [
            ("HOME", home.to_str().unwrap()),
            ("ANTHROPIC_BASE_URL", url),
            ("ANTHROPIC_API_KEY", "not-a-real-key"),
            ("OPENAI_API_KEY", "not-a-real-key"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_MAX_RETRIES", "0"),
            // Whatever else they ask for goes to the stand-in too, and is refused.
            ("HTTPS_PROXY", url),
            ("HTTP_PROXY", url),
            ("NO_PROXY", "127.0.0.1"),
        ];
        variables.map(|(name, value)| (name, value.to_owned())).into()
    }

    pub fn last_request(&self) -> String {
        self.requests.lock().unwrap().last().cloned().unwrap_or_default()
    }

    /// A request that offers no shell is for a title or the like, and takes no step.
    fn next(&self, request: &Value, shell: &str) -> (Step, String) {
        let mut requests = self.requests.lock().unwrap();
        let is_work = request["tools"].to_string().contains(shell) && request["text"]["format"].is_null();
        requests.extend(is_work.then(|| request.to_string()));
        let step = is_work.then(|| self.steps.lock().unwrap().pop_front()).flatten();
        (step.unwrap_or(Step::Say("Nothing.")), format!("id_{}", requests.len()))
    }
}

fn stream(events: &[Value]) -> Response {
    let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    ([("content-type", "text/event-stream")], String::from_iter(events.iter().map(frame))).into_response()
}

fn usage_limit() -> Response {
    let error = json!({"type": "error", "error": {"type": "rate_limit_error", "message": "Usage limit reached"}});
    (StatusCode::TOO_MANY_REQUESTS, Json(error)).into_response()
}

async fn messages(State(vendors): State<Vendors>, Json(request): Json<Value>) -> Response {
    let (step, id) = vendors.next(&request, "\"Bash\"");
    let (block, delta, stop_reason) = match step {
        Step::Say(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Step::Write(name, line) => {
            let input = json!({"file_path": name, "content": format!("{line}\n")}).to_string();
            let call = json!({"type": "tool_use", "id": id, "name": "Write", "input": {}});
            (call, json!({"type": "input_json_delta", "partial_json": input}), "tool_use")
        }
        Step::Call(name, input) => {
            let call = json!({"type": "tool_use", "id": id, "name": format!("mcp__baton__{name}"), "input": {}});
            (call, json!({"type": "input_json_delta", "partial_json": input}), "tool_use")
        }
        Step::UsageLimit => return usage_limit(),
    };
    let usage = json!({"input_tokens": 10_000, "output_tokens": 1_000});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": usage});
    stream(&[
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ])
}

async fn responses(State(vendors): State<Vendors>, Json(request): Json<Value>) -> Response {
    let (step, id) = vendors.next(&request, "\"exec_command\"");
    let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
    let item = match step {
        Step::Say(text) => {
            let item = |content: Value| json!({"type": "message", "id": id, "role": "assistant", "content": content});
            events.push(json!({"type": "response.output_item.added", "item": item(json!([]))}));
            events.push(json!({"type": "response.output_text.delta", "delta": text}));
            item(json!([{"type": "output_text", "text": text}]))
        }
        Step::Write(name, line) => {
            let arguments = json!({"cmd": format!("echo {line} > {name}"), "login": false}).to_string();
            json!({"type": "function_call", "name": "exec_command", "call_id": id, "arguments": arguments})
        }
        Step::Call(name, arguments) => {
            json!({"type": "function_call", "namespace": "mcp__baton", "name": name, "call_id": id, "arguments": arguments})
        }
        Step::UsageLimit => return usage_limit(),
    };
    let usage = json!({"input_tokens": 10_000, "output_tokens": 1_000, "total_tokens": 11_000});
    events.push(json!({"type": "response.output_item.done", "item": item}));
    events.push(json!({"type": "response.completed", "response": {"id": id, "usage": usage}}));
    stream(&events)
}
