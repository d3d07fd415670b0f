//! What all parts of one run share: the stage, the dice, and a record of what happened.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use baton_bot_core::ids::{ActorId, AdapterId, ChatId, ModelName, PlaceId, ProfileName, ReplicaId, RouteName};
use baton_bot_core::job::Reach;
use baton_bot_core::settings::{Backend, ChatOptions, Fallback, GatewayMode, Route, Settings};
use tokio::sync::broadcast;
use tokio::time::Instant;

use super::Sabotage;
use super::upsets::READING_ROUTE;
use crate::lock;
use crate::platform::Posted;
use crate::stage::{SECRET, Stage, usual_settings};

pub struct World {
    pub stage: Stage,
    /// As the latest deploy has it.
    pub config: Mutex<Settings>,
    /// No `watch`, which wakes its receivers in a random order.
    pub deploys: broadcast::Sender<()>,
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
    /// The goals that programs have asked for.
    pub commissioned: Vec<String>,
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
    pub models_away_until: Option<Instant>,
    pub replicas_down_until: Option<Instant>,
    pub had_long_outage: bool,
    /// When each child that waits for its model last found it away.
    pub turned_away: BTreeMap<String, Instant>,
    /// The goals that were given to the profile that can only read.
    pub reading_jobs: BTreeSet<String>,
    /// The earliest that each scheduled goal or reminder may come.
    pub due: BTreeMap<String, Instant>,
    /// The latest that the bot opened.
    pub opened_thread: Option<PlaceId>,
    /// Those with a thread in which a child was started.
    pub channels_with_children: BTreeSet<PlaceId>,
    /// How many events people have sent.
    pub said: usize,
    /// A run has at most one.
    pub erasure: Option<Erasure>,
    /// For each actor that has dropped its journal, where in `events` its new one begins.
    pub erased_at: BTreeMap<ActorId, usize>,
    /// The kinds of actor that a replica has taken up from a snapshot and later events.
    pub restored_from_snapshots: BTreeSet<String>,
    pub jobs: usize,
    last_tag: u64,
    last_stir: Option<Instant>,
}

#[derive(Clone)]
pub struct Erasure {
    pub reach: Reach,
    /// Where in the events it was approved.
    pub position: usize,
    /// How many events people had sent when it said that all was erased.
    pub confirmed_after: Option<usize>,
}

fn first_config(dice: &mut fastrand::Rng, sabotage: Option<Sabotage>) -> Settings {
    let mut settings = usual_settings();
    settings.limits.approval_timeout = Duration::from_secs(20);
    settings.limits.child_approval_timeout = Duration::from_secs(20);
    if sabotage == Some(Sabotage::Patience) {
        settings.limits.outage = Duration::ZERO;
    }
    let dev = settings.profiles[&ProfileName::new("dev")].clone();
    let mut reader = dev.clone();
    reader.tools.retain(|tool| tool.read_only || sabotage == Some(Sabotage::ToolLimits));
    settings.profiles.extend([(ProfileName::initial(), dev), (ProfileName::new("reader"), reader)]);

    let delegation = &mut settings.delegation;
    delegation.gateway_mode = [GatewayMode::Auto, GatewayMode::Post, GatewayMode::Wait][dice.u8(..3) as usize];
    delegation.max_spawn_depth = 2;
    delegation.max_concurrent_children = 4;
    delegation.worktree_isolation = dice.bool();
    delegation.fallbacks.extend(dice.bool().then(|| Fallback::Model(ModelName::new("deep"))));
    delegation.backend = Backend::ProfileRoutes;
    let reading = Route { description: "For reading".into(), target: ProfileName::new("reader") };
    delegation.profile_routes = [(RouteName::new(READING_ROUTE), reading)].into();

    let in_threads = ChatOptions { reply_in_thread: true, ..ChatOptions::default() };
    let slack = settings.platforms.entry(AdapterId::new("slack")).or_default();
    slack.chats.insert(ChatId::new("team"), in_threads);
    settings
}

impl World {
    pub fn new(seed: u64, sabotage: Option<Sabotage>) -> Arc<World> {
        let mut dice = fastrand::Rng::with_seed(seed);
        let settings = first_config(&mut dice, sabotage);
        let mode = settings.delegation.gateway_mode;
        let config = Mutex::new(settings.clone());
        let stage = Stage { snapshot_after_bytes: [300, 2_000, 32_000][dice.u8(..3) as usize], ..Stage::new(settings) };
        *lock(&stage.disk.delay) = Duration::from_millis([0, 0, 5, 300][dice.u8(..4) as usize]);
        let world = World {
            stage,
            config,
            deploys: broadcast::Sender::new(16),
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

    /// No fault strikes in this run but the long outages and deploys.
    pub fn is_gentle(&self) -> bool {
        self.severity == 0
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
        self.stir_until(Instant::now());
    }

    /// The run is not at rest before then.
    pub fn stir_until(&self, until: Instant) {
        let mut facts = self.facts();
        facts.last_stir = facts.last_stir.max(Some(until));
    }

    /// Checks that no scheduled goal or reminder in this text is early.
    pub fn require_due(&self, text: &str) {
        for tag in tags("job", text).chain(tags("cue", text)) {
            let due = self.facts().due.get(tag).copied();
            self.require(!lasts(due), || format!("{tag} came before its time"));
        }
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

/// The first line of a child's result. `None` for any other post.
pub fn result_header(post: &Posted) -> Option<&str> {
    post.text.lines().next().filter(|line| line.contains(['✅', '❌', '⏹', '⚠', '⏭']) && line.contains(" · "))
}

/// Has an outage last at least this much longer.
pub fn prolong(until: &mut Option<Instant>, span: Duration) {
    *until = (*until).max(Some(Instant::now() + span));
}

pub fn lasts(until: Option<Instant>) -> bool {
    until.is_some_and(|until| until > Instant::now())
}

/// The tags of one kind in a text. Each kind has one of the letters i, l, o and u, which no random id has.
pub fn tags<'a>(kind: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(kind).filter_map(move |(at, _)| {
        let digits = text[at + kind.len()..].bytes().take_while(u8::is_ascii_digit).count();
        // An ellipsis may have cut its number short.
        (digits > 0 && !text[at + kind.len() + digits..].starts_with('…')).then(|| &text[at..at + kind.len() + digits])
    })
}
