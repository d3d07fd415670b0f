//! The one mechanism that all features use: steps, rights, sending, and the shape of a command.

pub mod actor;
pub mod command;
mod receipts;
pub mod rights;
pub mod sending;
pub mod task_rights;
mod voice;
