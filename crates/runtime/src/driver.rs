//! The loop that every actor with work runs in: claim, step, commit, carry out effects, and release when idle.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::actor::{Actor, Decisions, Step};
use baton_bot_core::effect::Reply;
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::place::Place;
use baton_bot_core::ports::store::{Claim, Claimed, Commit, Committed, Hold, Mail, StoreError, Token};
use baton_bot_core::record::{self, RecordError};
use baton_bot_core::session::Session;
use baton_bot_core::space::Space;
use baton_bot_core::time::Time;
use tokio::time::Instant;
use tracing::Instrument;

use crate::effects::Effects;
use crate::leases::Lease;
use crate::loading::{LoadError, Loaded};
use crate::quarantine::{self, Suspicion};
use crate::shared::Shared;

/// How long sends and tools that are under way may take to finish at shutdown.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// A far timer is looked at again this often, as the clock may have been set meanwhile.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

/// Why an actor could not be driven further.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Trouble {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("input {0} cannot be read or stepped")]
    BadInput(u64),
    #[error("a step panicked")]
    Panic,
    #[error("its steps keep bringing the process down")]
    Crashes,
}

impl From<LoadError> for Trouble {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Store(error) => error.into(),
            LoadError::Record(error) => error.into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    Mail,
    /// The store had it due, so an earlier holder may have died over it.
    Sweep,
}

pub(crate) fn wake(shared: &Arc<Shared>, id: &ActorId, cause: Cause) {
    match id.kind() {
        "place" => start::<Place>(shared, id, cause),
        "session" => start::<Session>(shared, id, cause),
        "space" => start::<Space>(shared, id, cause),
        "access" => start::<Access>(shared, id, cause),
        _ => {}
    }
}

fn start<A: Actor>(shared: &Arc<Shared>, id: &ActorId, cause: Cause) {
    if let Some(lease) = shared.leases.enter(id) {
        let span = tracing::info_span!(parent: None, "actor", %id);
        shared.spawn(drive::<A>(shared.clone(), id.clone(), lease, cause).instrument(span));
    }
}

async fn drive<A: Actor>(shared: Arc<Shared>, id: ActorId, lease: Arc<Lease>, cause: Cause) {
    let mut skipped = Vec::new();
    loop {
        let token = shared.token();
        let outcome = hold::<A>(&shared, &id, &lease, token, cause, &skipped).await;
        lease.end();
        if outcome.is_err() {
            // What follows can take long, and senders must not wait for it.
            lease.tray.close();
        }
        match outcome {
            Ok(()) => {}
            // A whole chat is worth more than one input, whereas a session can be begun again.
            Err(Trouble::BadInput(number)) if id.session().is_none() => {
                tracing::error!("dropping input {number}, which cannot be read or stepped");
                skipped.push(number);
                continue;
            }
            Err(trouble @ (Trouble::Store(_) | Trouble::Record(RecordError::Newer(_)))) => {
                tracing::warn!("leaving it to another replica: {trouble}");
                drop(tokio::time::timeout(shared.lease * 3, shared.stopping.cancelled()).await);
            }
            Err(trouble) => quarantine::set_aside(&shared, &id, token, &trouble).await,
        }
        if shared.stopping.is_cancelled() {
            return shared.leases.leave(&id);
        }
        if shared.leases.leave_unless_nudged(&id) {
            return;
        }
    }
}

