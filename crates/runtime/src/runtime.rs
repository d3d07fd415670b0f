//! A running bot, as the rest of the program sees it.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::access::{self, Access, Code, DeadLetter, Resend};
use baton_bot_core::actor::Actor;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, AdapterId, PlaceId};
use baton_bot_core::place::{self, Place};
use baton_bot_core::ports::adapter::Rejected;
use baton_bot_core::ports::store::{DedupKey, StoreError};
use baton_bot_core::post::Post;
use baton_bot_core::secrets::Unmaskable;
use baton_bot_core::settings::Presence;
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use crate::actor::activation::GRACE;
use crate::door::Door;
use crate::effects::leftovers::Leftovers;
use crate::effects::live_logs::LiveLogs;
use crate::effects::outbox::Outbox;
use crate::effects::settled::Settled;
use crate::lease::table::Leases;
use crate::mail::{Mail, WakeReason};
use crate::search::reindexing;
use crate::store::client::StoreClient;
use crate::store::loading::{self, LoadError};
use crate::store::views::Views;
use crate::util::clock::Clock;
use crate::util::metrics::{Health, Metrics};
use crate::util::random::Random;
use crate::util::services::{Adapters, Services, ServicesHandle};
use crate::util::tasks::{Halted, Tasks};
use crate::wiring::{Parts, Role, Wiring};

const BETWEEN_LOOKS_AT_ACCESS: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum TellError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Unmaskable(#[from] Unmaskable),
}

/// Dropping it without [`Runtime::shutdown`] is a crash: every task ends where it stands.
pub struct Runtime {
    pub door: Arc<Door>,
    role: Role,
    receivers: Mutex<JoinSet<Option<(AdapterId, Rejected)>>>,
    store: StoreClient,
    views: Arc<Views>,
    leases: Arc<Leases>,
    mail: Arc<Mail>,
    outbox: Arc<Outbox>,
    logs: Arc<LiveLogs>,
    adapters: Adapters,
    services: ServicesHandle,
    metrics: Arc<Metrics>,
    random: Arc<Random>,
    clock: Clock,
    tasks: Tasks,
}

impl Runtime {
    pub fn start(parts: Parts) -> Runtime {
        let role = parts.role;
        let (wiring, wakes) = Wiring::new(parts);
        let mut receivers = JoinSet::new();
        if role != Role::Worker {
            for adapter in wiring.adapters.values() {
                receivers.spawn(wiring.receiver(adapter.clone()).run());
            }
        }
        let is_open = |id: &AdapterId| wiring.services.current().settings.presence(id) == Presence::Open;
        for (_, adapter) in wiring.adapters.iter().filter(|(id, _)| is_open(id)) {
            wiring.tasks.spawn(wiring.receiver(adapter.clone()).stay_present());
        }
        wiring.tasks.spawn(Arc::new(wiring.driver()).run(wakes));
        wiring.tasks.spawn(wiring.sweeper().run());
        for adapter in wiring.adapters.values().filter(|adapter| adapter.capabilities().shares_limits) {
            wiring.tasks.spawn(wiring.census(adapter.clone()).run());
        }
        wiring.tasks.spawn(wiring.logs.clone().write());
        let Wiring { store, services, logs, views, mail, clock, .. } = &wiring;
        wiring.tasks.spawn(Leftovers { store: store.clone(), services: services.clone(), logs: logs.clone() }.run());
        wiring.tasks.spawn(reindexing::run(store.clone()));
        wiring.tasks.spawn(watch_access(views.clone(), services.clone(), mail.clone(), clock.clone()));

        let door = Arc::new(wiring.door());
        let Wiring {
            store, views, leases, mail, outbox, logs, adapters, services, metrics, random, clock, tasks, ..
        } = wiring;
        let receivers = Mutex::new(receivers);
        Runtime {
            door,
            role,
            receivers,
            store,
            views,
            leases,
            mail,
            outbox,
            logs,
            adapters,
            services,
            metrics,
            random,
            clock,
            tasks,
        }
    }

