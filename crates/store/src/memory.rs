//! A store for simulations: it never waits, draws no random number, and is told the time.

mod records;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{ActorId, AdapterId, EffectId, RecordKey};
use baton_bot_core::ports::records::{Listing, Record, RecordChange, Row};
use baton_bot_core::ports::store::{
    Claim, Claimed, Commit, CommitId, Committed, DedupKey, Due, FencingToken, Guess, Held, History, INBOX_PAGE,
    InboxEntry, KEY_LIFETIME, PendingInput, Renewed, Snapshot, Store, StoreError, Sweep,
};
use baton_bot_core::record::FORMAT;
use baton_bot_core::time::Time;
use parking_lot::Mutex;

use self::records::Records;
use crate::archive::Bookmark;
use crate::head::{self, Head};
use crate::notifications::{Notifications, Notifier};
use crate::{ActorRecord, Archive, ArchiveError, ManagedStore};

/// One process's view of the data.
pub struct MemoryStore {
    data: Arc<Mutex<Data>>,
    clock: Arc<dyn Fn() -> Time + Send + Sync>,
    process: usize,
    notifications: Notifications,
}

#[derive(Default)]
struct Data {
    actors: BTreeMap<ActorId, Actor>,
    bookmarks: BTreeMap<AdapterId, BTreeMap<String, String>>,
    records: Records,
    indexes: BTreeMap<ActorId, Vec<u8>>,
    processes: Vec<Notifier>,
}

#[derive(Default)]
struct Actor {
    head: Head,
    due_at: Option<Time>,
    inbox: VecDeque<InboxEntry>,
    journal: Vec<String>,
    snapshot: Option<Snapshot>,
    effects: BTreeMap<EffectId, String>,
    keys: BTreeMap<String, Time>,
    senders: BTreeMap<ActorId, EffectId>,
}

impl MemoryStore {
    pub fn new(clock: impl Fn() -> Time + Send + Sync + 'static) -> Self {
        Self::join(Arc::default(), Arc::new(clock))
    }

    /// The same data as another process sees it: each is notified of what the others do.
    pub fn another_process(&self) -> Self {
        Self::join(self.data.clone(), self.clock.clone())
    }

    fn join(data: Arc<Mutex<Data>>, clock: Arc<dyn Fn() -> Time + Send + Sync>) -> Self {
        let notifications = Notifications::new();
        let process = {
            let processes = &mut data.lock().processes;
            processes.push(notifications.notifier());
            processes.len() - 1
        };
        MemoryStore { data, clock, process, notifications }
    }
}

impl Data {
    fn actor(&mut self, id: &ActorId) -> &mut Actor {
        self.actors.entry(id.clone()).or_insert_with(|| Actor { head: Head::new(id), ..Actor::default() })
    }

    fn commit(&mut self, commit: &Commit<'_>, process: usize, now: Time) -> Committed {
        let found = self.actors.get(commit.actor);
        let is_repeat = found.is_some_and(|actor| actor.head.is_last_commit(Some(commit.id)));
        let stands = match (found, commit.guess) {
            (Some(actor), Some(guess)) => actor.bears_out(guess, commit.token),
            (Some(actor), None) => actor.head.is_held_by(commit.token),
            (None, guess) => guess.is_some_and(|guess| guess.last_commit.is_none()),
        };
        if !is_repeat {
            if !stands {
                return Committed::Fenced;
            }
            self.actor(commit.actor).apply(commit, now);
            let index = self.indexes.entry(commit.actor.clone()).or_default();
            if commit.erase {
                index.clear();
            }
            index.extend(commit.index);
            commit.records.iter().for_each(|change| self.records.change(commit.actor, change.clone()));
        }
        let actor = self.actor(commit.actor);
        if actor.head.is_held_by(commit.token) {
            return Committed::Kept { inbox: actor.page() };
        }
        if actor.head.is_news(commit, actor.has_work()) {
            self.notify_all_but(process, commit.actor);
        }
        Committed::Released
    }

    fn notify_all_but(&self, process: usize, actor: &ActorId) {
        for (_, other) in self.processes.iter().enumerate().filter(|(number, _)| *number != process) {
            other.notify(Some(actor.clone()));
        }
    }
}

impl Actor {
    fn has_work(&self) -> bool {
        !self.inbox.is_empty() || !self.effects.is_empty()
    }

    fn schedule(&mut self, now: Time) {
        self.due_at = self.head.due_at(self.has_work(), now);
    }

    fn admit(&mut self, dedup_key: &DedupKey, now: Time) -> bool {
        match dedup_key {
            DedupKey::Key(key) => {
                self.keys.retain(|_, expires| *expires > now);
                !self.keys.contains_key(key) && self.keys.insert(key.clone(), now + KEY_LIFETIME).is_none()
            }
            DedupKey::Sequence { sender, number } => {
                let fresh = self.senders.get(sender) < Some(number);
                if fresh {
                    self.senders.insert(sender.clone(), *number);
                }
                fresh
            }
        }
    }

