//! Puts inputs into inboxes, and wakes their actors.

use std::sync::Arc;

use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::{DedupKey, PendingInput, StoreError};
use tokio::sync::mpsc;

use crate::lease::input_buffer::Novelty;
use crate::lease::local::Lease;
use crate::lease::table::Leases;
use crate::store::client::StoreClient;
use crate::util::random::Random;
use crate::util::tasks::Tasks;

/// Asks for a driver for an actor that has none here.
pub(crate) struct Wake {
    pub actor: ActorId,
    pub lease: Arc<Lease>,
    pub reason: WakeReason,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WakeReason {
    Mail,
    /// The store had the actor due, so an earlier holder may have died over it.
    Sweep,
}

pub(crate) struct Mail {
    pub store: StoreClient,
    pub leases: Arc<Leases>,
    pub random: Arc<Random>,
    pub tasks: Tasks,
    /// `None` in a process that drives no actors. The lease table bounds it, at one wake for each actor.
    pub wakes: Option<mpsc::UnboundedSender<Wake>>,
}

impl Mail {
    /// Stores inputs, however long the store is away, and has them stepped here if this process may.
    pub async fn deliver(&self, to: &ActorId, inputs: &[PendingInput], novelty: Novelty) -> Result<(), StoreError> {
        self.wake(to, WakeReason::Mail);
        if let Some(receipt) = self.leases.get(to).map(|lease| lease.buffer(inputs, novelty))
            && receipt.await.is_ok()
        {
            return Ok(());
        }
        for PendingInput { dedup_key, input } in inputs {
            self.store.retry(|| self.store.append(to, dedup_key, input)).await?;
        }
        self.wake(to, WakeReason::Mail);
        Ok(())
    }

    /// Delivers one envelope, unless its receiver was given the same key lately.
    pub async fn deliver_once(&self, envelope: &Envelope, key: String) -> Result<(), StoreError> {
        let (to, input) = envelope.seal();
        self.deliver(&to, &[PendingInput { dedup_key: DedupKey::Key(key), input }], Novelty::Unknown).await
    }

    /// For one input from outside any actor. It fails at once while the store is away.
    pub async fn tell(&self, envelope: &Envelope) -> Result<(), StoreError> {
        let (to, input) = envelope.seal();
        let key = DedupKey::Key(format!("{:x}", self.random.number()));
        self.store.append(&to, &key, &input).await?;
        self.wake(&to, WakeReason::Mail);
        Ok(())
    }

    pub fn drives_actors(&self) -> bool {
        self.wakes.is_some()
    }

    pub fn wake(&self, actor: &ActorId, reason: WakeReason) {
        let Some(wakes) = &self.wakes else { return };
        if actor.is_receiver() || self.tasks.stopping.is_cancelled() {
            return;
        }
        if let Some(lease) = self.leases.enter(actor) {
            // The channel closes only when the runtime has ended.
            drop(wakes.send(Wake { actor: actor.clone(), lease, reason }));
        }
    }
}
