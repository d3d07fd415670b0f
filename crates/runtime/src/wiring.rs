//! Builds the parts of a runtime, and gives each the handles that it needs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{AdapterId, Queue, ReplicaId};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::agents::Agents;
use baton_bot_core::ports::callbacks::Callbacks;
use baton_bot_core::ports::models::Models;
use baton_bot_core::ports::store::Store;
use baton_bot_core::ports::tools::Tools;
use baton_bot_core::ports::workspaces::Workspaces;
use baton_bot_core::secrets::Redactor;
use baton_bot_core::settings::Settings;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::actor::activation::Activator;
use crate::actor::closed_places::ClosedPlaces;
use crate::actor::crash_counter::CrashCounter;
use crate::actor::driver::Driver;
use crate::actor::quarantine::Quarantine;
use crate::actor::stepper::Stepper;
use crate::actor::sweeper::Sweeper;
use crate::door::{Door, Inside};
use crate::effects::agent::OutsideAgents;
use crate::effects::cards::Cards;
use crate::effects::census::Census;
use crate::effects::envelopes::Envelopes;
use crate::effects::hints::Hints;
use crate::effects::jobs::Jobs;
use crate::effects::live_logs::LiveLogs;
use crate::effects::model::ModelRequests;
use crate::effects::outbox::Outbox;
use crate::effects::pacing::Pacing;
use crate::effects::queue::Executors;
use crate::effects::streaming::Streams;
use crate::effects::tool::ToolCalls;
use crate::ingress::{Ingress, Receiver};
use crate::lease::holder::Holder;
use crate::lease::renewer::LeaseRenewer;
use crate::lease::table::Leases;
use crate::mail::{Mail, Wake};
use crate::roles::RoleWatch;
use crate::store::cache::Cache;
use crate::store::client::StoreClient;
use crate::store::views::Views;
use crate::store::watch::RecordWatch;
use crate::util::alarm::Alarm;
use crate::util::clock::Clock;
use crate::util::metrics::Metrics;
use crate::util::random::Random;
use crate::util::services::{Adapters, Services, ServicesHandle};
use crate::util::tasks::Tasks;

/// The usual value of [`Parts::snapshot_after_bytes`].
pub const SNAPSHOT_AFTER_BYTES: usize = 32_000;

pub struct Parts {
    pub store: Arc<dyn Store>,
    pub models: Arc<dyn Models>,
    pub tools: Arc<dyn Tools>,
    pub workspaces: Arc<dyn Workspaces>,
    pub agents: Arc<dyn Agents>,
    pub callbacks: Arc<dyn Callbacks>,
    pub adapters: Vec<Arc<dyn Adapter>>,
    pub settings: Settings,
    /// Masked in everything that enters from outside.
    pub secrets: Vec<String>,
    pub replica: ReplicaId,
    pub lease: Duration,
    /// `None` keeps no live logs.
    pub data_dir: Option<PathBuf>,
    pub role: Role,
    /// No snapshot is taken until the events since the last are larger than this.
    pub snapshot_after_bytes: usize,
    pub clock: Clock,
    /// Makes every random choice repeatable, and so guessable: for simulations only.
    pub seed: Option<u64>,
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

/// The handles that several parts need. It lives only while the runtime starts.
pub(crate) struct Wiring {
    pub adapters: Adapters,
    pub services: ServicesHandle,
    pub metrics: Arc<Metrics>,
    pub random: Arc<Random>,
    pub tasks: Tasks,
    pub store: StoreClient,
    pub views: Arc<Views>,
    pub leases: Arc<Leases>,
    pub mail: Arc<Mail>,
    pub outbox: Arc<Outbox>,
    pub logs: Arc<LiveLogs>,
    pub clock: Clock,
    callbacks: Arc<dyn Callbacks>,
    watch: Arc<RecordWatch>,
    holder: Arc<Holder>,
    pacing: Arc<Pacing>,
    next_sweep: Arc<Alarm>,
    quarantine: Arc<Quarantine>,
    snapshot_after_bytes: usize,
}

impl Wiring {
    /// Also returns the driver's end of the channel by which mail wakes actors.
    pub fn new(parts: Parts) -> (Self, mpsc::UnboundedReceiver<Wake>) {
        let Parts { models, tools, workspaces, agents, settings, .. } = parts;
        let redactor = Redactor::new(parts.secrets);
        let services = ServicesHandle::new(Services { settings, redactor, models, tools, workspaces, agents });
        let adapters: Adapters =
            Arc::new(parts.adapters.into_iter().map(|adapter| (adapter.id().clone(), adapter)).collect());
        let queues = adapters.keys().map(AdapterId::queue_name).chain([Queue::any()]).collect();
        let metrics = Arc::new(Metrics::default());
        let random = Arc::new(Random::new(parts.seed));
        let tasks = Tasks::default();
        let store = StoreClient { store: parts.store, metrics: metrics.clone(), tasks: tasks.clone() };
        let leases = Arc::new(Leases::default());
        let pacing = Arc::new(Pacing::default());
        let (wake_sender, wake_receiver) = mpsc::unbounded_channel();
        let mail = Arc::new(Mail {
            store: store.clone(),
            leases: leases.clone(),
            random: random.clone(),
            tasks: tasks.clone(),
            wakes: (parts.role != Role::Gateway).then_some(wake_sender),
        });
        let wiring = Wiring {
            quarantine: Arc::new(Quarantine {
                store: store.clone(),
                mail: mail.clone(),
                adapters: adapters.clone(),
                metrics: metrics.clone(),
                random: random.clone(),
                untried: Mutex::default(),
            }),
            outbox: Arc::new(Outbox {
                adapters: adapters.clone(),
                pacing: pacing.clone(),
                services: services.clone(),
                metrics: metrics.clone(),
                settled: Mutex::default(),
            }),
            views: Arc::new(Views::new(store.clone())),
            holder: Arc::new(Holder::new(parts.replica, parts.lease, queues)),
            logs: Arc::new(LiveLogs::new(parts.data_dir)),
            clock: parts.clock,
            callbacks: parts.callbacks,
            watch: Arc::default(),
            next_sweep: Arc::default(),
            snapshot_after_bytes: parts.snapshot_after_bytes,
            mail,
            adapters,
            services,
            metrics,
            random,
            tasks,
            store,
            leases,
            pacing,
        };
        (wiring, wake_receiver)
    }