/// One tenure of an actor's lease.
async fn hold<A: Actor>(
    shared: &Arc<Shared>,
    id: &ActorId,
    lease: &Arc<Lease>,
    token: Token,
    cause: Cause,
    skipped: &[u64],
) -> Result<(), Trouble> {
    let cached = shared.idle_actors.take::<A>(id);
    let (known, expected) = match &cached {
        Some(cached) => (cached.stamp, cached.state.clone()),
        None => (None, Arc::new(A::new(id))),
    };
    // What its first step will see is read in the same round trip.
    let warm_views = async move { drop(shared.views_for(&*expected).await) };
    let (claimed, ()) = futures::join!(claim(shared, id, lease, token, known), warm_views);
    let Claimed::Held(held) = claimed? else { return Ok(()) };

    let is_suspect = cause == Cause::Sweep && !held.inbox.is_empty();
    let mut suspicion = if is_suspect { Some(Suspicion::raise(shared, id).await?) } else { None };
    let loaded = Loaded::from(&*shared.store, id, held.history, cached).await?;
    let mut effects = Effects::new(shared.clone(), id.clone(), lease.clone());
    for (effect, record) in held.effects {
        effects.inherit(effect, record::decode(&record)?);
    }
    let mut driver =
        Driver { shared, id, lease, token, loaded, effects, last_effect: held.last_effect, skipped, stop_by: None };
    let mut inbox = held.inbox;
    loop {
        let committed = driver.step_and_commit(inbox).await?;
        if let Some(suspicion) = suspicion.take() {
            suspicion.clear(shared).await?;
        }
        match committed {
            Committed::Kept { inbox: more } => inbox = more,
            Committed::Released => break,
            Committed::Fenced => return Ok(()),
        }
        if inbox.is_empty() && !driver.wait_for_work().await {
            return Ok(());
        }
    }
    if let Some(at) = driver.wake_at() {
        shared.alarm.ring_within(at.since(shared.clock.now()));
    }
    shared.idle_actors.put(id, driver.loaded);
    Ok(())
}

async fn claim(
    shared: &Shared,
    id: &ActorId,
    lease: &Lease,
    token: Token,
    known: Option<Token>,
) -> Result<Claimed, StoreError> {
    let (mail, until) = (lease.take_mail(), Instant::now() + shared.lease);
    let claim =
        Claim { known, parcels: &mail.parcels, ..Claim::new(id, &shared.replica, token, shared.lease, &shared.lanes) };
    let claimed = shared.persist(|| shared.store.claim(&claim)).await?;
    mail.stored();
    if matches!(claimed, Claimed::Held(_)) {
        lease.begin(token, until);
    }
    Ok(claimed)
}

struct Driver<'a, A: Actor> {
    shared: &'a Arc<Shared>,
    id: &'a ActorId,
    lease: &'a Lease,
    token: Token,
    loaded: Loaded<A>,
    effects: Effects,
    last_effect: EffectId,
    skipped: &'a [u64],
    stop_by: Option<Instant>,
}

