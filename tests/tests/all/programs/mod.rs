//! The API, hooks and MCP, through the real binary.

mod api;
mod bots;
mod clients;
mod hooks;

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, Uri};
use baton_bot_tests::{Place, ReservedPort, Slack, eventually};
use reqwest::RequestBuilder;
use ring::hmac;
use serde_json::{Value, json};

use crate::site::{OWNER, Process, Site};

const TEAM: Place = Place::group(1, OWNER.user);
const TOKEN: &str = "k7Qm2xVb9LpR4sTn8WcZ";
/// The key is its own bytes for GitHub and Alertmanager, and [`STANDARD_KEY`] as Standard Webhooks reads it.
pub const SECRET: &str = "whsec_YSBrZXkgb2YgMjQgYnl0ZXMgaW4gYWxs";
const STANDARD_KEY: &[u8] = b"a key of 24 bytes in all";

/// A site whose token `ci` has the owner's rights in [`TEAM`].
struct Served {
    site: Site,
    port: ReservedPort,
}

impl Served {
    async fn new() -> Served {
        Served::at(Site::on(Slack::start(None).await).await)
    }

    fn at(site: Site) -> Served {
        Served { site, port: ReservedPort::any() }
    }

    fn chat(&self, place: Place) -> String {
        format!("{}:{}", self.site.chat.name(), self.site.chat.address(place).0)
    }

    fn user(&self) -> String {
        format!("{}:{}", self.site.chat.name(), self.site.chat.user_id(OWNER.user))
    }

    fn config(&self) -> String {
        format!(
            "[api]\nlisten = '{}'\n[api.tokens.ci]\ntoken = '{TOKEN}'\nuser = '{}'\nchats = ['{}']\ncallback_secret = '{SECRET}'\n",
            self.port.address(),
            self.user(),
            self.chat(TEAM)
        )
    }

    fn hook(&self, kind: &str, more: &str) -> String {
        let (user, chat) = (self.user(), self.chat(TEAM));
        format!("[hooks.{kind}]\nkind = '{kind}'\nsecret = '{SECRET}'\nuser = '{user}'\nchat = '{chat}'\n{more}\n")
    }

    async fn start(&self, more: &str) -> Process {
        self.site.configure(&(self.config() + more));
        self.run().await
    }

    async fn run(&self) -> Process {
        let bot = self.site.start("run");
        bot.expect("the API is at").await;
        bot
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.port.address())
    }

    fn get(&self, path: &str) -> RequestBuilder {
        http().get(self.url(path)).bearer_auth(TOKEN)
    }

    fn post(&self, path: &str, body: Value) -> RequestBuilder {
        http().post(self.url(path)).bearer_auth(TOKEN).json(&body)
    }

    async fn delegate(&self, goal: &str) -> String {
        ok(self.post("/v1/tasks", json!({ "goal": goal }))).await["id"].as_str().unwrap().into()
    }

    async fn tasks(&self) -> Vec<Value> {
        ok(self.get("/v1/tasks")).await["tasks"].as_array().unwrap().clone()
    }

    fn as_github(&self, event: &str, delivery: &str, body: String) -> RequestBuilder {
        from_github(&self.url("/hooks/github"), event, delivery, body)
    }
}

pub fn from_github(url: &str, event: &str, delivery: &str, body: String) -> RequestBuilder {
    let signature = String::from_iter(sign(SECRET.as_bytes(), &body).iter().map(|byte| format!("{byte:02x}")));
    let request = http().post(url).header("X-Hub-Signature-256", format!("sha256={signature}"));
    request.header("X-GitHub-Event", event).header("X-GitHub-Delivery", delivery).body(body)
}

fn http() -> reqwest::Client {
    static CLIENT: std::sync::LazyLock<reqwest::Client> =
        std::sync::LazyLock::new(|| reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap());
    CLIENT.clone()
}

fn sign(key: &[u8], text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text.as_bytes()).as_ref().to_vec()
}

async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

async fn ok(request: RequestBuilder) -> Value {
    let (status, answer) = send(request).await;
    assert!([200, 202].contains(&status), "{status} {answer}");
    answer
}

/// Its status and the field that it names.
async fn refused(request: RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    assert_eq!(response.headers()["content-type"], "application/problem+json", "{response:?}");
    let (status, problem) = (response.status().as_u16(), response.json::<Value>().await.unwrap());
    assert_eq!(problem["status"], status);
    (status, problem["field"].as_str().unwrap_or_default().into())
}

#[derive(Clone)]
struct Received {
    /// Such as `GET /path`.
    line: String,
    headers: HeaderMap,
    body: String,
}

/// Keeps each request, and answers with what `answer` makes of it.
struct Receiver {
    url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Receiver {
    async fn start(answer: fn(&Received) -> String) -> Receiver {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let receiver = Receiver { url: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default() };
        let received = receiver.received.clone();
        let keep = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            let request = Received { line: format!("{method} {}", uri.path()), headers, body };
            let answer = answer(&request);
            received.lock().unwrap().push(request);
            (
                [("content-type", if answer.starts_with("event:") { "text/event-stream" } else { "application/json" })],
                answer,
            )
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(keep)).into_future());
        receiver
    }

    fn all(&self, start: &str) -> Vec<Received> {
        self.received.lock().unwrap().iter().filter(|request| request.line.starts_with(start)).cloned().collect()
    }

    async fn first(&self, start: &str) -> Received {
        eventually(|| self.all(start).into_iter().next(), || format!("no {start}")).await
    }
}
