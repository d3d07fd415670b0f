//! The Web API and Socket Mode. Calls are named by their method, such as `chat.postMessage`.

mod api;
mod socket;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::routing::any;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::server::{self, merged, text, tick};
use crate::{Board, Certificate, Place, Platform, Post};

pub const BOT_TOKEN: &str = "xoxb-standin-standinstandin";
pub const APP_TOKEN: &str = "xapp-standin-standinstandin";
pub const BOT: &str = "UBATON";

#[derive(Clone)]
pub struct Slack {
    pub url: String,
    board: Board,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    counter: u64,
    clock: u64,
    messages: Vec<Value>,
    /// By id: each file's name and bytes.
    files: BTreeMap<String, (String, Vec<u8>)>,
    /// Payloads by envelope id, and whether each is out on a socket.
    unacknowledged: BTreeMap<String, (Value, bool)>,
    latest: Value,
    farewell: Option<String>,
    closed: BTreeSet<String>,
    /// By `ts`: the text so far of each message that is being streamed.
    streams: BTreeMap<String, String>,
    /// The calls of the last minute.
    recent: Vec<(String, Instant)>,
}

impl Slack {
    pub async fn start(tls: Option<&Certificate>) -> Self {
        server::start(tls, |url| {
            let slack = Slack { url, board: Board::default(), state: Arc::default() };
            (slack.clone(), Router::new().route("/link", any(socket::open)).fallback(api::handle).with_state(slack))
        })
        .await
    }

    /// A person writes a message with these fields. Returns it.
    pub fn write(&self, place: Place, fields: Value) -> Value {
        let (channel, thread) = self.address(place);
        let message = json!({ "channel": channel, "thread_ts": thread, "user": self.user_id(place.user) });
        let message = self.keep(merged(message, fields));
        self.event(message.clone());
        message
    }

    /// Adds a message to history, and raises no event.
    pub fn keep(&self, fields: Value) -> Value {
        let mut message = merged(json!({ "type": "message", "ts": self.next_ts() }), fields);
        let mut state = self.state();
        if let Some(root) = state.messages.iter().find(|root| root["ts"] == message["thread_ts"]) {
            message["parent_user_id"] = root["user"].clone();
        }
        state.messages.push(message.clone());
        message
    }

    /// Changes these fields of a message.
    pub fn change(&self, ts: &str, fields: Value) {
        let (now, mut state) = (self.next_ts(), self.state());
        let kept = state.messages.iter_mut().find(|message| message["ts"] == ts).unwrap();
        let old = std::mem::replace(kept, merged(kept.clone(), fields));
        let event = json!({
            "type": "message", "subtype": "message_changed", "hidden": true, "ts": now,
            "channel": old["channel"], "message": kept, "previous_message": old,
        });
        drop(state);
        self.event(event);
    }

    /// Stores a file, and returns it as a message lists it.
    pub fn file(&self, name: &str, bytes: &[u8]) -> Value {
        let id = self.next_id();
        self.state().files.insert(id.clone(), (name.into(), bytes.into()));
        self.file_info(&id).unwrap()
    }

    fn file_info(&self, id: &str) -> Option<Value> {
        let (name, bytes) = self.state().files.get(id).cloned()?;
        Some(json!({ "id": id, "name": name, "size": bytes.len(), "url_private": format!("{}/files/{id}", self.url) }))
    }

    pub fn event(&self, event: Value) {
        self.push(json!({ "type": "event_callback", "event_id": self.next_id(), "event": event }));
    }

    /// A person presses a button on their Home tab.
    pub fn press_at_home(&self, user: u32, home: &Post, label: &str) {
        self.push(json!({
            "type": "block_actions", "trigger_id": self.next_id(), "view": { "type": "home" },
            "user": { "id": self.user_id(user) }, "actions": [{ "type": "button", "value": home.command_of(label) }],
        }));
    }

    /// As after five minutes with no socket: what was not delivered never will be.
    pub fn give_up_retries(&self) {
        self.state().unacknowledged.clear();
    }

    /// Tells the bot that its socket is about to end.
    pub fn say_farewell(&self, reason: &str) {
        self.state().farewell = Some(reason.to_owned());
        self.board.ring();
    }