impl<A: Actor> Driver<'_, A> {
    fn wake_at(&self) -> Option<Time> {
        self.loaded.state.wake_at(self.shared.clock.now(), &self.shared.services().settings)
    }

    async fn step_and_commit(&mut self, inbox: Vec<Mail>) -> Result<Committed, Trouble> {
        let (mut done, replies) = self.effects.take_finished();
        let consumed = inbox.last().map_or(0, |mail| mail.number);
        let decided = self.decide(replies, inbox).await?;
        done.extend(&decided.cancelled);
        self.last_effect = decided.last_effect;

        let events: Vec<_> = decided.events.iter().map(record::encode).collect();
        let effects: Vec<_> = decided.effects.iter().map(|(id, effect)| (*id, record::encode(effect))).collect();
        let snapshot = self.loaded.append(&events, decided.erase);
        decided.cancelled.iter().for_each(|effect| self.effects.cancel(*effect));
        decided.effects.into_iter().for_each(|(id, effect)| self.effects.add(id, effect));
        let (lane, stamp, mail) = (self.loaded.state.lane(), self.shared.token(), self.lease.take_mail());
        let commit = Commit {
            actor: self.id,
            token: self.token,
            stamp,
            consumed,
            parcels: &mail.parcels,
            erase: decided.erase,
            events: &events,
            snapshot: snapshot.as_ref(),
            effects: &effects,
            done: &done,
            wake_at: self.wake_at(),
            hold: self.next_hold(self.shared.lanes.contains(&lane)),
            lane: &lane,
        };
        let until = Instant::now() + self.shared.lease;
        let committed = self.shared.persist(|| self.shared.store.commit(&commit)).await?;
        if committed == Committed::Fenced {
            return Ok(committed);
        }
        mail.stored();
        self.shared.counters.commits.add();
        self.lease.extend(self.token, until);
        self.loaded.stamp = Some(stamp);
        if self.id.space().is_some() || *self.id == ActorId::access() {
            self.shared.views.put(self.id, self.loaded.clone());
        }
        decided.hints.into_iter().for_each(|hint| self.shared.take_hint(hint));
        if committed != Committed::Released {
            self.start_effects().await?;
        }
        Ok(committed)
    }

    fn next_hold(&self, in_our_lanes: bool) -> Hold {
        let out_of_time = self.stop_by.is_some_and(|by| by <= Instant::now() || !self.effects.worth_waiting_for());
        match (out_of_time || !in_our_lanes, self.effects.is_empty()) {
            (true, _) => Hold::Release,
            (false, true) => Hold::ReleaseIfNoMail(self.shared.lease),
            (false, false) => Hold::Keep(self.shared.lease),
        }
    }

    async fn decide(&mut self, replies: Vec<(EffectId, Reply)>, inbox: Vec<Mail>) -> Result<Decisions<A>, Trouble> {
        let mut decided = Decisions::new(self.last_effect, self.shared.random());
        for (effect, reply) in replies {
            // An earlier reply in this batch may have cancelled it.
            if !decided.cancelled.contains(&effect) {
                self.step(&mut decided, |step| A::reply(step, effect, reply)).await?;
            }
        }
        for Mail { number, input } in inbox.into_iter().filter(|mail| !self.skipped.contains(&mail.number)) {
            let stepped = match record::decode(&input) {
                Ok(input) => self.step(&mut decided, |step| A::receive(step, input)).await,
                Err(error) => Err(error.into()),
            };
            stepped.map_err(|trouble| match trouble {
                Trouble::Panic | Trouble::Record(RecordError::Unreadable(_)) => Trouble::BadInput(number),
                other => other,
            })?;
        }
        self.step(&mut decided, A::advance).await?;
        Ok(decided)
    }

    async fn step(&mut self, decided: &mut Decisions<A>, act: impl FnOnce(&mut Step<'_, A>)) -> Result<(), Trouble> {
        let ((access, space), services) = (self.shared.views_for(&*self.loaded.state).await?, self.shared.services());
        let cx = self.shared.context(&services, &access, &space);
        let mut step = Step::new(self.id, Arc::make_mut(&mut self.loaded.state), cx, decided);
        catch_unwind(AssertUnwindSafe(|| act(&mut step))).map_err(|_| Trouble::Panic)
    }

    async fn start_effects(&mut self) -> Result<(), Trouble> {
        let ((access, space), services) = (self.shared.views_for(&*self.loaded.state).await?, self.shared.services());
        let cx = self.shared.context(&services, &access, &space);
        let session = (&*self.loaded.state as &dyn Any).downcast_ref::<Session>();
        catch_unwind(AssertUnwindSafe(|| self.effects.start(session, &cx))).map_err(|_| Trouble::Panic)
    }

    /// Returns false if the lease was lost meanwhile.
    async fn wait_for_work(&mut self) -> bool {
        let timer = self.wake_at().map(|at| Instant::now() + at.since(self.shared.clock.now()).min(LONGEST_SLEEP));
        let deadline = timer.into_iter().chain(self.stop_by).min();
        tokio::select! {
            biased;
            () = self.lease.lost() => return false,
            () = self.shared.stopping.cancelled(), if self.stop_by.is_none() => self.stop_by = Some(Instant::now() + GRACE),
            () = self.effects.progress() => {}
            () = self.lease.nudged() => {}
            () = tokio::time::sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
        }
        true
    }
}
