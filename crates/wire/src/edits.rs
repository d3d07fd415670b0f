//! Tells a person's edit from the other changes that a platform reports as one, such as a preview or a reaction.

use std::hash::{BuildHasher, RandomState};

use baton_bot_core::ids::{MessageId, PlaceId};
use baton_bot_core::ports::adapter::{Body, Incoming, Said};

use crate::Cache;

#[derive(Default)]
pub struct Edits {
    hasher: RandomState,
    /// For each recent message, a hash of its words and the key of the event that brought them.
    latest: Cache<(PlaceId, MessageId), (u64, String)>,
}

impl Edits {
    /// Notes an event's words. Returns `false` for an edit that is known to leave them as they were.
    pub fn is_news(&self, event: &Incoming) -> bool {
        let (Body::Message(said) | Body::Edited(said)) = &event.body else { return true };
        let Said { id, text, mentions_us, .. } = said;
        let (message, words) = ((event.place.clone(), id.clone()), self.hasher.hash_one((text, mentions_us)));
        match self.latest.get(&message) {
            Some(_) if matches!(event.body, Body::Message(_)) => true,
            // The same event again may be one that was never stored.
            Some((known, key)) if known == words => key == event.key,
            _ => {
                self.latest.insert(message, (words, event.key.clone()));
                true
            }
        }
    }
}
