//! Sets aside an actor that cannot be driven, with its data untouched, so that all others go on.

use std::collections::BTreeSet;
use std::sync::Arc;

use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, PlaceId, digest};
use baton_bot_core::place;
use baton_bot_core::ports::adapter::Outgoing;
use baton_bot_core::ports::store::{FencingToken, History, StoreError};
use parking_lot::Mutex;

use super::error::DriveError;
use crate::lease::holder::Holder;
use crate::mail::{Mail, WakeReason};
use crate::store::client::StoreClient;
use crate::store::quarantine::{self, Transfer, notice_key};
use crate::util::metrics::Metrics;
use crate::util::random::Random;
use crate::util::services::Adapters;

const NOTICE: &str = "⚠️ This chat's stored record cannot be used, so I cannot answer here for now. Your messages are \
kept until that is mended. `baton quarantine` shows the operator why.";

pub(crate) struct Quarantine {
    pub store: StoreClient,
    pub mail: Arc<Mail>,
    pub adapters: Adapters,
    pub metrics: Arc<Metrics>,
    pub random: Arc<Random>,
    /// Those that were in quarantine at the start, and have not been tried since.
    pub untried: Mutex<BTreeSet<ActorId>>,
}

impl Quarantine {
    /// Has the driver try each quarantined actor once.
    pub async fn schedule_trials(&self, holder: &Holder) -> Result<(), StoreError> {
        for actor in quarantine::actors(&*self.store, Some((&holder.replica, holder.lease_length))).await? {
            self.untried.lock().insert(actor.clone());
            self.mail.wake(&actor, WakeReason::Sweep);
        }
        Ok(())
    }

    pub fn take_trial(&self, actor: &ActorId) -> bool {
        self.untried.lock().remove(actor)
    }

    /// Tells whoever depends on the actor.
    pub async fn admit(&self, actor: &ActorId, token: FencingToken, error: &DriveError) -> Result<(), StoreError> {
        tracing::error!("quarantined until the next start, or `baton quarantine release {actor}`: {error}");
        let last_commit = match self.store.retry(|| self.store.read(actor, None)).await? {
            History::Changed { last_commit, .. } => last_commit,
            History::Unchanged => None,
        };
        let key = notice_key("aside", actor, last_commit);
        if let Some(session) = actor.session() {
            let envelope = Envelope::Place(session.birthplace(), place::Input::SetAside(session));
            self.mail.deliver_once(&envelope, key.clone()).await?;
        }
        self.store_cause(actor, token, error).await?;
        if let Some(place) = actor.place() {
            self.tell_chat(&place, &key).await;
        }
        Ok(())
    }

    /// After a trial that failed. Those concerned were told when it was admitted.
    pub async fn keep(&self, actor: &ActorId, token: FencingToken, error: &DriveError) -> Result<(), StoreError> {
        tracing::error!("still in quarantine: {error}");
        self.store_cause(actor, token, error).await
    }

    async fn store_cause(&self, actor: &ActorId, token: FencingToken, error: &DriveError) -> Result<(), StoreError> {
        self.metrics.quarantined.add();
        let transfer = Transfer::new(&*self.store, actor, token, &self.random);
        let cause = error.to_string();
        self.store.retry(|| transfer.to_quarantine(&cause)).await
    }

    /// A quarantined place has no outbox, so this is said once and not stored.
    async fn tell_chat(&self, place: &PlaceId, key: &str) {
        let Some(adapter) = self.adapters.get(&place.adapter) else { return };
        if let Some(text) = adapter.render(NOTICE).first() {
            drop(adapter.send(&Outgoing::new(place, &digest(key)[..24], text)).await);
        }
    }
}
