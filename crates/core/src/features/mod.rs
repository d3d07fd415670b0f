//! The product's rules. A feature has its own commands and tools, and uses only the features before it in `layout.rs`.

pub mod approvals;
pub mod board;
pub mod bots;
pub mod chat;
pub mod delegation;
pub mod forgetting;
pub mod handoff;
pub mod history;
pub mod linking;
pub mod memory;
pub mod outside;
pub mod pairing;
pub mod people;
pub mod programs;
pub mod schedules;
pub mod search;
pub mod seeing;
pub mod sessions;
pub mod sign_in;
pub mod spending;
pub mod users;
