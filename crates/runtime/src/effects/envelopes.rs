//! Delivers one actor's envelopes, in order and once each.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::ports::store::{DedupKey, PendingInput};

use crate::lease::input_buffer::Novelty;
use crate::mail::Mail;

pub(crate) struct Envelopes {
    pub mail: Arc<Mail>,
    /// The pause after the store has refused an envelope.
    pub retry_after: Duration,
}

impl Envelopes {
    /// `in_doubt`: an earlier holder may have delivered some.
    pub async fn deliver(&self, sender: &ActorId, envelopes: &[(EffectId, Envelope)], in_doubt: bool) {
        let mut runs: Vec<(ActorId, Novelty, Vec<PendingInput>)> = Vec::new();
        for (number, envelope) in envelopes {
            let (to, input) = envelope.seal();
            let pending =
                PendingInput { dedup_key: DedupKey::Sequence { sender: sender.clone(), number: *number }, input };
            let novelty = match (in_doubt, envelope.opens_a_session()) {
                (true, _) => Novelty::Unknown,
                (false, true) => Novelty::Opening,
                (false, false) => Novelty::New,
            };
            // Neighbours with one receiver travel together, so that the receiver takes them in one commit.
            match runs.last_mut().filter(|(receiver, ..)| *receiver == to) {
                Some((.., inputs)) => inputs.push(pending),
                None => runs.push((to, novelty, vec![pending])),
            }
        }
        for (to, novelty, inputs) in runs {
            tracing::debug!(%to, "letter");
            while let Err(error) = self.mail.deliver(&to, &inputs, novelty).await {
                tracing::error!(%to, "an input cannot be stored: {error}");
                tokio::time::sleep(self.retry_after).await;
            }
        }
    }
}
