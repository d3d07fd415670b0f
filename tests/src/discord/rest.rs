//! What a bot can call.

use std::collections::BTreeSet;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use regex_lite::Captures;
use serde_json::{Value, json};

use super::{BOT, BOT_ROLE, Discord, TOKEN, address_of, bot};
use crate::server::{Call, answer, broken_connection, items, pattern, require, text};
use crate::{Fault, Place, Platform, Post};

pub(super) async fn handle(State(discord): State<Discord>, mut call: Call) -> Response {
    if let Some(id) = call.path.strip_prefix("/files/") {
        return discord.state().files[id].clone().into_response();
    }
    if call.authorization != format!("Bot {TOKEN}") {
        return answer((401, json!({ "code": 0, "message": "401: Unauthorized" })));
    }
    if let Some(payload) = call.params["payload_json"].as_str() {
        call.params = serde_json::from_str(payload).unwrap();
    }
    let path = call.path.trim_start_matches("/api/v10/");
    let ids: Vec<&str> = pattern!(r"\d{6,}").find_iter(path).map(|id| id.as_str()).collect();
    let name = format!("{} {}", call.method, pattern!(r"\d{6,}").replace_all(path, "*"));
    if let Some(scripted) = discord.board.note(&name, &call.params) {
        return answer(scripted);
    }
    if name == "POST channels/*/messages" && discord.is_forum(ids[0]) {
        return answer((400, json!({ "code": 50008, "message": "Cannot send messages in a non-text channel" })));
    }
    let fault = (name == "POST channels/*/messages").then(|| discord.board.next_fault()).flatten();
    match fault {
        Some(Fault::RateLimit) => answer((429, json!({ "retry_after": 1.0, "global": false }))),
        Some(Fault::ServerError) => answer((502, json!({}))),
        _ => match discord.perform(&name, &ids, &call) {
            Ok(_) if fault.is_some() => broken_connection(),
            Ok(result) => answer((200, result)),
            Err(why) => {
                discord.board.violation(&name, &why);
                answer((400, json!({ "code": 50035, "message": why })))
            }
        },
    }
}

impl Discord {
    fn perform(&self, name: &str, ids: &[&str], call: &Call) -> Result<Value, String> {
        let params = &call.params;
        Ok(match name {
            "GET users/@me" => bot(),
            "GET users/@me/guilds" => json!([{ "id": super::GUILD, "name": "Team", "permissions": "8" }]),
            "GET oauth2/applications/@me" => json!({ "id": BOT, "flags": 1 << 19 }),
            "GET gateway/bot" => {
                let limit = json!({ "total": 1000, "remaining": 999, "reset_after": 1000, "max_concurrency": 1 });
                json!({ "url": self.gateway_url(), "shards": self.state().shards, "session_start_limit": limit })
            }
            "GET guilds/*/roles" => json!([{ "id": "5" }, { "id": BOT_ROLE, "tags": { "bot_id": BOT } }]),
            // Person 2 alone has a role.
            "GET guilds/*/members/*" => json!({ "roles": if ids[1].ends_with("02") { vec!["5"] } else { Vec::new() } }),
            "PUT applications/*/commands" => {
                let (menus, slashes): (Vec<_>, Vec<_>) = items(params).iter().partition(|command| command["type"] == 3);
                require(menus.iter().all(|menu| text(&menu["description"]).is_empty()), "a menu has no description")?;
                for part in slashes.into_iter().flat_map(|command| items(&command["options"]).iter().chain([command])) {
                    require(pattern!("^[-_a-z0-9]{1,32}$").is_match(&text(&part["name"])), "bad name")?;
                    require((1..=100).contains(&text(&part["description"]).chars().count()), "bad description")?;
                }
                params.clone()
            }
            "POST users/@me/channels" => {
                self.channel(Place::direct(text(&params["recipient_id"])[1..].parse().unwrap()))
            }
            "POST interactions/*/*/callback" => {
                self.state().unanswered.remove(ids[0]);
                Value::Null
            }
            "GET channels/*" | "PATCH channels/*" | "POST channels/*/typing" => self.known_channel(ids[0])?,
            "GET channels/*/messages" => self.history(ids[0], params).into(),
            "GET channels/*/messages/*" => self.known_message(ids[1])?,
            "POST channels/*/messages" => self.create(ids[0], call)?,
            "PATCH channels/*/messages/*" => {
                let message = self.known_message(ids[1])?;
                self.board.show(Post { id: ids[1].into(), ..self.read(ids[0], call)? });
                self.edit(ids[1], &text(&params["content"]));
                message
            }
            "DELETE channels/*/messages/*" => {
                require(self.board.remove(ids[1]), "Unknown Message")?;
                self.state().messages.retain(|message| message["id"] != ids[1]);
                Value::Null
            }
            "PUT channels/*/messages/*/reactions/%F0%9F%91%80/@me" => {
                require(self.known_message(ids[1])?["channel_id"] == ids[0], "Unknown Message")?;
                Value::Null
            }
            "POST channels/*/messages/*/threads" => {
                require((1..=100).contains(&text(&params["name"]).chars().count()), "bad name")?;
                self.known_message(ids[1])?;
                self.open_thread(ids[0], ids[1]);
                self.known_channel(ids[1])?
            }
            "POST channels/*/threads" => {
                require(self.is_forum(ids[0]), "not a forum")?;
                let needs_tag = self.known_channel(ids[0])?["flags"].as_u64().is_some_and(|flags| flags & 1 << 4 != 0);
                require(!needs_tag || !items(&params["applied_tags"]).is_empty(), "A tag is required")?;
                require((1..=100).contains(&text(&params["name"]).chars().count()), "bad name")?;
                let (id, content) = (self.next_id(), text(&params["message"]["content"]));
                require(!content.is_empty(), "Cannot send an empty message")?;
                self.open_thread(ids[0], &id);
                self.write_in(&id, json!({ "id": id, "author": bot(), "content": content }));
                let (chat, pings) = (ids[0].to_owned(), pings(&content, &params["message"]["allowed_mentions"]));
                let opening = Post { chat, text: shown(&content), pings, ..Post::default() };
                self.board.show(Post { id: id.clone(), thread: Some(id.clone()), ..opening });
                self.known_channel(&id)?
            }
            _ => return Err("unknown route".into()),
        })
    }

