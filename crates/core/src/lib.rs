//! The rules of chat, delegation and handoff, as pure state machines.
//!
//! Start with [`actor`], then the four actors: [`place`], [`session`], [`space`] and [`access`].
//!
//! Internal to Baton: this crate has no stable API.

#![expect(clippy::large_enum_variant, reason = "inputs, events and effects live for one step, so boxing buys nothing")]

pub mod access;
pub mod actor;
mod base;
pub mod brief;
pub mod command;
pub mod delegation;
pub mod effect;
pub mod job;
pub mod place;
pub mod ports;
pub mod post;
pub mod rights;
pub mod schema;
pub mod session;
pub mod settings;
pub mod space;
pub mod spending;
pub mod transcript;

pub use base::{ids, record, secrets, text, time};
