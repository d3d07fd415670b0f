//! The store for one machine: a file that several processes can share.

mod connection;
mod indexes;
mod managed;
mod migration;
mod records;
mod tables;
mod worker;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{ActorId, AdapterId, RecordKey};
use baton_bot_core::ports::records::{Listing, Record, Row};
use baton_bot_core::ports::store::{
    Claim, Claimed, Commit, CommitId, Committed, DedupKey, Due, FencingToken, Held, History, INBOX_PAGE, OwnedCommit,
    PendingInput, Renewed, Store, StoreError, Sweep,
};
use baton_bot_core::time::Time;

pub use self::connection::back_up;
pub use self::migration::migrate;
use self::tables::{Id, Tables, capped, signed, text, unsigned};
use self::worker::{Access, Worker};
use crate::head::{self, Head};
use crate::notifications::Notifications;

pub struct SqliteStore {
    worker: Worker,
    notifications: Notifications,
}

impl SqliteStore {
    pub async fn open(file: PathBuf) -> Result<Self, StoreError> {
        let notifications = Notifications::new();
        Ok(SqliteStore { worker: Worker::start(file, notifications.notifier()).await?, notifications })
    }
}

/// An input with a key comes from outside, and is about to be acknowledged. One from an actor stays among its sender's
/// effects until a later transaction, and a power cut loses transactions only from the end.
fn access_to_store(inputs: &[PendingInput]) -> Access {
    let is_from_outside = |input: &PendingInput| matches!(input.dedup_key, DedupKey::Key(_));
    if inputs.iter().any(is_from_outside) { Access::SyncedWrite } else { Access::Write }
}

fn append(tables: &Tables<'_>, to: &ActorId, inputs: &[PendingInput]) -> rusqlite::Result<bool> {
    let (id, mut head) = tables.find(to)?.map_or_else(|| tables.create(to), Ok)?;
    let fresh = tables.receive(id, &mut head, inputs)? > 0;
    if fresh {
        tables.save(id, &head)?;
        tables.notify(to)?;
    }
    Ok(fresh)
}

fn claim(tables: &Tables<'_>, claim: &Claim<'_>) -> rusqlite::Result<Claimed> {
    let (id, mut head) = match tables.find(claim.actor)? {
        Some((id, head)) => (Some(id), head),
        None => (None, Head::new(claim.actor)),
    };
    if !head.grant(claim, tables.now) {
        if !claim.inputs.is_empty() {
            append(tables, claim.actor, claim.inputs)?;
        }
        return Ok(Claimed::Refused);
    }
    let id = match id {
        Some(id) => id,
        None => tables.create(claim.actor)?.0,
    };
    tables.receive(id, &mut head, claim.inputs)?;
    tables.save(id, &head)?;
    Ok(Claimed::Held(Held {
        history: tables.history(id, &head, claim.known)?,
        inbox: tables.inbox(id, INBOX_PAGE)?,
        effects: tables.effects(id)?,
        last_effect: head.last_effect,
    }))
}

fn stands(tables: &Tables<'_>, id: Id, head: &Head, commit: &Commit<'_>) -> rusqlite::Result<bool> {
    let Some(guess) = commit.guess else { return Ok(head.is_held_by(commit.token)) };
    for (sender, number) in &guess.envelopes {
        if tables.is_repeat(id, sender, *number)? {
            return Ok(false);
        }
    }
    Ok(head.bears_out(guess, commit.token, tables.has_effects(id)?) && !tables.has_input(id)?)
}

