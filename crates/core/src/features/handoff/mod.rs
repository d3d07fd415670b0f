//! Hands a conversation to another model, agent, file or platform.
//!
//! `command` and `tool` read what is asked for, and `forms` starts it. A `takeover` and a move (`moving`, `carrying`) need no
//! brief. For the rest, `briefing` writes one, `delivery` takes it where it was meant for, and `sending` or
//! `resume` starts a session from it. A full window gets a brief of its own past (`compaction`), and `back` returns.
//! `closing` moves the work of a terminal that has closed, and `picking` finds the orders in words that no brief has room for.
//! `files` reads and writes the sessions of Claude Code and Codex, and `exporting` attaches one.

mod back;
pub mod brief;
mod briefing;
mod carrying;
mod closing;
mod colleague;
pub mod command;
mod compaction;
pub mod delivery;
mod exporting;
pub mod files;
mod forms;
mod moving;
pub mod picking;
mod project;
pub mod resume;
mod sending;
pub mod takeover;
pub mod tool;
