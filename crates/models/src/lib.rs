//! Clients for model providers.
//!
//! A request goes through `history` (mend what a provider would refuse), a `dialect` (its JSON), `exchange` (one HTTP
//! attempt) and `draft` (the reply so far). `endpoint` retries, with `remedies`, behind a `gate` that all its requests share.
//!
//! Internal to Baton: this crate has no stable API.

mod arguments;
mod catalog;
mod clients;
mod dialect;
mod draft;
mod endpoint;
mod exchange;
mod fault;
mod gate;
mod history;
mod options;
mod remedies;
mod search;
mod visible;

pub use clients::ModelClients;
pub use options::{Defaults, ModelOptions, Provider, Timeouts, Tuning};
pub use search::ProviderSearch;
