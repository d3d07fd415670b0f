//! Runs the steps that one commit will hold.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::actor::{Actor, Context, Decisions, Step};
use baton_bot_core::effect::Reply;
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::ports::store::InboxEntry;
use baton_bot_core::time::Time;

use super::dead_letter;
use super::error::DriveError;
use crate::lease::table::Leases;
use crate::store::loading::Loaded;
use crate::store::records::{self, Position};
use crate::store::views::{ActorViews, Views};
use crate::util::clock::Clock;
use crate::util::metrics::Metrics;
use crate::util::random::Random;
use crate::util::services::{Services, ServicesHandle};

/// Gives steps all that they may know beyond their own state.
pub(crate) struct Stepper {
    pub views: Arc<Views>,
    pub services: ServicesHandle,
    pub leases: Arc<Leases>,
    pub clock: Clock,
    pub metrics: Arc<Metrics>,
    pub random: Arc<Random>,
}

/// The steps of one commit, while they are being taken.
pub(crate) struct Steps<'a, A: Actor> {
    stepper: &'a Stepper,
    id: &'a ActorId,
    state: &'a mut A,
    views: ActorViews,
    pub decisions: Decisions<A>,
}

impl Stepper {
    pub async fn begin<'a, A: Actor>(
        &'a self,
        id: &'a ActorId,
        loaded: &'a mut Loaded<A>,
    ) -> Result<Steps<'a, A>, DriveError> {
        let views = self.views.for_actor(id, &*loaded.state).await?;
        let decisions = Decisions::new(loaded.last_effect, self.random.bytes());
        Ok(Steps { stepper: self, id, state: Arc::make_mut(&mut loaded.state), views, decisions })
    }

    pub fn wake_at(&self, state: &impl Actor) -> Option<Time> {
        state.wake_at(self.clock.now(), &self.services.current().settings)
    }

    pub fn time_until_wake(&self, state: &impl Actor) -> Option<Duration> {
        self.wake_at(state).map(|at| at.since(self.clock.now()))
    }

    fn context<'a>(&self, services: &'a Services, views: &'a ActorViews) -> Context<'a> {
        Context {
            now: self.clock.now(),
            settings: &services.settings,
            access: &views.access,
            space: &views.space,
            children_here: self.leases.children(),
        }
    }
}

impl<A: Actor> Steps<'_, A> {
    pub async fn reply(&mut self, effect: EffectId, reply: Reply) -> Result<(), DriveError> {
        // An earlier reply in this commit may have cancelled the effect.
        if self.decisions.cancelled.contains(&effect) {
            return Ok(());
        }
        self.step(|step| A::reply(step, effect, reply)).await
    }

    pub async fn receive(&mut self, entry: &InboxEntry) -> Result<(), DriveError> {
        match records::decode(self.id, Position::Input(entry.number), &entry.input) {
            Ok(input) => match self.step(|step| A::receive(step, input)).await {
                Err(DriveError::Panic) => Err(DriveError::InputPanic(entry.number)),
                stepped => stepped,
            },
            Err(record) if record.is_newer() => Err(record.into()),
            Err(record) => self.reject(entry, &record.to_string()).await,
        }
    }

    /// For an input whose step panicked in an earlier activation.
    pub async fn skip(&mut self, entry: &InboxEntry) -> Result<(), DriveError> {
        if dead_letter::is_about_a_dead_letter(&entry.input) {
            return Err(DriveError::Panic);
        }
        self.reject(entry, &format!("input {} of {}: its step panicked", entry.number, self.id)).await
    }

    async fn reject(&mut self, entry: &InboxEntry, cause: &str) -> Result<(), DriveError> {
        tracing::error!("a dead letter: {cause}");
        self.stepper.metrics.dead_letters.add();
        self.step(|step| {
            for envelope in dead_letter::envelopes(step.id, &entry.input, cause, step.cx.now) {
                step.send_envelope(envelope);
            }
        })
        .await
    }

    pub async fn advance(&mut self) -> Result<(), DriveError> {
        self.step(A::advance).await
    }

    /// Reads the state as the steps have left it, with what a step would see.
    pub async fn read(&mut self, read: impl FnOnce(&A, &Context<'_>)) -> Result<(), DriveError> {
        self.step(|step| read(step, &step.cx)).await
    }

    async fn step(&mut self, act: impl FnOnce(&mut Step<'_, A>)) -> Result<(), DriveError> {
        self.stepper.views.follow_space(&mut self.views, self.id, &*self.state).await?;
        let services = self.stepper.services.current();
        let step = || {
            let cx = self.stepper.context(&services, &self.views);
            act(&mut Step::new(self.id, self.state, cx, &mut self.decisions));
        };
        catch_unwind(AssertUnwindSafe(step)).map_err(|_| DriveError::Panic)
    }
}
