//! Sets aside an actor that cannot be driven, with its data untouched, so that all others go on.

use std::sync::Arc;

use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, AdapterId, Queue, digest};
use baton_bot_core::place;
use baton_bot_core::ports::adapter::Outgoing;
use baton_bot_core::ports::store::{Commit, DedupKey, FencingToken, PendingInput};
use tokio::sync::OwnedMutexGuard;

use crate::driver::Trouble;
use crate::shared::Shared;

/// From this many unfinished attempts on, suspects step one at a time, so that a crash convicts only one.
const SUSPECT: u32 = 2;
const GUILTY: u32 = 5;

/// The attempts are counted among the bookmarks of this made-up adapter.
fn ledger() -> AdapterId {
    AdapterId::new("attempts")
}

/// A stored note that an actor is about to step. It outlives a step that takes the process down.
pub(crate) struct Suspicion {
    actor: ActorId,
    _turn: Option<OwnedMutexGuard<()>>,
}

impl Suspicion {
    pub async fn raise(shared: &Shared, actor: &ActorId) -> Result<Suspicion, Trouble> {
        let ledger = ledger();
        let counts = shared.persist(|| shared.store.bookmarks(&ledger)).await?;
        let attempts = counts.get(actor.as_str()).and_then(|count| count.parse().ok()).unwrap_or(0);
        if attempts >= GUILTY {
            return Err(Trouble::Crashes);
        }
        let turn = if attempts >= SUSPECT { Some(shared.suspects_turn.clone().lock_owned().await) } else { None };
        let count = (attempts + 1).to_string();
        shared.persist(|| shared.store.set_bookmark(&ledger, actor.as_str(), Some(&count))).await?;
        Ok(Suspicion { actor: actor.clone(), _turn: turn })
    }

    pub async fn clear(self, shared: &Shared) -> Result<(), Trouble> {
        let ledger = ledger();
        Ok(shared.persist(|| shared.store.set_bookmark(&ledger, self.actor.as_str(), None)).await?)
    }
}

pub(crate) async fn set_aside(shared: &Arc<Shared>, actor: &ActorId, token: FencingToken, trouble: &Trouble) {
    tracing::error!("setting it aside: {trouble}");
    shared.counters.set_aside.add();
    if let Some(session) = actor.session() {
        let (to, input) = Envelope::Place(session.birthplace(), place::Input::SetAside(session)).seal();
        let once = DedupKey::Key(format!("aside {actor}"));
        drop(shared.deliver(&to, &[PendingInput { once, input }]).await);
    }
    // A place that is set aside has no outbox, so this is said once and not stored.
    if let Some(place) = &actor.place()
        && let Some(adapter) = shared.adapters.get(&place.adapter)
        && let Some(text) = adapter
            .render("⚠️ This chat's stored record cannot be used, so I cannot answer here. The log has the cause.")
            .first()
    {
        let key = &digest(actor.as_str())[..24];
        drop(adapter.send(&Outgoing::new(place, key, text)).await);
    }
    let nobodys = Queue::new("aside");
    let commit = Commit::releasing(actor, token, shared.token(), &nobodys);
    drop(shared.persist(|| shared.store.commit(&commit)).await);
}
