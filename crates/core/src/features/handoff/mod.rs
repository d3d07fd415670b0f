//! Hands a conversation to another model, agent, file or platform.
//!
//! `command` and `tool` read what is asked for, and `forms` starts it. A `takeover` and a move (`moving`) need no
//! brief. For the rest, `briefing` writes one, `delivery` takes it where it was meant for, and `side_session` or
//! `resume` starts a session from it. A full window is a handoff to oneself (`compaction`).

pub mod brief;
mod briefing;
pub mod command;
mod compaction;
pub mod delivery;
mod forms;
mod moving;
pub mod resume;
pub mod side_session;
pub mod takeover;
pub mod tool;