    /// Returns false for a repeat.
    fn receive(&mut self, dedup_key: &DedupKey, input: &str, now: Time) -> bool {
        let fresh = self.admit(dedup_key, now);
        if fresh {
            self.head.last_input += 1;
            self.inbox.push_back(InboxEntry { number: self.head.last_input, input: input.to_owned() });
            self.schedule(now);
        }
        fresh
    }

    /// Returns how many were new.
    fn receive_all(&mut self, inputs: &[PendingInput], now: Time) -> usize {
        inputs.iter().filter(|pending| self.receive(&pending.dedup_key, &pending.input, now)).count()
    }

    fn bears_out(&self, guess: &Guess, token: FencingToken) -> bool {
        self.head.bears_out(guess, token, !self.effects.is_empty())
            && self.inbox.is_empty()
            && guess.envelopes.iter().all(|(sender, number)| self.senders.get(sender) < Some(number))
    }

    fn apply(&mut self, commit: &Commit<'_>, now: Time) {
        self.senders.extend(commit.guess.iter().flat_map(|guess| guess.envelopes.iter().cloned()));
        self.inbox.retain(|entry| entry.number > commit.consumed);
        self.receive_all(commit.inputs, now);
        if commit.erase {
            self.journal = Vec::new();
            self.snapshot = None;
        }
        self.journal.extend_from_slice(commit.events);
        self.snapshot = commit.snapshot.cloned().or(self.snapshot.take());
        self.effects.extend(commit.effects.iter().cloned());
        self.effects.retain(|id, _| !commit.done.contains(id));
        self.head.apply(commit, !self.inbox.is_empty(), now);
        self.schedule(now);
    }

    fn history(&self, known: Option<CommitId>) -> History {
        if self.head.is_last_commit(known) {
            return History::Unchanged;
        }
        let events = self.events(self.snapshot.as_ref().map_or(0, |snapshot| snapshot.events), usize::MAX);
        History::Changed { last_commit: self.head.last_commit, snapshot: self.snapshot.clone(), events }
    }

    fn events(&self, from: u64, limit: usize) -> Vec<String> {
        self.journal.iter().skip(usize::try_from(from).unwrap_or(usize::MAX)).take(limit).cloned().collect()
    }

    fn page(&self) -> Vec<InboxEntry> {
        self.inbox.iter().take(INBOX_PAGE).cloned().collect()
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn append(&self, to: &ActorId, dedup_key: &DedupKey, input: &str) -> Result<bool, StoreError> {
        let now = (self.clock)();
        let mut data = self.data.lock();
        let fresh = data.actor(to).receive(dedup_key, input, now);
        if fresh {
            data.notify_all_but(self.process, to);
        }
        Ok(fresh)
    }

    async fn claim(&self, claim: &Claim<'_>) -> Result<Claimed, StoreError> {
        let now = (self.clock)();
        let mut data = self.data.lock();
        let mut head = data.actors.get(claim.actor).map_or_else(|| Head::new(claim.actor), |actor| actor.head.clone());
        if !head.grant(claim, now) {
            if !claim.inputs.is_empty() && data.actor(claim.actor).receive_all(claim.inputs, now) > 0 {
                data.notify_all_but(self.process, claim.actor);
            }
            return Ok(Claimed::Refused);
        }
        let actor = data.actor(claim.actor);
        actor.head = head;
        actor.receive_all(claim.inputs, now);
        actor.schedule(now);
        Ok(Claimed::Held(Held {
            history: actor.history(claim.known),
            inbox: actor.page(),
            effects: Vec::from_iter(actor.effects.clone()),
            last_effect: actor.head.last_effect,
        }))
    }

    async fn commit(&self, commit: &Commit<'_>) -> Result<Committed, StoreError> {
        Ok(self.data.lock().commit(commit, self.process, (self.clock)()))
    }

    async fn renew(&self, leases: &[(ActorId, FencingToken)], length: Duration) -> Result<Vec<Renewed>, StoreError> {
        let now = (self.clock)();
        let mut data = self.data.lock();
        let renew = |(id, token): &(ActorId, FencingToken)| match data.actors.get_mut(id) {
            Some(actor) if actor.head.is_held_by(*token) => {
                actor.head.extend(now + length);
                actor.schedule(now);
                if actor.inbox.is_empty() { Renewed::Quiet } else { Renewed::HasInput }
            }
            _ => Renewed::Lost,
        };
        Ok(leases.iter().map(renew).collect())
    }

    async fn due(&self, sweep: &Sweep<'_>) -> Result<Due, StoreError> {
        let now = (self.clock)();
        let data = self.data.lock();
        let mut found = Vec::new();
        let mut waits = Vec::new();
        for (id, actor) in data.actors.iter().filter(|(_, actor)| sweep.queues.contains(&actor.head.queue)) {
            let Some(at) = actor.due_at else { continue };
            let own = actor.head.lease.as_ref().zip(sweep.reclaim).is_some_and(|(lease, (us, _))| lease.replica == *us);
            if at <= now || (own && at <= now + head::reach(sweep)) {
                found.push((at, id.clone()));
            }
            waits.extend((at > now).then(|| at.since(now)));
        }
        Ok(head::due(sweep, found, waits))
    }

    async fn notified(&self) -> Option<ActorId> {
        self.notifications.next().await
    }

    async fn read(&self, actor: &ActorId, known: Option<CommitId>) -> Result<History, StoreError> {
        Ok(self.data.lock().actors.get(actor).unwrap_or(&Actor::default()).history(known))
    }

    async fn journal(&self, actor: &ActorId, from: u64, limit: usize) -> Result<Vec<String>, StoreError> {
        Ok(self.data.lock().actors.get(actor).map(|actor| actor.events(from, limit)).unwrap_or_default())
    }

    async fn records(&self, listing: &Listing) -> Result<Vec<Row>, StoreError> {
        Ok(self.data.lock().records.list(listing))
    }

    async fn record(&self, key: &RecordKey) -> Result<Option<Record>, StoreError> {
        Ok(self.data.lock().records.get(key))
    }

    async fn indexes(&self, actors: &[ActorId]) -> Result<Vec<Vec<u8>>, StoreError> {
        let data = self.data.lock();
        Ok(actors.iter().map(|actor| data.indexes.get(actor).cloned().unwrap_or_default()).collect())
    }

    async fn reindex(&self, actor: &ActorId, last_commit: Option<CommitId>, index: &[u8]) -> Result<bool, StoreError> {
        let mut data = self.data.lock();
        let is_current = data.actors.get(actor).and_then(|actor| actor.head.last_commit) == last_commit;
        if is_current {
            data.indexes.insert(actor.clone(), index.to_vec());
        }
        Ok(is_current)
    }

    async fn bookmarks(&self, adapter: &AdapterId) -> Result<BTreeMap<String, String>, StoreError> {
        Ok(self.data.lock().bookmarks.get(adapter).cloned().unwrap_or_default())
    }

    async fn set_bookmark(&self, adapter: &AdapterId, key: &str, value: Option<&str>) -> Result<(), StoreError> {
        let mut data = self.data.lock();
        let bookmarks = data.bookmarks.entry(adapter.clone()).or_default();
        match value {
            Some(value) => bookmarks.insert(key.to_owned(), value.to_owned()),
            None => bookmarks.remove(key),
        };
        Ok(())
    }

    async fn actors(&self, prefix: &str) -> Result<Vec<ActorId>, StoreError> {
        Ok(self.data.lock().actors.keys().filter(|id| id.as_str().starts_with(prefix)).cloned().collect())
    }
}

#[async_trait]
impl ManagedStore for MemoryStore {
    async fn format(&self) -> Result<u32, StoreError> {
        Ok(FORMAT)
    }

