//! The store for many machines. Each call about an actor is one script, and so one round trip.

mod dial;
mod import;
mod indexes;
mod info;
mod keys;
mod link;
mod listen;
mod managed;
mod migration;
mod options;
mod records;
mod replies;
mod risks;
mod scripts;
mod sentinel;

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{ActorId, AdapterId, Queue, RecordKey};
use baton_bot_core::ports::records::{Listing, Record, Row};
use baton_bot_core::ports::store::{
    Claim, Claimed, Commit, CommitId, Committed, DedupKey, Due, FencingToken, History, INBOX_PAGE, Renewed, Store,
    StoreError, Sweep,
};
use baton_bot_core::time::Time;
use futures::future::try_join_all;
use redis::Cmd;
use tokio::task::JoinHandle;

use self::dial::Dialer;
use self::keys::{Keys, PARTITIONS, Partition};
use self::link::{Access, Link};
use self::listen::Listener;
pub use self::migration::migrate;
pub use self::options::{RedisOptions, Tls, Topology};
pub use self::risks::{Risk, refuse};
use self::scripts::{Call, Script};
use crate::head::{self, END_OF_TIME};
use crate::notifications::Notifications;

/// The largest index or count that we send. No list is longer.
const MOST: u64 = u32::MAX as u64;

pub struct RedisStore {
    link: Link,
    channel: String,
    /// Tells our own messages on the channel from those of others.
    process: String,
    notifications: Notifications,
    /// Started by the first call of `notified`.
    listener: OnceLock<JoinHandle<()>>,
}

impl RedisStore {
    pub async fn open(options: &RedisOptions) -> Result<Self, StoreError> {
        let link = Link::open(Dialer::new(options)?, Keys::new(&options.prefix)?, options.wait_for_replicas).await?;
        let channel = link.keys.channel();
        let process = format!("{:016x}", fastrand::u64(..));
        Ok(RedisStore { link, channel, process, notifications: Notifications::new(), listener: OnceLock::new() })
    }

    fn call(&self, script: &'static Script, actor: &ActorId) -> Call {
        script.call(Partition::of(actor), &self.link.keys.of(actor))
    }

    fn call_with_records(&self, script: &'static Script, actor: &ActorId) -> Call {
        let partition = Partition::of(actor);
        let keys = &self.link.keys;
        script.call(partition, &Vec::from_iter(keys.of(actor).into_iter().chain(keys.records(partition).clone())))
    }

    /// In a cluster a script sees one slot.
    fn partitions_in_a_call(&self) -> usize {
        if self.link.dialer.is_cluster() { 1 } else { PARTITIONS }
    }

    /// Renews leases of one partition, each given with its position, which the answers repeat.
    async fn renew_in(
        &self,
        partition: Partition,
        leases: Vec<(usize, &(ActorId, FencingToken))>,
        length: Duration,
    ) -> Result<impl Iterator<Item = (usize, Renewed)>, StoreError> {
        let keys = &self.link.keys;
        let mut names = vec![keys.shared(partition, "due"); 2];
        names.extend(leases.iter().flat_map(|(_, (actor, _))| [keys.own(actor, "head"), keys.own(actor, "effects")]));
        let tokens: Vec<_> = leases.iter().map(|(_, (actor, token))| (actor.as_str(), token.0)).collect();
        let call = scripts::RENEW.call(partition, &names).with(millis(length)).with(tokens);
        let answers: Vec<Option<bool>> = self.link.script(&call, Access::Renew).await?;
        let renewed = answers.into_iter().map(|has_input| match has_input {
            Some(true) => Renewed::HasInput,
            Some(false) => Renewed::Quiet,
            None => Renewed::Lost,
        });
        Ok(leases.into_iter().map(|(position, _)| position).zip(renewed))
    }

    async fn list(&self, prefix: &str, access: Access) -> Result<Vec<ActorId>, StoreError> {
        let from = format!("[{prefix}");
        // No UTF-8 text holds the byte 0xff, so it sorts after every ending.
        let to = [b"(", prefix.as_bytes(), b"\xff"].concat();
        let list = async |partition| {
            let range = Cmd::zrangebylex(self.link.keys.shared(partition, "actors"), &from, &to);
            self.link.command::<Vec<String>>(partition, &range, access).await
        };
        let mut names = try_join_all(Partition::all().map(list)).await?.concat();
        names.sort();
        Ok(names.into_iter().map(ActorId::new).collect())
    }

    async fn all_bookmarks(&self) -> Result<BTreeMap<String, String>, StoreError> {
        self.link.command(Partition::FIRST, &Cmd::hgetall(self.link.keys.bookmarks()), Access::Read).await
    }
}

impl Drop for RedisStore {
    fn drop(&mut self) {
        if let Some(listener) = self.listener.get() {
            listener.abort();
        }
    }
}

fn millis(span: Duration) -> u64 {
    (Time(0) + span).0.min(END_OF_TIME.0 / 2)
}

fn bookmark_field(adapter: &AdapterId, key: &str) -> String {
    format!("{adapter}/{key}")
}

fn queue_names(queues: &[Queue]) -> Vec<&str> {
    queues.iter().map(Queue::as_str).collect()
}

#[async_trait]
impl Store for RedisStore {
    async fn append(&self, to: &ActorId, dedup_key: &DedupKey, input: &str) -> Result<bool, StoreError> {
        let call = self
            .call(&scripts::APPEND, to)
            .with((to.as_str(), to.first_queue().as_str(), &self.channel, &self.process))
            .with(1)
            .with_input(dedup_key, input);
        self.link.script(&call, Access::Write).await
    }

