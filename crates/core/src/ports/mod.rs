//! The traits that other crates implement. Their doc comments are the contracts.

pub mod adapter;
pub mod agents;
pub mod callbacks;
mod index;
pub mod models;
pub mod records;
pub mod repositories;
pub mod store;
pub mod tools;
pub mod workspaces;
