//! The Redis and SQLite stores, and one in memory for simulations.
//!
//! Internal to Baton: this crate has no stable API.

mod archive;
mod format;
mod head;
mod memory;
mod notifications;
mod redis;
mod sqlite;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use baton_bot_core::ids::{ActorId, AdapterId, ReplicaId};
use baton_bot_core::ports::store::{Store, StoreError};

pub use crate::archive::{ActorRecord, Archive, ArchiveError, export, import};
pub use crate::format::Progress;
pub use crate::memory::MemoryStore;
use crate::redis::RedisStore;
pub use crate::redis::{RedisOptions, Risk, Tls, Topology};
use crate::sqlite::SqliteStore;
pub use crate::sqlite::back_up;

#[derive(Debug, Clone)]
pub enum Options {
    /// The database file. It and its folder are made if need be.
    Sqlite(PathBuf),
    Redis(Box<RedisOptions>),
}

/// Connects, and records the format in a new store. An older format can only be read, and a newer one is refused.
pub async fn open(options: &Options) -> Result<Arc<dyn ManagedStore>, StoreError> {
    Ok(match options {
        Options::Sqlite(file) => Arc::new(SqliteStore::open(file.clone()).await?),
        Options::Redis(options) => Arc::new(RedisStore::open(options).await?),
    })
}

/// Opens a store for a bot. An older format is migrated first, as soon as no older replica uses it.
pub async fn open_to_serve(
    options: &Options,
    replica: &ReplicaId,
    report: impl Fn(Progress),
) -> Result<Arc<dyn ManagedStore>, StoreError> {
    match options {
        Options::Sqlite(file) => {
            sqlite::migrate(file, report).await?;
            open(options).await
        }
        Options::Redis(options) => {
            let store = RedisStore::open(options).await?;
            let risks = store.risks().await?;
            if !options.allow_data_loss {
                redis::refuse(&risks)?;
            }
            redis::migrate(&store, replica, report).await?;
            Ok(Arc::new(store))
        }
    }
}

/// What a store shows of its own health.
#[derive(Debug, Default)]
pub struct Vitals {
    /// Of the database, with the major number first.
    pub version: Option<Vec<u32>>,
    /// For a store that keeps its data in memory.
    pub memory: Option<Memory>,
}

/// In bytes.
#[derive(Debug, Clone, Copy)]
pub struct Memory {
    pub free: u64,
    pub limit: u64,
}

/// A [`Store`], with what operators need of it besides.
#[async_trait]
pub trait ManagedStore: Store {
    /// The format that the store has now.
    async fn format(&self) -> Result<u32, StoreError>;

    /// The settings under which this store loses data, as far as it shows them.
    async fn risks(&self) -> Result<Vec<Risk>, StoreError> {
        Ok(Vec::new())
    }

    async fn vitals(&self) -> Result<Vitals, StoreError> {
        Ok(Vitals::default())
    }

    /// Leaves all that is stored in the store's main file.
    async fn checkpoint(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// All that one actor has stored but its lease, as of one instant.
    async fn dump(&self, actor: &ActorId) -> Result<ActorRecord, StoreError>;

    /// Fills an empty store. Even if the process is killed, nobody ever reads a part of the archive.
    async fn restore(&self, archive: Archive) -> Result<(), ArchiveError>;

    /// The adapters that have bookmarks, sorted.
    async fn bookmarked(&self) -> Result<Vec<AdapterId>, StoreError>;

    /// Sets a bookmark unless it is set already, and returns the value that stands.
    async fn bookmark_once(&self, adapter: &AdapterId, key: &str, value: &str) -> Result<String, StoreError>;
}
