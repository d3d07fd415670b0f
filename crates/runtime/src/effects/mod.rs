//! Carries out what steps have decided. `queue` orders one actor's effects, and the other files each do one kind.

pub mod agent;
pub mod cards;
pub mod census;
pub mod envelopes;
pub mod hints;
pub mod jobs;
pub mod leftovers;
pub mod live_logs;
pub mod model;
pub mod outbox;
pub mod pacing;
pub mod queue;
mod rendering;
pub mod settled;
pub mod streaming;
pub mod tool;
