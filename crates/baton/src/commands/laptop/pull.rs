//! `baton pull`: a task pauses, and goes on in the person's own Claude Code or Codex.

use std::io::{self, Write};
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use baton_bot_api::Client;
use baton_bot_api::operations::{Code, PullTask, Pulled};
use baton_bot_core::session_files::CodingAgent;
use baton_bot_core::text;
use baton_bot_runtime::make_private_folder;

use super::git::Repository;
use super::{reach_task, sessions};
use crate::config::Config;
use crate::identity;

/// Each waits 20 s for the task to pause.
const TRIES: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    /// The task's number, such as 2, or its id from `baton agents`
    id: String,
    /// claude-code or codex
    #[arg(long, value_name = "PROGRAM")]
    to: CodingAgent,
}

pub async fn run(options: Options, config: impl FnOnce() -> Result<Config>) -> Result<()> {
    let home = sessions::home_of(options.to)?;
    let here = std::env::current_dir()?;
    let clone = Repository::around(&here);
    let (client, id) = reach_task(options.id.trim(), config).await?;
    let request = PullTask {
        id,
        to: options.to.to_string(),
        folder: clone.as_ref().map_or(&here, |clone| &clone.root).to_string_lossy().into(),
        commits: clone.as_ref().map(Repository::some_commits).transpose()?.unwrap_or_default(),
    };
    let Pulled { task, session, code } = pull(&client, request).await?;
    let session = session
        .context("The bot has not paused it within a minute. If `baton run` is down, start it. Then pull again.")?;

    // The bot may be somebody else's, and chooses nothing outside these folders.
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let is_within = Path::new(&session.path).components().all(|part| matches!(part, Component::Normal(_)));
    let is_session = is_within && session.path.ends_with(".jsonl");
    ensure!(is_session && is_plain(&session.id) && is_plain(&session.name), "The bot's answer is no session.");
    match clone.zip(code) {
        Some((clone, code)) => check_out(&clone, &session.name, &code)?,
        None if matches!(client, Client::Remote { .. }) => {
            eprintln!("It has no worktree, so its files stay on the bot's machine.");
        }
        None => {}
    }
    let file = home.join(&session.path);
    make_private_folder(file.parent().unwrap_or(&home))?;
    std::fs::write(file, &session.text)?;
    let resume = match options.to {
        CodingAgent::ClaudeCode => "claude --resume",
        CodingAgent::Codex => "codex resume",
    };
    Ok(writeln!(
        io::stdout(),
        "Task {} is yours, until `baton push` in that folder hands it back. Go on with:\n\ncd {} && {resume} {}",
        text::line(&task.number.unwrap_or_default(), 20),
        quoted(&session.folder),
        session.id
    )?)
}

async fn pull(client: &Client, request: PullTask) -> Result<Pulled> {
    let key = format!("{:x}{:x}", identity::random()?, identity::random()?);
    let mut outcome = client.call(request.clone(), Some(&key)).await?;
    for _ in 1..TRIES {
        if !outcome.is_done {
            outcome = client.call(request.clone(), Some(&key)).await?;
        }
    }
    Ok(outcome.value)
}

/// In a worktree beside the clone, so that nobody's uncommitted work is touched. A second pull finds it as it was left.
fn check_out(clone: &Repository, name: &str, code: &Code) -> Result<()> {
    let folder = format!("{}-{name}", clone.root.display());
    let Some((commit, pack)) = code.decode() else { bail!("The bot's answer holds no commit.") };
    if !Path::new(&folder).exists() {
        clone.unpack(&commit, &pack)?;
        clone.add_worktree(Path::new(&folder), &format!("pulled/{name}"), &commit)?;
    }
    Ok(())
}

fn quoted(folder: &str) -> String {
    format!("'{}'", folder.replace(char::is_control, "").replace('\'', "'\\''"))
}
