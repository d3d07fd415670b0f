//! `baton chat`: the same product in the terminal.

use std::io::{self, BufReader, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use baton_bot_core::agent::Agent;
use baton_bot_core::place::Place;
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::session::Session;
use baton_bot_runtime::{Halted, Role, Settled, inspect};
use baton_bot_terminal::{Format, Input, Lines, Screen, Seat};
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use crate::config::{Config, Source};
use crate::identity::{self, Identity};
use crate::local;
use crate::logging::Log;
use crate::roster::StoredRoster;
use crate::signals::Stop;
use crate::wiring::{self, Bot};

/// What a shell reports for Ctrl+C.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args, Default)]
pub struct Options {
    /// Ask one thing, wait for all the work that it starts, and print the answer
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
    /// Print one JSON object for each message
    #[arg(long)]
    json: bool,
    /// Go line by line in a terminal too, as suits a screen reader
    #[arg(long, conflicts_with = "json")]
    plain: bool,
}

pub async fn run(options: Options, source: &Source, mut config: Config, may_install: bool) -> Result<ExitCode> {
    ensure!(options.query.as_ref().is_none_or(|text| !text.trim().is_empty()), "-q needs something to ask");
    let environment = &source.environment;
    // Whoever leaves a terminal does not want to wait.
    config.settings.limits.shutdown = Duration::from_secs(2);
    wiring::prepare(&mut config, environment, may_install).await?;
    let interactive =
        options.query.is_none() && !options.json && io::stdin().is_terminal() && io::stdout().is_terminal();
    let log = if interactive { Log::to_file(&config.data_dir.join("chat.log"))? } else { Log::to(io::stderr()) };
    log.install(if interactive { LevelFilter::INFO } else { LevelFilter::WARN }, environment)?;
    if let Some(text) = options.query {
        return ask(text, options.json, config, log).await;
    }
    let identity = Identity::claim(&config.data_dir, "terminal")?;
    let seat = Seat::new(&identity.id);
    if !interactive {
        in_lines(if options.json { Format::Json } else { Format::Text }, &seat, config, log).await?;
    } else if options.plain || !Screen::is_possible() || environment.get("TERM") == Some("dumb") {
        eprintln!(
            "/help lists the commands. Ctrl+D leaves once all work is done; Ctrl+C leaves it for the next start."
        );
        in_lines(Format::Prompted, &seat, config, log).await?;
        eprintln!();
    } else {
        on_screen(environment.get("NO_COLOR").is_none(), &seat, config, log).await?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn in_lines(format: Format, seat: &Seat, config: Config, log: Log) -> Result<()> {
    let input = Input::lines(BufReader::new(io::stdin()));
    serve(Arc::new(Lines::new(seat.clone(), input, tokio::io::stdout(), format)), seat, config, log).await.map(drop)
}

async fn on_screen(colour: bool, seat: &Seat, config: Config, log: Log) -> Result<()> {
    let screen = Screen::new(seat.clone());
    let bot = Bot::start(Config { bots: vec![screen.clone()], ..config }, Role::All, log).await?;
    // Left to themselves, these would end the process with the terminal still raw.
    let mut stop = Stop::listen()?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut quit = signal(SignalKind::quit())?;
    let roster = StoredRoster { bot: &bot, place: &seat.place };
    let tty = screen.open(model_notice(&bot, seat).await, colour)?;
    let ended = tokio::select! {
        ended = stop.unless_asked(finished(&bot, seat)) => ended,
        () = screen.follow(&roster) => None,
        _ = hangup.recv() => None,
        _ = quit.recv() => None,
    };
    drop(tty);
    stop.unless_asked(bot.shutdown()).await;
    // After a hang-up there is nowhere to write.
    let _ = io::stdout().write_all(screen.transcript().as_bytes());
    ended.transpose()?;
    Ok(())
}

/// Names the model that will answer. What was printed while finding it lies hidden behind the screen.
async fn model_notice(bot: &Bot, seat: &Seat) -> String {
    let settings = &bot.config.settings;
    let agent = current_agent(bot, seat).await.unwrap_or_else(|| Agent::initial(settings));
    if settings.profiles.get(&agent.profile).is_some_and(|profile| profile.outside) {
        return format!("Talking to the outside agent `{}`.", agent.profile);
    }
    let Some(model) = bot.config.models.get(&agent.model) else { return String::new() };
    format!("Model: `{}`. {}", model.id, local::warning(model).unwrap_or_default())
}

/// That of the conversation that goes on from an earlier run, unless its model has left the config.
async fn current_agent(bot: &Bot, seat: &Seat) -> Option<Agent> {
    let place = inspect::read::<Place>(&*bot.store, &seat.place.actor()).await.ok()?;
    let session = inspect::read::<Session>(&*bot.store, &place.current?.session.actor()).await.ok()?;
    Some(session.agent).filter(|agent| bot.config.models.contains_key(&agent.model))
}

/// Only the answer goes to stdout, and what was said on the way to it to stderr. JSON has both, in order.
async fn ask(text: String, json: bool, mut config: Config, log: Log) -> Result<ExitCode> {
    config.settings.platforms.insert(baton_bot_terminal::platform_id(), baton_bot_terminal::platform(true));
    let seat = Seat::new(&format!("{:016x}", identity::random()?));
    let terminal = Arc::new(Lines::one_shot(seat.clone(), text));
    let settled = serve(terminal.clone(), &seat, config, log).await?;
    let said = terminal.kept().await;
    let answers = settled.iter().flat_map(|settled| &settled.answers);
    let mut answers: Vec<_> = answers.flat_map(|answer| terminal.render(answer)).map(|part| part.markup).collect();
    let succeeded = settled.as_ref().is_some_and(|settled| !settled.failed);
    if answers.is_empty() && succeeded {
        // A command's reply is no answer of a model's, but is what was asked for.
        answers.extend(said.last().map(ToString::to_string));
    }
    if json {
        said.iter().try_for_each(|message| writeln!(io::stdout(), "{}", message.json()))?;
    } else {
        let asides = said.iter().map(ToString::to_string).filter(|message| !answers.contains(message));
        asides.for_each(|message| eprintln!("{message}"));
        if !answers.is_empty() {
            writeln!(io::stdout(), "{}", answers.join("\n\n"))?;
        }
    }
    Ok(match settled {
        None => ExitCode::from(INTERRUPTED),
        Some(_) if succeeded && !answers.is_empty() => ExitCode::SUCCESS,
        Some(_) => ExitCode::FAILURE,
    })
}

/// `None`: a signal came before all was [`finished`].
async fn serve(terminal: Arc<Lines>, seat: &Seat, config: Config, log: Log) -> Result<Option<Settled>> {
    let bot = Bot::start(Config { bots: vec![terminal], ..config }, Role::All, log).await?;
    let mut stop = Stop::listen()?;
    let settled = stop.unless_asked(finished(&bot, seat)).await;
    stop.unless_asked(bot.shutdown()).await;
    Ok(settled.transpose()?)
}

/// Waits until the input has ended and all its work is done.
async fn finished(bot: &Bot, seat: &Seat) -> Result<Settled, Halted> {
    let work = async {
        bot.runtime.receivers_ended().await;
        bot.runtime.settled(&seat.place).await
    };
    bot.runtime.unless_halted(work).await
}
