//! What a bot can call.

use std::time::Duration;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Telegram, bot, html};
use crate::server::{Call, answer, broken_connection, items, merged, pattern, require, text};
use crate::{Fault, Post};

pub(super) async fn handle(State(telegram): State<Telegram>, call: Call) -> Response {
    let token = telegram.state().token.clone();
    if let Some(id) = call.path.strip_prefix(&format!("/file/bot{token}/")) {
        return telegram.state().files[id].clone().into_response();
    }
    let Some(method) = call.path.strip_prefix(&format!("/bot{token}/")).map(str::to_lowercase) else {
        return refusal(401, "Unauthorized");
    };
    if let Some(scripted) = telegram.board.note(&method, &call.params) {
        return answer(scripted);
    }
    let fault = matches!(&*method, "sendmessage" | "senddocument").then(|| telegram.board.next_fault()).flatten();
    let result = match fault {
        Some(Fault::RateLimit) => return answer((429, json!({ "ok": false, "parameters": { "retry_after": 1 } }))),
        Some(Fault::ServerError) => return refusal(502, "Bad Gateway"),
        _ if method == "getupdates" => return telegram.poll(&call.params).await,
        _ => telegram.perform(&method, &call),
    };
    match result {
        Ok(_) if fault.is_some() => broken_connection(),
        Ok(result) => answer((200, json!({ "ok": true, "result": result }))),
        Err(why) => {
            if why != NOT_MODIFIED {
                telegram.board.violation(&method, &why);
            }
            refusal(400, &format!("Bad Request: {why}"))
        }
    }
}

const NOT_MODIFIED: &str = "message is not modified";

fn refusal(status: u16, why: &str) -> Response {
    answer((status, json!({ "ok": false, "error_code": status, "description": why })))
}

impl Telegram {
    async fn poll(&self, params: &Value) -> Response {
        if !self.state().webhook.is_empty() {
            return refusal(409, "Conflict: can't use getUpdates method while webhook is active");
        }
        let offset = params["offset"].as_u64().unwrap_or_default();
        self.state().unconfirmed.retain(|update| update["update_id"].as_u64() >= Some(offset));
        let (mut link, mut is_over) = (self.board.link(), false);
        while link.is_open().await {
            let updates: Vec<Value> = self.state().unconfirmed.iter().take(100).cloned().collect();
            if is_over || !updates.is_empty() {
                return answer((200, json!({ "ok": true, "result": updates })));
            }
            let wait = Duration::from_secs(params["timeout"].as_u64().unwrap_or_default());
            is_over = tokio::time::timeout(wait, link.news()).await.is_err();
        }
        broken_connection()
    }

    fn perform(&self, method: &str, call: &Call) -> Result<Value, String> {
        let params = &call.params;
        Ok(match method {
            "getme" => merged(bot(), json!({ "can_join_groups": true, "can_read_all_group_messages": true })),
            "getchat" => json!({ "id": params["chat_id"], "type": "supergroup", "is_forum": true }),
            "getchatmember" => json!({ "status": "member", "user": bot() }),
            "getfile" => json!({ "file_id": params["file_id"], "file_unique_id": "", "file_path": params["file_id"] }),
            "getwebhookinfo" => {
                json!({ "url": self.state().webhook, "has_custom_certificate": false, "pending_update_count": 0 })
            }
            "setwebhook" | "deletewebhook" => {
                self.set_webhook(&text(&params["url"]));
                true.into()
            }
            "setmycommands" => {
                for command in items(&params["commands"]) {
                    require(pattern!("^[a-z0-9_]{1,32}$").is_match(&text(&command["command"])), "BOT_COMMAND_INVALID")?;
                    require((1..=256).contains(&text(&command["description"]).len()), "bad description")?;
                }
                true.into()
            }
            "answercallbackquery" => {
                let mut state = self.state();
                state.unanswered_presses = state.unanswered_presses.saturating_sub(1);
                true.into()
            }
            "sendchataction" => true.into(),
            "setmessagereaction" => {
                require(
                    self.state().messages.contains_key(&text(&params["message_id"])),
                    "message to react not found",
                )?;
                true.into()
            }
            "deletemessage" => {
                require(self.board.remove(&text(&params["message_id"])), "message to delete not found")?;
                true.into()
            }
            "sendmessagedraft" => {
                require(!read(0, call)?.chat.starts_with('-'), "TEXTDRAFT_PEER_INVALID")?;
                require(params["draft_id"].as_u64() > Some(0), "RANDOM_ID_INVALID")?;
                true.into()
            }
            "createforumtopic" => {
                require((1..=128).contains(&text(&params["name"]).chars().count()), "TOPIC_TITLE_INVALID")?;
                json!({ "message_thread_id": self.next_id(), "name": params["name"] })
            }
            "sendmessage" | "senddocument" => self.show(self.next_id(), call)?,
            "editmessagetext" => {
                let id = params["message_id"].as_u64().ok_or("message to edit not found")?;
                let old = self.board.posts().into_iter().find(|post| post.id == id.to_string());
                let (old, new) = (old.ok_or("message to edit not found")?, read(id, call)?);
                require((old.text, old.buttons) != (new.text, new.buttons), NOT_MODIFIED)?;
                self.show(id, call)?
            }
            _ => return Err("unknown method".into()),
        })
    }

    fn show(&self, id: u64, call: &Call) -> Result<Value, String> {
        self.board.show(read(id, call)?);
        Ok(json!({ "message_id": id }))
    }
}

fn read(id: u64, Call { params, files, .. }: &Call) -> Result<Post, String> {
    let (field, most) = if files.is_empty() { ("text", 4096) } else { ("caption", 1024) };
    let source = text(&params[field]);
    let mut shown = if params["parse_mode"] == "HTML" { html::parse(&source)? } else { html::plain(&source) };
    shown.pings.extend(items(&params["entities"]).iter().map(|entity| text(&entity["user"]["id"])));
    require(source.len() <= 32_768 && shown.text.encode_utf16().count() <= most, "message is too long")?;
    require(!shown.text.trim().is_empty() || !files.is_empty(), "message text is empty")?;
    let thread = Some(text(&params["message_thread_id"])).filter(|thread| !thread.is_empty());
    require(thread.as_deref() != Some("1"), "message thread not found")?;

    let keyboard: Value = serde_json::from_str(&text(&params["reply_markup"])).unwrap_or_default();
    let buttons = items(&keyboard["inline_keyboard"]).iter().flat_map(items);
    let buttons: Vec<_> = buttons.map(|button| (text(&button["text"]), text(&button["callback_data"]))).collect();
    require(buttons.iter().all(|(_, data)| (1..=64).contains(&data.len())), "BUTTON_DATA_INVALID")?;
    let silent = text(&params["disable_notification"]) == "true";
    Ok(Post {
        id: id.to_string(),
        chat: text(&params["chat_id"]),
        thread,
        silent,
        buttons,
        files: files.clone(),
        ..shown
    })
}
