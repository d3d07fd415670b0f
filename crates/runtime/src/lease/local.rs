//! One actor's lease as this process sees it: how long it may still believe that it holds the actor.

use std::sync::atomic::{AtomicBool, Ordering};

use baton_bot_core::ports::store::{FencingToken, PendingInput};
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;

use super::input_buffer::{Batch, InputBuffer, Novelty};

#[derive(Default)]
pub(crate) struct Lease {
    token: Mutex<Option<FencingToken>>,
    term: Mutex<Term>,
    /// Not a `watch`, which wakes its waiters in an order that no seed decides.
    new_term: Notify,
    /// Mail was announced since the driver last called the store.
    notified: AtomicBool,
    notification: Notify,
    pub input_buffer: InputBuffer,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Term {
    #[default]
    Unclaimed,
    Until(Instant),
    Lost,
}

impl Lease {
    pub fn token(&self) -> Option<FencingToken> {
        *self.token.lock()
    }

    pub fn begin(&self, token: FencingToken, until: Instant) {
        *self.token.lock() = Some(token);
        self.announce(Term::Until(until));
    }

    pub fn end(&self) {
        *self.token.lock() = None;
        self.announce(Term::Unclaimed);
    }

    pub fn extend(&self, token: FencingToken, until: Instant) {
        self.set_term(token, Term::Until(until));
    }

    pub fn lose(&self, token: FencingToken) {
        self.set_term(token, Term::Lost);
    }

    /// Lets the lease lapse.
    pub fn give_up(&self) {
        self.announce(Term::Lost);
    }

    /// News of an earlier claim of the same actor is ignored.
    fn set_term(&self, token: FencingToken, term: Term) {
        if self.token() == Some(token) && *self.term.lock() != Term::Lost {
            self.announce(term);
        }
    }

    fn announce(&self, term: Term) {
        *self.term.lock() = term;
        self.new_term.notify_waiters();
    }

    async fn wait_for(&self, wanted: impl Fn(Term) -> bool) {
        loop {
            let changed = self.new_term.notified();
            let term = *self.term.lock();
            if wanted(term) {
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

    /// Tells the driver that there may be mail.
    pub fn notify(&self) {
        self.notified.store(true, Ordering::Release);
        self.notification.notify_one();
    }

    /// The receipt comes once the inputs are stored, or fails if they may not be.
    pub fn buffer(&self, inputs: &[PendingInput], novelty: Novelty) -> oneshot::Receiver<()> {
        let receipt = self.input_buffer.put(inputs, novelty);
        self.notify();
        receipt
    }

    /// For just before a claim or commit. Mail that is announced later may be missing from what that call returns.
    pub fn take_buffered(&self) -> Batch {
        self.take_notification();
        self.input_buffer.take()
    }

    pub fn take_notification(&self) -> bool {
        self.notified.swap(false, Ordering::AcqRel)
    }

    /// Safe to cancel. It leaves the notification to be taken.
    pub async fn notified(&self) {
        while !self.notified.load(Ordering::Acquire) {
            self.notification.notified().await;
        }
    }
}
