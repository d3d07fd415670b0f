//! The `baton` program: config, command line and wiring.
//!
//! Internal to Baton: this library has no stable API.

mod bots;
mod checkup;
mod client;
mod commands;
pub mod config;
mod data_dir;
mod identity;
mod local;
mod logging;
#[cfg(test)]
mod manual;
mod prompt;
mod roster;
mod setup;
mod signals;
mod wiring;

use std::process::ExitCode;

use clap::Parser;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::commands::CommandLine;
use crate::config::ConfigError;

const MAX_OPEN_FILES: u64 = 65_536;

pub fn main() -> ExitCode {
    baton_bot_tools::become_launcher_if_asked();
    match start(CommandLine::parse()) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("{error:#}");
            if error.is::<ConfigError>() { ExitCode::from(2) } else { ExitCode::FAILURE }
        }
    }
}

fn start(command_line: CommandLine) -> anyhow::Result<ExitCode> {
    prepare_process();
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let status = executor.block_on(command_line.run());
    // A read of stdin may still be blocked.
    executor.shutdown_background();
    status
}

pub fn prepare_process() {
    // Each running child has a socket open, and the usual soft limit is 1,024.
    let files = getrlimit(Resource::Nofile);
    let wanted = files.maximum.unwrap_or(MAX_OPEN_FILES).min(MAX_OPEN_FILES);
    if files.current.is_some_and(|current| current < wanted) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..files }).ok();
    }
    // The SDKs may turn on two providers between them, and rustls would then panic rather than pick one.
    #[allow(deprecated, reason = "ring is the one provider that Baton builds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
