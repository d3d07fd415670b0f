//! A loopback server that plays back answers, and what each provider's answers look like.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::ConnectInfo;
use axum::http::{HeaderMap, Response, Uri};
use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::{Request, Watcher};
use baton_bot_core::ports::tools::ToolSpec;
use baton_bot_core::schema::Schema;
use baton_bot_core::transcript::Message;
use baton_bot_models::{ModelClients, ModelOptions, Provider};
use serde_json::{Value, json};

pub const KEY: &str = "key-7f3a91c2";

pub struct Seen {
    /// Where the connection came from.
    pub peer: SocketAddr,
    pub path: String,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    pub async fn answering(answers: impl IntoIterator<Item = Response<Body>>) -> Server {
        let answers = Arc::new(Mutex::new(VecDeque::from_iter(answers)));
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let log = seen.clone();
        let app = axum::Router::new().fallback(
            move |ConnectInfo(peer), uri: Uri, headers: HeaderMap, body: Bytes| async move {
                let (text, json) =
                    (String::from_utf8_lossy(&body).into(), serde_json::from_slice(&body).unwrap_or_default());
                log.lock().unwrap().push(Seen { peer, path: uri.to_string(), headers, text, json });
                answers.lock().unwrap().pop_front().unwrap_or_else(|| status(418, "no answer is left"))
            },
        );
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).into_future());
        Server { url, seen }
    }

    pub fn options(&self, provider: Provider) -> ModelOptions {
        ModelOptions { api_key: Some(KEY.into()), ..ModelOptions::new(provider, "m-1", self.url.parse().unwrap()) }
    }

    pub fn seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

pub fn clients(options: ModelOptions) -> ModelClients {
    ModelClients::new(&BTreeMap::from([(ModelName::new("main"), options)]))
}

pub fn request(messages: Vec<Message>) -> Request {
    let parameters = Schema::new(&json!({"type": "object", "properties": {"path": {"type": "string"}}}));
    Request {
        model: ModelName::new("main"),
        system: "Be brief.".into(),
        tools: vec![ToolSpec { name: "read_file".into(), parameters, ..ToolSpec::default() }],
        messages,
        cache_key: "session".into(),
        urgent: true,
        impatient: true,
        after_outage: false,
    }
}

#[derive(Default)]
pub struct Screen(pub Mutex<String>);

impl Watcher for Screen {
    fn text(&self, more: &str) {
        self.0.lock().unwrap().push_str(more);
    }

    fn restart(&self) {
        self.0.lock().unwrap().clear();
    }
}

pub fn status(code: u16, message: &str) -> Response<Body> {
    let body = format!("{:#}", json!({"error": {"message": message}}));
    Response::builder().status(code).header("retry-after", "0").body(body.into()).unwrap()
}

/// Cut every few bytes, so lines and characters are split.
pub fn stream(provider: Provider, events: &[Value]) -> Response<Body> {
    let frame = |event| match provider {
        Provider::Ollama => format!("{event}\n"),
        _ => format!(": keep-alive\r\nevent: x\r\ndata: {event}\r\n\r\n"),
    };
    let text: String = events.iter().map(frame).collect();
    let chunks: Vec<std::io::Result<_>> = text.as_bytes().chunks(97).map(|chunk| Ok(chunk.to_vec())).collect();
    Response::new(Body::from_stream(futures::stream::iter(chunks)))
}

pub fn delta(delta: Value, finish: Option<&str>) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
}

/// Thinks (signed `SIGNED`), says "Voilà.", and reads `a.txt`; 100 tokens in and 20 out.
pub fn reads_a_file(provider: Provider) -> Vec<Value> {
    let (first, second, start, end) = ("<thi", "nk>hm</think>Voilà.", "{\"path\":", "\"a.txt\"}");
    match provider {
        Provider::Compatible | Provider::OpenRouter => vec![
            delta(json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "hm"}]}), None),
            delta(json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "SIGNED"}]}), None),
            delta(json!({"content": first}), None),
            delta(json!({"content": second}), None),
            delta(json!({"tool_calls": [{"index": 0, "function": {"name": "read_file", "arguments": start}}]}), None),
            delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": end}}]}), Some("tool_calls")),
            json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}),
        ],
        Provider::OpenAi => vec![
            json!({"type": "response.created", "response": {"error": null}}),
            json!({"type": "response.output_item.done", "item": {"type": "reasoning", "encrypted_content": "SIGNED"}}),
            json!({"type": "response.output_text.delta", "delta": first}),
            json!({"type": "response.output_text.delta", "delta": second}),
            json!({"type": "response.output_item.done",
                "item": {"type": "function_call", "name": "read_file", "arguments": format!("{start}{end}")}}),
            json!({"type": "response.completed", "response": {"usage": {"input_tokens": 100, "output_tokens": 20}}}),
        ],
        Provider::Anthropic => vec![
            json!({"type": "message_start", "message": {"usage":
                {"input_tokens": 10, "cache_creation_input_tokens": 30, "cache_read_input_tokens": 60}}}),
            json!({"index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
            json!({"index": 0, "delta": {"type": "signature_delta", "signature": "SIGNED"}}),
            json!({"index": 1, "delta": {"type": "text_delta", "text": first}}),
            json!({"index": 1, "delta": {"type": "text_delta", "text": second}}),
            json!({"index": 2, "content_block": {"type": "tool_use", "name": "read_file", "input": {}}}),
            json!({"index": 2, "delta": {"type": "input_json_delta", "partial_json": start}}),
            json!({"index": 2, "delta": {"type": "input_json_delta", "partial_json": end}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 20}}),
        ],
        Provider::Gemini => vec![
            json!({"candidates": [{"content": {"parts": [{"text": "hm", "thought": true}, {"text": first}]}}]}),
            json!({"candidates": [{"content": {"parts": [{"text": second},
                {"functionCall": {"name": "read_file", "args": {"path": "a.txt"}}, "thoughtSignature": "SIGNED"}]}}]}),
            json!({"candidates": [{"finishReason": "STOP"}],
                "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 15, "thoughtsTokenCount": 5}}),
        ],
        Provider::Ollama => vec![
            json!({"message": {"thinking": "hm", "content": first}}),
            json!({"message": {"content": second,
                "tool_calls": [{"function": {"name": "read_file", "arguments": {"path": "a.txt"}}}]}}),
            json!({"done": true, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 20}),
        ],
    }
}

pub fn success(provider: Provider) -> Response<Body> {
    stream(provider, &reads_a_file(provider))
}
