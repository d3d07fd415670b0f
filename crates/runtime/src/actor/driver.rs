//! The loop that every actor with work runs in: claim, step, commit, carry out effects, and release when idle.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::actor::Actor;
use baton_bot_core::place::Place;
use baton_bot_core::ports::store::{Claim, Claimed, CommitId, Committed, Held, StoreError};
use baton_bot_core::session::Session;
use baton_bot_core::space::Space;
use futures::FutureExt;
use tokio::sync::mpsc;
use tracing::Instrument;

use super::activation::{Activation, Activator, Claimant};
use super::crash_counter::CrashCounter;
use super::error::DriveError;
use super::quarantine::Quarantine;
use crate::lease::input_buffer::Batch;
use crate::lease::table::Leases;
use crate::mail::{Wake, WakeReason};
use crate::store::cache::Cache;
use crate::store::loading::Loaded;
use crate::store::quarantine::Transfer;
use crate::util::alarm::Alarm;

pub(crate) struct Driver {
    pub activator: Activator,
    pub leases: Arc<Leases>,
    pub quarantine: Arc<Quarantine>,
    pub crash_counter: CrashCounter,
    /// The states of actors that were driven here lately.
    pub idle_actors: Cache,
    pub next_sweep: Arc<Alarm>,
}

impl Driver {
    /// Gives each actor that is woken a task.
    pub async fn run(self: Arc<Self>, mut wakes: mpsc::UnboundedReceiver<Wake>) {
        while let Some(wake) = wakes.recv().await {
            match wake.actor.kind() {
                "place" => self.spawn::<Place>(wake),
                "session" => self.spawn::<Session>(wake),
                "space" => self.spawn::<Space>(wake),
                "access" => self.spawn::<Access>(wake),
                _ => self.leases.leave(&wake.actor),
            }
        }
    }

    fn spawn<A: Actor>(self: &Arc<Self>, wake: Wake) {
        let span = tracing::info_span!(parent: None, "actor", id = %wake.actor);
        // Boxed, as the future is large and would be copied at each hand-over on its way into a task.
        self.activator.tasks.spawn(Box::pin(self.clone().drive::<A>(wake)).instrument(span));
    }

    async fn drive<A: Actor>(self: Arc<Self>, Wake { actor: id, lease, reason }: Wake) {
        let Activator { random, tasks, .. } = &self.activator;
        let mut bad_inputs = Vec::new();
        let mut is_on_trial = false;
        loop {
            is_on_trial |= self.quarantine.take_trial(&id);
            let claimant = Claimant { id: &id, lease: &lease, token: random.token(), bad_inputs: &bad_inputs };
            let attempt = async {
                if is_on_trial {
                    Box::pin(self.trial::<A>(claimant)).await
                } else {
                    self.hold::<A>(claimant, reason).await
                }
            };
            let outcome = AssertUnwindSafe(attempt).catch_unwind().await.unwrap_or(Err(DriveError::Panic));
            lease.end();
            match outcome {
                Ok(()) if is_on_trial => lease.notify(),
                Ok(()) => {}
                // A whole chat is worth more than one input, whereas a session can wait to be mended.
                Err(DriveError::InputPanic(number)) if id.session().is_none() => {
                    bad_inputs.push(number);
                    continue;
                }
                Err(error) => Box::pin(self.give_up(claimant, error, is_on_trial)).await,
            }
            is_on_trial = false;
            if tasks.stopping.is_cancelled() {
                return self.leases.leave(&id);
            }
            if self.leases.leave_unless_notified(&id) {
                return;
            }
        }
    }

    async fn give_up(&self, claimant: Claimant<'_>, error: DriveError, is_on_trial: bool) {
        let Activator { holder, tasks, .. } = &self.activator;
        let Claimant { id, lease, token, .. } = claimant;
        // What follows can take long, and senders must not wait for it.
        lease.input_buffer.close();
        if !matches!(error, DriveError::Crashes) {
            drop(self.crash_counter.clear(id).await);
        }
        let stored = match error {
            DriveError::Record(record) if record.is_newer() => return tasks.halt(record),
            DriveError::Store(error) => Err(error),
            error if is_on_trial => self.quarantine.keep(id, token, &error).await,
            error => self.quarantine.admit(id, token, &error).await,
        };
        if let Err(error) = stored {
            tracing::warn!("leaving it to another replica: {error}");
            drop(tokio::time::timeout(holder.lease_length * 3, tasks.stopping.cancelled()).await);
        }
    }

