//! What operators need of Redis: whole actors in and out.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use baton_bot_core::ids::{ActorId, AdapterId, EffectId, Queue};
use baton_bot_core::ports::store::{CommitId, Snapshot, StoreError};
use baton_bot_core::time::Time;
use redis::Cmd;

use super::info::{self, Info};
use super::keys::Partition;
use super::link::Access;
use super::records::{self, RecordReply};
use super::replies::in_order;
use super::{RedisStore, Risk, bookmark_field, import, risks, scripts};
use crate::{ActorRecord, Archive, ArchiveError, ManagedStore, Vitals};

/// Begins the field of an actor's head that holds a sender's last number.
pub const SENDER: &str = "from:";

#[async_trait]
impl ManagedStore for RedisStore {
    async fn format(&self) -> Result<u32, StoreError> {
        self.link.format().await
    }

    async fn risks(&self) -> Result<Vec<Risk>, StoreError> {
        risks::find(&self.link).await
    }

    async fn vitals(&self) -> Result<Vitals, StoreError> {
        Ok(info::vitals(&Info::of_primaries(&self.link).await?))
    }

    async fn dump(&self, actor: &ActorId) -> Result<ActorRecord, StoreError> {
        type Head = BTreeMap<String, String>;
        type Reply = (Head, Vec<String>, Vec<String>, BTreeMap<u64, String>, BTreeMap<String, u64>, Vec<RecordReply>);
        let (head, inbox, journal, effects, keys, mut records): Reply =
            self.link.script(&self.call_with_records(&scripts::DUMP, actor), Access::Read).await?;
        records.sort();
        let number = |field: &str| head.get(field).and_then(|text| text.parse().ok());
        let sender = |field: &String| Some((ActorId::new(field.strip_prefix(SENDER)?), EffectId(number(field)?)));
        Ok(ActorRecord {
            id: actor.clone(),
            lane: head.get("lane").map_or_else(|| actor.first_queue(), Queue::new),
            stamp: number("stamp").map(CommitId),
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
            records: records.into_iter().map(records::record).collect(),
        })
    }

    async fn restore(&self, archive: Archive) -> Result<(), ArchiveError> {
        import::import(self, &archive).await
    }

    async fn bookmarked(&self) -> Result<Vec<AdapterId>, StoreError> {
        let fields = self.all_bookmarks().await?;
        let adapters: BTreeSet<_> = fields.keys().filter_map(|field| field.split('/').next()).collect();
        Ok(adapters.into_iter().map(AdapterId::new).collect())
    }

    async fn bookmark_once(&self, adapter: &AdapterId, key: &str, value: &str) -> Result<String, StoreError> {
        let hash = self.link.keys.bookmarks();
        let field = bookmark_field(adapter, key);
        self.link.command::<()>(Partition::FIRST, &Cmd::hset_nx(&hash, &field, value), Access::Write).await?;
        self.link.command(Partition::FIRST, &Cmd::hget(&hash, &field), Access::Read).await
    }
}
