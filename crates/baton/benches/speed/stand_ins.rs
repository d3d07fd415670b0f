//! A Telegram and a model that answer at once, check nothing, and note when things happen.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::routing::{any, post};
use axum::{Json, Router};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::{Notify, oneshot};

use crate::process::Process;

pub const WEBHOOK_SECRET: &str = "bench-secret";
pub const TOKEN: &str = "5000001:AAbenchbenchbenchbenchbenchbenchben";
/// A group whose every topic is a place of its own.
pub const FORUM: i64 = -1_001_000_000_001;
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Chat {
    Direct(i64),
    Topic(i64),
}

#[derive(Clone)]
pub struct StandIns {
    pub url: String,
    desk: Arc<Mutex<Desk>>,
    news: Arc<Notify>,
    client: reqwest::Client,
}

#[derive(Default)]
pub struct Desk {
    last_id: i64,
    updates: VecDeque<Value>,
    awaited: HashMap<Chat, (&'static str, oneshot::Sender<Instant>)>,
    first_poll: Option<Instant>,
    /// While there are any, each update goes to one of them, and none is polled for.
    pub webhooks: Vec<String>,
    /// Children's requests, by goal. Each is answered when its sender is dropped.
    pub held: HashMap<String, oneshot::Sender<()>>,
    /// Whole bodies for the next requests of chats, and of children.
    pub replies: VecDeque<String>,
    pub child_replies: VecDeque<String>,
    pub last_request: Bytes,
    pub last_child_request: Bytes,
}

impl StandIns {
    pub async fn start() -> Result<StandIns> {
        let socket = tokio::net::TcpSocket::new_v4()?;
        socket.set_nodelay(true)?;
        socket.bind("127.0.0.1:0".parse()?)?;
        let listener = socket.listen(16_384)?;
        let url = format!("http://{}", listener.local_addr()?);
        let client = reqwest::Client::builder().no_proxy().build()?;
        let stand_ins = StandIns { url, desk: Arc::default(), news: Arc::default(), client };
        let routes = Router::new().route("/v1/chat/completions", post(model)).route("/{token}/{method}", any(telegram));
        tokio::spawn(axum::serve(listener, routes.with_state(stand_ins.clone())).into_future());
        Ok(stand_ins)
    }

    pub fn desk(&self) -> MutexGuard<'_, Desk> {
        self.desk.lock()
    }

    pub fn say(&self, chat: Chat, text: &str) {
        let mut desk = self.desk();
        desk.last_id += 1;
        let mut message = json!({"message_id": desk.last_id, "date": 1, "text": text});
        let user = match chat {
            Chat::Direct(user) => {
                message["chat"] = json!({"id": user, "type": "private"});
                user
            }
            Chat::Topic(topic) => {
                message["chat"] = json!({"id": FORUM, "type": "supergroup", "title": "Forum"});
                (message["message_thread_id"], message["is_topic_message"]) = (topic.into(), true.into());
                1
            }
        };
        message["from"] = json!({"id": user, "is_bot": false, "first_name": "Person"});
        let update = json!({"update_id": desk.last_id, "message": message});
        if let Some(webhook) = fastrand::choice(&desk.webhooks) {
            let post = self.client.post(webhook).header("x-telegram-bot-api-secret-token", WEBHOOK_SECRET);
            tokio::spawn(post.json(&update).send());
        } else {
            desk.updates.push_back(update);
            self.news.notify_waiters();
        }
    }

    /// Starts a program, and says how long it took to begin receiving.
    pub async fn time_first_poll(&self, command: &mut Command) -> Result<(Process, Duration)> {
        self.desk().first_poll = None;
        let began = Instant::now();
        let process = Process::start(command)?;
        self.until("the first poll", |desk| desk.first_poll.is_some()).await?;
        Ok((process, self.desk().first_poll.context("no poll")? - began))
    }

    /// The time from `act` until a message with these words is posted in the chat.
    pub async fn time(&self, chat: Chat, words: &'static str, act: impl FnOnce()) -> Result<Duration> {
        let (sender, posted) = oneshot::channel();
        self.desk().awaited.insert(chat, (words, sender));
        let began = Instant::now();
        act();
        Ok(tokio::time::timeout(PATIENCE, posted).await.with_context(|| format!("no {words} in {chat:?}"))?? - began)
    }

