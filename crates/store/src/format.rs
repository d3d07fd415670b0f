//! The one format number of a store, and what the migrations of all stores share.
//!
//! Migrations only go forward. A new format raises [`FORMAT`], adds a file to `sqlite/schema/`, and adds a step to
//! `redis/migration.rs`. Types must go on reading the records and exports of every released format.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record::FORMAT;
use tokio::time::{Instant, sleep};

/// A shorter wait is usually for another new replica, which is migrating.
const REPORT_AFTER: Duration = Duration::from_secs(1);
const REPORT_EVERY: Duration = Duration::from_secs(30);

pub fn check_readable(found: u32) -> Result<(), StoreError> {
    if found > FORMAT { Err(StoreError::NewerFormat { found, supported: FORMAT }) } else { Ok(()) }
}

/// An older replica may still serve an older store, and could not read what we write.
pub fn check_writable(found: u32) -> Result<(), StoreError> {
    if found < FORMAT { Err(StoreError::OlderFormat { found }) } else { check_readable(found) }
}

/// What the operator is told of a migration.
#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    /// Names what is in the way.
    Waiting(String),
    Migrated {
        from: u32,
        backup: Option<PathBuf>,
    },
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Progress::Waiting(obstacle) => {
                write!(f, "waiting to migrate the store to format {FORMAT}: {obstacle}. Stop every older Baton on it")
            }
            Progress::Migrated { from, backup } => {
                write!(f, "migrated the store from format {from} to {FORMAT}")?;
                backup.iter().try_for_each(|backup| write!(f, ", after a backup to {}", backup.display()))
            }
        }
    }
}

/// Repeats `attempt` for as long as it has to wait. An attempt gives `None` where there is nothing to migrate.
pub async fn migrate<F>(mut attempt: impl FnMut() -> F, report: impl Fn(Progress)) -> Result<(), StoreError>
where
    F: Future<Output = Result<Option<Progress>, StoreError>>,
{
    let mut next_report = Instant::now() + REPORT_AFTER;
    loop {
        match attempt().await? {
            None => return Ok(()),
            Some(migrated @ Progress::Migrated { .. }) => {
                report(migrated);
                return Ok(());
            }
            Some(waiting) if Instant::now() >= next_report => {
                report(waiting);
                next_report = Instant::now() + REPORT_EVERY;
            }
            Some(_) => {}
        }
        // Uneven, so that two new replicas do not stay in each other's way.
        sleep(Duration::from_millis(fastrand::u64(50..400))).await;
    }
}
