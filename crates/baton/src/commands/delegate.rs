//! `baton delegate` and `baton send`: a script's ways into a chat.

use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use baton_bot_api::operations::{Delegate, GetTask, PostMessage};
use baton_bot_api::{Client, State, Task};
use baton_bot_core::encoding::{self, UTF_8};

use crate::client::Destination;
use crate::config::Config;
use crate::identity;

/// Less than the minute after which proxies give up.
const WAIT_SECONDS: u32 = 50;
/// A wait outlasts a bot or a store that is away for this long.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);
const MAX_STDIN_BYTES: u64 = 1_000_000;
const ONLY_STORED: &str = "It is stored, and no bot has taken it up yet.";

#[derive(clap::Args)]
pub struct Options {
    /// What to do
    goal: String,
    #[command(flatten)]
    to: Destination,
    /// What it needs to know, or - to read that from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// One of the config's routes
    #[arg(long)]
    route: Option<String>,
    /// A shell command that must pass before it is done
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// The same key gives the same task, such as when a CI job is run again
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    key: Option<String>,
    /// Print its result, and exit 0 if it is done, 3 if it failed, 4 if it is incomplete and 5 if it was stopped
    #[arg(long)]
    wait: bool,
}

#[derive(clap::Args)]
pub struct SendOptions {
    /// Markdown, or - to read it from stdin
    text: String,
    #[command(flatten)]
    to: Destination,
}

fn or_stdin(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_STDIN_BYTES + 1).read_to_end(&mut bytes)?;
    anyhow::ensure!(bytes.len() as u64 <= MAX_STDIN_BYTES, "stdin is over the limit of {MAX_STDIN_BYTES} bytes.");
    encoding::decode(&bytes, UTF_8).intact("stdin").map_err(anyhow::Error::msg)
}

pub async fn run(options: Options, config: impl FnOnce() -> Result<Config>) -> Result<ExitCode> {
    let Options { goal, to, context, route, check, key, wait } = options;
    let client = to.connect(config).await?;
    let context = context.map(or_stdin).transpose()?;
    let request = Delegate { goal, chat: to.chat, context, route, check, ..Delegate::default() };
    let key = key.unwrap_or(format!("{:x}{:x}", identity::random()?, identity::random()?));
    let mut started = client.call(request.clone(), Some(&key)).await?;
    if !started.is_done {
        eprintln!("{ONLY_STORED}");
    }
    if !wait {
        writeln!(io::stdout(), "{}", started.value.id)?;
        return Ok(ExitCode::SUCCESS);
    }
    while !started.is_done {
        started = client.call(request.clone(), Some(&key)).await?;
    }
    eprintln!("Waiting for task {} in {}.", started.value.id, started.value.chat);
    let task = ended(&client, started.value).await?;
    writeln!(io::stdout(), "{}", task.result.unwrap_or_default())?;
    if task.state != State::Done {
        eprintln!("Its state is: {}.", task.state.name());
    }
    task.notes.iter().for_each(|note| eprintln!("{note}"));
    Ok(ExitCode::from(match task.state {
        State::Done => 0,
        State::Failed => 3,
        State::Incomplete => 4,
        _ => 5,
    }))
}

async fn ended(client: &Client, mut task: Task) -> Result<Task> {
    let mut last_heard = Instant::now();
    while !task.state.has_ended() {
        match client.call(GetTask { id: task.id.clone(), wait: Some(WAIT_SECONDS) }, None).await {
            Err(problem) if problem.passes() && last_heard.elapsed() < LONGEST_OUTAGE => {}
            outcome => {
                task = outcome.with_context(|| format!("task {} may still be running", task.id))?.value;
                last_heard = Instant::now();
            }
        }
    }
    Ok(task)
}

pub async fn send(SendOptions { text, to }: SendOptions, config: impl FnOnce() -> Result<Config>) -> Result<()> {
    let client = to.connect(config).await?;
    if !client.call(PostMessage { text: or_stdin(text)?, chat: to.chat }, None).await?.is_done {
        eprintln!("{ONLY_STORED}");
    }
    Ok(())
}
