//! Takes an actor's lease, and makes the first commit under it.

use std::sync::Arc;

use baton_bot_core::actor::Actor;
use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::{Claim, Claimed, Committed, FencingToken, Held, StoreError};
use tokio::time::Instant;

use crate::driver::{Cause, Trouble};
use crate::leases::Lease;
use crate::loading::Loaded;
use crate::quarantine::Suspicion;
use crate::shared::Shared;
use crate::tenure::Tenure;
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
    claimant.load(loaded, claimant.lease.take_mail(), cause).await
}

impl<'a> Claimant<'a> {
    async fn load<A: Actor>(self, known: Loaded<A>, mail: Load, cause: Cause) -> Begun<'a, A> {
        // What its first step will see is read in the same round trip.
        let (claimed, _) = futures::join!(self.claim(known.stamp, mail), self.shared.views_for(&*known.state));
        let Claimed::Held(held) = claimed? else { return Ok(None) };
        self.take_up(held, known, cause).await
    }

    async fn claim(self, known: Option<FencingToken>, mail: Load) -> Result<Claimed, StoreError> {
        let Claimant { shared, id, token, .. } = self;
        let until = Instant::now() + shared.lease;
        let plain = Claim::new(id, &shared.replica, token, shared.lease, &shared.lanes);
        let claim = Claim { known, parcels: &mail.parcels, ..plain };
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
