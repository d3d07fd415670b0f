//! What a bot can call.

use std::time::Duration;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{APP_TOKEN, BOT, BOT_TOKEN, Slack};
use crate::server::{Call, answer, broken_connection, items, merged, pattern, require, text, unescape};
use crate::{Fault, Platform, Post};

/// All of the manifest's but `files:write`, so that a diagnosis has something to find.
const SCOPES: &str = "app_mentions:read,channels:history,channels:read,chat:write,chat:write.public,commands,\
                      files:read,groups:history,groups:read,im:history,im:write,mpim:history,reactions:write,\
                      users:read";
/// Calls a minute, for the whole workspace.
const LIMITS: [(&str, usize); 6] = [
    ("chat.update", 50),
    ("conversations.history", 50),
    ("conversations.replies", 50),
    ("chat.startStream", 20),
    ("chat.stopStream", 20),
    ("chat.appendStream", 100),
];

pub(super) async fn handle(State(slack): State<Slack>, mut call: Call) -> Response {
    if let Some(id) = call.path.strip_prefix("/upload/") {
        slack.state().files.get_mut(id).unwrap().1 = call.files.remove(0).1;
        return "OK".into_response();
    }
    if call.path == "/respond" {
        slack.board.note("response_url", &call.params);
        return "ok".into_response();
    }
    let method = call.path.trim_start_matches("/api/");
    let token = if method == "apps.connections.open" { APP_TOKEN } else { BOT_TOKEN };
    if call.authorization != format!("Bearer {token}") {
        return refusal(200, "invalid_auth");
    }
    if let Some(id) = call.path.strip_prefix("/files/") {
        return slack.state().files[id].1.clone().into_response();
    }
    if let Some(scripted) = slack.board.note(method, &call.params) {
        return answer(scripted);
    }
    if let Some(wait) = slack.over_limit(method) {
        return ([("retry-after", (wait.as_secs() + 1).to_string())], refusal(429, "ratelimited")).into_response();
    }
    if slack.state().closed.contains(&text(&call.params["channel"])) {
        return refusal(200, "channel_not_found");
    }
    let posts = matches!(method, "chat.postMessage" | "files.completeUploadExternal");
    match posts.then(|| slack.board.next_fault()).flatten() {
        Some(Fault::RateLimit) => ([("retry-after", "1")], refusal(429, "ratelimited")).into_response(),
        Some(Fault::ServerError) => refusal(502, "service_unavailable"),
        fault => match slack.perform(method, &call.params) {
            Ok(_) if fault.is_some() => broken_connection(),
            Ok(result) => {
                ([("x-oauth-scopes", SCOPES)], answer((200, merged(result, json!({ "ok": true }))))).into_response()
            }
            Err(code) => {
                slack.board.violation(method, &code);
                refusal(200, &code)
            }
        },
    }
}

fn refusal(status: u16, code: &str) -> Response {
    answer((status, json!({ "ok": false, "error": code })))
}

impl Slack {
    /// Counts a call, or says how long it must wait.
    fn over_limit(&self, method: &str) -> Option<Duration> {
        const MINUTE: Duration = Duration::from_secs(60);
        let (_, limit) = LIMITS.into_iter().find(|(name, _)| *name == method)?;
        let recent = &mut self.state().recent;
        recent.retain(|(_, at)| at.elapsed() < MINUTE);
        let wait = recent.iter().rev().filter(|(name, _)| name == method).nth(limit - 1);
        let wait = wait.map(|(_, at)| MINUTE.saturating_sub(at.elapsed()));
        recent.extend(wait.is_none().then(|| (method.to_owned(), Instant::now())));
        wait
    }

    /// Shows a stream's text, with `markdown_text` added.
    fn grow(&self, ts: &str, params: &Value) -> Result<Value, String> {
        let so_far = self.state().streams.remove(ts).ok_or("message_not_in_streaming_state")?;
        let all = so_far + &text(&params["markdown_text"]);
        self.board.show(Post { id: ts.into(), ..read(&merged(params.clone(), json!({ "text": all })))? });
        self.state().streams.insert(ts.into(), all);
        Ok(json!({ "ts": ts }))
    }

