//! An actor while this process holds its lease: it steps, commits, and only then starts what it decided.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::actor::{Actor, Decisions};
use baton_bot_core::effect::Hint;
use baton_bot_core::ids::{ActorId, EffectId, Queue};
use baton_bot_core::place::Place;
use baton_bot_core::ports::store::{
    Commit, Committed, DedupKey, FencingToken, Guess, Held, Hold, InboxEntry, OwnedCommit,
};
use baton_bot_core::record;
use baton_bot_core::search::index::Indexer;
use baton_bot_core::session::Session;
use tokio::time::Instant;

use super::error::DriveError;
use super::stepper::Stepper;
use crate::effects::hints::Hints;
use crate::effects::queue::{EffectQueue, Executors};
use crate::lease::holder::Holder;
use crate::lease::input_buffer::Batch;
use crate::lease::local::Lease;
use crate::store::client::StoreClient;
use crate::store::loading::Loaded;
use crate::store::records::{self, Position};
use crate::store::watch::RecordWatch;
use crate::util::metrics::Metrics;
use crate::util::random::Random;
use crate::util::tasks::Tasks;

/// How long sends that are under way may take to finish at shutdown.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// A far timer is looked at again this often, as the clock may have been set meanwhile.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

/// What every activation works with.
pub(crate) struct Activator {
    pub store: StoreClient,
    pub holder: Arc<Holder>,
    pub stepper: Stepper,
    pub executors: Arc<Executors>,
    pub hints: Hints,
    pub watch: Arc<RecordWatch>,
    pub metrics: Arc<Metrics>,
    pub random: Arc<Random>,
    pub tasks: Tasks,
    pub snapshot_after_bytes: usize,
}

/// One attempt to hold an actor.
#[derive(Clone, Copy)]
pub(crate) struct Claimant<'a> {
    pub id: &'a ActorId,
    pub lease: &'a Arc<Lease>,
    pub token: FencingToken,
    /// The numbers of inputs whose steps panicked in earlier activations.
    pub bad_inputs: &'a [u64],
}

pub(crate) struct Activation<'a, A: Actor> {
    activator: &'a Activator,
    claimant: Claimant<'a>,
    loaded: Loaded<A>,
    effects: EffectQueue,
    /// Set at shutdown.
    stopping_since: Option<Instant>,
}

/// What some steps have decided. The state already shows it, so unless it is committed the activation must end.
pub(crate) struct Plan {
    commit: OwnedCommit,
    hints: Vec<Hint>,
}

impl Activator {
    /// Goes on from what the store holds, and plans the first commit.
    pub async fn activate<'a, A: Actor>(
        &'a self,
        claimant: Claimant<'a>,
        held: Held,
        cached: Loaded<A>,
    ) -> Result<(Activation<'a, A>, Plan), DriveError> {
        let mut loaded = Loaded::from(&*self.store, claimant.id, held.history, Some(cached)).await?;
        loaded.last_effect = held.last_effect;
        let mut activation = self.assume(claimant, loaded);
        for (id, effect) in held.effects {
            activation.effects.inherit(id, records::decode(claimant.id, Position::Effect(id), &effect)?);
        }
        let plan = activation.plan(held.inbox).await?;
        Ok((activation, plan))
    }

    /// Goes on from a state, with no effects under way.
    pub fn assume<'a, A: Actor>(&'a self, claimant: Claimant<'a>, loaded: Loaded<A>) -> Activation<'a, A> {
        let effects = EffectQueue::new(self.executors.clone(), claimant.id.clone(), claimant.lease.clone());
        Activation { activator: self, claimant, loaded, effects, stopping_since: None }
    }
}

