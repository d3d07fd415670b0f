//! What all of a process's tasks have in common.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::actor::Context;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, AdapterId, Queue, ReplicaId};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::store::{DedupKey, FencingToken, PendingInput, Store, StoreError};
use baton_bot_core::secrets::Redactor;
use baton_bot_core::space::Space;
use baton_bot_core::transcript::CallId;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::cache::Cache;
use crate::cards::Cards;
use crate::driver::Cause;
use crate::health::Counters;
use crate::keeper::Alarm;
use crate::leases::Leases;
use crate::live_logs::LiveLogs;
use crate::pacing::Pacing;
use crate::randomness::Randomness;
use crate::{Clock, Parts, Role, Services, Settled, driver};

pub(crate) struct Shared {
    pub store: Arc<dyn Store>,
    pub adapters: BTreeMap<AdapterId, Arc<dyn Adapter>>,
    pub lanes: Vec<Queue>,
    pub replica: ReplicaId,
    pub lease: Duration,
    pub role: Role,
    pub clock: Clock,
    pub leases: Leases,
    pub alarm: Alarm,
    /// The states of actors that were driven here lately.
    pub idle_actors: Cache,
    /// The states of spaces and of the access list, as steps read them.
    pub views: Cache,
    pub pacing: Pacing,
    pub cards: Cards,
    pub logs: LiveLogs,
    pub counters: Counters,
    pub randomness: Randomness,
    /// Outside agents that wait for a person's answer.
    pub permits: Mutex<BTreeMap<CallId, oneshot::Sender<bool>>>,
    /// Held while an actor that may be what crashes the process takes its step.
    pub suspects_turn: Arc<tokio::sync::Mutex<()>>,
    pub settled: Mutex<Settled>,
    /// Wind down in good order.
    pub stopping: CancellationToken,
    /// Stop where you stand.
    pub ended: CancellationToken,
    services: Mutex<Arc<Services>>,
}

/// Our locks guard plain data and no invariant, so one that a panic has poisoned is still good.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn new(parts: Parts) -> Arc<Shared> {
        let Parts { models, tools, workspaces, agents, settings, .. } = parts;
        let services = Services { settings, redactor: Redactor::new(parts.secrets), models, tools, workspaces, agents };
        let adapters: BTreeMap<_, _> =
            parts.adapters.into_iter().map(|adapter| (adapter.id().clone(), adapter)).collect();
        Arc::new(Shared {
            store: parts.store,
            lanes: adapters.keys().map(AdapterId::queue_name).chain([Queue::any()]).collect(),
            adapters,
            replica: parts.replica,
            lease: parts.lease,
            role: parts.role,
            clock: parts.clock,
            leases: Leases::default(),
            alarm: Alarm::default(),
            idle_actors: Cache::default(),
            views: Cache::default(),
            pacing: Pacing::default(),
            cards: Cards::default(),
            logs: LiveLogs::new(parts.data_dir),
            counters: Counters::default(),
            permits: Mutex::default(),
            suspects_turn: Arc::default(),
            stopping: CancellationToken::new(),
            ended: CancellationToken::new(),
            services: Mutex::new(Arc::new(services)),
            settled: Mutex::default(),
            randomness: Randomness::new(parts.seed),
        })
    }

    pub fn services(&self) -> Arc<Services> {
        lock(&self.services).clone()
    }

    pub fn context<'a>(&self, services: &'a Services, access: &'a Access, space: &'a Space) -> Context<'a> {
        Context {
            now: self.clock.now(),
            settings: &services.settings,
            access,
            space,
            children_here: self.leases.children(),
        }
    }

    pub fn replace_services(&self, services: Services) {
        *lock(&self.services) = Arc::new(services);
    }

    pub fn token(&self) -> FencingToken {
        FencingToken(u64::from_le_bytes(self.randomness.bytes()))
    }

    /// Runs a task until it ends or the runtime does.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let ended = self.ended.clone();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = ended.cancelled() => {}
                () = task => {}
            }
        });
    }

    /// Stores inputs, however long the store is away, and has them stepped here if this process may.
    pub async fn deliver(self: &Arc<Self>, to: &ActorId, parcels: &[PendingInput]) -> Result<(), StoreError> {
        self.wake(to, Cause::Mail);
        if let Some(receipt) = self.leases.get(to).map(|lease| lease.hand(parcels))
            && receipt.await.is_ok()
        {
            return Ok(());
        }
        for PendingInput { once, input } in parcels {
            self.persist(|| self.store.append(to, once, input)).await?;
        }
        self.wake(to, Cause::Mail);
        Ok(())
    }

    /// For one input from outside any actor. It fails at once while the store is away.
    pub async fn tell(self: &Arc<Self>, letter: &Envelope) -> Result<(), StoreError> {
        let (to, input) = letter.seal();
        self.store.append(&to, &DedupKey::Key(format!("{:x}", self.token().0)), &input).await?;
        self.wake(&to, Cause::Mail);
        Ok(())
    }

    pub fn wake(self: &Arc<Self>, actor: &ActorId, cause: Cause) {
        if self.role != Role::Gateway && !self.stopping.is_cancelled() {
            driver::wake(self, actor, cause);
        }
    }

    /// Tries a store call until the store is back.
    pub async fn persist<T, F>(&self, mut call: impl FnMut() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let mut backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(1));
        loop {
            match call().await {
                Err(StoreError::Unavailable(why)) => self.counters.store_is_away(&why),
                settled => {
                    self.counters.store_is_back();
                    return settled;
                }
            }
            backoff.wait().await;
        }
    }
}

pub(crate) struct Backoff {
    next: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn new(first: Duration, longest: Duration) -> Self {
        Backoff { next: first, longest }
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.next).await;
        self.next = (self.next * 2).min(self.longest);
    }
}
