//! `baton pull`: a task pauses, and goes on in the person's own Claude Code or Codex.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use baton_bot_core::access::Access;
use baton_bot_core::ids::ActorId;
use baton_bot_core::session::Session;
use baton_bot_core::session_files::{CodingAgent, Destination, Hold};
use baton_bot_core::tasks::{TaskAction, TaskRecord};
use baton_bot_runtime::{inspect, make_private_folder};
use baton_bot_tools::Toolbox;

use super::git::Repository;
use super::{await_task, hold_of, sessions};
use crate::commands::agents::operators_reader;
use crate::commands::logs::{all_children, choose};
use crate::commands::users::tell;
use crate::config::{Config, Environment};
use crate::identity;

#[derive(clap::Args)]
pub struct Options {
    /// The task's number, such as 2, or its id from `baton agents`
    id: String,
    /// claude-code or codex
    #[arg(long, value_name = "PROGRAM")]
    to: CodingAgent,
}

pub async fn run(options: Options, config: &Config) -> Result<()> {
    let store = baton_bot_store::open(&config.store).await?;
    let access: Access = inspect::read(&*store, &ActorId::access()).await?;
    let reader = operators_reader(&*store, &access, config);
    let (_, child) = choose(all_children(&*store).await?, options.id.trim())?;
    let (id, actor) = (child.session.task(), child.session.actor());

    // Whatever can be refused is refused before the task is paused.
    let home = sessions::home_of(options.to)?;
    let workspace = inspect::read::<Session>(&*store, &actor).await?.workspace();
    let base = Toolbox::new(config.tools.clone())?.base_folder(&workspace)?;
    let theirs = workspace.worktree.and_then(|_| Repository::around(&base));
    let repositories = theirs.map(|theirs| own_clone(&theirs).map(|own| (own, theirs))).transpose()?;

    let holder = Environment::of_process().get("USER").unwrap_or("The operator").to_owned();
    if hold_of(&reader.find(&id).await?.0).is_none() {
        let hold = Hold { holder: holder.clone(), ticket: format!("{:016x}", identity::random()?) };
        tell(&*store, &reader.authorize(&id, TaskAction::Pull(hold)).await?).await?;
    }
    let task = await_task(&reader, &id, |task| hold_of(task).is_some()).await?;
    let hold = hold_of(&task).context("It has been taken back.")?;
    ensure!(hold.holder == holder, "{} has pulled it. `/agents take {id}` in its chat takes it back.", hold.holder);

    let folder = repositories.map_or(Ok(base), |(own, theirs)| check_out(&own, &theirs, &task, hold))?;
    let session: Session = inspect::read(&*store, &actor).await?;
    let seed = format!("{:x} {}", identity::random()?, hold.ticket);
    let to = Destination { agent: options.to, seed: &seed, folder: &folder.to_string_lossy(), hold: Some(hold) };
    let file = reader.judge(|cx| session.export(&cx, &to));
    make_private_folder(&home.join(&file.folder))?;
    std::fs::write(home.join(&file.folder).join(&file.name), &file.text)?;
    let resume = match options.to {
        CodingAgent::ClaudeCode => "claude --resume",
        CodingAgent::Codex => "codex resume",
    };
    Ok(writeln!(
        io::stdout(),
        "Task {} is yours, until `baton push` in that folder hands it back. Go on with:\n\ncd {} && {resume} {}",
        task.number,
        quoted(&folder),
        file.id
    )?)
}

fn own_clone(theirs: &Repository) -> Result<Repository> {
    let own = Repository::around(&std::env::current_dir()?).filter(|own| own.is_same_as(theirs));
    own.with_context(|| format!("Its branch needs a clone to go into. Run this in one of {}.", theirs.root.display()))
}

/// In a worktree beside the clone, so that nobody's uncommitted work is touched. A second pull finds it as it was left.
fn check_out(own: &Repository, theirs: &Repository, task: &TaskRecord, hold: &Hold) -> Result<PathBuf> {
    let name = format!("{}-{:.4}", task.id(), hold.ticket);
    let folder = PathBuf::from(format!("{}-{name}", own.root.display()));
    if !folder.exists() {
        let unreviewed = task.change.as_ref().filter(|change| change.review.is_none() || change.pull_request.is_some());
        let commit = unreviewed.map_or_else(|| theirs.head(), |change| Ok(change.commit.clone()))?;
        own.fetch(theirs, &commit)?;
        own.add_worktree(&folder, &format!("pulled/{name}"), &commit)?;
    }
    Ok(folder)
}

fn quoted(folder: &Path) -> String {
    format!("'{}'", folder.to_string_lossy().replace('\'', "'\\''"))
}