    /// Sends any payload.
    pub fn push(&self, payload: Value) {
        let id = self.next_id();
        let mut state = self.state();
        state.unacknowledged.insert(id, (payload.clone(), false));
        state.latest = payload;
        self.board.ring();
    }

    fn next_ts(&self) -> String {
        let millis = tick(&mut self.state().clock);
        format!("{}.{:03}100", millis / 1000, millis % 1000)
    }

    fn next_id(&self) -> String {
        let mut state = self.state();
        state.counter += 1;
        format!("{:06}", state.counter)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn escape(words: &str) -> String {
    words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Platform for Slack {
    fn name(&self) -> &'static str {
        "slack"
    }

    fn config(&self) -> String {
        format!("[slack]\nbot_token = \"{BOT_TOKEN}\"\napp_token = \"{APP_TOKEN}\"\napi_url = \"{}\"\n", self.url)
    }

    fn board(&self) -> &Board {
        &self.board
    }

    fn user_id(&self, user: u32) -> String {
        format!("U{user}")
    }

    fn address(&self, place: Place) -> (String, Option<String>) {
        let channel = place.group.map_or_else(|| format!("D{}", place.user), |group| format!("C{group}"));
        let thread = place.thread.map(|thread| format!("17{:08}.{thread:06}", place.group.unwrap_or_default()));
        if thread.as_ref().is_some_and(|ts| !self.state().messages.iter().any(|message| message["ts"] == **ts)) {
            self.keep(json!({ "channel": channel, "ts": thread, "user": self.user_id(place.user), "text": "" }));
        }
        (channel, thread)
    }

    fn say(&self, place: Place, words: &str) -> String {
        text(&self.write(place, json!({ "text": escape(words) }))["ts"])
    }

    /// In a channel, this raises two events.
    fn mention(&self, place: Place, words: &str) -> String {
        let message = self.write(place, json!({ "text": format!("<@{BOT}> {}", escape(words)) }));
        if place.group.is_some() {
            self.event(merged(message.clone(), json!({ "type": "app_mention" })));
        }
        text(&message["ts"])
    }

    fn say_to(&self, place: Place, other: u32, words: &str) -> String {
        text(&self.write(place, json!({ "text": format!("<@{}> {}", self.user_id(other), escape(words)) }))["ts"])
    }

    fn edit(&self, id: &str, words: &str) {
        self.change(id, json!({ "text": escape(words), "edited": { "ts": self.next_ts() } }));
    }

    fn touch(&self, id: &str) {
        self.change(id, json!({ "attachments": [{ "from_url": "https://a.example", "title": "A page" }] }));
    }

    fn send_file(&self, place: Place, name: &str, bytes: &[u8]) {
        self.write(place, json!({ "subtype": "file_share", "text": "", "files": [self.file(name, bytes)] }));
    }

    fn send_voice(&self, place: Place, bytes: &[u8]) {
        let sound = json!({ "subtype": "slack_audio", "mimetype": "video/mp4" });
        let file = merged(self.file("audio_message.mp4", bytes), sound);
        self.write(place, json!({ "subtype": "file_share", "text": "", "files": [file] }));
    }

    /// A thread has no slash commands, so there it types `!NAME`.
    fn command(&self, place: Place, line: &str) {
        if place.thread.is_some() {
            return drop(self.say(place, &format!("!{line}")));
        }
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        self.push(json!({
            "command": format!("/{name}"), "text": escape(arguments), "trigger_id": self.next_id(),
            "channel_id": self.address(place).0, "user_id": self.user_id(place.user),
            "response_url": format!("{}/respond", self.url),
        }));
    }

    fn press(&self, place: Place, post: &Post, label: &str) {
        let message = self.state().messages.iter().find(|message| message["ts"] == *post.id).cloned();
        self.push(json!({
            "type": "block_actions", "trigger_id": self.next_id(), "message": message,
            "channel": { "id": post.chat }, "user": { "id": self.user_id(place.user) },
            "actions": [{ "type": "button", "value": post.command_of(label) }],
        }));
    }

    fn shut_out(&self, place: Place) {
        let (chat, _) = self.address(place);
        self.state().closed.insert(chat);
    }

    fn repeat(&self) {
        let latest = self.state().latest.clone();
        self.push(latest);
    }

    fn unacknowledged(&self) -> usize {
        self.state().unacknowledged.len()
    }
}
