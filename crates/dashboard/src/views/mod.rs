//! What the page asks for. Each view turns what `TaskReader` gives into JSON, whose shape its script has as a type.

mod actions;
mod cost;
mod sessions;
mod tasks;
mod troubles;

use std::sync::Arc;

use axum::extract::Query;
use axum::routing::{get, post};
use axum::{Json, Router};
use baton_bot_core::ids::SpaceId;
use baton_bot_core::ports::records::Cursor;
use baton_bot_core::tasks::{Caller, TaskFilter};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::probes;
use crate::visit::{Answer, Bot, Refusal, Visit};

pub fn routes() -> Router<Arc<Bot>> {
    Router::new()
        .route("/me", get(me))
        .route("/board", get(tasks::board))
        .route("/task", get(tasks::task))
        .route("/result", get(tasks::result))
        .route("/diff", get(tasks::diff))
        .route("/act", post(actions::act))
        .route("/chats", get(sessions::chats))
        .route("/sessions", get(sessions::list))
        .route("/session", get(sessions::session))
        .route("/history", get(sessions::history))
        .route("/handoffs", get(sessions::handoffs))
        .route("/brief", get(sessions::brief))
        .route("/search", get(sessions::search))
        .route("/cost", get(cost::cost))
        .route("/troubles", get(troubles::list))
        .route("/send-again", post(troubles::send_again))
        .route("/drop", post(troubles::drop_letter))
        .route("/release", post(troubles::release))
}

async fn me(visit: Visit) -> Answer {
    let is_operator = visit.caller == Caller::Operator;
    let troubles = if is_operator { probes::troubles(&visit.bot.runtime.health()) } else { Vec::new() };
    let name = visit.caller.person().map_or("Operator", |who| &who.person.name);
    Ok(Json(json!({ "name": name, "is_operator": is_operator, "troubles": troubles })))
}

/// Which part of a list is wanted.
#[derive(Deserialize)]
struct Scope {
    chat: Option<SpaceId>,
    after: Option<String>,
}

impl Scope {
    fn filter(&self, visit: &Visit) -> TaskFilter {
        let widest = visit.reader().judge(|cx| cx.widest_filter(&visit.caller));
        TaskFilter { chats: self.chat.clone().map(|chat| vec![chat]), ..widest }
    }

    fn after(&self) -> Result<Option<Cursor>, Refusal> {
        self.after.as_deref().map(str::parse).transpose().map_err(Refusal::Invalid)
    }
}

#[derive(Deserialize)]
struct Id<T> {
    id: T,
}

type ById<T> = Query<Id<T>>;

#[derive(Clone, Serialize)]
struct Chat {
    id: SpaceId,
    name: String,
    #[serde(skip)]
    group: bool,
}

impl Chat {
    /// A direct chat goes by its person, and a chat that has no name by its id.
    fn new(id: &SpaceId, group: bool, name: Option<&str>, person: &str) -> Chat {
        let name = match name {
            _ if !group && !person.is_empty() => format!("Chat with {person}"),
            Some(name) => name.into(),
            None => id.to_string(),
        };
        Chat { id: id.clone(), name, group }
    }

    fn is_named(&self) -> bool {
        self.name != self.id.as_str()
    }
}
