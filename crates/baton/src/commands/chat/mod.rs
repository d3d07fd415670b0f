//! `baton chat`: the same product in the terminal.

mod files;
mod project;

use std::io::{self, BufReader, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use baton_bot_core::agent::Agent;
use baton_bot_core::ids::{ProfileName, digest};
use baton_bot_core::place::Place;
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::session::Session;
use baton_bot_core::settings::{Platform, Presence};
use baton_bot_runtime::{Halted, Role, Settled, inspect};
use baton_bot_terminal::{Format, Input, Lines, Screen, Seat};
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use self::project::Project;
use crate::config::{Config, Source, suggestion};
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
    /// Send a file with the first message; `-` is stdin, with -q. May be repeated
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// Talk to this profile, in a conversation of its own
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Work on this folder, without being asked
    #[arg(long, value_name = "PATH")]
    workspace: Option<PathBuf>,
    /// Print one JSON object for each message
    #[arg(long)]
    json: bool,
    /// Go line by line in a terminal too, as suits a screen reader
    #[arg(long, conflicts_with = "json")]
    plain: bool,
}

pub async fn run(options: Options, source: &Source, mut config: Config, may_install: bool) -> Result<ExitCode> {
    ensure!(options.query.as_ref().is_none_or(|text| !text.trim().is_empty()), "-q needs something to ask");
    let reads_stdin = options.file.iter().any(|path| files::is_stdin(path));
    ensure!(!reads_stdin || options.query.is_some(), "`--file -` takes all of stdin, so ask with -q");
    let profile = known_profile(options.profile.as_deref(), &config)?;
    let files = files::read(&options.file, config.settings.limits.file_bytes)?;
    let interactive =
        options.query.is_none() && !options.json && io::stdin().is_terminal() && io::stdout().is_terminal();
    let project = match &options.workspace {
        Some(folder) => project::named(&mut config, source, &profile, folder)
            .with_context(|| format!("--workspace {}", folder.display()))?,
        None if interactive => project::offer(&mut config, source, &profile)?,
        None => Project::None,
    };
    let environment = &source.environment;
    // Whoever leaves a terminal does not want to wait.
    config.settings.limits.shutdown = Duration::from_secs(2);
    wiring::prepare(&mut config, environment, may_install).await?;
    let one_shot = options.query.is_some();
    let platform = Platform {
        one_shot,
        profile: Some(profile.clone()),
        project: project.register(&config.data_dir)?,
        presence: if one_shot { Presence::Steady } else { Presence::Open },
        ..baton_bot_terminal::platform()
    };
    config.settings.platforms.insert(baton_bot_terminal::platform_id(), platform);
    let log = if interactive { Log::to_file(&config.data_dir.join("chat.log"))? } else { Log::to(io::stderr()) };
    log.install(if interactive { LevelFilter::INFO } else { LevelFilter::WARN }, environment)?;
    let seat = |id: &str| Seat::new(id).with_name(environment.get("USER")).with_files(files);
    if let Some(text) = options.query {
        let seat = seat(&format!("{:016x}", identity::random()?));
        return ask(text, options.json, &seat, config, log).await;
    }
    let identity = Identity::claim(&config.data_dir, "terminal")?;
    let seat = seat(&seat_id(&identity, &profile, &project));
    if !interactive {
        in_lines(if options.json { Format::Json } else { Format::Text }, &seat, config, log).await?;
    } else if options.plain || !Screen::is_possible() || environment.get("TERM") == Some("dumb") {
        project.notice().inspect(|notice| eprintln!("{notice}"));
        eprintln!(
            "/help lists the commands. Ctrl+D leaves once all work is done; Ctrl+C leaves it for the next start."
        );
        in_lines(Format::Prompted, &seat, config, log).await?;
        eprintln!();
    } else {
        on_screen(environment.get("NO_COLOR").is_none(), &project, &seat, config, log).await?;
    }
    Ok(ExitCode::SUCCESS)
}

fn known_profile(name: Option<&str>, config: &Config) -> Result<ProfileName> {
    let profile = name.map_or_else(ProfileName::initial, ProfileName::new);
    let known = &config.settings.profiles;
    let advice = || suggestion(profile.as_str(), known.keys().map(ProfileName::as_str));
    ensure!(known.contains_key(&profile), "There is no profile `{profile}`. {}", advice());
    Ok(profile)
}

/// Each profile and project has a conversation of its own, so that no conversation resumes in another folder.
fn seat_id(identity: &Identity, profile: &ProfileName, project: &Project) -> String {
    match project.folder() {
        None if *profile == ProfileName::initial() => identity.id.clone(),
        folder => {
            format!("{}-{:.12}", identity.id, digest(&format!("{profile} {}", folder.unwrap_or("".as_ref()).display())))
        }
    }
}

async fn in_lines(format: Format, seat: &Seat, config: Config, log: Log) -> Result<()> {
    let input = Input::lines(BufReader::new(io::stdin()));
    serve(Arc::new(Lines::new(seat.clone(), input, tokio::io::stdout(), format)), seat, config, log).await.map(drop)
}

async fn on_screen(colour: bool, project: &Project, seat: &Seat, config: Config, log: Log) -> Result<()> {
    let screen = Screen::new(seat.clone());
    let bot = Bot::start(Config { bots: vec![screen.clone()], ..config }, Role::All, log).await?;
    // Left to themselves, these would end the process with the terminal still raw.
    let mut stop = Stop::listen()?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut quit = signal(SignalKind::quit())?;
    let roster = StoredRoster { bot: &bot, place: &seat.place };
    let notices = Vec::from_iter([model_notice(&bot, seat).await].into_iter().chain(project.notice()));
    let tty = screen.open(notices.join("\n\n"), colour)?;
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
    let agent = current_agent(bot, seat).await.unwrap_or_else(|| Agent::initial_in(&seat.place, settings));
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
async fn ask(text: String, json: bool, seat: &Seat, config: Config, log: Log) -> Result<ExitCode> {
    let terminal = Arc::new(Lines::one_shot(seat.clone(), text));
    let settled = serve(terminal.clone(), seat, config, log).await?;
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
    bot.runtime.reopen(&seat.place);
    let work = async {
        bot.runtime.receivers_ended().await;
        bot.runtime.settled(&seat.place).await
    };
    bot.runtime.unless_halted(work).await
}
