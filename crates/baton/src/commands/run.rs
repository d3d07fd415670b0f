//! `baton run`: serves the configured platforms.

use std::net::SocketAddr;

use anyhow::{Context, Result, bail};
use baton_bot_api::Api;
use baton_bot_dashboard::Server;
use baton_bot_runtime::Role;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tracing::level_filters::LevelFilter;

use crate::config::{Config, Source};
use crate::logging::Log;
use crate::signals::Stop;
use crate::wiring::{self, Bot};

#[derive(clap::Args)]
pub struct Options {
    /// A gateway only receives and stores; a worker does all the rest
    #[arg(long, env = "BATON_ROLE", default_value = "all", value_parser = roles())]
    role: Role,
    /// Serve the dashboard on this loopback address, and print its link
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "127.0.0.1:7780")]
    dashboard: Option<SocketAddr>,
    /// How the log on stderr is written [env: BATON_LOG_FORMAT] [default: text]
    #[arg(long, value_name = "FORMAT", value_parser = ["text", "json"])]
    log_format: Option<String>,
}

fn roles() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(["all", "gateway", "worker"]).map(|name| match name.as_str() {
        "gateway" => Role::Gateway,
        "worker" => Role::Worker,
        _ => Role::All,
    })
}

pub async fn run(options: Options, mut source: Source, mut config: Config, may_install: bool) -> Result<()> {
    if config.bots.is_empty() {
        let fix = "set TELEGRAM_BOT_TOKEN, DISCORD_BOT_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN";
        let fix = if source.path.is_some() { "add [telegram], [discord] or [slack]" } else { fix };
        return Err(source.error(vec![(0, format!("there is no platform to serve: {fix}"))]).into());
    }
    let mut stop = Stop::listen()?;
    let hangups = signal(SignalKind::hangup())?;
    if let Some(format) = options.log_format {
        source.environment.set("BATON_LOG_FORMAT", format);
    }
    let log = Log::to(std::io::stderr());
    log.install(LevelFilter::INFO, &source.environment)?;
    let platforms = config.bots.iter().map(|bot| bot.id().as_str()).collect::<Vec<_>>().join(", ");
    let starting = async {
        wiring::prepare(&mut config, &source.environment, may_install).await?;
        Bot::start(config, options.role, log).await
    };
    let Some(mut bot) = stop.unless_asked(starting).await.transpose()? else { return Ok(()) };
    tracing::info!("serving {platforms}");
    let runtime = bot.runtime.clone();
    // Kept through the shutdown, so that `/readyz` says why.
    let mut _servers = Vec::new();
    let mut programs = JoinSet::new();
    let serving = async {
        admit_programs(&bot, &mut programs).await?;
        _servers = listen(&bot, options.dashboard).await?;
        runtime.unless_halted(serve(&mut bot, &source, hangups)).await?
    };
    let outcome = stop.unless_asked(serving).await;
    stop.unless_asked(bot.shutdown()).await;
    outcome.unwrap_or(Ok(()))
}

async fn serve(bot: &mut Bot, source: &Source, mut hangups: Signal) -> Result<()> {
    if let Some(code) = bot.runtime.offer_ownership().await {
        println!(
            "Nobody is let in yet. To become the admin within an hour, send this code to the bot in a direct chat: {code}"
        );
    }
    loop {
        tokio::select! {
            _ = bot.runtime.receivers_ended() => bail!("no platform is left to serve: the log above says why"),
            _ = hangups.recv() => match reload(bot, source).await {
                Ok(()) => tracing::info!("reloaded the config"),
                Err(error) => tracing::error!("the old config stays in force: {error:#}"),
            },
        }
    }
}

async fn listen(bot: &Bot, dashboard: Option<SocketAddr>) -> Result<Vec<Server>> {
    let mut servers = Vec::new();
    if let Some(address) = bot.config.http {
        let probes = Server::probes(address, bot.runtime.clone()).await?;
        tracing::info!("probes and metrics are at {}", probes.url);
        servers.push(probes);
    }
    if let Some(address) = dashboard {
        let dashboard = Server::dashboard(address, bot.runtime.clone(), bot.store.clone()).await?;
        // Not in the log, as whoever opens it first is signed in.
        println!("The dashboard is at {}", dashboard.url);
        servers.push(dashboard);
    }
    Ok(servers)
}

async fn admit_programs(bot: &Bot, tasks: &mut JoinSet<()>) -> Result<()> {
    let Some(address) = bot.config.api.listen else { return Ok(()) };
    let server = baton_bot_wire::server::Server::bind(address).await;
    let server = server.with_context(|| format!("the API cannot listen on {address}"))?;
    tracing::info!("the API is at http://{}", server.address()?);
    let api = Api::new(bot.runtime.door.clone(), bot.api_setup.clone());
    let dashboard = baton_bot_dashboard::for_people(bot.runtime.clone(), bot.store.clone());
    let serving = baton_bot_api::serve(server, api.clone(), dashboard);
    tasks.spawn(async move { match serving.await {} });
    tasks.spawn(async move { baton_bot_api::redeliver(&api).await });
    Ok(())
}

async fn reload(bot: &mut Bot, source: &Source) -> Result<()> {
    bot.reload(Config::read(&source.find_again()?)?).await
}
