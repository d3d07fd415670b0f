//! The loop that every actor with work runs in: claim, step, commit, carry out effects, and release when idle.

use std::sync::Arc;

use baton_bot_core::access::Access;
use baton_bot_core::actor::Actor;
use baton_bot_core::ids::ActorId;
use baton_bot_core::place::Place;
use baton_bot_core::ports::store::{Committed, StoreError};
use baton_bot_core::record::RecordError;
use baton_bot_core::session::Session;
use baton_bot_core::space::Space;
use tracing::Instrument;

use crate::claiming::{self, Claimant};
use crate::leases::Lease;
use crate::loading::LoadError;
use crate::quarantine;
use crate::shared::Shared;

/// Why an actor could not be driven further.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Trouble {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("input {0} cannot be read or stepped")]
    BadInput(u64),
    #[error("a step panicked")]
    Panic,
    #[error("its steps keep bringing the process down")]
    Crashes,
}

impl From<LoadError> for Trouble {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Store(error) => error.into(),
            LoadError::Record(error) => error.into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    Mail,
    /// The store had it due, so an earlier holder may have died over it.
    Sweep,
}

pub(crate) fn wake(shared: &Arc<Shared>, id: &ActorId, cause: Cause) {
    match id.kind() {
        "place" => start::<Place>(shared, id, cause),
        "session" => start::<Session>(shared, id, cause),
        "space" => start::<Space>(shared, id, cause),
        "access" => start::<Access>(shared, id, cause),
        _ => {}
    }
}

fn start<A: Actor>(shared: &Arc<Shared>, id: &ActorId, cause: Cause) {
    if let Some(lease) = shared.leases.enter(id) {
        let span = tracing::info_span!(parent: None, "actor", %id);
        // Boxed, as it is large and would be copied at each hand-over on its way into a task.
        shared.spawn(Box::pin(drive::<A>(shared.clone(), id.clone(), lease, cause)).instrument(span));
    }
}

async fn drive<A: Actor>(shared: Arc<Shared>, id: ActorId, lease: Arc<Lease>, cause: Cause) {
    let mut skipped = Vec::new();
    loop {
        let token = shared.token();
        let outcome =
            hold::<A>(Claimant { shared: &shared, id: &id, lease: &lease, token, skipped: &skipped }, cause).await;
        lease.end();
        if outcome.is_err() {
            // What follows can take long, and senders must not wait for it.
            lease.tray.close();
        }
        match outcome {
            Ok(()) => {}
            // A whole chat is worth more than one input, whereas a session can be begun again.
            Err(Trouble::BadInput(number)) if id.session().is_none() => {
                tracing::error!("dropping input {number}, which cannot be read or stepped");
                skipped.push(number);
                continue;
            }
            Err(trouble @ (Trouble::Store(_) | Trouble::Record(RecordError::Newer(_)))) => {
                tracing::warn!("leaving it to another replica: {trouble}");
                drop(tokio::time::timeout(shared.lease * 3, shared.stopping.cancelled()).await);
            }
            Err(trouble) => quarantine::set_aside(&shared, &id, token, &trouble).await,
        }
        if shared.stopping.is_cancelled() {
            return shared.leases.leave(&id);
        }
        if shared.leases.leave_unless_nudged(&id) {
            return;
        }
    }
}

/// Drives an actor until its lease is released, refused or lost.
async fn hold<A: Actor>(claimant: Claimant<'_>, cause: Cause) -> Result<(), Trouble> {
    let mut going = claiming::begin::<A>(claimant, cause).await?;
    while let Some((mut tenure, committed)) = going {
        let inbox = match committed {
            Committed::Kept { inbox } => inbox,
            Committed::Released => {
                tenure.retire();
                break;
            }
            Committed::Fenced => break,
        };
        if inbox.is_empty() && !tenure.wait_for_work().await {
            break;
        }
        let committed = tenure.step_and_commit(inbox).await?;
        going = Some((tenure, committed));
    }
    Ok(())
}
