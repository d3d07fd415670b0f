//! Calls the store, and turns what it holds into states.

pub mod cache;
pub mod client;
pub mod loading;
pub mod quarantine;
pub mod records;
pub mod views;
pub(crate) mod watch;
