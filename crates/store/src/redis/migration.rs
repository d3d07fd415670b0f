//! Migrates a Redis, once no older replica uses it.

use baton_bot_core::ids::{ActorId, ReplicaId};
use baton_bot_core::ports::store::{Store, StoreError};
use baton_bot_core::record::FORMAT;
use futures::future::try_join_all;

use super::RedisStore;
use super::link::Access;
use super::scripts;
use crate::format::{self, Progress};

/// How many actors are asked about at once.
const BATCH: usize = 500;

pub async fn migrate(store: &RedisStore, replica: &ReplicaId, report: impl Fn(Progress)) -> Result<(), StoreError> {
    format::migrate(|| attempt(store, replica), report).await
}

async fn attempt(store: &RedisStore, replica: &ReplicaId) -> Result<Option<Progress>, StoreError> {
    let from = store.link.format().await?;
    if from == FORMAT {
        return Ok(None);
    }
    if let Some(obstacle) = older_replica(store, replica).await? {
        return Ok(Some(Progress::Waiting(obstacle)));
    }
    for format in from..FORMAT {
        step(store, format).await?;
    }
    Ok(Some(Progress::Migrated { from, backup: None }))
}

/// Leads from one format to the next. Format 2 only adds keys to those of format 1, so only the number changes.
///
/// A format that changes keys does so here, before the number is raised, in a way that can be repeated: after a crash,
/// and by two replicas at once.
async fn step(store: &RedisStore, from: u32) -> Result<(), StoreError> {
    store.link.raise_format(from).await
}

/// Names a sign that an older replica may still run.
async fn older_replica(store: &RedisStore, ours: &ReplicaId) -> Result<Option<String>, StoreError> {
    // A replica of format 1 may be idle, and then holds no lease. Unlike later ones, it would not notice a migration.
    let channel = store.link.keys.channel_of_format_1();
    if store.link.subscribers(&channel).await? > 0 {
        return Ok(Some(format!("an older replica listens on the channel {channel}")));
    }
    for actors in store.actors("").await?.chunks(BATCH) {
        let holders = try_join_all(actors.iter().map(|actor| holder(store, actor))).await?;
        // No two running processes share an id, so a lease under ours is a dead process's.
        if let Some(other) = holders.into_iter().flatten().find(|holder| holder != ours.as_str()) {
            return Ok(Some(format!("the replica {other} holds a lease")));
        }
    }
    Ok(None)
}

async fn holder(store: &RedisStore, actor: &ActorId) -> Result<Option<String>, StoreError> {
    store.link.script(&store.call(&scripts::HOLDER, actor), Access::Read).await
}
