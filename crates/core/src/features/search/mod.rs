//! Search of all that was said: for a model that asks, for one that would not think of it, and for people.
//!
//! A commit adds a session's new [`passages`] to its [`index`], as hashes of their terms. A search does its [`ranking`]
//! on those, and reads only the best from the journals.

pub(crate) mod command;
pub(crate) mod earlier;
pub mod index;
pub mod listing;
pub mod passages;
pub mod ranking;
mod terms;
pub(crate) mod tool;
mod wording;

pub use crate::types::search::{Found, Hit, Passage, Reader, Search, SearchFilter, SessionRecord, Source};
