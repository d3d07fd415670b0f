//! Imports into Redis, where no transaction spans the partitions.
//!
//! While it lasts, the format key holds a mark for which every other call is refused. So nobody reads what a killed
//! import leaves, and the next import removes it.

use std::time::Duration;

use baton_bot_core::ports::store::{KEY_LIFETIME, Store, StoreError};
use baton_bot_core::record::FORMAT;
use redis::{Cmd, ToRedisArgs};
use tokio::time::sleep;

use super::keys::Partition;
use super::link::{Access, IMPORTING, Link};
use super::managed::SENDER;
use super::scripts::{self, Call, effect_fields, padded};
use super::{RedisStore, millis};
use crate::archive::Bookmark;
use crate::{ActorRecord, Archive, ArchiveError, ManagedStore};

/// How long a killed import holds up the next.
const LOCK_LENGTH: Duration = Duration::from_secs(5);
const LOCK_POLL: Duration = Duration::from_millis(500);

pub async fn import(store: &RedisStore, archive: &Archive) -> Result<(), ArchiveError> {
    let lock = Lock::take(&store.link).await?;
    let outcome = tokio::select! {
        biased;
        () = lock.keep() => Err(ArchiveError::LockLost),
        outcome = fill(store, archive) => outcome,
    };
    lock.release().await;
    outcome
}

async fn fill(store: &RedisStore, archive: &Archive) -> Result<(), ArchiveError> {
    match store.link.format().await {
        Ok(FORMAT) if store.actors("").await?.is_empty() && store.bookmarked().await?.is_empty() => {}
        Ok(_) => return Err(ArchiveError::NotEmpty),
        Err(StoreError::UnfinishedImport) => clear(store).await?,
        Err(error) => return Err(error.into()),
    }
    store.link.set_format(IMPORTING).await?;
    let written = write(store, archive).await;
    if written.is_err() && clear(store).await.is_err() {
        return Ok(written?);
    }
    let opened = store.link.set_format(FORMAT).await;
    Ok(written.and(opened)?)
}

async fn write(store: &RedisStore, archive: &Archive) -> Result<(), StoreError> {
    for record in &archive.actors {
        write_actor(store, record).await?;
    }
    for Bookmark { adapter, key, value } in &archive.bookmarks {
        let set = Cmd::hset(store.link.keys.bookmarks(), super::bookmark_field(adapter, key), value);
        store.link.command::<()>(Partition::FIRST, &set, Access::Maintain).await?;
    }
    Ok(())
}

async fn write_actor(store: &RedisStore, record: &ActorRecord) -> Result<(), StoreError> {
    let head = (
        ("lane", record.lane.as_str(), "effect", padded(record.last_effect)),
        ("mail", record.last_mail, "consumed", record.consumed()),
        record.stamp.map(|stamp| ("stamp", stamp.0)),
        record.wake_at.map(|at| ("wake", at.0)),
        record.snapshot.as_ref().map(|snapshot| ("folded", snapshot.events, "snapshot", &snapshot.state)),
        Vec::from_iter(record.senders.iter().map(|(sender, number)| (format!("{SENDER}{sender}"), padded(*number)))),
    );
    let call = store
        .call_with_records(&scripts::RESTORE, &record.id)
        .with((record.id.as_str(), millis(KEY_LIFETIME)))
        .poured(head.to_redis_args())
        .poured(&record.inbox)
        .poured(&record.journal)
        .poured(effect_fields(&record.effects))
        .poured(record.keys.iter().map(|(key, expires)| (expires.0, key)))
        .with(record.records.len());
    let call = record.records.iter().fold(call, Call::putting);
    store.link.script(&call, Access::Maintain).await
}

/// Removes the lists of actors last, so that it can be repeated after a crash.
async fn clear(store: &RedisStore) -> Result<(), StoreError> {
    let keys = &store.link.keys;
    let unlink = async |partition, names: &[String]| {
        store.link.command::<()>(partition, &Cmd::unlink(names), Access::Maintain).await
    };
    for actor in store.list("", Access::Maintain).await? {
        unlink(Partition::of(&actor), &keys.all_own(&actor)).await?;
    }
    for partition in Partition::all() {
        unlink(partition, keys.records(partition)).await?;
        unlink(partition, &["due", "actors", "bookmarks"].map(|name| keys.shared(partition, name))).await?;
    }
    Ok(())
}

/// Keeps one import from taking another's work for the remains of a killed one.
struct Lock<'a> {
    link: &'a Link,
    token: String,
}

impl<'a> Lock<'a> {
    async fn take(link: &'a Link) -> Result<Self, StoreError> {
        let lock = Lock { link, token: format!("{:016x}", fastrand::u64(..)) };
        while !lock.set("", LOCK_LENGTH).await? {
            sleep(LOCK_POLL).await;
        }
        Ok(lock)
    }

    /// Returns when the lock is lost.
    async fn keep(&self) {
        loop {
            sleep(LOCK_POLL).await;
            if self.set(&self.token, LOCK_LENGTH).await == Ok(false) {
                return;
            }
        }
    }

    async fn release(self) {
        // Otherwise it lapses by itself.
        let _ = self.set(&self.token, Duration::from_millis(1)).await;
    }

    async fn set(&self, expected_holder: &str, length: Duration) -> Result<bool, StoreError> {
        let call = scripts::LOCK.call(Partition::FIRST, &[self.link.keys.shared(Partition::FIRST, "import")]);
        self.link.script(&call.with((expected_holder, &self.token, millis(length))), Access::Maintain).await
    }
}
