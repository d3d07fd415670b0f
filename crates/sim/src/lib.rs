//! Runs Baton's real core and runtime on virtual time, with everything outside them played by the test.

pub mod callbacks;
pub mod corpus;
pub mod desk;
pub mod disk;
pub mod platform;
pub mod programs;
mod repository;
pub mod script;
pub mod simulation;
mod snapshots;
pub mod stage;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a future on a clock that jumps ahead whenever every task is waiting.
pub fn on_virtual_time<T>(run: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime with no I/O can always be built").block_on(run)
}
