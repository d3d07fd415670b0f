//! The Bot API. Calls are named by their method in lower case, such as `sendmessage`.

mod api;
mod html;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use serde_json::{Value, json};

use crate::server::{self, merged};
use crate::{Board, Certificate, Place, Platform, Post};

pub const TOKEN: &str = "5000001:AAstandinstandinstandinstandinstand";
pub const BOT_NAME: &str = "baton_test_bot";

#[derive(Clone)]
pub struct Telegram {
    pub url: String,
    board: Board,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    counter: u64,
    update_id: u64,
    unconfirmed: Vec<Value>,
    latest: Value,
    /// By id: what people have sent.
    messages: BTreeMap<String, Value>,
    unanswered_presses: usize,
    files: BTreeMap<String, Vec<u8>>,
    webhook: String,
    token: String,
}

impl Telegram {
    pub async fn start(tls: Option<&Certificate>) -> Self {
        server::start(tls, |url| {
            let state = Arc::new(Mutex::new(State { update_id: 900_000, token: TOKEN.into(), ..State::default() }));
            let telegram = Telegram { url, board: Board::default(), state };
            (telegram.clone(), Router::new().fallback(api::handle).with_state(telegram))
        })
        .await
    }

    /// In place of [`TOKEN`].
    pub fn with_token(self, token: &str) -> Self {
        self.state().token = token.into();
        self
    }

    /// A new message from a person, with these fields.
    pub fn message(&self, place: Place, fields: Value) -> Value {
        let (chat, thread) = self.address(place);
        let chat = match place.group {
            Some(_) => json!({ "id": chat.parse::<i64>().unwrap(), "type": "supergroup", "title": "Team" }),
            None => json!({ "id": chat.parse::<i64>().unwrap(), "type": "private" }),
        };
        let date = jiff::Timestamp::now().as_second();
        let mut message = json!({ "message_id": self.next_id(), "date": date, "chat": chat, "from": user(place.user) });
        if let Some(topic) = thread.map(|topic| topic.parse::<u64>().unwrap()) {
            message = merged(message, json!({ "message_thread_id": topic, "is_topic_message": true }));
            if place.group.is_some() {
                let created = json!({ "name": "Topic", "icon_color": 7_322_096 });
                let first = merged(message.clone(), json!({ "message_id": topic, "forum_topic_created": created }));
                message["reply_to_message"] = first;
            }
        }
        merged(message, fields)
    }

    /// Queues an update, such as `{"message": …}`.
    pub fn push(&self, update: Value) {
        let mut state = self.state();
        state.update_id += 1;
        let numbered = merged(json!({ "update_id": state.update_id }), update.clone());
        state.unconfirmed.push(numbered);
        state.latest = update;
        self.board.ring();
    }

    /// As Telegram does after a quiet week.
    pub fn restart_update_ids(&self) {
        self.state().update_id = 0;
    }

    /// As another program with the same token might.
    pub fn set_webhook(&self, url: &str) {
        self.state().webhook = url.to_owned();
    }

    /// A person sends a message with these fields. Returns its id.
    pub fn write(&self, place: Place, fields: Value) -> String {
        let message = self.message(place, fields);
        self.push(json!({ "message": message }));
        let id = message["message_id"].to_string();
        self.state().messages.insert(id.clone(), message);
        id
    }

    fn change(&self, id: &str, fields: Value) {
        let old = merged(self.state().messages[id].clone(), json!({ "edit_date": jiff::Timestamp::now().as_second() }));
        let message = merged(old, fields);
        self.state().messages.insert(id.to_owned(), message.clone());
        self.push(json!({ "edited_message": message }));
    }

    /// Stores a file, and returns it as a message lists it.
    pub fn file(&self, bytes: &[u8], fields: Value) -> Value {
        let id = format!("file{}", self.next_id());
        self.state().files.insert(id.clone(), bytes.into());
        merged(json!({ "file_id": id, "file_unique_id": id, "file_size": bytes.len() }), fields)
    }

    fn next_id(&self) -> u64 {
        let mut state = self.state();
        state.counter += 1;
        1000 + state.counter
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

pub fn bot() -> Value {
    json!({ "id": 5_000_001, "is_bot": true, "first_name": "Baton", "username": BOT_NAME })
}

fn user(number: u32) -> Value {
    json!({ "id": 2000 + number, "is_bot": false, "first_name": format!("User{number}") })
}

impl Platform for Telegram {
    fn name(&self) -> &'static str {
        "telegram"
    }

    fn config(&self) -> String {
        format!("[telegram]\ntoken = \"{}\"\napi_url = \"{}\"\n", self.state().token, self.url)
    }

    fn board(&self) -> &Board {
        &self.board
    }

    fn user_id(&self, number: u32) -> String {
        user(number)["id"].to_string()
    }

    fn address(&self, place: Place) -> (String, Option<String>) {
        let chat = place.group.map_or_else(|| self.user_id(place.user), |group| format!("-1001{group:09}"));
        (chat, place.thread.map(|topic| (100 + topic).to_string()))
    }

    fn say(&self, place: Place, text: &str) -> String {
        self.write(place, json!({ "text": text }))
    }

    fn mention(&self, place: Place, text: &str) -> String {
        let entity = json!({ "type": "mention", "offset": 0, "length": BOT_NAME.len() + 1 });
        self.write(place, json!({ "text": format!("@{BOT_NAME} {text}"), "entities": [entity] }))
    }

    fn say_to(&self, place: Place, other: u32, text: &str) -> String {
        let name = format!("@User{other}");
        let entity = json!({ "type": "mention", "offset": 0, "length": name.len() });
        self.write(place, json!({ "text": format!("{name} {text}"), "entities": [entity] }))
    }

    fn edit(&self, id: &str, text: &str) {
        self.change(id, json!({ "text": text, "entities": [] }));
    }

    fn touch(&self, id: &str) {
        self.change(id, json!({ "edit_date": jiff::Timestamp::now().as_second() + 1 }));
    }

    fn send_file(&self, place: Place, name: &str, bytes: &[u8]) {
        self.write(place, json!({ "document": self.file(bytes, json!({ "file_name": name })) }));
    }

    fn send_voice(&self, place: Place, bytes: &[u8]) {
        self.write(place, json!({ "voice": self.file(bytes, json!({ "duration": 2, "mime_type": "audio/ogg" })) }));
    }

    fn command(&self, place: Place, line: &str) {
        let (name, arguments) = line.split_at(line.find(' ').unwrap_or(line.len()));
        let suffix = place.group.map(|_| format!("@{BOT_NAME}")).unwrap_or_default();
        self.say(place, &format!("/{name}{suffix}{arguments}"));
    }

    fn press(&self, place: Place, post: &Post, label: &str) {
        let fields = json!({ "message_id": post.id.parse::<u64>().unwrap(), "from": bot(), "text": post.text });
        let query = json!({
            "id": self.next_id().to_string(),
            "from": user(place.user),
            "chat_instance": "1",
            "message": self.message(place, fields),
            "data": post.command_of(label),
        });
        self.state().unanswered_presses += 1;
        self.push(json!({ "callback_query": query }));
    }

    fn repeat(&self) {
        let latest = self.state().latest.clone();
        self.push(latest);
    }

    fn unacknowledged(&self) -> usize {
        let state = self.state();
        state.unconfirmed.len() + state.unanswered_presses
    }
}
