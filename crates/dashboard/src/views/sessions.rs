//! Chats, their sessions and briefs, and search.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};

use axum::Json;
use axum::extract::Query;
use baton_bot_core::history::{Entry, EntryKind};
use baton_bot_core::ids::{BriefId, SessionId, SpaceId};
use baton_bot_core::search::{Hit, Reader, Search, SessionRecord};
use baton_bot_core::space::BriefEntry;
use baton_bot_core::tasks::TaskFilter;
use baton_bot_runtime::tasks::MAX_PAGE;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::{ById, Chat, Scope, cost, tasks};
use crate::markdown;
use crate::visit::{Answer, Refusal, Visit};

const ROWS: usize = 50;
/// Whose briefs are listed where no chat is chosen.
const LATEST_CHATS: usize = 20;
const MAX_QUERY_BYTES: usize = 1_000;
const HIT_BYTES: usize = 15_000;

#[derive(Deserialize)]
pub(super) struct Position {
    session: SessionId,
    from: u32,
}

#[derive(Deserialize)]
pub(super) struct WhichBrief {
    session: SessionId,
    id: BriefId,
}

#[derive(Deserialize)]
pub(super) struct Question {
    query: String,
    chat: SpaceId,
    #[serde(default)]
    team: bool,
}

fn chat_of(listed: &SessionRecord) -> Chat {
    Chat::new(&listed.space, listed.group, listed.chat_name.as_deref(), &listed.author)
}

/// Those that were talked in or spent in last. One that has only been given commands has spending, and no session.
async fn latest_chats(visit: &Visit, scope: &Scope) -> Result<Vec<Chat>, Refusal> {
    let reader = visit.reader();
    let sessions = reader.sessions(scope.chat.as_ref(), None, MAX_PAGE).await?.items;
    let days = reader.spending(&scope.filter(visit), None).await?.items;
    let mut chats = Vec::new();
    let mut positions = HashMap::new();
    for chat in sessions.iter().map(chat_of).chain(days.iter().map(cost::chat_of)) {
        match positions.entry(chat.id.clone()) {
            Vacant(position) => {
                position.insert(chats.len());
                chats.push(chat);
            }
            Occupied(position) if !Chat::is_named(&chats[*position.get()]) => chats[*position.get()].name = chat.name,
            Occupied(_) => {}
        }
    }
    Ok(chats)
}

pub(super) async fn chats(visit: Visit, scope: Query<Scope>) -> Answer {
    Ok(Json(json!(latest_chats(&visit, &scope).await?)))
}

fn row(listed: &SessionRecord) -> Value {
    let SessionRecord { session, title, author, touched, .. } = listed;
    json!({ "id": session, "title": title, "author": author, "chat": chat_of(listed), "at": touched })
}

fn brief_row(BriefEntry { id, session, purpose, from, to, at, .. }: &BriefEntry) -> Value {
    json!({ "id": id, "session": session, "purpose": purpose, "from": from, "to": to, "at": at })
}

pub(super) async fn list(visit: Visit, scope: Query<Scope>) -> Answer {
    let page = visit.reader().sessions(scope.chat.as_ref(), scope.after()?, ROWS).await?;
    let next = page.next.map(|cursor| cursor.to_string());
    Ok(Json(json!({ "sessions": Value::from_iter(page.items.iter().map(row)), "next": next })))
}

pub(super) async fn session(visit: Visit, which: ById<SessionId>) -> Answer {
    let reader = visit.reader();
    let listed = reader.session(&which.id).await?.ok_or(Refusal::NotFound("session"))?;
    let before = match &listed.handed_from {
        Some(id) => reader.session(id).await?,
        None => None,
    };
    let below =
        TaskFilter { chats: Some(vec![listed.space.clone()]), parent: Some(which.id.clone()), ..TaskFilter::default() };
    let children = reader.list(&below, None, tasks::MAX_CHILDREN).await?.items;
    let successors = reader.successors(&listed).await?;
    let mut briefs = reader.briefs(&listed.space, listed.group).await?;
    briefs.retain(|brief| brief.session == listed.session);
    Ok(Json(json!({
        "row": row(&listed),
        "predecessors": Value::from_iter(before.iter().map(row)),
        "successors": Value::from_iter(successors.iter().map(row)),
        "briefs": Value::from_iter(briefs.iter().map(brief_row)),
        "children": tasks::rows(&children, reader.now),
    })))
}

pub(super) async fn history(visit: Visit, at: Query<Position>) -> Answer {
    let page = visit.reader().history(&at.session, at.from.into()).await?.ok_or(Refusal::NotFound("session"))?;
    let shown = |mut entry: Entry| {
        let tree = (entry.kind == EntryKind::Reply).then(|| markdown::parse(&std::mem::take(&mut entry.text)));
        let mut shown = json!(entry);
        shown["markdown"] = json!(tree);
        shown
    };
    let entries = page.entries;
    let entries = spawn_blocking(move || Value::from_iter(entries.into_iter().map(shown))).await?;
    Ok(Json(json!({ "entries": entries, "next": page.next, "has_more": page.has_more })))
}

pub(super) async fn handoffs(visit: Visit, scope: Query<Scope>) -> Answer {
    let mut chains = Vec::new();
    for chat in latest_chats(&visit, &scope).await?.into_iter().take(LATEST_CHATS) {
        let briefs = visit.reader().briefs(&chat.id, chat.group).await?;
        if !briefs.is_empty() {
            chains.push(json!({ "chat": chat, "briefs": Value::from_iter(briefs.iter().map(brief_row)) }));
        }
    }
    Ok(Json(chains.into()))
}

pub(super) async fn brief(visit: Visit, which: Query<WhichBrief>) -> Answer {
    let brief = visit.reader().brief(&which.session, &which.id).await?.ok_or(Refusal::NotFound("brief"))?;
    let task = which.session.is_child().then(|| which.session.task());
    let shown = move || json!({ "purpose": brief.purpose, "task": task, "markdown": markdown::parse(&brief.text) });
    Ok(Json(spawn_blocking(shown).await?))
}

pub(super) async fn search(visit: Visit, Query(Question { query, chat, team }): Query<Question>) -> Answer {
    if query.len() > MAX_QUERY_BYTES {
        return Err(Refusal::Invalid(format!("A search takes at most {MAX_QUERY_BYTES} bytes.")));
    }
    let mut chats = visit.reader().searched_from(&chat).await?;
    if chats.is_empty() {
        return Err(Refusal::NotFound("chat"));
    }
    chats.truncate(if team { usize::MAX } else { 1 });
    let reader = Reader::Person(visit.caller.person().cloned().unwrap_or_default());
    let search = Search { chats, query, max_bytes: HIT_BYTES, reader, ..Search::default() };
    let found = baton_bot_runtime::search::search(&*visit.bot.store, &search).await?;
    let hit = |Hit { passage, session, chat, link, .. }| {
        let link = link.filter(|link| markdown::is_web(link));
        json!({ "text": passage.text, "who": passage.who, "at": passage.at, "session": session, "chat": chat, "link": link })
    };
    Ok(Json(json!({ "hits": Value::from_iter(found.hits.into_iter().map(hit)), "has_more": found.has_more })))
}
