//! What operators need of Redis: warnings about its settings, and whole actors in and out.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use baton_bot_core::ids::{ActorId, AdapterId, EffectId, Queue};
use baton_bot_core::ports::store::{FencingToken, KEY_LIFETIME, Snapshot, StoreError};
use baton_bot_core::time::Time;
use futures::future::try_join_all;
use redis::ToRedisArgs;

use super::keys::{PARTITIONS, Partition};
use super::link::Wait;
use super::replies::in_order;
use super::scripts::{self, effect_fields, padded};
use super::{RedisStore, millis};
use crate::{ActorRecord, ManagedStore};

/// Begins the field of an actor's head that holds a sender's last number.
const SENDER: &str = "from:";

/// From `INFO`, since managed services forbid `CONFIG`.
fn warnings_in(info: &str) -> impl Iterator<Item = String> {
    let field = |name: &str| info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    let eviction = field("maxmemory_policy").filter(|policy| *policy != "noeviction").map(|policy| {
        format!("Redis drops keys when it is full (maxmemory-policy {policy}): set `maxmemory-policy noeviction`")
    });
    let persistence = (field("aof_enabled") == Some("0"))
        .then(|| "Redis loses all since its last snapshot when it restarts: set `appendonly yes`".to_owned());
    eviction.into_iter().chain(persistence)
}

#[async_trait]
impl ManagedStore for RedisStore {
    async fn warnings(&self) -> Result<Vec<String>, StoreError> {
        let mut info = redis::cmd("INFO");
        info.arg("memory").arg("persistence");
        let ask = |partition| self.link.command::<String>(partition, &info, Wait::No);
        let asked = if self.link.dialer.is_cluster() { PARTITIONS } else { 1 };
        match try_join_all(Partition::all().into_iter().take(asked).map(ask)).await {
            Ok(infos) => Ok(Vec::from_iter(infos.iter().flat_map(|info| warnings_in(info)).collect::<BTreeSet<_>>())),
            Err(StoreError::Broken(cause)) => Ok(vec![format!("Redis's settings cannot be checked: {cause}")]),
            Err(error) => Err(error),
        }
    }

    async fn dump(&self, actor: &ActorId) -> Result<ActorRecord, StoreError> {
        type Reply = (BTreeMap<String, String>, Vec<String>, Vec<String>, BTreeMap<u64, String>, BTreeMap<String, u64>);
        let (head, inbox, journal, effects, keys): Reply =
            self.link.script(&self.call(&scripts::DUMP, actor), Wait::No).await?;
        let number = |field: &str| head.get(field).and_then(|text| text.parse().ok());
        let sender = |field: &String| Some((ActorId::new(field.strip_prefix(SENDER)?), EffectId(number(field)?)));
        Ok(ActorRecord {
            id: actor.clone(),
            lane: head.get("lane").map_or_else(|| actor.first_queue(), Queue::new),
            stamp: number("stamp").map(FencingToken),
            wake_at: number("wake").map(Time),
            last_mail: number("mail").unwrap_or_default(),
            last_effect: EffectId(number("effect").unwrap_or_default()),
            inbox,
            journal,
            snapshot: number("folded")
                .zip(head.get("snapshot").cloned())
                .map(|(events, state)| Snapshot { events, state }),
            effects: in_order(effects),
            keys: keys.into_iter().map(|(key, expires)| (key, Time(expires))).collect(),
            senders: head.keys().filter_map(sender).collect(),
        })
    }

    async fn restore(&self, record: &ActorRecord) -> Result<(), StoreError> {
        let head = (
            ("lane", record.lane.as_str(), "effect", padded(record.last_effect)),
            ("mail", record.last_mail, "consumed", record.consumed()),
            record.stamp.map(|stamp| ("stamp", stamp.0)),
            record.wake_at.map(|at| ("wake", at.0)),
            record.snapshot.as_ref().map(|snapshot| ("folded", snapshot.events, "snapshot", &snapshot.state)),
            Vec::from_iter(
                record.senders.iter().map(|(sender, number)| (format!("{SENDER}{sender}"), padded(*number))),
            ),
        );
        let call = self
            .call(&scripts::RESTORE, &record.id)
            .with((record.id.as_str(), millis(KEY_LIFETIME)))
            .poured(head.to_redis_args())
            .poured(&record.inbox)
            .poured(&record.journal)
            .poured(effect_fields(&record.effects))
            .poured(record.keys.iter().map(|(key, expires)| (expires.0, key)));
        self.link.script(&call, Wait::ForReplicas).await
    }

    async fn bookmarked(&self) -> Result<Vec<AdapterId>, StoreError> {
        let fields = self.all_bookmarks().await?;
        let adapters: BTreeSet<_> = fields.keys().filter_map(|field| field.split('/').next()).collect();
        Ok(adapters.into_iter().map(AdapterId::new).collect())
    }
}
