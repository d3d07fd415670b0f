//! One life of a replica. Every call that leaves it passes here, where it can die, freeze or lag.

use std::future::pending;
use std::sync::{Arc, Mutex};

use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::secrets::Redactor;
use baton_bot_runtime::{Parts, Runtime, Services};
use tokio::sync::{Notify, broadcast};
use tokio::time::{Instant, sleep, sleep_until};

use super::Sabotage;
use super::adapter::FaultyAdapter;
use super::cast::Cast;
use super::store::FaultyStore;
use super::world::{World, lasts};
use crate::lock;

/// Five deaths in a row over one step set its actor aside, as they should.
const MAX_DEATHS: usize = 4;

pub struct Process {
    pub world: Arc<World>,
    pub name: String,
    /// Those that its config names.
    pub models: Mutex<Vec<ModelName>>,
    slow: bool,
    health: Mutex<Health>,
    ending: Notify,
}

#[derive(Default, Clone, Copy)]
struct Health {
    dead: bool,
    frozen_until: Option<Instant>,
    cut_off_until: Option<Instant>,
}

/// Starts a replica again whenever it ends, sometimes under a new identity.
pub async fn supervise(world: Arc<World>, replica: u64) {
    let mut name = format!("replica {replica}");
    loop {
        let process = Arc::new(Process {
            world: world.clone(),
            name: name.clone(),
            models: Mutex::default(),
            slow: world.strikes(10),
            health: Mutex::default(),
            ending: Notify::new(),
        });
        let deploys = world.deploys.subscribe();
        let runtime = Runtime::start(process.parts());
        tokio::select! {
            biased;
            () = process.ending.notified() => {}
            () = process.until_replaced(&runtime, deploys) => {}
        }
        if !lock(&process.health).dead {
            runtime.shutdown().await;
            lock(&process.health).dead = true;
        }
        drop(runtime);
        sleep(*world.pick(&[world.span(1..500), world.span(1..15_000)])).await;
        let down_until = world.facts().replicas_down_until;
        sleep_until(down_until.unwrap_or_else(Instant::now)).await;
        name.extend((world.draw(0..3) == 0).then_some('\''));
        world.note(format_args!("-- {name} starts"));
    }
}

impl Process {
    /// Each replica meets a deploy in its own time, and either reloads or is replaced.
    async fn until_replaced(self: &Arc<Self>, runtime: &Runtime, mut deploys: broadcast::Receiver<()>) {
        let world = &self.world;
        while deploys.recv().await.is_ok() {
            sleep(world.span(0..4_000)).await;
            if world.draw(0..2) == 0 || lasts(world.facts().replicas_down_until) {
                return world.fault(&self.name, "restart for a deploy".into());
            }
            world.fault(&self.name, "reload".into());
            let Parts { settings, secrets, models, tools, workspaces, agents, .. } = self.parts();
            runtime.reload(Services { settings, redactor: Redactor::new(secrets), models, tools, workspaces, agents });
        }
    }

    fn parts(self: &Arc<Self>) -> Parts {
        let config = lock(&self.world.config).clone();
        *lock(&self.models) = config.models.keys().cloned().collect();
        let parts = self.world.stage.parts(&self.name, self.world.draw(0..u64::MAX));
        let faulty = |inner| Arc::new(FaultyAdapter { process: self.clone(), inner }) as Arc<dyn Adapter>;
        Parts {
            store: Arc::new(FaultyStore { process: self.clone(), inner: parts.store }),
            adapters: parts.adapters.into_iter().map(faulty).collect(),
            models: Arc::new(Cast(self.clone())),
            tools: Arc::new(Cast(self.clone())),
            settings: if self.world.sabotage == Some(Sabotage::Deploys) { parts.settings } else { config },
            ..parts
        }
    }

    /// Makes a call, with a chance of a fault on either side of it. Calls that are rare get shorter `odds`.
    pub async fn call<T>(&self, what: &str, odds: u64, call: impl Future<Output = T>) -> T {
        self.tempt_fate("before", what, odds);
        self.halt_if_dead().await;
        let answer = call.await;
        self.tempt_fate("after", what, odds);
        self.delay().await;
        answer
    }

    fn tempt_fate(&self, side: &str, what: &str, odds: u64) {
        let (world, mut health) = (&self.world, lock(&self.health));
        if health.dead || lasts(health.frozen_until) || !world.strikes(odds) {
            return;
        }
        let until = Some(Instant::now() + world.span(1_000..22_000));
        let may_die = world.facts().deaths < MAX_DEATHS;
        let fault = match world.draw(0..10) {
            roll @ 0..6 if may_die => {
                world.facts().deaths += 1;
                health.dead = roll > 0;
                self.ending.notify_one();
                if health.dead { "crash" } else { "shutdown" }
            }
            0..6 => return,
            6..9 => {
                health.frozen_until = until;
                "freeze"
            }
            _ => {
                health.cut_off_until = until;
                "partition"
            }
        };
        world.fault(&self.name, format!("{fault} {side} {what}"));
    }

    /// Holds up a request or an answer for as long as the process is slow or frozen.
    pub async fn delay(&self) {
        if self.slow && !self.world.is_calm() {
            sleep(self.world.span(0..150)).await;
        }
        while let Some(until) = self.frozen_until() {
            sleep_until(until).await;
        }
        self.halt_if_dead().await;
    }

    fn frozen_until(&self) -> Option<Instant> {
        lock(&self.health).frozen_until.filter(|until| *until > Instant::now())
    }

    async fn halt_if_dead(&self) {
        if lock(&self.health).dead {
            pending::<()>().await;
        }
    }

    pub fn reaches_store(&self) -> bool {
        !lasts(lock(&self.health).cut_off_until) && !lasts(self.world.facts().store_away_until)
    }
}