    pub fn receiver(&self, adapter: Arc<dyn Adapter>) -> Receiver {
        let ingress = Ingress {
            adapter: adapter.id().clone(),
            has_history: adapter.capabilities().history,
            roles: Arc::new(RoleWatch {
                adapter: adapter.clone(),
                views: self.views.clone(),
                mail: self.mail.clone(),
                services: self.services.clone(),
            }),
            adapters: self.adapters.clone(),
            store: self.store.clone(),
            mail: self.mail.clone(),
            views: self.views.clone(),
            pacing: self.pacing.clone(),
            services: self.services.clone(),
            metrics: self.metrics.clone(),
            clock: self.clock.clone(),
        };
        Receiver {
            adapter,
            ingress: Arc::new(ingress),
            leases: self.leases.clone(),
            holder: self.holder.clone(),
            random: self.random.clone(),
            tasks: self.tasks.clone(),
        }
    }

    pub fn census(&self, adapter: Arc<dyn Adapter>) -> Census {
        Census { adapter, replica: self.holder.replica.clone(), store: self.store.clone(), clock: self.clock.clone() }
    }

    pub fn door(&self) -> Door {
        let inside = Inside {
            mail: self.mail.clone(),
            views: self.views.clone(),
            services: self.services.clone(),
            watch: self.watch.clone(),
        };
        Door::outside(self.store.store.clone(), self.adapters.values().cloned().collect(), self.clock.clone())
            .within(inside)
    }

    pub fn sweeper(&self) -> Sweeper {
        Sweeper {
            store: self.store.clone(),
            renewer: LeaseRenewer {
                store: self.store.clone(),
                leases: self.leases.clone(),
                holder: self.holder.clone(),
            },
            closed_places: ClosedPlaces {
                store: self.store.clone(),
                views: self.views.clone(),
                services: self.services.clone(),
                holder: self.holder.clone(),
                random: self.random.clone(),
                served: Mutex::default(),
            },
            holder: self.holder.clone(),
            leases: self.leases.clone(),
            mail: self.mail.clone(),
            quarantine: self.quarantine.clone(),
            metrics: self.metrics.clone(),
            next_sweep: self.next_sweep.clone(),
        }
    }

    pub fn driver(&self) -> Driver {
        Driver {
            activator: self.activator(),
            leases: self.leases.clone(),
            quarantine: self.quarantine.clone(),
            crash_counter: CrashCounter::new(self.store.clone()),
            idle_actors: Cache::default(),
            next_sweep: self.next_sweep.clone(),
        }
    }

    fn activator(&self) -> Activator {
        let executors = self.executors();
        let cards = Cards {
            adapters: self.adapters.clone(),
            pacing: self.pacing.clone(),
            tasks: self.tasks.clone(),
            editing: Mutex::default(),
        };
        let hints = Hints {
            adapters: self.adapters.clone(),
            cards: Arc::new(cards),
            logs: self.logs.clone(),
            agents: executors.agents.clone(),
            services: self.services.clone(),
            tasks: self.tasks.clone(),
        };
        let stepper = Stepper {
            views: self.views.clone(),
            services: self.services.clone(),
            leases: self.leases.clone(),
            clock: self.clock.clone(),
            metrics: self.metrics.clone(),
            random: self.random.clone(),
        };
        Activator {
            store: self.store.clone(),
            holder: self.holder.clone(),
            stepper,
            watch: self.watch.clone(),
            executors: Arc::new(executors),
            hints,
            snapshot_after_bytes: self.snapshot_after_bytes,
            metrics: self.metrics.clone(),
            random: self.random.clone(),
            tasks: self.tasks.clone(),
        }
    }

    fn executors(&self) -> Executors {
        let streams = Arc::new(Streams {
            adapters: self.adapters.clone(),
            pacing: self.pacing.clone(),
            logs: self.logs.clone(),
            services: self.services.clone(),
            metrics: self.metrics.clone(),
            random: self.random.clone(),
            tasks: self.tasks.clone(),
        });
        let agents = OutsideAgents {
            services: self.services.clone(),
            streams: streams.clone(),
            mail: self.mail.clone(),
            random: self.random.clone(),
            tasks: self.tasks.clone(),
            requests: Mutex::default(),
        };
        let models = Arc::new(ModelRequests { services: self.services.clone(), streams });
        let jobs = Jobs {
            callbacks: self.callbacks.clone(),
            models: models.clone(),
            services: self.services.clone(),
            adapters: self.adapters.clone(),
            store: self.store.clone(),
            views: self.views.clone(),
            mail: self.mail.clone(),
            logs: self.logs.clone(),
            clock: self.clock.clone(),
        };
        Executors {
            envelopes: Envelopes { mail: self.mail.clone(), retry_after: self.holder.lease_length },
            outbox: self.outbox.clone(),
            models,
            agents: Arc::new(agents),
            tools: Arc::new(ToolCalls { services: self.services.clone(), metrics: self.metrics.clone() }),
            jobs: Arc::new(jobs),
            services: self.services.clone(),
        }
    }
}
