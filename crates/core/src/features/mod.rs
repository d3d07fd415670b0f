//! The product's rules. A feature has its own commands and tools, and uses only the features before it in this order:
//! `sessions`, `approvals`, `pairing`, `linking`, `memory`, `seeing`, `search`, `chat`, `handoff`, `delegation`, `schedules`,
//! `forgetting`.

pub mod approvals;
pub mod chat;
pub mod delegation;
pub mod forgetting;
pub mod handoff;
pub mod linking;
pub mod memory;
pub mod pairing;
pub mod schedules;
pub mod search;
pub mod seeing;
pub mod sessions;
pub mod spending;
