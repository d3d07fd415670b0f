//! What all parts of one run share: the stage, the dice, and a record of what happened.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use baton_bot_core::ids::{ActorId, ModelName, ProfileName, ReplicaId};
use baton_bot_core::settings::GatewayMode;
use tokio::time::Instant;

use super::Sabotage;
use crate::lock;
use crate::stage::{SECRET, Stage, usual_settings};

pub struct World {
    pub stage: Stage,
    pub sabotage: Option<Sabotage>,
    /// Multiplies the odds of every fault. In some runs it is 0.
    severity: u64,
    calm: AtomicBool,
    began: Instant,
    dice: Mutex<fastrand::Rng>,
    facts: Mutex<Facts>,
}

#[derive(Default)]
pub struct Facts {
    pub chat: Vec<String>,
    pub broken: Vec<String>,
    pub faults: BTreeSet<String>,
    pub deaths: usize,
    /// In the order in which the store took them.
    pub events: Vec<(ActorId, String)>,
    pub commits: BTreeSet<u64>,
    pub holders: BTreeMap<ActorId, ReplicaId>,
    /// Each request that a model has answered, with the tags of its answers.
    pub answered: BTreeMap<String, Vec<String>>,
    pub committed_replies: BTreeSet<String>,
    /// The tags of the calls with an effect that have begun.
    pub ran: BTreeSet<String>,
    pub store_away_until: Option<Instant>,
    pub platforms_away_until: Option<Instant>,
    /// The kinds of actor that a replica has taken up from a snapshot and later events.
    pub restored_from_snapshots: BTreeSet<String>,
    pub jobs: usize,
    last_tag: u64,
    last_stir: Option<Instant>,
}

impl World {
    pub fn new(seed: u64, sabotage: Option<Sabotage>) -> Arc<World> {
        let (mut dice, mut settings) = (fastrand::Rng::with_seed(seed), usual_settings());
        let mode = [GatewayMode::Auto, GatewayMode::Post, GatewayMode::Wait][dice.u8(..3) as usize];
        let delegation = &mut settings.delegation;
        (delegation.gateway_mode, delegation.max_spawn_depth) = (mode, 2);
        (delegation.max_concurrent_children, delegation.worktree_isolation) = (4, dice.bool());
        delegation.fallbacks.extend(dice.bool().then(|| ModelName::new("deep")));
        settings.limits.approval_timeout = Duration::from_secs(20);
        settings.profiles.insert(ProfileName::initial(), settings.profiles[&ProfileName::new("dev")].clone());
        let stage = Stage { snapshot_after_bytes: [300, 2_000, 32_000][dice.u8(..3) as usize], ..Stage::new(settings) };
        *lock(&stage.disk.delay) = Duration::from_millis([0, 0, 5, 300][dice.u8(..4) as usize]);
        let world = World {
            stage,
            sabotage,
            severity: [0, 1, 1, 2, 2, 4, 4, 8][dice.u8(..8) as usize],
            calm: AtomicBool::new(false),
            began: Instant::now(),
            dice: Mutex::new(dice),
            facts: Mutex::default(),
        };
        world.note(format_args!("-- mode {mode:?}, severity {}", world.severity));
        Arc::new(world)
    }

    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        lock(&self.facts)
    }

    pub fn draw(&self, range: Range<u64>) -> u64 {
        lock(&self.dice).u64(range)
    }

    pub fn span(&self, milliseconds: Range<u64>) -> Duration {
        Duration::from_millis(self.draw(milliseconds))
    }

    pub fn pick<'a, T>(&self, choices: &'a [T]) -> &'a T {
        &choices[self.draw(0..choices.len() as u64) as usize]
    }

    /// Whether a fault strikes now. At severity 1, it does once in `odds` times.
    pub fn strikes(&self, odds: u64) -> bool {
        !self.is_calm() && self.draw(0..odds) < self.severity
    }

    pub fn is_calm(&self) -> bool {
        self.calm.load(Ordering::Relaxed)
    }

    pub fn calm_down(&self) {
        self.calm.store(true, Ordering::Relaxed);
        self.note("-- no more faults");
    }

    pub fn tag(&self, kind: &str) -> String {
        let mut facts = self.facts();
        facts.last_tag += 1;
        format!("{kind}{}", facts.last_tag)
    }

    /// Adds a line to the chat that a failure prints.
    pub fn note(&self, line: impl Display) {
        self.stir();
        self.facts().chat.push(format!("{:8.3} {line}", self.began.elapsed().as_secs_f64()));
    }

    pub fn fault(&self, victim: impl Display, kind: String) {
        self.note(format_args!("-- {victim}: {kind}"));
        self.facts().faults.insert(kind);
    }

    pub fn stir(&self) {
        self.facts().last_stir = Some(Instant::now());
    }

    pub fn quiet_for(&self) -> Duration {
        self.facts().last_stir.unwrap_or(self.began).elapsed()
    }

    pub fn require(&self, kept: bool, otherwise: impl FnOnce() -> String) {
        if !kept {
            let broken = otherwise();
            self.note(format_args!("!! {broken}"));
            self.facts().broken.push(broken);
        }
    }

    pub fn require_no_secret(&self, text: &str, within: &str) {
        self.require(!text.contains(SECRET), || format!("the secret is in {within}: {text:.200}"));
    }
}

pub fn lasts(until: Option<Instant>) -> bool {
    until.is_some_and(|until| until > Instant::now())
}

/// The tags of one kind in a text. Each kind has one of the letters i, l, o and u, which no random id has.
pub fn tags<'a>(kind: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(kind).filter_map(move |(at, _)| {
        let digits = text[at + kind.len()..].bytes().take_while(u8::is_ascii_digit).count();
        (digits > 0).then(|| &text[at..at + kind.len() + digits])
    })
}
