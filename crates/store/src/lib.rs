//! The Redis and SQLite stores, and one in memory for simulations.
//!
//! Internal to Baton: this crate has no stable API.

mod archive;
mod head;
mod memory;
mod redis;
mod sqlite;
mod stirs;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use baton_bot_core::ids::{ActorId, AdapterId};
use baton_bot_core::ports::store::{Store, StoreError};

pub use crate::archive::{ActorRecord, ArchiveError, export, import};
pub use crate::memory::MemoryStore;
pub use crate::redis::{RedisOptions, Tls, Topology};

/// The layout of keys and tables that this version writes.
const FORMAT: u32 = 1;

#[derive(Debug, Clone)]
pub enum Options {
    /// The database file. It and its folder are made if need be.
    Sqlite(PathBuf),
    Redis(Box<RedisOptions>),
}

/// Connects, and records the format in a new store. A newer format is refused untouched.
pub async fn open(options: &Options) -> Result<Arc<dyn ManagedStore>, StoreError> {
    Ok(match options {
        Options::Sqlite(file) => Arc::new(sqlite::SqliteStore::open(file.clone()).await?),
        Options::Redis(options) => Arc::new(redis::RedisStore::open(options).await?),
    })
}

/// A [`Store`], with what operators need of it besides.
#[async_trait]
pub trait ManagedStore: Store {
    /// A sentence for each setting under which this store can lose data.
    async fn warnings(&self) -> Result<Vec<String>, StoreError> {
        Ok(Vec::new())
    }

    /// All that one actor has stored but its lease, as of one instant.
    async fn dump(&self, actor: &ActorId) -> Result<ActorRecord, StoreError>;

    /// Stores an actor that does not exist yet.
    async fn restore(&self, record: &ActorRecord) -> Result<(), StoreError>;

    /// The adapters that have bookmarks, sorted.
    async fn bookmarked(&self) -> Result<Vec<AdapterId>, StoreError>;
}

fn check_format(found: u32) -> Result<(), StoreError> {
    if found > FORMAT { Err(StoreError::NewerFormat { found, supported: FORMAT }) } else { Ok(()) }
}