impl<A: Actor> Activation<'_, A> {
    /// Steps the replies that have come and these inputs.
    pub async fn plan(&mut self, inbox: Vec<InboxEntry>) -> Result<Plan, DriveError> {
        let (mut done, replies) = self.effects.take_finished();
        let mut steps = self.activator.stepper.begin(self.claimant.id, &mut self.loaded).await?;
        for (effect, reply) in replies {
            steps.reply(effect, reply).await?;
        }
        for entry in &inbox {
            if self.claimant.bad_inputs.contains(&entry.number) {
                steps.skip(entry).await?;
            } else {
                steps.receive(entry).await?;
            }
        }
        steps.advance().await?;
        if let Some((effect, reply)) = self.effects.try_quick_read(&steps.decisions.effects).await {
            steps.decisions.effects.retain(|(id, _)| *id != effect);
            steps.reply(effect, reply).await?;
            steps.advance().await?;
        }

        for &id in &steps.decisions.cancelled {
            self.effects.cancel(id);
            done.push(id);
        }
        let mut effects = Vec::new();
        for (id, effect) in std::mem::take(&mut steps.decisions.effects) {
            effects.push((id, record::encode(&effect)));
            self.effects.add(id, effect);
        }
        let queue = &mut self.effects;
        steps
            .read(|state, cx| {
                if let Some(session) = (state as &dyn Any).downcast_ref::<Session>() {
                    queue.project_requests(session, cx);
                }
            })
            .await?;

        let decisions = steps.decisions;
        let consumed = inbox.last().map_or(0, |entry| entry.number);
        Ok(self.plan_commit(decisions, consumed, effects, done))
    }

    fn plan_commit(
        &mut self,
        decisions: Decisions<A>,
        consumed: u64,
        effects: Vec<(EffectId, String)>,
        done: Vec<EffectId>,
    ) -> Plan {
        self.loaded.last_effect = decisions.last_effect;
        let events: Vec<_> = decisions.events.iter().map(record::encode).collect();
        let index = self.index_of(&decisions);
        let queue = self.loaded.state.queue_name();
        let commit = OwnedCommit {
            actor: self.claimant.id.clone(),
            token: self.claimant.token,
            id: self.activator.random.commit_id(),
            guess: None,
            consumed,
            inputs: Vec::new(),
            erase: decisions.erase,
            snapshot: self.loaded.append(&events, decisions.erase, self.activator.snapshot_after_bytes),
            events,
            effects,
            done,
            records: decisions.records,
            index,
            wake_at: self.activator.stepper.wake_at(&*self.loaded.state),
            hold: self.next_hold(&queue),
            queue,
            sync: self.effects.is_about_to_start_unrepeatable(),
        };
        Plan { commit, hints: decisions.hints }
    }

    /// Only sessions are searched.
    fn index_of(&self, decisions: &Decisions<A>) -> Vec<u8> {
        let position = if decisions.erase { 0 } else { self.loaded.events };
        let mut indexer = Indexer::resume(position, self.activator.stepper.clock.now());
        let events = decisions.events.iter().filter_map(|event| (event as &dyn Any).downcast_ref());
        events.for_each(|event| indexer.add(event));
        indexer.finish()
    }

    /// At shutdown, when to hand the actor over.
    fn stop_by(&self) -> Option<Instant> {
        let grace = if self.effects.is_running_unrepeatable() {
            self.activator.stepper.services.current().settings.limits.shutdown
        } else if self.effects.is_posting() {
            GRACE
        } else {
            Duration::ZERO
        };
        Some(self.stopping_since? + grace)
    }

    fn next_hold(&self, queue: &Queue) -> Hold {
        let holder = &self.activator.holder;
        let out_of_time = self.stop_by().is_some_and(|by| by <= Instant::now());
        if out_of_time || !holder.queues().contains(queue) {
            Hold::Release
        } else if self.effects.is_empty() {
            Hold::ReleaseIfNoInput(holder.lease_length)
        } else {
            Hold::Keep(holder.lease_length)
        }
    }

    /// Commits a plan together with the buffered inputs, and then carries it out.
    pub async fn commit(&mut self, plan: Plan) -> Result<Committed, DriveError> {
        let Activator { store, holder, stepper, hints, metrics, .. } = self.activator;
        let Claimant { id, lease, token, .. } = self.claimant;
        let buffered = lease.take_buffered();
        let until = holder.lease_end();
        let commit = Commit { inputs: &buffered.inputs, ..plan.commit.borrowed() };
        let began = Instant::now();
        let committed = store.retry(|| store.commit(&commit)).await?;
        if committed == Committed::Fenced {
            return Ok(committed);
        }
        buffered.confirm_stored();
        lease.extend(token, until);
        metrics.commits.add();
        metrics.commit_time.observe(id.kind(), began.elapsed());
        if let Some(place) = (&*self.loaded.state as &dyn Any).downcast_ref::<Place>() {
            metrics.count_waiting_children(id, place, || self.time_until_wake());
        }
        self.loaded.commit_id = Some(plan.commit.id);
        stepper.views.publish(id, &self.loaded);
        plan.commit.records.iter().for_each(|change| self.activator.watch.note_change(change.key()));
        for hint in plan.hints {
            hints.take(hint);
        }
        if committed != Committed::Released {
            self.effects.start();
        }
        Ok(committed)
    }

    /// The buffered envelopes, unless a wrong guess about them would cost more than a claim.
    pub fn take_to_guess(&self) -> Option<Batch> {
        let may_guess = self.effects.is_at_rest() && self.stopping_since.is_none();
        may_guess.then(|| self.claimant.lease.input_buffer.take_to_guess(true))?
    }

    /// Steps envelopes that are in no inbox, and commits that if the store is as this activation believes.
    /// Otherwise it answers `Fenced`: the senders store their envelopes, and the driver claims the actor afresh.
    pub async fn guess(&mut self, batch: Batch) -> Result<Committed, DriveError> {
        let Claimant { lease, token, .. } = self.claimant;
        let holder = &self.activator.holder;
        let envelopes = batch.inputs.iter().filter_map(|pending| match &pending.dedup_key {
            DedupKey::Sequence { sender, number } => Some((sender.clone(), *number)),
            DedupKey::Key(_) => None,
        });
        let guess = Guess {
            replica: holder.replica.clone(),
            last_commit: self.loaded.commit_id,
            envelopes: envelopes.collect(),
        };
        let inbox = batch.inputs.iter().map(|pending| InboxEntry { number: 0, input: pending.input.clone() }).collect();
        let until = holder.lease_end();
        let committed = match self.plan(inbox).await {
            Ok(Plan { commit, hints }) => {
                self.commit(Plan { commit: OwnedCommit { guess: Some(guess), ..commit }, hints }).await?
            }
            // If the stored state fails too, that is dealt with once the input is stored.
            Err(_) => Committed::Fenced,
        };
        if committed == Committed::Fenced {
            lease.notify();
        } else {
            lease.begin(token, until);
            batch.confirm_stored();
        }
        Ok(committed)
    }

    /// Returns false if the lease was lost meanwhile.
    pub async fn wait_for_work(&mut self) -> bool {
        let timer = self.time_until_wake().map(|wait| Instant::now() + wait.min(LONGEST_SLEEP));
        let deadline = timer.into_iter().chain(self.stop_by()).min();
        let lease = self.claimant.lease;
        tokio::select! {
            biased;
            () = lease.lost() => return false,
            () = self.activator.tasks.stopping.cancelled(), if self.stopping_since.is_none() => {
                self.stopping_since = Some(Instant::now());
            }
            () = self.effects.progress() => {}
            () = lease.notified() => {}
            () = tokio::time::sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
        }
        true
    }

    pub fn time_until_wake(&self) -> Option<Duration> {
        self.activator.stepper.time_until_wake(&*self.loaded.state)
    }

    pub fn into_loaded(self) -> Loaded<A> {
        self.loaded
    }
}
