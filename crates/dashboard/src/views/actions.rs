//! The page's buttons, as the requests that a chat's commands make.

use axum::Json;
use baton_bot_core::ids::TaskId;
use baton_bot_core::review::Decision;
use baton_bot_core::tasks::{Choice, TaskAction, TaskRecord};
use baton_bot_core::transcript::CallId;
use serde::Deserialize;
use serde_json::Value;

use crate::visit::{Answer, Refusal, Visit};

const NAMES: [&str; 12] = [
    "approve",
    "approve_task",
    "deny",
    "take",
    "decline",
    "accept",
    "steer",
    "reopen",
    "retry",
    "give",
    "discard",
    "stop",
];

/// `call` and `commit` are what the page showed, so that nothing newer is approved or accepted unseen.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Request {
    id: TaskId,
    action: String,
    text: String,
    call: Option<CallId>,
    commit: Option<String>,
}

impl Request {
    /// A task that is given has nobody to go to yet.
    fn to_action(&self, name: &str) -> Option<TaskAction> {
        let text = self.text.trim().to_owned();
        let decide = |choice| TaskAction::Decide { choice, call: self.call };
        Some(match name {
            "approve" => decide(Choice::Approve),
            "approve_task" => decide(Choice::ApproveTask),
            "deny" => decide(Choice::Deny),
            "take" => TaskAction::Take,
            "decline" => TaskAction::Decline,
            "accept" => TaskAction::Review(Decision::Accept { commit: self.commit.clone() }),
            "steer" => TaskAction::steer(text, false),
            "reopen" => TaskAction::steer(text, true),
            "retry" => TaskAction::Retry { route: None },
            "give" => TaskAction::Give { to: Default::default(), note: text },
            "discard" => TaskAction::Review(Decision::Discard),
            "stop" => TaskAction::Stop,
            _ => return None,
        })
    }
}

pub(super) fn open_to(visit: &Visit, task: &TaskRecord) -> Vec<&'static str> {
    let may = |action: TaskAction| visit.reader().judge(|cx| cx.may_do_now(&visit.caller, task, &action));
    NAMES.into_iter().filter(|name| Request::default().to_action(name).is_some_and(may)).collect()
}

pub(super) async fn act(visit: Visit, Json(request): Json<Request>) -> Answer {
    let reader = visit.reader();
    let (task, _) = reader.find(&request.id).await?;
    let mut action = request.to_action(&request.action).ok_or(Refusal::Invalid("There is no such action.".into()))?;
    match &mut action {
        TaskAction::Steer { text, .. } if text.is_empty() => {
            return Err(Refusal::Invalid("Write what it should do.".into()));
        }
        TaskAction::Give { to, note } => {
            let found = reader.judge(|cx| cx.find_person(request.text.trim(), &[], &task.place));
            let (person, rest) = found.map_err(Refusal::Invalid)?;
            (*to, *note) = (person, rest.into());
        }
        _ => {}
    }
    let envelope = reader.judge(|cx| cx.authorize(&visit.caller, &task, action.clone()))?;
    if !reader.judge(|cx| cx.may_do_now(&visit.caller, &task, &action)) {
        return Err(Refusal::Conflict(format!("Nothing was done. It has moved on, and is {}.", task.standing_words())));
    }
    visit.bot.runtime.tell(&envelope).await?;
    Ok(Json(Value::Null))
}
