//! Loopback stand-ins for Telegram, Discord and Slack. They speak each platform's wire protocol, refuse what it
//! refuses, and keep what a person would see. They were written from the platforms' documents.

#![allow(clippy::unwrap_used, reason = "a stand-in that is confused should fail its test")]

mod board;
pub mod discord;
mod platform;
mod port;
pub mod program;
mod server;
pub mod slack;
pub mod telegram;

pub use board::{Board, Fault, Post, eventually};
pub use discord::Discord;
pub use platform::{Place, Platform};
pub use port::ReservedPort;
pub use server::Certificate;
pub use slack::Slack;
pub use telegram::Telegram;
