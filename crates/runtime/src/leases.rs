//! The actors that this process is driving, and how long it may still believe that it holds them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::{FencingToken, PendingInput};
use tokio::sync::{Notify, oneshot, watch};
use tokio::time::Instant;

use crate::shared::lock;
use crate::tray::{Load, Tray};

#[derive(Default)]
pub(crate) struct Leases {
    held: watch::Sender<BTreeMap<ActorId, Arc<Lease>>>,
    /// Until the first sweep, there may be work that we do not know of.
    swept: AtomicBool,
    children: AtomicUsize,
}

#[derive(Default)]
pub(crate) struct Lease {
    token: Mutex<Option<FencingToken>>,
    term: Mutex<Term>,
    /// Not a `watch`, which wakes its waiters in an order that no seed decides.
    new_term: Notify,
    nudged: AtomicBool,
    nudge: Notify,
    pub tray: Tray,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Term {
    #[default]
    Unclaimed,
    Until(Instant),
    Lost,
}

impl Leases {
    /// Returns a new lease to claim, or `None` after nudging the task that already has one.
    pub fn enter(&self, actor: &ActorId) -> Option<Arc<Lease>> {
        let mut new = None;
        self.held.send_if_modified(|held| {
            match held.get(actor) {
                Some(lease) => lease.nudge(),
                None => new = Some(held.entry(actor.clone()).or_default().clone()),
            }
            false
        });
        self.children.fetch_add(usize::from(new.is_some() && actor.is_child()), Ordering::Relaxed);
        new
    }

    /// Returns false, and stays, if mail was announced since the task last looked.
    pub fn leave_unless_nudged(&self, actor: &ActorId) -> bool {
        self.held.send_if_modified(|held| {
            held.get(actor).is_some_and(|lease| !lease.take_nudge()) && self.remove(held, actor)
        })
    }

    pub fn get(&self, actor: &ActorId) -> Option<Arc<Lease>> {
        self.held.borrow().get(actor).cloned()
    }

    pub fn leave(&self, actor: &ActorId) {
        self.held.send_if_modified(|held| self.remove(held, actor));
    }

    fn remove(&self, held: &mut BTreeMap<ActorId, Arc<Lease>>, actor: &ActorId) -> bool {
        let removed = held.remove(actor).inspect(|lease| lease.tray.close()).is_some();
        self.children.fetch_sub(usize::from(removed && actor.is_child()), Ordering::Relaxed);
        removed
    }

    pub fn children(&self) -> usize {
        self.children.load(Ordering::Relaxed)
    }

    pub fn claimed(&self) -> Vec<(ActorId, FencingToken, Arc<Lease>)> {
        let held = self.held.borrow();
        held.iter().filter_map(|(actor, lease)| Some((actor.clone(), (*lock(&lease.token))?, lease.clone()))).collect()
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

impl Lease {
    pub fn begin(&self, token: FencingToken, until: Instant) {
        *lock(&self.token) = Some(token);
        self.announce(Term::Until(until));
    }

    pub fn end(&self) {
        *lock(&self.token) = None;
        self.announce(Term::Unclaimed);
    }

    /// `until` counts from before the store was asked, so it is never later than the store's own reckoning.
    pub fn extend(&self, token: FencingToken, until: Instant) {
        self.set_term(token, Term::Until(until));
    }

    pub fn lose(&self, token: FencingToken) {
        self.set_term(token, Term::Lost);
    }

    /// Lets it lapse.
    pub fn give_up(&self) {
        self.announce(Term::Lost);
    }

    /// News of an earlier claim of the same actor is ignored.
    fn set_term(&self, token: FencingToken, term: Term) {
        if *lock(&self.token) == Some(token) && *lock(&self.term) != Term::Lost {
            self.announce(term);
        }
    }

    fn announce(&self, term: Term) {
        *lock(&self.term) = term;
        self.new_term.notify_waiters();
    }

    async fn wait_for(&self, wanted: impl Fn(Term) -> bool) {
        loop {
            let changed = self.new_term.notified();
            if wanted(*lock(&self.term)) {
                return;
            }
            changed.await;
        }
    }

    /// Returns when nobody else can be holding the actor. A process that was frozen waits here for the store's word.
    pub async fn confirmed(&self) {
        self.wait_for(|term| matches!(term, Term::Until(until) if until > Instant::now())).await;
    }

    pub async fn lost(&self) {
        self.wait_for(|term| term == Term::Lost).await;
    }

    pub fn nudge(&self) {
        self.nudged.store(true, Ordering::Release);
        self.nudge.notify_one();
    }

    /// The receipt comes once they are stored, or fails if they may not be.
    pub fn hand(&self, parcels: &[PendingInput]) -> oneshot::Receiver<()> {
        let receipt = self.tray.put(parcels);
        self.nudge();
        receipt
    }

    /// For just before a claim or commit. Mail that is announced later may be missing from what that returns.
    pub fn take_mail(&self) -> Load {
        self.take_nudge();
        self.tray.take()
    }

    fn take_nudge(&self) -> bool {
        self.nudged.swap(false, Ordering::AcqRel)
    }

    /// Safe to cancel. It leaves the nudge to be taken.
    pub async fn nudged(&self) {
        while !self.nudged.load(Ordering::Acquire) {
            self.nudge.notified().await;
        }
    }
}