fn commit(tables: &Tables<'_>, commit: &Commit<'_>) -> rusqlite::Result<Committed> {
    let (id, mut head) = match tables.find(commit.actor)? {
        Some((id, head)) if head.is_last_commit(Some(commit.id)) || stands(tables, id, &head, commit)? => (id, head),
        None if commit.guess.is_some_and(|guess| guess.last_commit.is_none()) => tables.create(commit.actor)?,
        _ => return Ok(Committed::Fenced),
    };
    if !head.is_last_commit(Some(commit.id)) {
        for (sender, number) in commit.guess.iter().flat_map(|guess| &guess.envelopes) {
            tables.set_sender(id, sender, *number)?;
        }
        tables.execute("DELETE FROM inbox WHERE actor = ? AND number <= ?", (id, capped(commit.consumed)))?;
        tables.receive(id, &mut head, commit.inputs)?;
        if commit.erase {
            tables.execute("DELETE FROM journal WHERE actor = ?", [id])?;
            tables.execute("DELETE FROM snapshots WHERE actor = ?", [id])?;
            tables.drop_index(commit.actor)?;
        }
        tables.add_to_index(commit.actor, commit.index)?;
        tables.record(id, commit.events, commit.snapshot, commit.effects)?;
        for done in commit.done {
            tables.execute("DELETE FROM effects WHERE actor = ? AND number = ?", (id, signed(done.0)))?;
        }
        commit.records.iter().try_for_each(|change| tables.change_record(id, change))?;
        head.apply(commit, tables.has_input(id)?, tables.now);
        if head.is_news(commit, tables.save(id, &head)?) {
            tables.notify(commit.actor)?;
        }
    }
    Ok(match head.is_held_by(commit.token) {
        true => Committed::Kept { inbox: tables.inbox(id, INBOX_PAGE)? },
        false => Committed::Released,
    })
}

fn renew(tables: &Tables<'_>, actor: &ActorId, token: FencingToken, length: Duration) -> rusqlite::Result<Renewed> {
    let Some((id, mut head)) = tables.find(actor)?.filter(|(_, head)| head.is_held_by(token)) else {
        return Ok(Renewed::Lost);
    };
    head.extend(tables.now + length);
    tables.save(id, &head)?;
    Ok(if tables.has_input(id)? { Renewed::HasInput } else { Renewed::Quiet })
}

fn due(tables: &Tables<'_>, sweep: &Sweep<'_>) -> rusqlite::Result<Due> {
    let now = capped(tables.now.0);
    let reach = capped((tables.now + head::reach(sweep)).0);
    let replica = sweep.reclaim.map(|(replica, _)| replica.as_str());
    let mut found = Vec::new();
    let mut waits = Vec::new();
    for queue in sweep.queues {
        let sql = "SELECT due_at, name FROM actors WHERE lane = ? AND due_at <= ? AND (due_at <= ? OR replica = ?)
                   ORDER BY due_at LIMIT +?";
        let values = (queue.as_str(), reach, now, replica, capped(sweep.limit));
        found.append(&mut tables.rows(sql, values, |row| Ok((Time(unsigned(row, 0)?), ActorId::new(text(row, 1)?))))?);
        let sql = "SELECT due_at FROM actors WHERE lane = ? AND due_at > ? ORDER BY due_at LIMIT 1";
        waits.extend(tables.row(sql, (queue.as_str(), now), |row| Ok(Time(unsigned(row, 0)?).since(tables.now)))?);
    }
    Ok(head::due(sweep, found, waits))
}

// Each call copies what it borrows, because the worker may outlive a caller that gives up.
#[async_trait]
impl Store for SqliteStore {
    async fn append(&self, to: &ActorId, dedup_key: &DedupKey, input: &str) -> Result<bool, StoreError> {
        let to = to.clone();
        let inputs = [PendingInput { dedup_key: dedup_key.clone(), input: input.to_owned() }];
        self.worker.run(access_to_store(&inputs), move |tables| append(tables, &to, &inputs)).await
    }

