//! `baton logs`: what one child has said and done.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use baton_bot_core::delegation::Number;
use baton_bot_core::ids::PlaceId;
use baton_bot_core::place::{Child, Place};
use baton_bot_core::ports::store::Store;
use baton_bot_core::session::Session;
use baton_bot_core::text;
use baton_bot_runtime::{inspect, log_path};

use crate::config::Config;

const POLL: Duration = Duration::from_millis(300);
const FIRST_LINE_POLLS: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    /// The child's number, such as 2.1, or its id from `baton agents`
    id: String,
    /// Go on printing until the child ends
    #[arg(long, short)]
    follow: bool,
}

pub async fn run(options: Options, config: &Config) -> Result<()> {
    let store = baton_bot_store::open(&config.store).await?;
    let (mut place, child) = choose(all_children(&*store).await?, options.id.trim())?;
    let mut running = options.follow && child.is_unfinished();
    let mut log = Log::of(&child, &config.data_dir)?;
    // A child's first lines reach the disk a moment after its start reaches the store.
    for _ in 0..FIRST_LINE_POLLS {
        if running && matches!(log, Log::Stored(_)) {
            tokio::time::sleep(POLL).await;
            log = Log::of(&child, &config.data_dir)?;
        }
    }
    log.print_more(&*store, &child).await?;
    while running {
        running = is_running(&*store, &mut place, &child).await?;
        // The last lines reach the disk a moment after the child's end reaches the store.
        tokio::time::sleep(POLL).await;
        log.print_more(&*store, &child).await?;
    }
    Ok(())
}

pub(super) async fn all_children(store: &dyn Store) -> Result<Vec<(PlaceId, Child)>> {
    let places = inspect::read_all::<Place>(store, "place/").await?.into_iter().map(|(_, place)| place);
    let roster = |place: Place| place.roster.children.into_iter().map(move |child| (place.here.clone(), child));
    Ok(places.flat_map(roster).collect())
}

/// Each place numbers its own children, so a number means the one that is running, if only one is.
pub(super) fn choose(mut children: Vec<(PlaceId, Child)>, typed: &str) -> Result<(PlaceId, Child)> {
    let number = typed.parse::<Number>().ok();
    children.retain(|(_, child)| child.session.short() == typed || Some(&child.number) == number.as_ref());
    if children.iter().any(|(_, child)| child.is_unfinished()) {
        children.retain(|(_, child)| child.is_unfinished());
    }
    let choice = |(place, child): &(PlaceId, Child)| {
        format!("\n  {}  {place}  {}", child.session.short(), text::line(&child.goal, 60))
    };
    match children.as_slice() {
        [] => bail!("There is no child {typed}. `baton agents` lists them."),
        [only] => Ok(only.clone()),
        all => bail!("Several chats have a child {typed}. Give its id:{}", String::from_iter(all.iter().map(choice))),
    }
}

/// Follows the child to another place if its session has moved.
async fn is_running(store: &dyn Store, place: &mut PlaceId, child: &Child) -> Result<bool> {
    let roster = inspect::read::<Place>(store, &place.actor()).await?.roster;
    if let Some(listed) = roster.children.iter().find(|listed| listed.session == child.session) {
        return Ok(listed.is_unfinished());
    }
    let moved = all_children(store).await?.into_iter().find(|(_, listed)| listed.session == child.session);
    Ok(moved.map(|(to, _)| *place = to).is_some())
}

enum Log {
    Live(std::fs::File),
    /// The live log is on another machine, or has been tidied away. So many messages have been printed.
    Stored(usize),
}

impl Log {
    fn of(child: &Child, data_dir: &Path) -> io::Result<Log> {
        match std::fs::File::open(log_path(data_dir, &child.batch, &child.session)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Log::Stored(0)),
            opened => opened.map(Log::Live),
        }
    }

    async fn print_more(&mut self, store: &dyn Store, child: &Child) -> Result<()> {
        match self {
            Log::Live(file) => drop(io::copy(file, &mut io::stdout())?),
            Log::Stored(printed) => {
                let context = inspect::read::<Session>(store, &child.session.actor()).await?.context;
                write!(io::stdout(), "{}", inspect::summary(context.get(*printed..).unwrap_or_default()))?;
                *printed = context.len();
            }
        }
        Ok(io::stdout().flush()?)
    }
}
