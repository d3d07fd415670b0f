//! Drives actors and carries out their effects. It holds no product rule.
//!
//! Start with `driver`, the loop that every actor with work runs in.
//!
//! Internal to Baton: this crate has no stable API.

mod cache;
mod cards;
mod claiming;
mod deciding;
mod driver;
mod effects;
mod health;
pub mod inspect;
mod jobs;
mod keeper;
mod leases;
mod live_logs;
mod loading;
mod outbox;
mod pacing;
mod quarantine;
mod randomness;
mod receivers;
mod settled;
mod shared;
mod streaming;
mod tenure;
mod thinking;
mod tray;
mod views;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use baton_bot_core::access::{self, Code};
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{AdapterId, PlaceId, ReplicaId};
use baton_bot_core::place::Place;
use baton_bot_core::ports::adapter::{Adapter, Rejected};
use baton_bot_core::ports::agents::Agents;
use baton_bot_core::ports::models::Models;
use baton_bot_core::ports::store::{Store, StoreError};
use baton_bot_core::ports::tools::Tools;
use baton_bot_core::ports::workspaces::Workspaces;
use baton_bot_core::secrets::Redactor;
use baton_bot_core::settings::Settings;
use baton_bot_core::time::Time;
use tokio::sync::Mutex;
use tokio::task::JoinSet;

pub use crate::health::Health;
pub use crate::live_logs::log_path;
pub use crate::settled::Settled;
use crate::shared::{Shared, lock};

pub struct Parts {
    pub store: Arc<dyn Store>,
    pub models: Arc<dyn Models>,
    pub tools: Arc<dyn Tools>,
    pub workspaces: Arc<dyn Workspaces>,
    pub agents: Arc<dyn Agents>,
    pub adapters: Vec<Arc<dyn Adapter>>,
    pub settings: Settings,
    /// Masked in everything that enters from outside.
    pub secrets: Vec<String>,
    pub replica: ReplicaId,
    pub lease: Duration,
    /// `None` keeps no live logs.
    pub data_dir: Option<PathBuf>,
    pub role: Role,
    pub clock: Clock,
    /// Makes every random choice repeatable, and so guessable: for simulations only.
    pub seed: Option<u64>,
}

/// The parts that a new config can replace while the bot runs.
pub struct Services {
    pub settings: Settings,
    pub redactor: Redactor,
    pub models: Arc<dyn Models>,
    pub tools: Arc<dyn Tools>,
    pub workspaces: Arc<dyn Workspaces>,
    pub agents: Arc<dyn Agents>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    All,
    /// Receives and stores events, and drives nothing.
    Gateway,
    /// Drives actors and sends, and receives nothing.
    Worker,
}

#[derive(Clone)]
pub struct Clock(pub Arc<dyn Fn() -> Time + Send + Sync>);

impl Clock {
    pub fn system() -> Self {
        Clock(Arc::new(|| Time::default() + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()))
    }

    pub fn now(&self) -> Time {
        (self.0)()
    }
}

/// Dropping it without [`Runtime::shutdown`] is a crash: every task ends where it stands.
pub struct Runtime {
    shared: Arc<Shared>,
    receivers: Mutex<JoinSet<Option<(AdapterId, Rejected)>>>,
}

impl Runtime {
    pub async fn start(parts: Parts) -> Runtime {
        let shared = Shared::new(parts);
        let mut receivers = JoinSet::new();
        if shared.role != Role::Worker {
            for adapter in shared.adapters.values() {
                receivers.spawn(receivers::receive(shared.clone(), adapter.clone()));
            }
        }
        shared.spawn(keeper::keep(shared.clone()));
        Runtime { shared, receivers: Mutex::new(receivers) }
    }

    /// Waits until every adapter has stopped receiving, and names those that their platform rejected.
    pub async fn receivers_ended(&self) -> Vec<(AdapterId, Rejected)> {
        if self.shared.role == Role::Worker {
            return std::future::pending().await;
        }
        let (mut receivers, mut rejected) = (self.receivers.lock().await, Vec::new());
        while let Some(ended) = receivers.join_next().await {
            rejected.extend(ended.ok().flatten());
        }
        rejected
    }

    /// Waits until this process has nothing left to do, and no child of the place runs anywhere.
    pub async fn settled(&self, place: &PlaceId) -> Settled {
        loop {
            self.idle().await;
            let state = inspect::read::<Place>(&*self.shared.store, &place.actor()).await;
            if self.shared.leases.is_idle() && !state.is_ok_and(|place| place.is_busy()) {
                return lock(&self.shared.settled).clone();
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Waits until no actor is being driven here.
    pub async fn idle(&self) {
        self.shared.leases.idle().await;
    }

    /// Where nobody is let in on any of our platforms, returns a new code that makes its sender the admin.
    pub async fn offer_ownership(&self) -> Option<String> {
        let (services, access) = (self.shared.services(), self.shared.access().await.ok()?);
        let has_people = |adapter: &AdapterId| {
            let platform = services.settings.platforms.get(&adapter.platform());
            platform.is_some_and(|p| !(p.admins.is_empty() && p.allow_users.is_empty() && p.allow_chats.is_empty()))
                || access.members.iter().any(|member| member.who.user().realm == adapter.platform())
        };
        if self.shared.adapters.keys().all(has_people) {
            return None;
        }
        let code = format!("{:012x}", self.shared.token().0 >> 16);
        self.tell(&Envelope::Access(access::Input::OfferOwnership(Code::of(&code)))).await.ok()?;
        Some(code)
    }

    /// Puts an input from outside any chat into an actor's inbox.
    pub async fn tell(&self, letter: &Envelope) -> Result<(), StoreError> {
        self.shared.tell(&self.shared.services().redactor.all(letter.clone())).await
    }

    /// Steps from now on use these. Calls under way finish with the old ones.
    pub fn reload(&self, services: Services) {
        self.shared.replace_services(services);
    }

    pub fn health(&self) -> Health {
        self.shared.health()
    }

    /// Stops receiving, lets sends under way finish, and releases every lease so that others take over at once.
    pub async fn shutdown(&self) {
        self.shared.stopping.cancel();
        let released = async {
            self.shared.leases.all_released().await;
            self.shared.logs.flushed().await;
        };
        if tokio::time::timeout(tenure::GRACE * 2, released).await.is_err() {
            tracing::warn!("some leases could not be released, and will lapse by themselves");
        }
        self.shared.ended.cancel();
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.shared.ended.cancel();
    }
}
