//! Takes an actor's lease, and makes the first commit under it.

use std::sync::Arc;

use baton_bot_core::actor::Actor;
use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::{Claim, Claimed, Committed, FencingToken, Held, InboxEntry, StoreError};
use tokio::time::Instant;

use crate::driver::{Cause, Trouble};
use crate::leases::Lease;
use crate::loading::Loaded;
use crate::quarantine::Suspicion;
use crate::shared::Shared;
use crate::tenure::{Plan, Tenure};
use crate::tray::Load;

#[derive(Clone, Copy)]
pub(crate) struct Claimant<'a> {
    pub shared: &'a Arc<Shared>,
    pub id: &'a ActorId,
    pub lease: &'a Arc<Lease>,
    pub token: FencingToken,
    /// The numbers of inputs that earlier tenures could not step.
    pub skipped: &'a [u64],
}

/// With how its first commit went. `None`: the actor is another replica's.
type Begun<'a, A> = Result<Option<(Tenure<'a, A>, Committed)>, Trouble>;

pub(crate) async fn begin<A: Actor>(claimant: Claimant<'_>, cause: Cause) -> Begun<'_, A> {
    let Claimant { shared, id, .. } = claimant;
    let loaded = shared.idle_actors.take::<A>(id).unwrap_or_else(|| Loaded::blank(id));
    if claimant.may_guess() {
        return claimant.guess(Tenure::new(claimant, loaded), cause).await;
    }
    claimant.load(loaded, claimant.lease.take_mail(), cause).await
}

impl<'a> Claimant<'a> {
    pub fn may_guess(self) -> bool {
        self.lease.tray.may_be_stepped_first() && self.skipped.is_empty()
    }

    /// Usually an actor with nothing under way is as we left it, or new. Stepping the tray's letters on that guess lets
    /// one call store them, claim and commit.
    pub async fn guess<A: Actor>(self, mut tenure: Tenure<'a, A>, cause: Cause) -> Begun<'a, A> {
        let (known, mail) = (tenure.stamp(), self.lease.take_mail());
        let inbox = (1..).zip(&mail.parcels).map(|(number, parcel)| InboxEntry { number, input: parcel.input.clone() });
        let Ok(plan) = tenure.plan(inbox.collect()).await else {
            return self.load(Loaded::blank(self.id), mail, cause).await;
        };
        match self.claim(known, mail, Some(&plan)).await? {
            Claimed::Committed(committed) => {
                tenure.carry_out(plan, &committed).await.map(|()| Some((tenure, committed)))
            }
            Claimed::Held(held) => self.take_up(held, Loaded::blank(self.id), cause).await,
            Claimed::Refused => Ok(None),
        }
    }

    async fn load<A: Actor>(self, known: Loaded<A>, mail: Load, cause: Cause) -> Begun<'a, A> {
        // What its first step will see is read in the same round trip.
        let (claimed, _) = futures::join!(self.claim(known.stamp, mail, None), self.shared.views_for(&*known.state));
        let Claimed::Held(held) = claimed? else { return Ok(None) };
        self.take_up(held, known, cause).await
    }

    async fn claim(self, known: Option<FencingToken>, mail: Load, guess: Option<&Plan>) -> Result<Claimed, StoreError> {
        let Claimant { shared, id, token, .. } = self;
        let (guess, until) = (guess.map(|plan| plan.commit.borrowed()), Instant::now() + shared.lease);
        let plain = Claim::new(id, &shared.replica, token, shared.lease, &shared.lanes);
        let claim = Claim { known, parcels: &mail.parcels, guess: guess.as_ref(), ..plain };
        let claimed = shared.persist(|| shared.store.claim(&claim)).await?;
        mail.stored();
        if !matches!(claimed, Claimed::Refused) {
            self.lease.begin(token, until);
        }
        Ok(claimed)
    }

    /// Goes on from what the store holds.
    async fn take_up<A: Actor>(self, held: Held, known: Loaded<A>, cause: Cause) -> Begun<'a, A> {
        let Claimant { shared, id, .. } = self;
        let is_suspect = cause == Cause::Sweep && !held.inbox.is_empty();
        let suspicion = if is_suspect { Some(Suspicion::raise(shared, id).await?) } else { None };
        let mut loaded = Loaded::from(&*shared.store, id, held.history, Some(known)).await?;
        loaded.last_effect = held.last_effect;
        let mut tenure = Tenure::new(self, loaded);
        tenure.inherit(held.effects)?;
        let committed = tenure.step_and_commit(held.inbox).await?;
        if let Some(suspicion) = suspicion {
            suspicion.clear(shared).await?;
        }
        Ok(Some((tenure, committed)))
    }
}