    /// Steps a quarantined actor without committing the steps, and frees it if they work.
    async fn trial<A: Actor>(&self, claimant: Claimant<'_>) -> Result<(), DriveError> {
        let Activator { store, holder, random, .. } = &self.activator;
        let transfer = Transfer::new(&**store, claimant.id, claimant.token, random);
        let Some(held) = store.retry(|| transfer.claim(&holder.replica, holder.lease_length)).await? else {
            return Ok(());
        };
        let _attempt = self.crash_counter.begin_attempt(claimant.id).await?;
        let (activation, _plan) = self.activator.activate::<A>(claimant, held, Loaded::blank(claimant.id)).await?;
        let loaded = activation.into_loaded();
        store.retry(|| transfer.out_of_quarantine(&loaded)).await?;
        tracing::info!("out of quarantine");
        // Its place may have mail now.
        self.next_sweep.ring_within(Duration::ZERO);
        Ok(())
    }

    /// Drives an actor until its lease is released, refused or lost.
    async fn hold<A: Actor>(&self, claimant: Claimant<'_>, reason: WakeReason) -> Result<(), DriveError> {
        let id = claimant.id;
        let cached = self.idle_actors.take::<A>(id).unwrap_or_else(|| Loaded::blank(id));
        if let Some(batch) = self.take_to_guess(claimant, reason, &cached) {
            let mut activation = self.activator.assume(claimant, cached);
            let committed = activation.guess(batch).await?;
            return self.work_until_released(claimant, activation, committed).await;
        }
        // What the first step will see is read in the same round trip.
        let views = self.activator.stepper.views.for_actor(id, &*cached.state);
        let (held, _) = futures::join!(self.claim(claimant, cached.commit_id), views);
        let Some(held) = held? else { return Ok(()) };

        let is_suspect = reason == WakeReason::Sweep && !held.inbox.is_empty();
        let attempt = if is_suspect { self.crash_counter.begin_attempt(id).await? } else { None };
        let (mut activation, plan) = self.activator.activate(claimant, held, cached).await?;
        let committed = activation.commit(plan).await?;
        if is_suspect {
            self.crash_counter.clear(id).await?;
        }
        drop(attempt);
        self.work_until_released(claimant, activation, committed).await
    }

    /// The buffered envelopes, if the commit that steps them can also be the claim.
    fn take_to_guess<A: Actor>(&self, claimant: Claimant<'_>, reason: WakeReason, cached: &Loaded<A>) -> Option<Batch> {
        let has_state = cached.commit_id.is_some();
        let queue = if has_state { cached.state.queue_name() } else { claimant.id.first_queue() };
        let may_guess = reason == WakeReason::Mail && self.activator.holder.queues().contains(&queue);
        may_guess.then(|| claimant.lease.input_buffer.take_to_guess(has_state))?
    }

    /// Stores the buffered inputs in any case. `None`: the actor is another replica's.
    async fn claim(&self, claimant: Claimant<'_>, known: Option<CommitId>) -> Result<Option<Held>, StoreError> {
        let Activator { store, holder, .. } = &self.activator;
        let Claimant { id, lease, token, .. } = claimant;
        let buffered = lease.take_buffered();
        let until = holder.lease_end();
        let queues = holder.queues();
        let claim = Claim { known, inputs: &buffered.inputs, ..holder.claim(id, token, &queues) };
        let claimed = store.retry(|| store.claim(&claim)).await?;
        buffered.confirm_stored();
        let Claimed::Held(held) = claimed else { return Ok(None) };
        lease.begin(token, until);
        Ok(Some(held))
    }

    async fn work_until_released<A: Actor>(
        &self,
        claimant: Claimant<'_>,
        mut activation: Activation<'_, A>,
        mut committed: Committed,
    ) -> Result<(), DriveError> {
        while let Committed::Kept { inbox } = committed {
            if inbox.is_empty() && !activation.wait_for_work().await {
                return Ok(());
            }
            committed = if inbox.is_empty()
                && let Some(batch) = activation.take_to_guess()
            {
                activation.guess(batch).await?
            } else {
                let plan = activation.plan(inbox).await?;
                activation.commit(plan).await?
            };
        }
        if committed == Committed::Released {
            if let Some(wait) = activation.time_until_wake() {
                self.next_sweep.ring_within(wait);
            }
            self.idle_actors.put(claimant.id, activation.into_loaded());
        }
        Ok(())
    }
}
