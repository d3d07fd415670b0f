//! Drives actors. Start with `driver`, the loop that every actor with work runs in.

pub mod activation;
pub mod closed_places;
pub mod crash_counter;
pub mod dead_letter;
pub mod driver;
pub mod error;
pub mod quarantine;
pub mod stepper;
pub mod sweeper;
