//! Reads one stored record, and says which it was if that fails.

use std::fmt;

use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::record::{self, RecordError};
use serde::de::DeserializeOwned;

/// Where a record lies within its actor.
#[derive(Debug, Clone, Copy)]
pub enum Position {
    Snapshot,
    /// Counted from 0.
    Event(u64),
    Effect(EffectId),
    Input(u64),
}

#[derive(Debug, thiserror::Error)]
#[error("{position} of {actor}: {error}")]
pub struct BadRecord {
    pub actor: ActorId,
    pub position: Position,
    pub error: RecordError,
}

impl BadRecord {
    pub fn is_newer(&self) -> bool {
        matches!(self.error, RecordError::Newer(_))
    }
}

pub fn decode<T: DeserializeOwned>(actor: &ActorId, position: Position, record: &str) -> Result<T, BadRecord> {
    record::decode(record).map_err(|error| BadRecord { actor: actor.clone(), position, error })
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Position::Snapshot => write!(f, "the snapshot"),
            Position::Event(position) => write!(f, "event {position}"),
            Position::Effect(id) => write!(f, "effect {}", id.0),
            Position::Input(number) => write!(f, "input {number}"),
        }
    }
}
