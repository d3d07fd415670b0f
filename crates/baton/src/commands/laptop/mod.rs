//! `baton push` and `baton pull`: work goes between a chat and a person's own Claude Code or Codex.

mod git;
pub mod pull;
pub mod push;
mod sessions;

use std::time::Duration;

use anyhow::{Result, bail};
use baton_bot_core::ids::TaskId;
use baton_bot_core::session_files::Hold;
use baton_bot_core::tasks::{TaskRecord, Wait};
use baton_bot_runtime::tasks::TaskReader;

const POLL: Duration = Duration::from_millis(200);
const POLLS: usize = 300;

fn hold_of(task: &TaskRecord) -> Option<&Hold> {
    if let Some(Wait::Push(hold)) = &task.waits_for { Some(hold) } else { None }
}

/// Until the bot has done what it was just asked.
async fn await_task(
    reader: &TaskReader<'_>,
    id: &TaskId,
    is_ready: impl Fn(&TaskRecord) -> bool,
) -> Result<TaskRecord> {
    for _ in 0..POLLS {
        let (task, _) = reader.find(id).await?;
        if is_ready(&task) {
            return Ok(task);
        }
        tokio::time::sleep(POLL).await;
    }
    bail!(
        "The bot has not done that within a minute. If it refused, the task's chat says why. If `baton run` is down, start it and try again."
    )
}
