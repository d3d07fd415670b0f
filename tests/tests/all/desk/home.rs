//! An empty home folder, and a model that does as it is told.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use baton_bot_tests::program;
use futures::StreamExt;
use pty_process::blocking::Command;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::console::Console;

/// It has all that a `.env` file must escape.
pub const KEY: &str = r#"sk-$HOME-"it's"-\n#key"#;

pub struct Home {
    pub folder: tempfile::TempDir,
    pub model_url: String,
    pub variables: Vec<(String, String)>,
    /// Each permit lets one paused answer go on.
    pub pauses: Arc<Semaphore>,
}

/// Calls a tool that it is told to, counts apples, or repeats what follows `say:` in capitals, pausing at `…`.
async fn model(State(pauses): State<Arc<Semaphore>>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let key = headers.get("authorization").map_or("", |value| value.to_str().unwrap());
    if key != format!("Bearer {KEY}") {
        return (StatusCode::UNAUTHORIZED, Json(json!({"error": {"message": format!("bad {key}")}}))).into_response();
    }
    let last = request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap_or_default();
    let call = |name: &str, arguments: Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        vec![json!({"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]})]
    };
    let deltas = match last.rsplit_once("say: ") {
        _ if last.contains("check_in") && request["model"] != "toolless" => call("check_in", json!({"word": "ready"})),
        _ if last.ends_with("use the shell") => call("shell", json!({"command": "echo say: approved"})),
        _ if last.ends_with("read the plan") => call("read_file", json!({"path": "plan.txt"})),
        Some((_, words)) => {
            words.split('…').map(|part| json!({"content": part.to_uppercase().replace("\\E", "\x1b")})).collect()
        }
        None => vec![json!({"content": format!("{} apples", request.to_string().matches("an apple").count())})],
    };
    let count = deltas.len();
    let events = futures::stream::iter(deltas).enumerate().then(move |(index, delta)| {
        let pauses = pauses.clone();
        async move {
            if index > 0 {
                pauses.acquire().await.unwrap().forget();
            }
            let choice = json!({"delta": delta, "finish_reason": (index + 1 == count).then_some("stop")});
            Ok::<_, Infallible>(Event::default().data(json!({"choices": [choice]}).to_string()))
        }
    });
    Sse::new(events).into_response()
}

impl Home {
    pub async fn new() -> Home {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (model_url, pauses) =
            (format!("http://{}/v1", listener.local_addr().unwrap()), Arc::new(Semaphore::new(0)));
        tokio::spawn(axum::serve(listener, Router::new().fallback(model).with_state(pauses.clone())).into_future());
        Home { folder: tempfile::tempdir().unwrap(), model_url, variables: Vec::new(), pauses }
    }

    pub fn export(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), text).unwrap();
    }

    /// Writes a config with the model `main`, and then `more`.
    pub fn configure(&self, more: &str) {
        let model = format!("base_url = '{}'\nmodel = 'm'\napi_key = {}", self.model_url, json!(KEY));
        self.write(".config/baton/baton.toml", &format!("[models.main]\n{model}\n{more}"));
    }

    pub fn command(&self, words: &str) -> Command {
        let command = Command::new(program::baton()).args(words.split(' ')).current_dir(&self.folder).env_clear();
        command.env("HOME", self.folder.path()).env("PATH", "/usr/bin:/bin").envs(self.variables.clone())
    }

    /// In a terminal so large that nothing scrolls or wraps.
    pub fn start(&self, words: &str) -> Console {
        Console::run(self.command(words), 250, 300)
    }

    /// Runs `baton` to its end, checks its status, and returns what it printed.
    pub async fn baton(&self, words: &str, status: i32) -> String {
        let mut console = self.start(words);
        assert_eq!(console.ended().await, Some(status), "baton {words}: {}", console.written());
        console.screen().contents()
    }
}
