//! Two or three replicas, people, models and faults, all drawn from one seed. Then the faults stop, everything
//! settles, and [`promises`] judges what happened.
//!
//! Whatever must be found again carries a tag that is used once: `line7` is a person's message, `job8` a child's goal,
//! `out9` a model's reply, `run10` a call with an effect, `tip11` a steer, `foe12` a stranger's words, `cue13` a reminder
//! and `lap14` the goal of a repeating schedule.

mod adapter;
mod cast;
mod people;
mod process;
mod promises;
mod store;
mod upsets;
mod world;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Once;
use std::time::Duration;

use tokio::time::sleep;

use self::people::People;
use self::world::World;
use crate::on_virtual_time;

/// Longer than a lease, an approval or a pause between retries: after it, nothing more will happen.
const QUIET: Duration = Duration::from_secs(25);
const TICK: Duration = Duration::from_secs(1);
const MAX_TICKS: usize = 2_000;

/// A safeguard to take away, in order to show that the simulation notices.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sabotage {
    /// The store takes a commit under any token.
    Fencing,
    /// The store takes a platform's event each time that it comes.
    EventDeduplication,
    /// The store takes a letter each time that it comes.
    LetterDeduplication,
    /// The store forgets when an actor is to be woken.
    Timers,
    /// The store keeps a journal that it was to drop.
    Erasure,
    /// Children wait for no outage.
    Patience,
    /// After a deploy, a replica's rules still have the old config.
    Deploys,
    /// The profile that is to read only has every tool.
    ToolLimits,
    /// A platform shows a thread's messages in its channel.
    Threads,
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub seed: u64,
    /// A sentence for each promise that was not kept.
    pub broken: Vec<String>,
    /// What people, models, the bot and fate did, in order.
    pub chat: Vec<String>,
    /// The kinds of fault that struck, such as `crash after send`.
    pub faults: BTreeSet<String>,
    /// The kinds of actor that a replica took up from a snapshot and later events.
    pub restored_from_snapshots: BTreeSet<String>,
    /// Every event of every actor, in the order of their commits.
    pub events: Vec<String>,
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n\nseed {}:\n- {}", self.chat.join("\n"), self.seed, self.broken.join("\n- "))
    }
}

pub fn run(seed: u64, sabotage: Option<Sabotage>) -> Run {
    let panics_before = panics_on_this_thread();
    on_virtual_time(async {
        let world = World::new(seed, sabotage);
        for replica in 0..world.draw(2..4) {
            tokio::spawn(process::supervise(world.clone(), replica));
        }
        let mut people = People::new(world.clone());
        for _ in 0..world.draw(4..13) {
            people.act();
            upsets::now_and_then(&world);
            sleep(world.span(0..3_000)).await;
            people.react();
        }
        sleep(world.span(0..10_000)).await;
        world.calm_down();
        come_to_rest(&world, &mut people).await;
        let channels = std::mem::take(&mut world.facts().channels_with_children);
        if !channels.is_empty() {
            channels.into_iter().for_each(|channel| people.say("ana", channel, "/agents"));
            come_to_rest(&world, &mut people).await;
        }
        world.require(panics_on_this_thread() == panics_before, || "something panicked".into());
        promises::check(&world, &people.said).await;
        let facts = std::mem::take(&mut *world.facts());
        let events = facts.events.into_iter().map(|(_, event)| event).collect();
        Run {
            seed,
            broken: facts.broken,
            chat: facts.chat,
            faults: facts.faults,
            restored_from_snapshots: facts.restored_from_snapshots,
            events,
        }
    })
}

async fn come_to_rest(world: &World, people: &mut People) {
    for _ in 0..MAX_TICKS {
        sleep(TICK).await;
        people.react();
        if world.quiet_for() > QUIET && !people.are_waiting() {
            return;
        }
    }
    world.require(false, || "it never came to rest, or a schedule stopped repeating".into());
}

/// The runtime survives a panic in a step or a task, so they are counted where they begin.
fn panics_on_this_thread() -> usize {
    thread_local!(static PANICS: Cell<usize> = const { Cell::new(0) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            PANICS.set(PANICS.get() + 1);
            usual(panic);
        }));
    });
    PANICS.get()
}
