//! REST and the gateway. Calls are named with `*` for ids, such as `POST channels/*/messages`; on the gateway they are
//! `identify` and `resume`.

mod gateway;
mod rest;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::routing::any;
use serde_json::{Value, json};

use crate::server::{self, merged, text, tick};
use crate::{Board, Certificate, Place, Platform, Post};

pub const TOKEN: &str = "c3RhbmQtaW4.standin.standinstandinstandin";
/// The bot's user and its application.
pub const BOT: &str = "900000000000000001";
pub const BOT_ROLE: &str = "900000000000000002";
pub const GUILD: &str = "800000000000000001";
/// An id holds the milliseconds since this moment.
const EPOCH: u64 = 1_420_070_400_000;

#[derive(Clone)]
pub struct Discord {
    pub url: String,
    board: Board,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    clock: u64,
    shards: u64,
    channels: BTreeMap<String, Value>,
    messages: Vec<Value>,
    nonces: BTreeMap<String, Value>,
    files: BTreeMap<String, Vec<u8>>,
    sessions: BTreeMap<String, gateway::Session>,
    latest: (String, Value),
    unanswered: BTreeSet<String>,
    close_code: Option<u16>,
    closed: BTreeSet<String>,
}

impl Discord {
    pub async fn start(tls: Option<&Certificate>) -> Self {
        server::start(tls, |url| {
            let state = Arc::new(Mutex::new(State { shards: 1, ..State::default() }));
            let discord = Discord { url, board: Board::default(), state };
            (discord.clone(), Router::new().route("/", any(gateway::open)).fallback(rest::handle).with_state(discord))
        })
        .await
    }

    /// A person writes a message with these fields. Returns it.
    pub fn write(&self, place: Place, fields: Value) -> Value {
        let channel = self.channel(place);
        self.write_in(&text(&channel["id"]), merged(json!({ "author": user(place.user) }), fields))
    }

    /// The same in any channel, with `author` among the fields.
    pub fn write_in(&self, channel: &str, fields: Value) -> Value {
        let message = json!({
            "id": self.next_id(), "channel_id": channel, "type": 0, "content": "",
            "timestamp": jiff::Timestamp::now().to_string(), "tts": false, "pinned": false, "mention_everyone": false,
            "mentions": [], "mention_roles": [], "attachments": [], "embeds": [],
        });
        let message = merged(message, fields);
        self.state().messages.push(message.clone());
        let guild = self.state().channels[channel]["guild_id"].clone();
        self.dispatch("MESSAGE_CREATE", merged(message.clone(), json!({ "guild_id": guild })));
        message
    }

    /// Changes these fields of a message.
    pub fn change(&self, id: &str, fields: Value) {
        let mut state = self.state();
        let kept = state.messages.iter_mut().find(|message| message["id"] == id).unwrap();
        *kept = merged(kept.take(), fields);
        let message = kept.clone();
        let guild = state.channels[&text(&message["channel_id"])]["guild_id"].clone();
        drop(state);
        self.dispatch("MESSAGE_UPDATE", merged(message, json!({ "guild_id": guild })));
    }

    /// Kind 2 is a command, 3 a press, 4 a request for suggestions and 5 a form.
    pub fn interact(&self, place: Place, kind: u8, data: Value) {
        let (id, channel) = (self.next_id(), self.channel(place));
        let permissions = if self.state().closed.contains(&address_of(&channel).0) { "0" } else { "274877910016" };
        let who = match place.group {
            Some(_) => {
                json!({ "guild_id": GUILD, "app_permissions": permissions, "member": { "user": user(place.user) } })
            }
            None => json!({ "user": user(place.user) }),
        };
        self.state().unanswered.insert(id.clone());
        let interaction = json!({ "id": id, "token": id, "type": kind, "data": data, "channel_id": channel["id"], "channel": channel });
        self.dispatch("INTERACTION_CREATE", merged(interaction, who));
    }

    /// Opens a thread under a message, as a person does.
    pub fn open_thread(&self, channel: &str, under: &str) {
        let thread = json!({ "id": under, "type": 11, "name": "A thread", "guild_id": GUILD, "parent_id": channel });
        self.state().channels.insert(under.to_owned(), thread);
    }

    /// Kind 15 is a forum, and 16 a media channel. Returns its id.
    pub fn open_forum(&self, kind: u8) -> String {
        let id = self.next_id();
        self.state().channels.insert(id.clone(), json!({ "id": id, "type": kind, "name": "forum", "guild_id": GUILD }));
        id
    }

    /// Each tag is an id, and whether it is for moderators.
    pub fn set_tags(&self, forum: &str, required: bool, tags: &[(&str, bool)]) {
        let tags: Vec<_> = tags.iter().map(|(id, moderated)| json!({ "id": id, "moderated": moderated })).collect();
        let settings = json!({ "flags": u8::from(required) << 4, "available_tags": tags });
        self.state().channels.entry(forum.to_owned()).and_modify(|it| *it = merged(it.take(), settings));
    }

    /// Sends an event to the sessions of its shard. A session that is away gets it on resuming.
    pub fn dispatch(&self, kind: &str, body: Value) {
        let mut state = self.state();
        let shard = (text(&body["guild_id"]).parse().unwrap_or(0_u64) >> 22) % state.shards;
        for session in state.sessions.values_mut().filter(|session| session.shard == shard) {
            session.events.push((kind.to_owned(), body.clone()));
        }
        state.latest = (kind.to_owned(), body);
        self.board.ring();
    }

