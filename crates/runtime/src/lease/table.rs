//! The actors that this process is driving.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::FencingToken;
use tokio::sync::watch;

use super::local::Lease;

#[derive(Default)]
pub(crate) struct Leases {
    held: watch::Sender<BTreeMap<ActorId, Arc<Lease>>>,
    /// Until the first sweep, there may be work that we do not know of.
    swept: AtomicBool,
    children: AtomicUsize,
}

impl Leases {
    /// Returns a new lease to claim, or `None` after notifying the task that already has the lease.
    pub fn enter(&self, actor: &ActorId) -> Option<Arc<Lease>> {
        let mut new = None;
        self.held.send_if_modified(|held| {
            match held.get(actor) {
                Some(lease) => lease.notify(),
                None => new = Some(held.entry(actor.clone()).or_default().clone()),
            }
            false
        });
        self.children.fetch_add(usize::from(new.is_some() && actor.is_child()), Ordering::Relaxed);
        new
    }

    /// Returns false, and stays, if mail was announced since the task last looked.
    pub fn leave_unless_notified(&self, actor: &ActorId) -> bool {
        self.held.send_if_modified(|held| {
            held.get(actor).is_some_and(|lease| !lease.take_notification()) && self.remove(held, actor)
        })
    }

    pub fn get(&self, actor: &ActorId) -> Option<Arc<Lease>> {
        self.held.borrow().get(actor).cloned()
    }

    pub fn leave(&self, actor: &ActorId) {
        self.held.send_if_modified(|held| self.remove(held, actor));
    }

    fn remove(&self, held: &mut BTreeMap<ActorId, Arc<Lease>>, actor: &ActorId) -> bool {
        let removed = held.remove(actor).inspect(|lease| lease.input_buffer.close()).is_some();
        self.children.fetch_sub(usize::from(removed && actor.is_child()), Ordering::Relaxed);
        removed
    }

    pub fn children(&self) -> usize {
        self.children.load(Ordering::Relaxed)
    }

    pub fn claimed(&self) -> Vec<(ActorId, FencingToken, Arc<Lease>)> {
        let held = self.held.borrow();
        held.iter().filter_map(|(actor, lease)| Some((actor.clone(), lease.token()?, lease.clone()))).collect()
    }

    pub fn mark_swept(&self) {
        self.held.send_if_modified(|_| !self.swept.swap(true, Ordering::Relaxed));
    }

    pub fn driving(&self) -> usize {
        self.held.borrow().keys().filter(|actor| !actor.is_receiver()).count()
    }

    pub fn is_idle(&self) -> bool {
        self.swept.load(Ordering::Relaxed) && self.driving() == 0
    }

    pub async fn idle(&self) {
        let mut changes = self.held.subscribe();
        while !self.is_idle() && changes.changed().await.is_ok() {}
    }

    pub async fn all_released(&self) {
        drop(self.held.subscribe().wait_for(BTreeMap::is_empty).await);
    }
}
