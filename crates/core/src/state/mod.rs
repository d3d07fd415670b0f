//! What each actor knows, the events of its journal, and how those fold into that.

pub mod access;
pub mod notebook;
pub mod occurrences;
pub mod overheard;
pub mod place;
pub mod programs;
pub mod session;
pub mod space;
pub mod standing;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::ids::ActorId;

/// A value that changes only by events. A snapshot stores it.
pub trait State: Serialize + DeserializeOwned + Clone + Send + Sync + 'static {
    type Event: Serialize + DeserializeOwned + Send + Sync + 'static;

    fn new(id: &ActorId) -> Self;

    /// Folds one event. It sees no settings, so a new config never rewrites the past.
    fn apply(&mut self, event: &Self::Event);
}
