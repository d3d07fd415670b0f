//! `baton quarantine`: the chats and sessions that are set aside, and their way out.

use std::io::{self, Write};

use anyhow::{Result, bail};
use baton_bot_core::ids::ActorId;
use baton_bot_runtime::quarantine::{self, Quarantined};

use crate::config::Config;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Have the bot drive one again, if its records can be read
    Release {
        /// As listed, or the session id that its chat was shown
        id: String,
    },
}

pub async fn run(action: Option<Action>, config: &Config) -> Result<()> {
    let store = baton_bot_store::open(&config.store).await?;
    let listed = quarantine::list(&*store).await?;
    let mut out = io::stdout();
    match action {
        None if listed.is_empty() => writeln!(out, "Nothing is in quarantine.")?,
        None => {
            for Quarantined { actor, cause } in listed {
                writeln!(out, "{actor}\n  {}", cause.as_deref().unwrap_or("the next start tries it, and says why"))?;
            }
        }
        Some(Action::Release { id }) => {
            let actor = find(&listed, &id)?;
            quarantine::release(&*store, actor).await?;
            writeln!(out, "{actor} is released. Its work goes on now, or when the bot next runs.")?;
        }
    }
    Ok(())
}

fn find<'a>(listed: &'a [Quarantined], id: &str) -> Result<&'a ActorId> {
    let is_meant =
        |actor: &&ActorId| actor.as_str() == id || actor.session().is_some_and(|session| session.short() == id);
    let meant: Vec<_> = listed.iter().map(|entry| &entry.actor).filter(is_meant).collect();
    match meant[..] {
        [actor] => Ok(actor),
        [] => bail!("{id} is not in quarantine. `baton quarantine` lists what is"),
        _ => bail!("{id} names several sessions. Give the whole id, as `baton quarantine` lists it"),
    }
}
