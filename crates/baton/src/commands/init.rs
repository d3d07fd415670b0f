//! `baton init`: from a bot's token to a bot that answers.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::checkup::{WORKTREES, is_repository};
use crate::config::{Config, Environment};
use crate::setup::{Draft, agents, hermes, model, pairing, platform, search};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    model: model::Flags,
    #[command(flatten)]
    platform: platform::Flags,
    #[command(flatten)]
    search: search::Flags,
    /// Do not wait for the owner's code. `baton run` prints another
    #[arg(long)]
    no_pair: bool,
    /// Convert the settings of Hermes Agent instead, and list what is left out [default: ~/.hermes]
    #[arg(long, value_name = "PATH", num_args = 0..=1, conflicts_with_all = ["model_flags", "platform_flags", "search_flags"])]
    from_hermes: Option<Option<PathBuf>>,
}

pub async fn run(options: Options, named: Option<&Path>, may_install: bool) -> Result<()> {
    let environment = Environment::of_process();
    let draft = Draft::new(named, environment.clone())?;
    let command = |name: &str| match named {
        Some(path) => format!("`baton --config {} {name}`", path.display()),
        None => format!("`baton {name}`"),
    };
    if let Some(path) = options.from_hermes {
        let usual = || environment.get("HERMES_HOME").map(PathBuf::from).or(Some(environment.home()?.join(".hermes")));
        let path = path.or_else(usual).context("HOME is not set, so name Hermes's folder")?;
        let (draft, left_out) = hermes::convert(&path, draft)?;
        suggest_worktrees(&draft.save()?);
        if !left_out.is_empty() {
            println!("\nLeft out:\n- {}", left_out.join("\n- "));
        }
        println!("\nStop Hermes, as two programs cannot share a token. Then {} tries it all.", command("doctor"));
        return Ok(());
    }
    let draft = model::add(&options.model, draft, may_install).await?;
    let draft = platform::add(&options.platform, draft).await?;
    let may_ask = !options.model.choose() && std::io::stdin().is_terminal();
    let draft = search::add(&options.search, draft, may_ask).await?;
    let config = agents::add(draft, may_ask)?.save()?;
    suggest_worktrees(&config);
    if config.bots.is_empty() {
        println!("\n{} starts a conversation.", command("chat"));
        return Ok(());
    }
    if !options.no_pair {
        pairing::pair_owner(config, &environment).await?;
    }
    println!("\n{} starts the bot. Then send it `/delegate` and a task.", command("run"));
    Ok(())
}

fn suggest_worktrees(config: &Config) {
    if config.settings.delegation.worktree_isolation {
        return;
    }
    if config.tools.profiles.values().any(is_repository) {
        println!("\nThe workspace is a git repository. {WORKTREES}");
    } else if Path::new(".git").exists() {
        println!("\nThis folder is a git repository. To work on it, make it a profile's `workspace`. {WORKTREES}");
    }
}
