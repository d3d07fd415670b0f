//! `baton push`: a session goes to a chat, or back to the task that it was pulled from.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use baton_bot_api::Client;
use baton_bot_api::operations::{Code, FindCommits, HandBack, MAX_PACK_BYTES, PushSession};
use baton_bot_core::brief::Brief;
use baton_bot_core::secrets::{self, Redactor};
use baton_bot_core::session_files::Conversation;
use baton_bot_core::text;

use super::git::{Repository, Snapshot};
use super::{reach_task, sessions};
use crate::client::{Destination, remote};
use crate::config::{Config, Environment};
use crate::prompt;

const ATTACHED_DIFF_BYTES: usize = 1_000_000;
const ONLY_STORED: &str = "It is stored, and no bot has taken it up yet.";

#[derive(clap::Args)]
pub struct Options {
    /// A session's .jsonl file [default: the newest of this folder]
    file: Option<PathBuf>,
    // Without --chat, a pulled session goes back to its task.
    #[command(flatten)]
    to: Destination,
}

/// A session with the checkout that it worked in.
struct Parcel {
    conversation: Conversation,
    checkout: Option<(Repository, Snapshot)>,
    secrets: Redactor,
    is_confirmed: bool,
}

pub async fn run(options: Options, config: impl Fn() -> Result<Config>, is_confirmed: bool) -> Result<()> {
    let path = options.file.map_or_else(|| sessions::newest(&std::env::current_dir()?), Ok)?;
    let conversation = sessions::read(&path)?;
    // Elsewhere the bot masks its own secrets, as they arrive.
    let secrets = Redactor::new(match remote()? {
        Some(_) => Vec::from_iter(Environment::of_process().get("BATON_TOKEN").map(str::to_owned)),
        None => config()?.secrets,
    });
    let repository = conversation.folder.as_ref().and_then(|folder| Repository::around(Path::new(folder)));
    let checkout = repository.map(|found| found.snapshot(&secrets).map(|snapshot| (found, snapshot))).transpose()?;
    let parcel = Parcel { conversation, checkout, secrets, is_confirmed };
    let said = match parcel.conversation.pulled_from().filter(|_| options.to.chat.is_none()) {
        Some((task, ticket)) => {
            let (client, id) = reach_task(task.as_str(), config).await?;
            hand_back(parcel, &client, id, ticket).await?
        }
        None => offer(parcel, &options.to.connect(config).await?, options.to.chat).await?,
    };
    Ok(writeln!(io::stdout(), "{said}")?)
}

async fn offer(parcel: Parcel, client: &Client, chat: Option<String>) -> Result<String> {
    let receiver = chat.clone().unwrap_or("the token's first chat".into());
    let among = FindCommits { chat: chat.clone(), ..FindCommits::default() };
    let (Brief { purpose, text, .. }, code) = parcel.pack(client, among, &receiver).await?;
    let diff = parcel.checkout.as_ref().map_or("", |(_, snapshot)| &snapshot.diff);
    let diff = secrets::scrub(&text::clip(&parcel.secrets.text(diff), ATTACHED_DIFF_BYTES));
    let request = PushSession { from: parcel.conversation.agent.to_string(), purpose, text, diff, code, chat };
    Ok(if client.call(request, None).await?.is_done { "Pushed. The chat is offered it." } else { ONLY_STORED }.into())
}

async fn hand_back(mut parcel: Parcel, client: &Client, id: String, ticket: String) -> Result<String> {
    parcel.conversation.keep_since_pull();
    let among = FindCommits { task: Some(id.clone()), ..FindCommits::default() };
    let (Brief { text, .. }, code) = parcel.pack(client, among, &format!("task {id}")).await?;
    let outcome = client.call(HandBack { id, ticket, text, code }, None).await?;
    let number = text::line(&outcome.value.number.unwrap_or_default(), 20);
    Ok(if outcome.is_done { format!("Handed back. Task {number} goes on in its chat.") } else { ONLY_STORED.into() })
}

impl Parcel {
    /// Shows what will be sent, and has that confirmed.
    async fn pack(&self, client: &Client, among: FindCommits, receiver: &str) -> Result<(Brief, Option<Code>)> {
        let code = self.code(client, among).await?;
        let about_code = self.checkout.as_ref().map(|(_, snapshot)| describe(snapshot, code.is_some()));
        let brief = self.secrets.all(self.conversation.brief(&about_code.unwrap_or_default()))?;
        let shown = brief.text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        writeln!(io::stdout(), "{shown}\n\nThose {} kB go to {receiver}.", brief.text.len().div_ceil(1_000))?;
        if !self.is_confirmed && io::stdin().is_terminal() {
            ensure!(prompt::ask("Send them?", Some("yes"))?.to_lowercase().starts_with('y'), "Nothing was sent.");
        }
        Ok((brief, code))
    }

    /// `None` unless a workspace is the same repository.
    async fn code(&self, client: &Client, among: FindCommits) -> Result<Option<Code>> {
        let Some((own, snapshot)) = &self.checkout else { return Ok(None) };
        let commits = own.some_commits()?;
        let mut known = client.call(FindCommits { commits: commits.clone(), ..among }, None).await?.value.commits;
        known.retain(|commit| commits.contains(commit));
        if known.is_empty() {
            return Ok(None);
        }
        let pack = own.pack(&snapshot.commit, &known)?;
        ensure!(
            pack.len() <= MAX_PACK_BYTES || !matches!(client, Client::Remote { .. }),
            "Nothing was sent: the bot's workspace lacks {:.1} MB of your commits and changes, and the limit is {} MB. \
             Bring the workspace up to date with `git fetch`, or leave large files out.",
            pack.len() as f64 / 1e6,
            MAX_PACK_BYTES / 1_000_000
        );
        Ok(Some(Code::new(&snapshot.commit, known, &pack)))
    }
}

fn describe(Snapshot { branch, diff, left_out, .. }: &Snapshot, is_carried: bool) -> String {
    let fate = if is_carried { "Tasks have its files in their worktrees." } else { "Its files did not come along." };
    let mut parts = vec![format!("## Its code\n\nBranch {branch}. {fate}")];
    parts.extend((!left_out.is_empty()).then(|| format!("Left out, as secret or too large: {}", left_out.join(", "))));
    parts.extend((!diff.is_empty()).then(|| format!("Its uncommitted changes:\n\n{diff}")));
    parts.join("\n\n")
}
