//! Runs the steps that one commit will hold.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use baton_bot_core::actor::{Actor, Decisions, Step};
use baton_bot_core::effect::Reply;
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::ports::store::InboxEntry;
use baton_bot_core::record::{self, RecordError};

use crate::driver::Trouble;
use crate::loading::Loaded;
use crate::shared::Shared;
use crate::views::Views;

struct Deciding<'a, A: Actor> {
    shared: &'a Arc<Shared>,
    id: &'a ActorId,
    state: &'a mut A,
    views: Views,
    decided: Decisions<A>,
}

pub(crate) async fn decide<A: Actor>(
    shared: &Arc<Shared>,
    id: &ActorId,
    loaded: &mut Loaded<A>,
    replies: Vec<(EffectId, Reply)>,
    inbox: impl Iterator<Item = InboxEntry>,
) -> Result<Decisions<A>, Trouble> {
    let views = shared.views_for(&*loaded.state).await?;
    let decided = Decisions::new(loaded.last_effect, shared.randomness.bytes());
    let mut deciding = Deciding { shared, id, state: Arc::make_mut(&mut loaded.state), views, decided };
    for (effect, reply) in replies {
        // An earlier reply in this batch may have cancelled it.
        if !deciding.decided.cancelled.contains(&effect) {
            deciding.step(|step| A::reply(step, effect, reply)).await?;
        }
    }
    for mail in inbox {
        deciding.receive(mail).await?;
    }
    deciding.step(A::advance).await?;
    Ok(deciding.decided)
}

impl<A: Actor> Deciding<'_, A> {
    async fn receive(&mut self, InboxEntry { number, input }: InboxEntry) -> Result<(), Trouble> {
        let stepped = match record::decode(&input) {
            Ok(input) => self.step(|step| A::receive(step, input)).await,
            Err(error) => Err(error.into()),
        };
        stepped.map_err(|trouble| match trouble {
            Trouble::Panic | Trouble::Record(RecordError::Unreadable(_)) => Trouble::BadInput(number),
            other => other,
        })
    }

    async fn step(&mut self, act: impl FnOnce(&mut Step<'_, A>)) -> Result<(), Trouble> {
        self.shared.keep_up(&mut self.views, &*self.state).await?;
        let services = self.shared.services();
        let cx = self.shared.context(&services, &self.views.access, &self.views.space);
        let mut step = Step::new(self.id, self.state, cx, &mut self.decided);
        catch_unwind(AssertUnwindSafe(|| act(&mut step))).map_err(|_| Trouble::Panic)
    }
}