    async fn dump(&self, id: &ActorId) -> Result<ActorRecord, StoreError> {
        let data = self.data.lock();
        let Some(actor) = data.actors.get(id) else { return Ok(Head::new(id).record(id)) };
        Ok(ActorRecord {
            inbox: actor.inbox.iter().map(|entry| entry.input.clone()).collect(),
            journal: actor.journal.clone(),
            snapshot: actor.snapshot.clone(),
            effects: actor.effects.clone().into_iter().collect(),
            keys: actor.keys.clone(),
            senders: actor.senders.clone(),
            records: data.records.of(id),
            ..actor.head.record(id)
        })
    }

    async fn restore(&self, archive: Archive) -> Result<(), ArchiveError> {
        let mut data = self.data.lock();
        if !data.actors.is_empty() || data.bookmarks.values().any(|bookmarks| !bookmarks.is_empty()) {
            return Err(ArchiveError::NotEmpty);
        }
        for record in archive.actors {
            let head = Head::restored(&record);
            let inbox =
                record.numbered_inputs().map(|(number, input)| InboxEntry { number, input: input.clone() }).collect();
            let ActorRecord { id, journal, snapshot, effects, keys, senders, records, .. } = record;
            records.into_iter().for_each(|record| data.records.change(&id, RecordChange::Put(record)));
            let effects = effects.into_iter().collect();
            let mut actor = Actor { head, due_at: None, inbox, journal, snapshot, effects, keys, senders };
            actor.schedule((self.clock)());
            data.actors.insert(id, actor);
        }
        for Bookmark { adapter, key, value } in archive.bookmarks {
            data.bookmarks.entry(adapter).or_default().insert(key, value);
        }
        Ok(())
    }

    async fn bookmarked(&self) -> Result<Vec<AdapterId>, StoreError> {
        Ok(self.data.lock().bookmarks.iter().filter(|(_, all)| !all.is_empty()).map(|(id, _)| id.clone()).collect())
    }

    async fn bookmark_once(&self, adapter: &AdapterId, key: &str, value: &str) -> Result<String, StoreError> {
        let mut data = self.data.lock();
        let bookmarks = data.bookmarks.entry(adapter.clone()).or_default();
        Ok(bookmarks.entry(key.to_owned()).or_insert_with(|| value.to_owned()).clone())
    }
}
