//! Edits status cards in place, showing only the latest of each.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use baton_bot_core::ids::{MessageId, PlaceId};
use baton_bot_core::ports::adapter::{Outgoing, SendError};
use baton_bot_core::post::Post;

use crate::outbox::fitting_buttons;
use crate::shared::{Shared, lock};

/// A card changes at a fraction of the pace that edits are allowed, which leaves room for real messages.
const SLOWDOWN: u32 = 3;
const POLL: Duration = Duration::from_millis(250);
const MAX_FAILURES: u32 = 5;

/// An entry stands for a task that is editing that card; it holds what is still to be shown.
#[derive(Default)]
pub(crate) struct Cards(Mutex<BTreeMap<(PlaceId, MessageId), Option<Post>>>);

impl Cards {
    pub fn show(&self, shared: &Arc<Shared>, place: PlaceId, message: MessageId, post: Post) {
        let card = (place, message);
        if lock(&self.0).insert(card.clone(), Some(post)).is_none() {
            let shared = shared.clone();
            shared.clone().spawn(async move {
                keep_current(&shared, &card).await;
                lock(&shared.cards.0).remove(&card);
            });
        }
    }
}

async fn keep_current(shared: &Shared, card: &(PlaceId, MessageId)) -> Option<()> {
    let (place, id) = card;
    let adapter = &**shared.adapters.get(&place.adapter)?;
    let interval = shared.pacing.edit_interval(adapter, place)?;
    let mut failures = 0;
    loop {
        tokio::time::sleep(interval * SLOWDOWN).await;
        lock(&shared.cards.0).get(card)?.as_ref()?;
        while !shared.pacing.take_spare_turn(adapter, place, interval) {
            tokio::time::sleep(POLL).await;
        }
        let post = lock(&shared.cards.0).get_mut(card)?.take()?;
        let (text, buttons) = (adapter.render(&post.text).into_iter().next()?, fitting_buttons(adapter, &post.buttons));
        let message = Outgoing { buttons, provisional: true, ..Outgoing::new(place, "", &text) };
        match adapter.edit(id, &message).await {
            Ok(()) => continue,
            Err(SendError::RateLimited(wait)) => shared.pacing.block(place, wait),
            Err(SendError::Failed(_) | SendError::Unknown(_)) if failures < MAX_FAILURES => failures += 1,
            Err(_) => return None,
        }
        lock(&shared.cards.0).get_mut(card)?.get_or_insert(post);
    }
}
