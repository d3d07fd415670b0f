//! The ways in for other programs: the HTTP API, hooks and `/mcp`.
//!
//! Each thing that a program can ask is one [`Operation`]. Its route, its part of the OpenAPI description, its MCP tool
//! and its call from the command line all follow from that. Start with `operation.rs`.
//!
//! Internal to Baton: this crate has no stable API.

mod call;
mod callback;
mod client;
mod hooks;
mod http;
mod mcp;
pub mod openapi;
mod operation;
pub mod operations;
mod problem;
mod setup;
mod signature;
mod throttle;
mod views;

pub use crate::client::Client;
pub use crate::hooks::redelivery::redeliver;
pub use crate::hooks::when::Condition;
pub use crate::http::serve;
pub use crate::operation::Operation;
pub use crate::problem::Problem;
pub use crate::setup::{Api, Grant, Hook, HookKind, Options, SetupHandle, Token};
pub use crate::signature::key_of_standard_secret;
pub use crate::views::{State, Task};