    async fn claim(&self, claim: &Claim<'_>) -> Result<Claimed, StoreError> {
        let call = self
            .call(&scripts::CLAIM, claim.actor)
            .with((claim.actor.as_str(), claim.actor.first_queue().as_str(), &self.channel, &self.process))
            .with((claim.replica.as_str(), claim.token.0, millis(claim.length)))
            .maybe(claim.known.map(|known| known.0))
            .with(INBOX_PAGE)
            .with((claim.queues.len(), queue_names(claim.queues)))
            .bringing(claim.inputs);
        self.link.script(&call, Access::Write).await.map(replies::claimed)
    }

    async fn commit(&self, commit: &Commit<'_>) -> Result<Committed, StoreError> {
        let partition = Partition::of(commit.actor);
        let keys = &self.link.keys;
        let mut names = Vec::from(keys.of(commit.actor));
        names.extend((!commit.records.is_empty()).then(|| keys.records(partition).clone()).into_iter().flatten());
        names.push(keys.own(commit.actor, "index"));
        let call = scripts::COMMIT
            .call(partition, &names)
            .with((commit.actor.as_str(), &self.channel, &self.process, commit.token.0, INBOX_PAGE))
            .with(commit.id.0)
            .guessing(commit.guess)
            .with(commit.consumed)
            .applying(commit);
        self.link.script(&call, Access::Write).await.and_then(replies::committed)
    }

    async fn renew(&self, leases: &[(ActorId, FencingToken)], length: Duration) -> Result<Vec<Renewed>, StoreError> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (position, lease) in leases.iter().enumerate() {
            groups.entry(Partition::of(&lease.0)).or_default().push((position, lease));
        }
        let calls = groups.into_iter().map(|(partition, leases)| self.renew_in(partition, leases, length));
        let answers: BTreeMap<_, _> = try_join_all(calls).await?.into_iter().flatten().collect();
        Ok(answers.into_values().collect())
    }

    async fn due(&self, sweep: &Sweep<'_>) -> Result<Due, StoreError> {
        type Reply = (u64, Option<u64>, Vec<(u64, String)>);
        let ask = async |partitions: &[Partition]| {
            let keys: Vec<_> = partitions.iter().map(|partition| self.link.keys.shared(*partition, "due")).collect();
            let call = scripts::DUE
                .call(partitions[0], &keys)
                .with(MOST.min(sweep.limit as u64))
                .maybe(sweep.reclaim.map(|(replica, _)| replica.as_str()))
                .with((millis(head::reach(sweep)), queue_names(sweep.queues)));
            self.link.script::<Reply>(&call, Access::Read).await
        };
        // Each node of a cluster has its own clock.
        let mut found = Vec::new();
        let mut waits = Vec::new();
        for (now, next, actors) in try_join_all(Partition::all().chunks(self.partitions_in_a_call()).map(ask)).await? {
            found.extend(actors.into_iter().map(|(at, actor)| (Time(at), ActorId::new(actor))));
            waits.extend(next.map(|at| Time(at).since(Time(now))));
        }
        Ok(head::due(sweep, found, waits))
    }

    async fn notified(&self) -> Option<ActorId> {
        self.listener.get_or_init(|| {
            let listener = Listener {
                dialer: self.link.dialer.clone(),
                channel: self.channel.clone(),
                process: self.process.clone(),
                notifier: self.notifications.notifier(),
            };
            tokio::spawn(listener.run())
        });
        self.notifications.next().await
    }

    async fn read(&self, actor: &ActorId, known: Option<CommitId>) -> Result<History, StoreError> {
        let call = self.call(&scripts::READ, actor).maybe(known.map(|known| known.0));
        self.link.script(&call, Access::Read).await.map(replies::history)
    }

    async fn journal(&self, actor: &ActorId, from: u64, limit: usize) -> Result<Vec<String>, StoreError> {
        let Some(more) = MOST.min(limit as u64).checked_sub(1) else { return Ok(Vec::new()) };
        let mut range = redis::cmd("LRANGE");
        range.arg((self.link.keys.own(actor, "journal"), from.min(MOST), from.min(MOST) + more));
        self.link.command(Partition::of(actor), &range, Access::Read).await
    }

    async fn records(&self, listing: &Listing) -> Result<Vec<Row>, StoreError> {
        self.list_records(listing).await
    }

    async fn record(&self, key: &RecordKey) -> Result<Option<Record>, StoreError> {
        self.find_record(key).await
    }

    async fn indexes(&self, actors: &[ActorId]) -> Result<Vec<Vec<u8>>, StoreError> {
        self.read_indexes(actors).await
    }

    async fn reindex(&self, actor: &ActorId, last_commit: Option<CommitId>, index: &[u8]) -> Result<bool, StoreError> {
        self.replace_index(actor, last_commit, index).await
    }

    async fn bookmarks(&self, adapter: &AdapterId) -> Result<BTreeMap<String, String>, StoreError> {
        let prefix = bookmark_field(adapter, "");
        let own = |(field, value): (String, String)| Some((field.strip_prefix(&prefix)?.to_owned(), value));
        Ok(self.all_bookmarks().await?.into_iter().filter_map(own).collect())
    }

    async fn set_bookmark(&self, adapter: &AdapterId, key: &str, value: Option<&str>) -> Result<(), StoreError> {
        let call = scripts::BOOKMARK.call(Partition::FIRST, &[self.link.keys.bookmarks()]);
        self.link.script(&call.with(bookmark_field(adapter, key)).with(value), Access::Write).await
    }

    async fn actors(&self, prefix: &str) -> Result<Vec<ActorId>, StoreError> {
        self.list(prefix, Access::Read).await
    }

    fn is_full(&self) -> bool {
        self.link.is_full()
    }
}
