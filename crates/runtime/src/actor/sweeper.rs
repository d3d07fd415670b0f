//! The one slow timer of a process: it has leases renewed, and finds due work.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ports::store::{StoreError, Sweep};

use super::closed_places::ClosedPlaces;
use super::quarantine::Quarantine;
use crate::lease::holder::Holder;
use crate::lease::renewer::LeaseRenewer;
use crate::lease::table::Leases;
use crate::mail::{Mail, WakeReason};
use crate::store::client::StoreClient;
use crate::util::alarm::Alarm;
use crate::util::metrics::Metrics;

const SWEEP_LIMIT: usize = 2_000;
/// At start everything is taken at once, since leases that we then hold would fill every later page.
const FIRST_SWEEP_LIMIT: usize = 1_000_000;
const RETRY: Duration = Duration::from_millis(250);
/// Sweeps are never closer together than this, however much is due.
const PAUSE: Duration = Duration::from_millis(20);

pub(crate) struct Sweeper {
    pub store: StoreClient,
    pub renewer: LeaseRenewer,
    pub holder: Arc<Holder>,
    pub closed_places: ClosedPlaces,
    pub leases: Arc<Leases>,
    pub mail: Arc<Mail>,
    pub quarantine: Arc<Quarantine>,
    pub metrics: Arc<Metrics>,
    pub next_sweep: Arc<Alarm>,
}

impl Sweeper {
    pub async fn run(self) {
        futures::join!(self.keep_sweeping(), self.listen());
    }

    async fn keep_sweeping(&self) {
        let longest_wait = (self.holder.lease_length / 3).max(PAUSE);
        let mut is_first = true;
        loop {
            let wait = match self.renew_and_sweep(is_first).await {
                Ok(wait) => {
                    is_first = false;
                    self.metrics.store_is_back();
                    self.metrics.set_store_full(self.store.is_full());
                    self.leases.mark_swept();
                    wait
                }
                Err(error @ StoreError::NewerFormat { .. }) => return self.store.tasks.halt(error),
                Err(error) => {
                    self.metrics.store_is_away(&error.to_string());
                    RETRY
                }
            };
            self.next_sweep.ring_within(wait.clamp(PAUSE, longest_wait));
            self.next_sweep.rung().await;
        }
    }

    /// Returns how soon to look again.
    async fn renew_and_sweep(&self, is_first: bool) -> Result<Duration, StoreError> {
        self.renewer.renew().await?;
        if !self.mail.drives_actors() {
            return Ok(Duration::MAX);
        }
        if is_first {
            self.quarantine.schedule_trials(&self.holder).await?;
        }
        for place in self.closed_places.look().await? {
            self.mail.wake(&place, WakeReason::Mail);
        }
        let limit = if is_first { FIRST_SWEEP_LIMIT } else { SWEEP_LIMIT };
        let reclaim = is_first.then_some((&self.holder.replica, self.holder.lease_length));
        let due = self.store.due(&Sweep { queues: &self.holder.queues(), reclaim, limit }).await?;
        self.metrics.due_actors.set(due.actors.len());
        for actor in &due.actors {
            self.mail.wake(actor, WakeReason::Sweep);
        }
        Ok(if due.actors.len() >= limit { PAUSE } else { due.next.unwrap_or(Duration::MAX) })
    }

    /// The store's notifications only hasten what a sweep would find.
    async fn listen(&self) {
        loop {
            match self.store.notified().await {
                Some(actor) => self.mail.wake(&actor, WakeReason::Mail),
                None => self.next_sweep.ring_within(PAUSE),
            }
        }
    }
}
