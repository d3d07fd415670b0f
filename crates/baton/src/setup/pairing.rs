//! Runs the bot until its owner has sent it a code.

use std::time::Duration;

use anyhow::{Result, anyhow};
use baton_bot_core::access::{Access, Member};
use baton_bot_core::ids::ActorId;
use baton_bot_core::text;
use baton_bot_runtime::{Role, inspect};
use tracing::level_filters::LevelFilter;

use crate::config::{Config, Environment};
use crate::logging::Log;
use crate::signals::Stop;
use crate::wiring::{self, Bot};

const POLL: Duration = Duration::from_millis(200);

pub async fn pair_owner(mut config: Config, environment: &Environment) -> Result<()> {
    let log = Log::to(std::io::stderr());
    log.install(LevelFilter::WARN, environment)?;
    wiring::prepare(&mut config, environment, false).await?;
    let mut stop = Stop::listen()?;
    let bot = Bot::start(config, Role::All, log).await?;
    let paired = stop.unless_asked(async {
        let Some(code) = bot.runtime.offer_ownership().await else { return Ok(()) };
        println!("\nTo become its admin, send the bot this code in a direct chat: {code}");
        println!("Waiting for it. It lasts an hour. Ctrl+C skips this step.");
        tokio::select! {
            _ = bot.runtime.receivers_ended() => Err(anyhow!("the platform turned the bot away: the log above says why")),
            owner = owner(&bot) => {
                println!("{} is the admin.", text::line(&owner?.who.person.name, 60));
                // Lets the welcome go out.
                bot.runtime.idle().await;
                Ok(())
            }
        }
    });
    let paired = paired.await;
    stop.unless_asked(bot.shutdown()).await;
    paired.unwrap_or(Ok(()))
}

async fn owner(bot: &Bot) -> Result<Member> {
    let is_ours = |member: &Member| bot.config.bots.iter().any(|ours| ours.id().platform() == member.who.user().realm);
    loop {
        tokio::time::sleep(POLL).await;
        let access = inspect::read::<Access>(&*bot.store, &ActorId::access()).await?;
        if let Some(owner) = access.members.into_iter().find(|member| member.admin && is_ours(member)) {
            return Ok(owner);
        }
    }
}