    /// Waits for `work`, unless the runtime halts first. Call [`Runtime::shutdown`] in either case.
    pub async fn unless_halted<T>(&self, work: impl Future<Output = T>) -> Result<T, Halted> {
        let halted = async {
            self.tasks.stopping.cancelled().await;
            match self.tasks.halted() {
                Some(halted) => halted,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            halted = halted => Err(halted),
            done = work => self.tasks.halted().map_or(Ok(done), Err),
        }
    }

    /// Waits until every adapter has stopped receiving, and names those that their platform rejected.
    pub async fn receivers_ended(&self) -> Vec<(AdapterId, Rejected)> {
        if self.role == Role::Worker {
            return std::future::pending().await;
        }
        let mut receivers = self.receivers.lock().await;
        let mut rejected = Vec::new();
        while let Some(ended) = receivers.join_next().await {
            rejected.extend(ended.ok().flatten());
        }
        rejected
    }

    /// Waits until this process has nothing left to do, and no child of the place runs anywhere.
    pub async fn settled(&self, place: &PlaceId) -> Settled {
        loop {
            self.idle().await;
            let state = loading::read::<Place>(&*self.store, &place.actor()).await;
            if self.leases.is_idle() && !state.is_ok_and(|place| place.is_busy()) {
                return self.outbox.settled.lock().clone();
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Has a place post what it missed while it was closed.
    pub fn reopen(&self, place: &PlaceId) {
        self.mail.wake(&place.actor(), WakeReason::Mail);
    }

    /// Waits until no actor is being driven here.
    pub async fn idle(&self) {
        self.leases.idle().await;
    }

    /// Where nobody is let in on any of our platforms, returns a new code that makes its sender the admin. An earlier
    /// code ends in any case.
    pub async fn offer_ownership(&self) -> Option<String> {
        let services = self.services.current();
        let access = self.views.access().await.ok()?;
        if !self.adapters.keys().any(|adapter| access.is_unclaimed(adapter, &services.settings)) {
            if access.offers_ownership(self.clock.now()) {
                self.tell(&Envelope::Access(access::Input::WithdrawOwnership)).await.ok()?;
            }
            return None;
        }
        let code = format!("{:012x}", self.random.number() >> 16);
        self.tell(&Envelope::Access(access::Input::OfferOwnership(Code::of(&code)))).await.ok()?;
        Some(code)
    }

    /// Puts an input from outside any chat into an actor's inbox.
    pub async fn tell(&self, envelope: &Envelope) -> Result<(), TellError> {
        let masked = self.services.current().redactor.all(envelope.clone())?;
        Ok(self.mail.tell(&masked).await?)
    }

    /// Sends a dead letter again, once however often this is asked, and drops it. Returns false if it cannot be sent.
    pub async fn send_again(&self, letter: &DeadLetter) -> Result<bool, TellError> {
        let text = letter.text.clone();
        let (to, input) = match letter.again.clone() {
            None => return Ok(false),
            Some(Resend::Input(receiver)) => (receiver, text),
            Some(Resend::Post(post)) => {
                Envelope::Place(letter.place.clone(), place::Input::Post(Post { text, ..post })).seal()
            }
        };
        self.store.append(&to, &DedupKey::Key(format!("again {}", letter.id())), &input).await?;
        self.mail.wake(&to, WakeReason::Mail);
        self.tell(&Envelope::Access(access::Input::DropDeadLetter(letter.id()))).await?;
        Ok(true)
    }

    /// Those of the latest config.
    pub fn services(&self) -> Arc<Services> {
        self.services.current()
    }

    /// At most a second old.
    pub async fn access(&self) -> Result<Arc<Access>, LoadError> {
        self.views.access().await
    }

    /// Steps from now on use these. Calls under way finish with the old services.
    pub fn reload(&self, services: Services) {
        self.services.replace(services);
    }

    pub fn health(&self) -> Health {
        self.metrics.health(self.leases.driving(), self.tasks.halted())
    }

    /// Stops receiving, lets sends and commands under way finish, and releases every lease so that others take over at once.
    pub async fn shutdown(&self) {
        self.tasks.stopping.cancel();
        let released = async {
            self.leases.all_released().await;
            self.logs.flushed().await;
        };
        if tokio::time::timeout(self.services.current().settings.limits.shutdown + GRACE * 2, released).await.is_err() {
            tracing::warn!("some leases could not be released, and will lapse by themselves");
        }
        self.tasks.ended.cancel();
    }
}

/// Every chat needs the access list, so a newer one should halt the runtime before anyone waits for an answer. A new
/// config can also give it work, such as moving schedules to another time zone, for which it has no timer stored.
/// And a process with no chats of its own learns here that a terminal was linked, whose work it may have to take over.
async fn watch_access(views: Arc<Views>, services: ServicesHandle, mail: Arc<Mail>, clock: Clock) {
    loop {
        let access = views.access().await;
        if access.is_ok_and(|access| access.wake_at(clock.now(), &services.current().settings).is_some()) {
            mail.wake(&ActorId::access(), WakeReason::Mail);
        }
        tokio::time::sleep(BETWEEN_LOOKS_AT_ACCESS).await;
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.tasks.ended.cancel();
    }
}
