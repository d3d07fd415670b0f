//! An actor while this process holds its lease: it steps, commits, and only then starts what it decided.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::actor::Actor;
use baton_bot_core::effect::Hint;
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::ports::store::{Commit, Committed, FencingToken, Hold, InboxEntry, OwnedCommit};
use baton_bot_core::record::{self, RecordError};
use baton_bot_core::session::Session;
use baton_bot_core::time::Time;
use tokio::time::Instant;

use crate::claiming::Claimant;
use crate::deciding;
use crate::driver::Trouble;
use crate::effects::Effects;
use crate::leases::Lease;
use crate::loading::Loaded;
use crate::shared::Shared;

/// How long sends and tools that are under way may take to finish at shutdown.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// A far timer is looked at again this often, as the clock may have been set meanwhile.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

pub(crate) struct Tenure<'a, A: Actor> {
    shared: &'a Arc<Shared>,
    id: &'a ActorId,
    lease: &'a Lease,
    token: FencingToken,
    skipped: &'a [u64],
    loaded: Loaded<A>,
    effects: Effects,
    stop_by: Option<Instant>,
}

/// What some steps have decided. The state already shows it, so unless it is committed the tenure must end.
pub(crate) struct Plan {
    pub commit: OwnedCommit,
    hints: Vec<Hint>,
}

impl<'a, A: Actor> Tenure<'a, A> {
    pub fn new(Claimant { shared, id, lease, token, skipped }: Claimant<'a>, loaded: Loaded<A>) -> Self {
        let effects = Effects::new(shared.clone(), id.clone(), lease.clone());
        Tenure { shared, id, lease, token, skipped, loaded, effects, stop_by: None }
    }

    pub fn inherit(&mut self, effects: Vec<(EffectId, String)>) -> Result<(), RecordError> {
        for (effect, record) in effects {
            self.effects.inherit(effect, record::decode(&record)?);
        }
        Ok(())
    }

    fn wake_at(&self) -> Option<Time> {
        self.loaded.state.wake_at(self.shared.clock.now(), &self.shared.services().settings)
    }

    pub async fn step_and_commit(&mut self, inbox: Vec<InboxEntry>) -> Result<Committed, Trouble> {
        let plan = self.plan(inbox).await?;
        let (mail, until) = (self.lease.take_mail(), Instant::now() + self.shared.lease);
        let commit = Commit { parcels: &mail.parcels, ..plan.commit.borrowed() };
        let committed = self.shared.persist(|| self.shared.store.commit(&commit)).await?;
        if committed != Committed::Fenced {
            mail.stored();
            self.lease.extend(self.token, until);
            self.carry_out(plan, &committed).await?;
        }
        Ok(committed)
    }

    pub async fn plan(&mut self, inbox: Vec<InboxEntry>) -> Result<Plan, Trouble> {
        let (mut done, replies) = self.effects.take_finished();
        let consumed = inbox.last().map_or(0, |mail| mail.number);
        let inbox = inbox.into_iter().filter(|mail| !self.skipped.contains(&mail.number));
        let decided = deciding::decide(self.shared, self.id, &mut self.loaded, replies, inbox).await?;
        done.extend(&decided.cancelled);
        self.loaded.last_effect = decided.last_effect;

        let events: Vec<_> = decided.events.iter().map(record::encode).collect();
        let effects = decided.effects.iter().map(|(id, effect)| (*id, record::encode(effect))).collect();
        decided.cancelled.iter().for_each(|effect| self.effects.cancel(*effect));
        decided.effects.into_iter().for_each(|(id, effect)| self.effects.add(id, effect));

        let lane = self.loaded.state.queue_name();
        let commit = OwnedCommit {
            actor: self.id.clone(),
            token: self.token,
            stamp: self.shared.token(),
            consumed,
            parcels: Vec::new(),
            erase: decided.erase,
            snapshot: self.loaded.append(&events, decided.erase),
            events,
            effects,
            done,
            wake_at: self.wake_at(),
            hold: self.next_hold(self.shared.lanes.contains(&lane)),
            lane,
        };
        Ok(Plan { commit, hints: decided.hints })
    }

    /// Call only once the plan is committed.
    pub async fn carry_out(&mut self, plan: Plan, committed: &Committed) -> Result<(), Trouble> {
        self.shared.counters.commits.add();
        self.loaded.stamp = Some(plan.commit.stamp);
        if self.id.space().is_some() || *self.id == ActorId::access() {
            self.shared.views.put(self.id, self.loaded.clone());
        }
        plan.hints.into_iter().for_each(|hint| self.shared.take_hint(hint));
        if *committed == Committed::Released { Ok(()) } else { self.start_effects().await }
    }

    fn next_hold(&self, in_our_lanes: bool) -> Hold {
        let out_of_time = self.stop_by.is_some_and(|by| by <= Instant::now() || !self.effects.worth_waiting_for());
        match (out_of_time || !in_our_lanes, self.effects.is_empty()) {
            (true, _) => Hold::Release,
            (false, true) => Hold::ReleaseIfNoMail(self.shared.lease),
            (false, false) => Hold::Keep(self.shared.lease),
        }
    }

    async fn start_effects(&mut self) -> Result<(), Trouble> {
        self.effects.start();
        let Some(session) = (&*self.loaded.state as &dyn Any).downcast_ref::<Session>() else { return Ok(()) };
        if !self.effects.has_questions() {
            return Ok(());
        }
        let (views, services) = (self.shared.views_for(session).await?, self.shared.services());
        let cx = self.shared.context(&services, &views.access, &views.space);
        catch_unwind(AssertUnwindSafe(|| self.effects.ask(session, &cx))).map_err(|_| Trouble::Panic)
    }

    /// Returns false if the lease was lost meanwhile.
    pub async fn wait_for_work(&mut self) -> bool {
        let timer = self.wake_at().map(|at| Instant::now() + at.since(self.shared.clock.now()).min(LONGEST_SLEEP));
        let deadline = timer.into_iter().chain(self.stop_by).min();
        tokio::select! {
            biased;
            () = self.lease.lost() => return false,
            () = self.shared.stopping.cancelled(), if self.stop_by.is_none() => {
                self.stop_by = Some(Instant::now() + GRACE);
            }
            () = self.effects.progress() => {}
            () = self.lease.nudged() => {}
            () = tokio::time::sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
        }
        true
    }

    /// After the commit that released the lease.
    pub fn retire(self) {
        if let Some(at) = self.wake_at() {
            self.shared.alarm.ring_within(at.since(self.shared.clock.now()));
        }
        self.shared.idle_actors.put(self.id, self.loaded);
    }
}