    fn is_forum(&self, id: &str) -> bool {
        self.known_channel(id).is_ok_and(|channel| matches!(channel["type"].as_u64(), Some(15 | 16)))
    }

    fn known_channel(&self, id: &str) -> Result<Value, String> {
        self.state().channels.get(id).cloned().ok_or("Unknown Channel".into())
    }

    fn known_message(&self, id: &str) -> Result<Value, String> {
        self.state().messages.iter().find(|message| message["id"] == id).cloned().ok_or("Unknown Message".into())
    }

    /// Newest first.
    fn history(&self, channel: &str, params: &Value) -> Vec<Value> {
        let number = |value: &Value| text(value).parse::<u64>().ok();
        let (after, before) = (number(&params["after"]), number(&params["before"]).unwrap_or(u64::MAX));
        let mut found = self.state().messages.clone();
        found.retain(|it| it["channel_id"] == channel && number(&it["id"]) > after && number(&it["id"]) < Some(before));
        let anchor = number(&params["around"]).or(after).unwrap_or(before);
        found.sort_by_key(|message| number(&message["id"]).map(|id| id.abs_diff(anchor)));
        found.truncate(text(&params["limit"]).parse().unwrap_or(50));
        found.sort_by_key(|message| std::cmp::Reverse(number(&message["id"])));
        found
    }

    fn create(&self, channel: &str, call: &Call) -> Result<Value, String> {
        let (post, nonce) = (self.read(channel, call)?, text(&call.params["nonce"]));
        require(nonce.len() <= 25, "nonce is too long")?;
        if let Some(first) = self.state().nonces.get(&nonce).filter(|_| call.params["enforce_nonce"] == true) {
            return Ok(first.clone());
        }
        let message =
            self.write_in(channel, json!({ "author": bot(), "content": text(&call.params["content"]).trim() }));
        self.state().nonces.insert(nonce, message.clone());
        self.board.show(Post { id: text(&message["id"]), ..post });
        Ok(message)
    }

    fn read(&self, channel: &str, Call { params, files, .. }: &Call) -> Result<Post, String> {
        let (chat, thread) = address_of(&self.known_channel(channel)?);
        require(!self.state().closed.contains(&chat), "Missing Access")?;
        let content = text(&params["content"]);
        let silent = params["flags"].as_u64().is_some_and(|flags| flags & 1 << 12 != 0);
        require(content.chars().count() <= 2000, "content is too long")?;
        require(!content.trim().is_empty() || !files.is_empty(), "Cannot send an empty message")?;

        let rows: Vec<&[Value]> = items(&params["components"]).iter().map(|row| items(&row["components"])).collect();
        require(rows.len() <= 5 && rows.iter().all(|row| (1..=5).contains(&row.len())), "too many components")?;
        let buttons: Vec<_> = rows.concat().iter().map(|it| (text(&it["label"]), text(&it["custom_id"]))).collect();
        let distinct: BTreeSet<_> = buttons.iter().map(|(_, id)| id).collect();
        require(distinct.len() == buttons.len(), "Component custom id cannot be duplicated")?;

        let pings = pings(&content, &params["allowed_mentions"]);
        Ok(Post {
            chat,
            thread,
            text: shown(&content),
            buttons,
            files: files.clone(),
            pings,
            silent,
            ..Post::default()
        })
    }
}

fn pings(content: &str, allowed: &Value) -> Vec<String> {
    let allows_all = allowed.is_null() || !items(&allowed["parse"]).is_empty();
    let found = pattern!(r"<@[!&]?(\d+)>|(@everyone|@here)").captures_iter(content);
    let named = found.map(|found| found.get(1).or(found.get(2)).unwrap().as_str().to_owned());
    named.filter(|who| allows_all || items(&allowed["users"]).contains(&json!(who))).collect()
}

/// What is left of Discord's Markdown once it is drawn.
fn shown(content: &str) -> String {
    let markup = pattern!(
        r"(?sm)\\([^\w\s]|_)|```(?:[\w+#.-]*\n)?(.*?)\n?```|``(.+?)``|`([^`]+)`|\]\(<[^>]*>\)|<(https?://[^>\s]*)>|^(?:> |#+ |-# )|[*~|\[]|\b_|_\b"
    );
    let kept = |found: &Captures| found.iter().skip(1).flatten().next().map_or("", |it| it.as_str()).to_owned();
    markup.replace_all(content, kept).into_owned()
}
