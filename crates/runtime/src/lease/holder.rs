//! This process, as the store knows the holder of a lease.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{ActorId, Queue, ReplicaId};
use baton_bot_core::ports::store::{Claim, FencingToken};
use parking_lot::Mutex;
use tokio::time::Instant;

pub(crate) struct Holder {
    pub replica: ReplicaId,
    pub lease_length: Duration,
    /// Those of our adapters, and the one that every process serves.
    pub own_queues: Vec<Queue>,
    /// Those, and the queues of the closed places that it stands in for.
    queues: Mutex<Arc<[Queue]>>,
}

impl Holder {
    pub fn new(replica: ReplicaId, lease_length: Duration, own_queues: Vec<Queue>) -> Self {
        Holder { replica, lease_length, queues: Mutex::new(own_queues.as_slice().into()), own_queues }
    }

    pub fn queues(&self) -> Arc<[Queue]> {
        self.queues.lock().clone()
    }

    pub fn stand_in_for(&self, closed: impl Iterator<Item = Queue>) {
        *self.queues.lock() = self.own_queues.iter().cloned().chain(closed).collect();
    }

    pub fn claim<'a>(&'a self, actor: &'a ActorId, token: FencingToken, queues: &'a [Queue]) -> Claim<'a> {
        Claim::new(actor, &self.replica, token, self.lease_length, queues)
    }

    /// Ask before calling the store, so that the answer is never later than the store's own reckoning.
    pub fn lease_end(&self) -> Instant {
        Instant::now() + self.lease_length
    }
}
