//! Edits status cards in place, showing only the latest state of each.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{MessageId, PlaceId};
use baton_bot_core::ports::adapter::{Outgoing, SendError};
use baton_bot_core::post::Post;
use parking_lot::Mutex;

use super::outbox::fitting_buttons;
use super::pacing::Pacing;
use crate::util::services::Adapters;
use crate::util::tasks::Tasks;

/// A card changes at a fraction of the pace that edits are allowed, which leaves room for real messages.
const SLOWDOWN: u32 = 3;
const POLL: Duration = Duration::from_millis(250);
const MAX_FAILURES: u32 = 5;

type Card = (PlaceId, MessageId);

pub(crate) struct Cards {
    pub adapters: Adapters,
    pub pacing: Arc<Pacing>,
    pub tasks: Tasks,
    /// An entry stands for a task that is editing that card, and holds what is still to be shown.
    pub editing: Mutex<BTreeMap<Card, Option<Post>>>,
}

impl Cards {
    pub fn show(self: &Arc<Self>, place: PlaceId, message: MessageId, post: Post) {
        let card = (place, message);
        let has_task = self.editing.lock().insert(card.clone(), Some(post)).is_some();
        if !has_task {
            let cards = self.clone();
            self.tasks.spawn(async move {
                cards.keep_current(&card).await;
                cards.editing.lock().remove(&card);
            });
        }
    }

    async fn keep_current(&self, card: &Card) -> Option<()> {
        let (place, id) = card;
        let adapter = &**self.adapters.get(&place.adapter)?;
        let interval = self.pacing.edit_interval(adapter, place)?;
        let mut failures = 0;
        loop {
            tokio::time::sleep(interval * SLOWDOWN).await;
            self.editing.lock().get(card)?.as_ref()?;
            while !self.pacing.take_spare_turn(adapter, place, interval) {
                tokio::time::sleep(POLL).await;
            }
            let post = self.editing.lock().get_mut(card)?.take()?;
            let text = adapter.render_first(&post.text, 1).pop()?;
            let buttons = fitting_buttons(adapter, &post.buttons);
            let checklist = post.checklist.as_ref();
            let message = Outgoing { buttons, checklist, provisional: true, ..Outgoing::new(place, "", &text) };
            match adapter.edit(id, &message).await {
                Ok(()) => continue,
                Err(SendError::RateLimited(wait)) => self.pacing.block(place, wait),
                Err(SendError::OverBudget(wait)) => tokio::time::sleep(wait).await,
                Err(SendError::Failed(_) | SendError::Unknown(_)) if failures < MAX_FAILURES => failures += 1,
                Err(_) => return None,
            }
            self.editing.lock().get_mut(card)?.get_or_insert(post);
        }
    }
}
