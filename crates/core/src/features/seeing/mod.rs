//! What a person can see and points at reaches the model, or both are told what was left out.

mod edits;
pub mod heading;
pub mod listing;
mod lookback;
mod material;
mod overhearing;
pub mod read_chat;
