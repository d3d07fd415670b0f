//! `baton push` and `baton pull`: work goes between a chat and a person's own Claude Code or Codex.

mod git;
pub mod pull;
pub mod push;
mod sessions;

use anyhow::{Context, Result, bail};
use baton_bot_api::operations::ListTasks;
use baton_bot_api::{Api, Client, Grant, Task};
use baton_bot_core::delegation::Number;
use baton_bot_core::ids::TaskId;
use baton_bot_core::text;

use super::logs::{all_children, choose};
use crate::client::{list_tasks, open_door, remote};
use crate::config::{Config, Environment};

/// The task of this number or id, and the way to it. On the bot's machine that has its owner's rights.
async fn reach_task(typed: &str, config: impl FnOnce() -> Result<Config>) -> Result<(Client, String)> {
    let is_number = typed.parse::<Number>().is_ok();
    if let Some(client) = remote()? {
        let id =
            if is_number { numbered(list_tasks(&client, ListTasks::default()).await?, typed)? } else { typed.into() };
        return Ok((client, id));
    }
    let config = config()?;
    let door = open_door(&config).await?;
    let id = match is_number {
        true => choose(all_children(&*door.store).await?, typed)?.1.session.task(),
        false => TaskId::new(typed),
    };
    let (task, _) = door.task(&id).await?.with_context(|| no_such_task(typed))?;
    let name = Environment::of_process().get("USER").unwrap_or("The operator").to_owned();
    let grant = Grant { name, user: task.owner.user().clone(), chats: Vec::new() };
    Ok((Client::Operator { api: Api::new(door, config.api_setup()), grant }, id.to_string()))
}

fn no_such_task(typed: &str) -> String {
    format!("There is no task {typed}. `baton agents` lists them.")
}

/// Each chat numbers its own tasks, so a number means the one that is running, if only one is.
fn numbered(mut tasks: Vec<Task>, number: &str) -> Result<String> {
    tasks.retain(|task| task.number.as_deref() == Some(number));
    if tasks.iter().any(|task| !task.state.has_ended()) {
        tasks.retain(|task| !task.state.has_ended());
    }
    let choice = |task: &Task| format!("\n  {}", text::line(&format!("{} {} {}", task.id, task.chat, task.goal), 100));
    match tasks.as_slice() {
        [] => bail!(no_such_task(number)),
        [only] => Ok(only.id.clone()),
        all => bail!("Several chats have a task {number}. Give its id:{}", String::from_iter(all.iter().map(choice))),
    }
}
