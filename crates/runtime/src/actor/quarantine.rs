//! Sets aside an actor that cannot be driven, with its data untouched, so that all others go on.

use std::sync::Arc;

use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, PlaceId, Queue, digest};
use baton_bot_core::place;
use baton_bot_core::ports::adapter::Outgoing;
use baton_bot_core::ports::store::{Commit, FencingToken};

use super::error::DriveError;
use crate::mail::Mail;
use crate::store::client::StoreClient;
use crate::util::metrics::Metrics;
use crate::util::random::Random;
use crate::util::services::Adapters;

const NOTICE: &str = "⚠️ This chat's stored record cannot be used, so I cannot answer here. The log has the cause.";

pub(crate) struct Quarantine {
    pub store: StoreClient,
    pub mail: Arc<Mail>,
    pub adapters: Adapters,
    pub metrics: Arc<Metrics>,
    pub random: Arc<Random>,
}

impl Quarantine {
    pub async fn admit(&self, actor: &ActorId, token: FencingToken, error: &DriveError) {
        tracing::error!("setting it aside: {error}");
        self.metrics.quarantined.add();
        if let Some(session) = actor.session() {
            let envelope = Envelope::Place(session.birthplace(), place::Input::SetAside(session));
            drop(self.mail.deliver_once(&envelope, format!("aside {actor}")).await);
        }
        if let Some(place) = actor.place() {
            self.tell_chat(&place, actor.as_str()).await;
        }
        let queue = Queue::new("aside");
        let commit = Commit::releasing(actor, token, self.random.commit_id(), &queue);
        drop(self.store.retry(|| self.store.commit(&commit)).await);
    }

    /// A quarantined place has no outbox, so this is said once and not stored.
    async fn tell_chat(&self, place: &PlaceId, key: &str) {
        let Some(adapter) = self.adapters.get(&place.adapter) else { return };
        if let Some(text) = adapter.render(NOTICE).first() {
            drop(adapter.send(&Outgoing::new(place, &digest(key)[..24], text)).await);
        }
    }
}
