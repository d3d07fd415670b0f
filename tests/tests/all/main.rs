//! Every test that crosses a wire, in one binary, with a module for each area.

#![allow(clippy::unwrap_used, reason = "helpers here fail their test by panicking, as the tests do")]

mod adapters;
mod code;
mod desk;
mod fixtures;
mod handoff;
mod main_job;
mod model;
mod operations;
mod programs;
mod readme;
mod relay;
mod site;
mod storm;
mod team;
mod work;