    async fn claim(&self, asked: &Claim<'_>) -> Result<Claimed, StoreError> {
        let Claim { token, length, known, .. } = *asked;
        let actor = asked.actor.clone();
        let replica = asked.replica.clone();
        let queues = asked.queues.to_vec();
        let inputs = asked.inputs.to_vec();
        let job = move |tables: &Tables<'_>| {
            claim(tables, &Claim { known, inputs: &inputs, ..Claim::new(&actor, &replica, token, length, &queues) })
        };
        self.worker.run(access_to_store(asked.inputs), job).await
    }

    async fn commit(&self, asked: &Commit<'_>) -> Result<Committed, StoreError> {
        let owned = OwnedCommit::of(asked);
        let access = if asked.erase {
            Access::Checkpoint
        } else if asked.sync {
            Access::SyncedWrite
        } else {
            access_to_store(asked.inputs)
        };
        self.worker.run(access, move |tables| commit(tables, &owned.borrowed())).await
    }

    async fn renew(&self, leases: &[(ActorId, FencingToken)], length: Duration) -> Result<Vec<Renewed>, StoreError> {
        let leases = leases.to_vec();
        let job =
            move |tables: &Tables<'_>| leases.iter().map(|(id, token)| renew(tables, id, *token, length)).collect();
        self.worker.run(Access::Write, job).await
    }

    async fn due(&self, sweep: &Sweep<'_>) -> Result<Due, StoreError> {
        let queues = sweep.queues.to_vec();
        let limit = sweep.limit;
        let reclaim = sweep.reclaim.map(|(replica, within)| (replica.clone(), within));
        let job = move |tables: &Tables<'_>| {
            let reclaim = reclaim.as_ref().map(|(replica, within)| (replica, *within));
            due(tables, &Sweep { queues: &queues, reclaim, limit })
        };
        self.worker.run(Access::Read, job).await
    }

    async fn notified(&self) -> Option<ActorId> {
        self.notifications.next().await
    }

    async fn read(&self, actor: &ActorId, known: Option<CommitId>) -> Result<History, StoreError> {
        let actor = actor.clone();
        let read = move |tables: &Tables<'_>| match tables.find(&actor)? {
            Some((id, head)) => tables.history(id, &head, known),
            None => Ok(History::Changed { last_commit: None, snapshot: None, events: Vec::new() }),
        };
        self.worker.run(Access::Read, read).await
    }

    async fn journal(&self, actor: &ActorId, from: u64, limit: usize) -> Result<Vec<String>, StoreError> {
        let actor = actor.clone();
        let read = move |tables: &Tables<'_>| match tables.find(&actor)? {
            Some((id, _)) => tables.events(id, from, limit),
            None => Ok(Vec::new()),
        };
        self.worker.run(Access::Read, read).await
    }

    async fn records(&self, listing: &Listing) -> Result<Vec<Row>, StoreError> {
        let listing = listing.clone();
        self.worker.run(Access::Read, move |tables| tables.list_records(&listing)).await
    }

    async fn record(&self, key: &RecordKey) -> Result<Option<Record>, StoreError> {
        let key = key.clone();
        self.worker.run(Access::Read, move |tables| tables.find_record(&key)).await
    }

    async fn indexes(&self, actors: &[ActorId]) -> Result<Vec<Vec<u8>>, StoreError> {
        let actors = actors.to_vec();
        self.worker.run(Access::Read, move |tables| tables.indexes(&actors)).await
    }

    async fn reindex(&self, actor: &ActorId, last_commit: Option<CommitId>, index: &[u8]) -> Result<bool, StoreError> {
        let actor = actor.clone();
        let index = index.to_vec();
        self.worker.run(Access::Write, move |tables| tables.reindex(&actor, last_commit, &index)).await
    }

    async fn bookmarks(&self, adapter: &AdapterId) -> Result<BTreeMap<String, String>, StoreError> {
        let adapter = adapter.to_string();
        let sql = "SELECT key, value FROM bookmarks WHERE adapter = ?";
        self.worker
            .run(Access::Read, move |tables| tables.rows(sql, [adapter], |row| Ok((text(row, 0)?, text(row, 1)?))))
            .await
    }

    async fn set_bookmark(&self, adapter: &AdapterId, key: &str, value: Option<&str>) -> Result<(), StoreError> {
        let adapter = adapter.to_string();
        let key = key.to_owned();
        let value = value.map(str::to_owned);
        let set = move |tables: &Tables<'_>| match value {
            Some(value) => tables.execute("REPLACE INTO bookmarks VALUES (?, ?, ?)", [adapter, key, value]),
            None => tables.execute("DELETE FROM bookmarks WHERE adapter = ? AND key = ?", [adapter, key]),
        };
        self.worker.run(Access::Write, set).await.map(drop)
    }

    async fn actors(&self, prefix: &str) -> Result<Vec<ActorId>, StoreError> {
        // No UTF-8 text holds the byte 0xff, so it sorts after every ending.
        let sql = "SELECT name FROM actors WHERE name >= ?1 AND name < ?1 || x'ff' ORDER BY name";
        let prefix = prefix.to_owned();
        self.worker
            .run(Access::Read, move |tables| tables.rows(sql, [prefix], |row| text(row, 0).map(ActorId::new)))
            .await
    }
}
