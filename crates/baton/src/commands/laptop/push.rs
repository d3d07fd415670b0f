//! `baton push`: a session goes to a chat, or back to the task that it was pulled from.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use baton_bot_core::access::Access;
use baton_bot_core::brief::Brief;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, Commit, PlaceId};
use baton_bot_core::ports::store::Store;
use baton_bot_core::secrets::{self, Redactor};
use baton_bot_core::session::Session;
use baton_bot_core::session_files::{Conversation, Pushed};
use baton_bot_core::tasks::{TaskAction, TaskRecord};
use baton_bot_core::{place, text};
use baton_bot_runtime::inspect;
use baton_bot_runtime::tasks::{ReadError, TaskReader};
use baton_bot_tools::Toolbox;

use super::git::{Repository, Snapshot};
use super::{await_task, hold_of, sessions};
use crate::commands::agents::operators_reader;
use crate::commands::users::tell;
use crate::config::Config;
use crate::prompt;

const ATTACHED_DIFF_BYTES: usize = 1_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// A session's .jsonl file [default: the newest of this folder]
    file: Option<PathBuf>,
    /// The chat that is offered it, such as slack:C0123. Without it, a pulled session goes back to its task
    #[arg(long)]
    chat: Option<String>,
}

/// A session with the checkout that it worked in.
struct Parcel {
    conversation: Conversation,
    code: Option<(Repository, Snapshot)>,
    secrets: Redactor,
    is_confirmed: bool,
}

pub async fn run(options: Options, config: &Config, is_confirmed: bool) -> Result<()> {
    let path = options.file.map_or_else(|| sessions::newest(&std::env::current_dir()?), Ok)?;
    let conversation = sessions::read(&path)?;
    let secrets = Redactor::new(config.secrets.clone());
    let repository = conversation.folder.as_ref().and_then(|folder| Repository::around(Path::new(folder)));
    let code = repository.map(|found| found.snapshot(&secrets).map(|snapshot| (found, snapshot))).transpose()?;
    let parcel = Parcel { conversation, code, secrets, is_confirmed };
    let store = baton_bot_store::open(&config.store).await?;
    let access: Access = inspect::read(&*store, &ActorId::access()).await?;
    let reader = operators_reader(&*store, &access, config);
    match options.chat {
        Some(chat) => offer(parcel, find_chat(&*store, &chat).await?, &*store, config).await,
        None => hand_back(parcel, &reader, config).await,
    }
}

async fn find_chat(store: &dyn Store, typed: &str) -> Result<PlaceId> {
    let is_meant = |place: &PlaceId| {
        place.thread.is_none()
            && format!("{}:{}", place.adapter.platform(), place.chat).eq_ignore_ascii_case(typed.trim())
    };
    let found = store.actors("place/").await?.iter().filter_map(ActorId::place).find(is_meant);
    found.with_context(|| {
        format!("The bot knows no chat {typed}. Write to it there first, and name the chat as in slack:C0123.")
    })
}

async fn offer(parcel: Parcel, chat: PlaceId, store: &dyn Store, config: &Config) -> Result<()> {
    let profiles = config.tools.profiles.values().filter(|_| config.settings.delegation.worktree_isolation);
    let workspaces = Vec::from_iter(profiles.filter_map(|profile| profile.workspace.clone()));
    let brief = parcel.pack(&chat.to_string(), &workspaces)?;
    let diff = parcel.code.as_ref().map_or("", |(_, snapshot)| &snapshot.diff);
    let diff = secrets::scrub(&text::clip(&parcel.secrets.text(diff), ATTACHED_DIFF_BYTES));
    let pushed = Pushed { from: parcel.conversation.agent, brief, diff };
    tell(store, &Envelope::Place(chat, place::Input::Pushed(pushed))).await?;
    Ok(writeln!(io::stdout(), "Pushed. The chat is offered it now, or when the bot next runs.")?)
}

async fn hand_back(mut parcel: Parcel, reader: &TaskReader<'_>, config: &Config) -> Result<()> {
    let (id, ticket) =
        parcel.conversation.pulled_from().context("To which chat? Name it, as in --chat slack:C0123.")?;
    let is_ours = |task: &TaskRecord| hold_of(task).is_some_and(|hold| hold.ticket == ticket);
    let task = match reader.find(&id).await {
        Err(ReadError::Task(_)) => None,
        found => Some(found?.0).filter(is_ours),
    };
    let task =
        task.with_context(|| format!("Task {id} is no longer held by this session. --chat offers it as a new one."))?;
    let workspace = inspect::read::<Session>(reader.store, &task.session.actor()).await?.workspace();
    let folder = Toolbox::new(config.tools.clone())?.base_folder(&workspace)?;
    parcel.conversation.keep_since_pull();
    let brief = parcel.pack(&format!("task {}", task.number), workspace.worktree.map(|_| folder).as_slice())?;
    let action = TaskAction::HandBack { ticket: ticket.clone(), text: brief.text, commit: brief.commit };
    tell(reader.store, &reader.authorize(&id, action).await?).await?;
    await_task(reader, &id, |task| !is_ours(task)).await?;
    Ok(writeln!(io::stdout(), "Handed back. Task {} goes on in its chat.", task.number)?)
}

impl Parcel {
    /// Shows what will be sent and, once that is confirmed, gives its commit to the workspaces of the same repository.
    fn pack(&self, receiver: &str, workspaces: &[PathBuf]) -> Result<Brief> {
        let is_same = |workspace: &Repository| self.code.iter().any(|(own, _)| own.is_same_as(workspace));
        let same = Vec::from_iter(workspaces.iter().filter_map(|folder| Repository::around(folder)).filter(is_same));
        let about_code = self.code.as_ref().map(|(_, snapshot)| describe(snapshot, !same.is_empty()));
        let mut brief = self.secrets.all(self.conversation.brief(&about_code.unwrap_or_default()))?;
        let shown = brief.text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        writeln!(io::stdout(), "{shown}\n\nThose {} kB go to {receiver}.", brief.text.len().div_ceil(1_000))?;
        if !self.is_confirmed && io::stdin().is_terminal() {
            ensure!(prompt::ask("Send them?", Some("yes"))?.to_lowercase().starts_with('y'), "Nothing was sent.");
        }
        brief.commit = self.carry(&same)?;
        Ok(brief)
    }

    fn carry(&self, workspaces: &[Repository]) -> Result<Option<Commit>> {
        let Some((own, snapshot)) = self.code.as_ref().filter(|_| !workspaces.is_empty()) else { return Ok(None) };
        workspaces.iter().try_for_each(|workspace| workspace.fetch(own, &snapshot.commit))?;
        Ok(Some(snapshot.commit.clone()))
    }
}

fn describe(Snapshot { branch, diff, left_out, .. }: &Snapshot, is_carried: bool) -> String {
    let fate = if is_carried { "Tasks have its files in their worktrees." } else { "Its files did not come along." };
    let mut parts = vec![format!("## Its code\n\nBranch {branch}. {fate}")];
    parts.extend((!left_out.is_empty()).then(|| format!("Left out, as secret or too large: {}", left_out.join(", "))));
    parts.extend((!diff.is_empty()).then(|| format!("Its uncommitted changes:\n\n{diff}")));
    parts.join("\n\n")
}