    fn perform(&self, method: &str, params: &Value) -> Result<Value, String> {
        let person = |id: &Value| text(id).trim_start_matches('U').to_owned();
        Ok(match method {
            "auth.test" => json!({
                "user_id": BOT, "user": "baton", "bot_id": "BBATON",
                "team_id": "T1", "team": "Team", "url": "https://team.slack.com/"
            }),
            "apps.connections.open" => {
                json!({ "url": format!("{}/link?ticket=1", self.url.replacen("http", "ws", 1)) })
            }
            "users.info" => {
                let profile = json!({ "display_name": format!("User{}", person(&params["user"])) });
                json!({ "user": { "id": params["user"], "profile": profile, "tz": "Europe/Berlin" } })
            }
            "conversations.info" => json!({ "channel": { "id": params["channel"], "name": "team" } }),
            "conversations.open" => json!({ "channel": { "id": format!("D{}", person(&params["users"][0])) } }),
            "conversations.history" | "conversations.replies" => self.history(params),
            "assistant.threads.setStatus" => json!({}),
            "usergroups.users.list" => {
                require(params["usergroup"] == "S1", "no_such_subteam")?;
                json!({ "users": ["U2", "U3"] })
            }
            "views.publish" => {
                require(
                    params["view"]["type"] == "home" && items(&params["view"]["blocks"]).len() <= 100,
                    "invalid_arguments",
                )?;
                let home = read(
                    &json!({ "channel": format!("home of {}", text(&params["user_id"])), "blocks": params["view"]["blocks"] }),
                )?;
                self.board.show(Post { id: home.chat.clone(), ..home });
                json!({})
            }
            "chat.postMessage" => self.create(params, Vec::new())?,
            "views.open" => json!({}),
            "reactions.add" => {
                require(self.state().messages.iter().any(|it| it["ts"] == params["timestamp"]), "message_not_found")?;
                json!({})
            }
            "chat.delete" => {
                require(self.board.remove(&text(&params["ts"])), "message_not_found")?;
                json!({})
            }
            "chat.startStream" => {
                let is_named = params["recipient_user_id"].is_string() && params["recipient_team_id"].is_string();
                require(is_named || text(&params["channel"]).starts_with('D'), "missing_recipient_user_id")?;
                require(params["thread_ts"].is_string(), "invalid_thread_ts")?;
                let ts = text(&self.keep(merged(params.clone(), json!({ "user": BOT, "bot_id": "BBATON" })))["ts"]);
                self.state().streams.insert(ts.clone(), String::new());
                self.grow(&ts, params)?
            }
            "chat.appendStream" => self.grow(&text(&params["ts"]), params)?,
            "chat.stopStream" => {
                self.state().streams.remove(&text(&params["ts"])).ok_or("message_not_in_streaming_state")?;
                json!({})
            }
            "chat.update" => {
                require(!self.state().streams.contains_key(&text(&params["ts"])), "streaming_state_conflict")?;
                require(self.board.posts().iter().any(|post| params["ts"] == *post.id), "message_not_found")?;
                self.board.show(Post { id: text(&params["ts"]), ..read(params)? });
                self.edit(&text(&params["ts"]), &unescape(&text(&params["text"])));
                json!({ "ts": params["ts"] })
            }
            "files.info" => json!({ "file": self.file_info(&text(&params["file"])).ok_or("file_not_found")? }),
            "files.getUploadURLExternal" => {
                let id = format!("F{}", self.next_id());
                self.state().files.insert(id.clone(), (text(&params["filename"]), Vec::new()));
                json!({ "file_id": id, "upload_url": format!("{}/upload/{id}", self.url) })
            }
            "files.completeUploadExternal" => {
                let file = self.state().files.get(&text(&params["files"][0]["id"])).cloned().ok_or("file_not_found")?;
                let renamed = json!({ "channel": params["channel_id"], "text": params["initial_comment"] });
                self.create(&merged(params.clone(), renamed), vec![file])?
            }
            _ => return Err("unknown_method".into()),
        })
    }

