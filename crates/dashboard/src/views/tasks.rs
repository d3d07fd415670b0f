//! The board, and one task.

use std::time::Duration;

use axum::Json;
use axum::extract::Query;
use baton_bot_core::check::CheckRun;
use baton_bot_core::ids::TaskId;
use baton_bot_core::ports::records::Cursor;
use baton_bot_core::session::Session;
use baton_bot_core::tasks::{Stage, TaskFilter, TaskRecord, Wait};
use baton_bot_core::text;
use baton_bot_core::time::{self, Time};
use baton_bot_runtime::inspect;
use baton_bot_runtime::tasks::TaskReader;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::{ById, Chat, Scope, actions};
use crate::markdown;
use crate::visit::{Answer, Refusal, Visit};

const ROWS: usize = 30;
pub(super) const MAX_CHILDREN: usize = 200;
/// Of their parent's end.
const CHILDREN_END_WITHIN: Duration = Duration::from_secs(600);
const MAX_DIFF_BYTES: usize = 1_000_000;
const COLUMNS: [(&str, Stage, Option<bool>); 4] = [
    ("waiting", Stage::NeedsPerson, Some(false)),
    ("running", Stage::Active, None),
    ("review", Stage::NeedsPerson, Some(true)),
    ("ended", Stage::Ended, None),
];

#[derive(Deserialize)]
pub(super) struct Columns {
    column: Option<String>,
}

pub(super) async fn board(visit: Visit, scope: Query<Scope>, wanted: Query<Columns>) -> Answer {
    let reader = visit.reader();
    let mut columns = Vec::new();
    for (name, stage, to_review) in COLUMNS {
        if wanted.column.as_ref().is_none_or(|wanted| wanted == name) {
            let filter = TaskFilter { stage: Some(stage), to_review, ..scope.filter(&visit) };
            let page = reader.list(&filter, scope.after()?, ROWS).await?;
            let next = page.next.map(|cursor| cursor.to_string());
            columns.push(json!({ "name": name, "tasks": rows(&page.items, reader.now), "next": next }));
        }
    }
    Ok(Json(columns.into()))
}

pub(super) fn rows(tasks: &[TaskRecord], now: Time) -> Value {
    tasks.iter().map(|task| row(task, now)).collect()
}

fn row(task: &TaskRecord, now: Time) -> Value {
    let asks = match (&task.offer, &task.waits_for) {
        (Some(offer), _) => offer.note.clone(),
        (None, Some(Wait::Approval { what: words, .. } | Wait::Answer { question: words })) => words.clone(),
        (None, Some(wait @ Wait::Event { .. })) => format!("Until {}", wait.describe()),
        _ => String::new(),
    };
    json!({
        "id": task.id(),
        "number": task.number.to_string(),
        "state": task.state(),
        "standing": task.standing_words(),
        "goal": task.goal,
        "chat": Chat::new(&task.space, task.group, task.chat_name.as_deref(), &task.owner.person.name),
        "owner": task.owner.person.name,
        "asks": text::line(&asks, 200),
        "activity": task.activity,
        "elapsed": time::spoken(task.elapsed(now)),
        "ended": task.ended.map(|(_, at)| at),
        "cost": task.spent.cost(),
        "check": task.checks.last().map(CheckRun::verdict),
        "stat": task.change.as_ref().map(|change| &change.stat),
    })
}

/// Only its own time is looked through, as its chat may have had thousands of tasks since.
async fn children_of(reader: &TaskReader<'_>, task: &TaskRecord) -> Result<Vec<TaskRecord>, Refusal> {
    let (chats, parent) = (Some(vec![task.space.clone()]), Some(task.session.clone()));
    let below = TaskFilter { chats, parent, since: task.started, ..TaskFilter::default() };
    let until = task.ended.map(|(_, at)| Cursor { at: at + CHILDREN_END_WITHIN, key: task.id().key() });
    Ok(reader.list(&below, until, MAX_CHILDREN).await?.items)
}

pub(super) async fn task(visit: Visit, which: ById<TaskId>) -> Answer {
    let reader = visit.reader();
    let (task, detail) = reader.find(&which.id).await?;
    let children = children_of(&reader, &task).await?;
    let (call, request) = match &task.waits_for {
        Some(Wait::Approval { call, what }) => (Some(call), Some(what)),
        Some(Wait::Answer { question }) => (None, Some(question)),
        _ => (None, None),
    };
    let change = task.change.as_ref().map(|change| {
        let review = change.review.as_ref().map(|review| format!("{}, by {}", review.fate.words(), review.by));
        let pull_request = change.pull_request.as_deref().filter(|url| markdown::is_web(url));
        json!({ "branch": change.branch, "commit": change.commit, "review": review, "pull_request": pull_request })
    });
    Ok(Json(json!({
        "row": row(&task, reader.now),
        "session": task.session,
        "parent_task": task.parent.is_child().then(|| task.parent.task()),
        "parent_session": reader.may_read(&task.space, task.group).then_some(&task.parent),
        "goal": detail.goal,
        "requester": task.requester().name,
        "agent": format!("{} · {}", task.route, task.model),
        "spent": task.spent.summary(),
        "call": call,
        "request": request,
        "notes": detail.conclusion.map(|conclusion| conclusion.notes).unwrap_or_default(),
        "checks": Vec::from_iter(task.checks.iter().map(CheckRun::summary)),
        "change": change,
        "children": rows(&children, reader.now),
        "actions": actions::open_to(&visit, &task),
    })))
}

pub(super) async fn result(visit: Visit, which: ById<TaskId>) -> Answer {
    let (_, detail) = visit.reader().find(&which.id).await?;
    let text = detail.conclusion.map(|conclusion| conclusion.result).unwrap_or_default();
    Ok(Json(spawn_blocking(move || json!(markdown::parse(&text))).await?))
}

pub(super) async fn diff(visit: Visit, which: ById<TaskId>) -> Answer {
    let (task, _) = visit.reader().find(&which.id).await?;
    let session: Session = inspect::read(&*visit.bot.store, &task.session.actor()).await?;
    let change = session.change().ok_or(Refusal::NotFound("change"))?;
    let patch = visit.services.workspaces.diff(&session.workspace(), change).await;
    let patch = patch.map_err(|why| Refusal::Conflict(format!("There is no diff: {why}")))?;
    Ok(Json(json!(text::clip(&visit.services.redactor.text(&patch), MAX_DIFF_BYTES))))
}