    pub async fn turn(&self, chat: Chat) -> Result<Duration> {
        self.time(chat, "pong", || self.say(chat, "ping")).await
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&Desk) -> bool) -> Result<()> {
        let waiting = async {
            while !holds(&self.desk()) {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        };
        tokio::time::timeout(PATIENCE, waiting).await.with_context(|| format!("waiting for {what}"))
    }

    async fn poll(&self, offset: i64) -> Value {
        loop {
            let news = self.news.notified();
            {
                let mut desk = self.desk();
                desk.first_poll.get_or_insert_with(Instant::now);
                while desk.updates.pop_front_if(|update| update["update_id"].as_i64() < Some(offset)).is_some() {}
                if !desk.updates.is_empty() {
                    return desk.updates.iter().take(100).cloned().collect();
                }
            }
            if tokio::time::timeout(Duration::from_secs(25), news).await.is_err() {
                return json!([]);
            }
        }
    }

    fn posted(&self, message: &Value) -> Value {
        let now = Instant::now();
        let mut desk = self.desk();
        let id = message["chat_id"].as_i64().unwrap_or_default();
        let chat = message["message_thread_id"].as_i64().map_or(Chat::Direct(id), Chat::Topic);
        let text = message["text"].as_str().unwrap_or_default();
        if desk.awaited.get(&chat).is_some_and(|(words, _)| text.contains(words)) {
            desk.awaited.remove(&chat).and_then(|(_, sender)| sender.send(now).ok());
        }
        desk.last_id += 1;
        json!({"message_id": desk.last_id, "date": 1, "chat": {"id": id, "type": "private"}, "text": text})
    }
}

async fn telegram(
    State(stand_ins): State<StandIns>,
    Path((_, method)): Path<(String, String)>,
    body: Bytes,
) -> Json<Value> {
    let parameters: Value = serde_json::from_slice(&body).unwrap_or_default();
    let result = match method.to_lowercase().as_str() {
        "getupdates" => stand_ins.poll(parameters["offset"].as_i64().unwrap_or_default()).await,
        "sendmessage" | "editmessagetext" => stand_ins.posted(&parameters),
        "getwebhookinfo" => json!({"url": "", "has_custom_certificate": false, "pending_update_count": 0}),
        "getme" => json!({
            "id": 5_000_001, "is_bot": true, "first_name": "Baton", "username": "bench_bot", "can_join_groups": true,
            "can_read_all_group_messages": true, "supports_inline_queries": false, "has_main_web_app": false,
        }),
        _ => json!(true),
    };
    Json(json!({"ok": true, "result": result}))
}

/// A child is held. `team N TAG` starts N children, and all else gets `pong`.
async fn model(State(stand_ins): State<StandIns>, body: Bytes) -> ([(&'static str, &'static str); 1], Body) {
    let text = String::from_utf8_lossy(&body);
    let scripted = if text.contains("Your goal: ") {
        stand_ins.desk().child_replies.pop_front()
    } else {
        stand_ins.desk().replies.pop_front()
    };
    if let Some(reply) = scripted {
        return ([("content-type", "text/event-stream")], reply.into());
    }
    let last = text.rsplit_once("\"content\":\"").and_then(|(_, rest)| rest.split('"').next()).unwrap_or_default();
    // Each message begins with its author and time.
    let last = last.split_once(']').map_or(last, |(_, words)| words.trim_start());
    let delta = if let Some(goal) = last.strip_prefix("\\nYour goal: ") {
        let (release, released) = oneshot::channel();
        stand_ins.desk().last_child_request = body.clone();
        stand_ins.desk().held.insert(goal.into(), release);
        released.await.ok();
        json!({"content": "finished"})
    } else if let Some((size, tag)) = last.strip_prefix("team ").and_then(|rest| rest.split_once(' ')) {
        let tasks: Vec<_> = (0..size.parse().unwrap_or(1)).map(|nth| json!({"goal": format!("{tag}-{nth}")})).collect();
        let call = json!({"name": "delegate_task", "arguments": json!({"tasks": tasks}).to_string()});
        json!({"tool_calls": [{"index": 0, "id": "c", "function": call}]})
    } else {
        stand_ins.desk().last_request = body.clone();
        json!({"content": "pong"})
    };
    ([("content-type", "text/event-stream")], streamed(delta))
}

/// As providers send a reply: chunked, in several events.
fn streamed(delta: Value) -> Body {
    Body::from_stream(futures::stream::iter(events(delta).map(Ok::<_, Infallible>)))
}

pub fn events(delta: Value) -> [String; 4] {
    let event = |choices: Value, usage: Value| {
        let chunk = json!({"id": "reply", "object": "chat.completion.chunk", "choices": choices, "usage": usage});
        format!("data: {chunk}\n\n")
    };
    [
        event(json!([{"index": 0, "delta": delta, "finish_reason": null}]), Value::Null),
        event(json!([{"index": 0, "delta": {}, "finish_reason": "stop"}]), Value::Null),
        event(json!([]), json!({"prompt_tokens": 1, "completion_tokens": 1})),
        "data: [DONE]\n\n".to_owned(),
    ]
}
