//! `baton agents`: the children of every place, from outside the running bot.

use std::io::{self, Write};

use anyhow::Result;
use baton_bot_core::ids::PlaceId;
use baton_bot_core::place::{Child, Place};
use baton_bot_core::ports::store::Store;
use baton_bot_core::time::Time;
use baton_bot_core::{text, time};
use baton_bot_runtime::Clock;
use baton_bot_runtime::inspect::{self, ChildView};

use crate::config::Config;

#[derive(clap::Args)]
pub struct Options {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub async fn run(options: Options, config: &Config) -> Result<()> {
    let children = all_children(&*baton_bot_store::open(&config.store).await?).await?;
    let mut out = io::stdout().lock();
    let now = Clock::system().now();
    if options.json {
        let views: Vec<_> = children.iter().map(|(place, child)| ChildView::of(place, child, now)).collect();
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&views)?)?);
    }
    if children.is_empty() {
        writeln!(out, "No children yet. `/delegate GOAL` in a chat starts one.")?;
    }
    for roster in children.chunk_by(|one, next| one.0 == next.0) {
        writeln!(out, "{}", roster[0].0)?;
        roster.iter().try_for_each(|(_, child)| write_child(&mut out, child, now))?;
    }
    Ok(())
}

/// By place, then in the order of a tree.
pub async fn all_children(store: &dyn Store) -> Result<Vec<(PlaceId, Child)>> {
    let places = inspect::read_all::<Place>(store, "place/").await?.into_iter().map(|(_, place)| place);
    let roster = |place: Place| place.roster.children.into_iter().map(move |child| (place.here.clone(), child));
    Ok(places.flat_map(roster).collect())
}

fn write_child(out: &mut impl Write, child: &Child, now: Time) -> io::Result<()> {
    let indent = "  ".repeat(child.number.depth());
    let mut facts = vec![
        child.session.short().to_owned(),
        child.state_word().to_owned(),
        child.route.to_string(),
        time::spoken(child.elapsed(now)),
        child.spent.summary(),
    ];
    facts.extend((child.is_unfinished() && !child.activity.is_empty()).then(|| text::line(&child.activity, 45)));
    writeln!(out, "{indent}{:<4} {}\n{indent}     {}", child.number, text::line(&child.goal, 100), facts.join(" · "))
}