    pub fn ask_for_shards(&self, shards: u64) {
        self.state().shards = shards;
    }

    /// The next identify or resume is closed with this code.
    pub fn close_with(&self, code: u16) {
        self.state().close_code = Some(code);
    }

    /// As after some minutes: no session can be resumed, and no nonce is remembered.
    pub fn let_time_pass(&self) {
        let mut state = self.state();
        state.sessions.clear();
        state.nonces.clear();
        state.messages.iter_mut().for_each(|message| message["timestamp"] = "2025-01-01T00:00:00Z".into());
    }

    fn channel(&self, place: Place) -> Value {
        let (chat, thread) = match place.group {
            Some(group) => {
                (json!({ "id": format!("3{group:09}"), "type": 0, "name": "team", "guild_id": GUILD }), place.thread)
            }
            None => (json!({ "id": format!("2{:09}", place.user), "type": 1 }), None),
        };
        let id = text(&chat["id"]);
        self.state().channels.insert(id.clone(), chat);
        let thread = thread.map(|thread| format!("{id}{thread:03}")).inspect(|thread| self.open_thread(&id, thread));
        self.state().channels[&thread.unwrap_or(id)].clone()
    }

    /// Stores a file, and returns it as a message lists it.
    pub fn file(&self, name: &str, bytes: &[u8]) -> Value {
        let id = self.next_id();
        let url = format!("{}/files/{id}", self.url);
        self.state().files.insert(id.clone(), bytes.into());
        json!({ "id": id, "filename": name, "size": bytes.len(), "url": url, "proxy_url": url })
    }

    fn next_id(&self) -> String {
        ((tick(&mut self.state().clock) - EPOCH) << 22).to_string()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

pub fn user(number: u32) -> Value {
    json!({ "id": format!("1{number:09}"), "username": format!("user{number}"), "global_name": format!("User{number}") })
}

fn bot() -> Value {
    json!({ "id": BOT, "username": "Baton", "bot": true })
}

/// The chat and the thread.
fn address_of(channel: &Value) -> (String, Option<String>) {
    match channel["parent_id"].as_str() {
        Some(parent) => (parent.to_owned(), Some(text(&channel["id"]))),
        None => (text(&channel["id"]), None),
    }
}

impl Platform for Discord {
    fn name(&self) -> &'static str {
        "discord"
    }

    fn config(&self) -> String {
        format!("[discord]\ntoken = \"{TOKEN}\"\napi_url = \"{}\"\n", self.url)
    }

    fn board(&self) -> &Board {
        &self.board
    }

    fn user_id(&self, number: u32) -> String {
        text(&user(number)["id"])
    }

    fn address(&self, place: Place) -> (String, Option<String>) {
        address_of(&self.channel(place))
    }

    fn say(&self, place: Place, words: &str) -> String {
        text(&self.write(place, json!({ "content": words }))["id"])
    }

    fn mention(&self, place: Place, words: &str) -> String {
        text(&self.write(place, json!({ "content": format!("<@{BOT}> {words}"), "mentions": [bot()] }))["id"])
    }

    fn say_to(&self, place: Place, other: u32, words: &str) -> String {
        let content = format!("<@{}> {words}", self.user_id(other));
        text(&self.write(place, json!({ "content": content, "mentions": [user(other)] }))["id"])
    }

    fn edit(&self, id: &str, words: &str) {
        let now = jiff::Timestamp::from_millisecond(tick(&mut self.state().clock).try_into().unwrap()).unwrap();
        self.change(id, json!({ "content": words, "edited_timestamp": now.to_string() }));
    }

    fn touch(&self, id: &str) {
        self.change(id, json!({ "embeds": [{ "type": "link", "title": "A page" }] }));
    }

    fn send_file(&self, place: Place, name: &str, bytes: &[u8]) {
        self.write(place, json!({ "attachments": [self.file(name, bytes)] }));
    }

    fn send_voice(&self, place: Place, bytes: &[u8]) {
        let sound = json!({ "content_type": "audio/ogg", "duration_secs": 1.5, "waveform": "AAAA" });
        let file = merged(self.file("voice-message.ogg", bytes), sound);
        self.write(place, json!({ "attachments": [file], "flags": 1 << 13 }));
    }

    fn command(&self, place: Place, line: &str) {
        let data = match line.split_once(' ') {
            Some((name, value)) => {
                json!({ "name": name, "options": [{ "name": "arguments", "type": 3, "value": value }] })
            }
            None => json!({ "name": line }),
        };
        self.interact(place, 2, data);
    }

    fn press(&self, place: Place, post: &Post, label: &str) {
        self.interact(place, 3, json!({ "custom_id": post.command_of(label), "component_type": 2 }));
    }

    fn shut_out(&self, place: Place) {
        let (chat, _) = self.address(place);
        self.state().closed.insert(chat);
    }

    fn repeat(&self) {
        let (kind, body) = self.state().latest.clone();
        self.dispatch(&kind, body);
    }

    fn unacknowledged(&self) -> usize {
        self.state().unanswered.len()
    }
}