    fn create(&self, params: &Value, files: Vec<(String, Vec<u8>)>) -> Result<Value, String> {
        let post = read(params)?;
        require(!post.text.trim().is_empty() || !files.is_empty(), "no_text")?;
        let message = self.keep(merged(params.clone(), json!({ "user": BOT, "bot_id": "BBATON" })));
        self.board.show(Post { id: text(&message["ts"]), files, ..post });
        // A bot hears its own messages.
        self.event(message.clone());
        Ok(json!({ "ts": message["ts"] }))
    }

    /// A channel's newest first, or a thread's oldest first. Given `oldest` alone, a channel's pages start from there.
    fn history(&self, params: &Value) -> Value {
        let (root, oldest, latest) = (&params["ts"], text(&params["oldest"]), params["latest"].as_str().unwrap_or("9"));
        let is_an_end = |ts: &str| params["inclusive"] == "true" && (ts == oldest || ts == latest);
        let is_within = |ts: String| ts > oldest && *ts < *latest || is_an_end(&ts);
        let mut found = self.state().messages.clone();
        found.retain(|it| it["channel"] == params["channel"]);
        found.retain(|it| it["ts"] == *root || it["thread_ts"] == *root && is_within(text(&it["ts"])));
        if root.is_null() && (oldest.is_empty() || !params["latest"].is_null()) {
            found.reverse();
        }
        if params["include_all_metadata"] != "true" {
            found.iter_mut().for_each(|message| message["metadata"] = Value::Null);
        }
        let start = text(&params["cursor"]).parse().unwrap_or(0);
        let end = found.len().min(start + text(&params["limit"]).parse().unwrap_or(100));
        let cursor = if end < found.len() { end.to_string() } else { String::new() };
        json!({ "messages": found[start..end], "response_metadata": { "next_cursor": cursor } })
    }
}

fn read(params: &Value) -> Result<Post, String> {
    let (fallback, blocks) = (text(&params["text"]), items(&params["blocks"]));
    require(fallback.len() <= 4000, "msg_too_long")?;
    require(blocks.len() <= 50, "invalid_blocks")?;
    let mut post = Post {
        chat: text(&params["channel"]),
        thread: params["thread_ts"].as_str().map(str::to_owned),
        // The fallback notifies even where blocks hide it.
        pings: pattern!(r"<[@!](\w+)").captures_iter(&fallback).map(|found| found[1].to_owned()).collect(),
        ..Post::default()
    };
    if blocks.is_empty() {
        post.text = unescape(&fallback);
    }
    blocks.iter().try_for_each(|block| draw(block, &mut post))?;
    post.text = post.text.trim_end().to_owned();
    post.pings.dedup();
    Ok(post)
}

fn draw(element: &Value, post: &mut Post) -> Result<(), String> {
    match element["type"].as_str().unwrap_or_default() {
        "text" | "link" => {
            require(!text(&element["text"]).is_empty(), "invalid_blocks")?;
            post.text += &text(&element["text"]);
        }
        "plan" => {
            post.text += &(text(&element["title"]) + "\n");
            for task in items(&element["tasks"]) {
                let status = text(&task["status"]);
                require(["pending", "in_progress", "complete", "error"].contains(&&*status), "invalid_blocks")?;
                post.text += &format!("[{status}] {} · ", text(&task["title"]));
                draw(&task["details"], post)?;
            }
        }
        "user" => post.pings.push(text(&element["user_id"])),
        "button" => post.buttons.push((text(&element["text"]["text"]), text(&element["value"]))),
        "actions" | "rich_text" | "rich_text_section" | "rich_text_quote" | "rich_text_preformatted" => {
            require(!items(&element["elements"]).is_empty(), "invalid_blocks")?;
            items(&element["elements"]).iter().try_for_each(|inner| draw(inner, post))?;
            post.text.push('\n');
        }
        _ => return Err("invalid_blocks".into()),
    }
    Ok(())
}
