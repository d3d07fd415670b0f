//! The command line. Each subcommand has a file.

mod agents;
mod archive;
mod chat;
mod check;
mod delegate;
mod doctor;
mod init;
mod laptop;
mod logs;
mod mcp;
mod quarantine;
mod routes;
mod run;
mod users;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::config::{Config, Environment, Source, schema};

/// Run AI agents from Telegram, Discord, Slack and the terminal: delegate work and hand it off
#[derive(Parser)]
#[command(name = "baton", version)]
pub struct CommandLine {
    /// The config file [default: ./baton.toml once you agree, then ~/.config/baton/baton.toml]
    #[arg(long, global = true, env = "BATON_CONFIG", value_name = "PATH")]
    config: Option<PathBuf>,
    /// Install Ollama without asking, if there is no other model
    #[arg(long, short, global = true)]
    yes: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Set up a model and a platform, try both, and pair the owner
    Init(init::Options),
    /// Try the tokens, models, store, sandbox and MCP servers; exit 1 if any fails
    Doctor,
    /// Serve every configured platform until SIGINT or SIGTERM
    Run(run::Options),
    /// Chat in the terminal (the default)
    Chat(chat::Options),
    /// List the tasks of every chat
    Agents(agents::Options),
    /// Start a task in a chat, and print its id. With BATON_URL and BATON_TOKEN it needs no config
    Delegate(delegate::Options),
    /// Post a message in a chat. With BATON_URL and BATON_TOKEN it needs no config
    Send(delegate::SendOptions),
    /// Print a child's log
    Logs(logs::Options),
    /// Offer a chat this folder's Claude Code or Codex session, or hand a pulled task back
    Push(laptop::push::Options),
    /// Pause a task, and go on with it in Claude Code or Codex
    Pull(laptop::pull::Options),
    /// Let in the stranger who was given this code
    Pair { code: String },
    /// List who is let in, or revoke
    Users {
        #[command(subcommand)]
        action: Option<users::Action>,
    },
    /// List the chats and sessions that are set aside over a fault, or release one
    Quarantine {
        #[command(subcommand)]
        action: Option<quarantine::Action>,
    },
    /// Work with the config file
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Set up how work is delegated
    #[command(subcommand)]
    Delegation(DelegationCommand),
    /// Work with MCP servers
    #[command(subcommand)]
    Mcp(mcp::Action),
    /// Copy the SQLite store to a new file, even while the bot runs
    Backup { path: PathBuf },
    /// Write everything stored to stdout, as JSON Lines
    Export,
    /// Read an export from stdin into an empty store
    Import,
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum ConfigCommand {
    /// Exit 0 if the config is good, or 2 with file, line and cause
    Check,
    /// Print the JSON Schema of the config, for editors
    Schema,
}

#[derive(Subcommand)]
enum DelegationCommand {
    /// List, add, edit and remove routes, keeping the file's comments
    Config {
        #[command(subcommand)]
        action: Option<routes::Action>,
    },
}

impl CommandLine {
    pub async fn run(self) -> Result<ExitCode> {
        // Only for commands that need it: shells and editors run the others in any folder.
        let load = || -> Result<(Source, Config)> {
            let source = Source::find(self.config.as_deref(), Environment::of_process())?;
            let config = Config::read(&source)?;
            Ok((source, config))
        };
        let config = || load().map(|(_, config)| config);
        match self.command.unwrap_or(Command::Chat(chat::Options::default())) {
            Command::Init(options) => init::run(options, self.config.as_deref(), self.yes).await?,
            Command::Doctor => {
                let (source, config) = load()?;
                return doctor::run(&source, config).await;
            }
            Command::Run(options) => {
                let (source, config) = load()?;
                run::run(options, source, config, self.yes).await?;
            }
            Command::Chat(options) => {
                let (source, config) = load()?;
                return chat::run(options, &source, config, self.yes).await;
            }
            Command::Agents(options) => match crate::client::remote()? {
                Some(client) => agents::run_remotely(options, &client).await?,
                None => agents::run(options, &config()?).await?,
            },
            Command::Delegate(options) => return delegate::run(options, config).await,
            Command::Send(options) => delegate::send(options, config).await?,
            Command::Logs(options) => logs::run(options, &config()?).await?,
            Command::Push(options) => laptop::push::run(options, config, self.yes).await?,
            Command::Pull(options) => laptop::pull::run(options, config).await?,
            Command::Pair { code } => users::pair(&code, &config()?).await?,
            Command::Users { action } => users::run(action, &config()?).await?,
            Command::Quarantine { action } => quarantine::run(action, &config()?).await?,
            Command::Config(ConfigCommand::Check) => {
                let (source, config) = load()?;
                check::run(&source, &config)?;
            }
            Command::Config(ConfigCommand::Schema) => std::io::stdout().write_all(schema::json().as_bytes())?,
            Command::Delegation(DelegationCommand::Config { action }) => {
                let (source, config) = load()?;
                routes::run(action, &source, &config)?;
            }
            Command::Mcp(action) => mcp::run(action, &config()?).await?,
            Command::Backup { path } => archive::back_up(&config()?, &path)?,
            Command::Export => archive::export(&config()?).await?,
            Command::Import => archive::import(&config()?).await?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut CommandLine::command(), "baton", &mut script);
                std::io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
