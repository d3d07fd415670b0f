//! This process, as the store knows the holder of a lease.

use std::time::Duration;

use baton_bot_core::ids::{ActorId, Queue, ReplicaId};
use baton_bot_core::ports::store::{Claim, FencingToken};
use tokio::time::Instant;

pub(crate) struct Holder {
    pub replica: ReplicaId,
    pub lease_length: Duration,
    /// Those of our adapters, and the one that every process serves.
    pub queues: Vec<Queue>,
}

impl Holder {
    pub fn claim<'a>(&'a self, actor: &'a ActorId, token: FencingToken) -> Claim<'a> {
        Claim::new(actor, &self.replica, token, self.lease_length, &self.queues)
    }

    /// Ask before calling the store, so that the answer is never later than the store's own reckoning.
    pub fn lease_end(&self) -> Instant {
        Instant::now() + self.lease_length
    }
}
