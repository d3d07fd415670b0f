//! The statements, as they run inside one transaction.

use baton_bot_core::ids::{ActorId, EffectId, Queue, ReplicaId};
use baton_bot_core::ports::store::{
    CommitId, DedupKey, FencingToken, History, InboxEntry, KEY_LIFETIME, PendingInput, Snapshot,
};
use baton_bot_core::time::Time;
use rusqlite::{Connection, Params, Result, Row, params};

use super::connection::format_of;
use crate::head::{Head, Lease};

/// How many rows `stirs` keeps.
const NOTIFICATIONS_KEPT: i64 = 1024;

pub struct Tables<'a> {
    connection: &'a Connection,
    process: i64,
    pub now: Time,
}

/// An actor's row id, by which the other tables name it.
pub type Id = i64;

pub fn signed(number: u64) -> i64 {
    number.cast_signed()
}

pub fn unsigned(row: &Row<'_>, column: usize) -> Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

/// For a bound, where a number too large to store means "all".
pub fn capped(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub fn text(row: &Row<'_>, column: usize) -> Result<String> {
    row.get(column)
}

impl<'a> Tables<'a> {
    pub fn new(connection: &'a Connection, process: i64) -> Self {
        let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        Tables { connection, process, now: Time(0) + since_epoch }
    }

    pub fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        self.connection.prepare_cached(sql)?.execute(values)
    }

    pub fn rows<T, All: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<All> {
        self.connection.prepare_cached(sql)?.query_map(values, read)?.collect()
    }

    pub fn row<T>(&self, sql: &str, values: impl Params, read: impl FnMut(&Row<'_>) -> Result<T>) -> Result<Option<T>> {
        self.connection.prepare_cached(sql)?.query_map(values, read)?.next().transpose()
    }

    pub fn format(&self) -> Result<u32> {
        format_of(self.connection)
    }

    pub fn find(&self, actor: &ActorId) -> Result<Option<(Id, Head)>> {
        let sql = "SELECT id, lane, token, replica, lease_ends, stamp, wake_at, last_mail, last_effect
                   FROM actors WHERE name = ?";
        self.row(sql, [actor.as_str()], |row| {
            let optional = |column| row.get::<_, Option<i64>>(column).map(|number| number.map(i64::cast_unsigned));
            let lease = match optional(2)?.map(FencingToken) {
                Some(token) => {
                    Some(Lease { token, replica: ReplicaId::new(text(row, 3)?), ends: Time(unsigned(row, 4)?) })
                }
                None => None,
            };
            let head = Head {
                queue: Queue::new(text(row, 1)?),
                lease,
                last_commit: optional(5)?.map(CommitId),
                wake_at: optional(6)?.map(Time),
                last_input: unsigned(row, 7)?,
                last_effect: EffectId(unsigned(row, 8)?),
            };
            Ok((row.get(0)?, head))
        })
    }

    pub fn create(&self, actor: &ActorId) -> Result<(Id, Head)> {
        let head = Head::new(actor);
        self.execute("INSERT INTO actors (name, lane) VALUES (?, ?)", [actor.as_str(), head.queue.as_str()])?;
        Ok((self.connection.last_insert_rowid(), head))
    }

    /// Stores the head and when the actor is due, so it comes after every other change. Returns whether it has work.
    pub fn save(&self, id: Id, head: &Head) -> Result<bool> {
        let has_work = self.has_work(id)?;
        let lease = head.lease.as_ref();
        let sql = "UPDATE actors SET lane = ?, token = ?, replica = ?, lease_ends = ?, stamp = ?, wake_at = ?,
                   last_mail = ?, last_effect = ?, due_at = ? WHERE id = ?";
        let values = params![
            head.queue.as_str(),
            lease.map(|lease| signed(lease.token.0)),
            lease.map(|lease| lease.replica.as_str()),
            lease.map(|lease| capped(lease.ends.0)),
            head.last_commit.map(|commit| signed(commit.0)),
            head.wake_at.map(|at| capped(at.0)),
            signed(head.last_input),
            signed(head.last_effect.0),
            head.due_at(has_work, self.now).map(|at| capped(at.0)),
            id,
        ];
        self.execute(sql, values).map(|_| has_work)
    }

    /// Adds those that are no repeats to the inbox, and says how many. The head is still to be saved.
    pub fn receive(&self, id: Id, head: &mut Head, inputs: &[PendingInput]) -> Result<usize> {
        let mut received = 0;
        for PendingInput { dedup_key, input } in inputs {
            if self.admit(id, dedup_key)? {
                head.last_input += 1;
                received += 1;
                self.add_input(id, head.last_input, input)?;
            }
        }
        Ok(received)
    }

    /// Remembers the key, and says whether it is new.
    fn admit(&self, id: Id, dedup_key: &DedupKey) -> Result<bool> {
        match dedup_key {
            DedupKey::Key(key) => {
                self.execute("DELETE FROM keys WHERE expires <= ?", [signed(self.now.0)])?;
                self.add_key(id, key, self.now + KEY_LIFETIME)
            }
            DedupKey::Sequence { sender, number } => {
                let fresh = !self.is_repeat(id, sender, *number)?;
                if fresh {
                    self.set_sender(id, sender, *number)?;
                }
                Ok(fresh)
            }
        }
    }

    pub fn is_repeat(&self, id: Id, sender: &ActorId, number: EffectId) -> Result<bool> {
        let sql = "SELECT number FROM senders WHERE actor = ? AND sender = ?";
        Ok(self.row(sql, (id, sender.as_str()), |row| unsigned(row, 0))? >= Some(number.0))
    }

    pub fn add_key(&self, id: Id, key: &str, expires: Time) -> Result<bool> {
        Ok(self.execute("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", (id, key, signed(expires.0)))? == 1)
    }

    pub fn set_sender(&self, id: Id, sender: &ActorId, number: EffectId) -> Result<()> {
        self.execute("REPLACE INTO senders VALUES (?, ?, ?)", (id, sender.as_str(), signed(number.0))).map(drop)
    }

    pub fn add_input(&self, id: Id, number: u64, input: &str) -> Result<()> {
        self.execute("INSERT INTO inbox VALUES (?, ?, ?)", (id, signed(number), input)).map(drop)
    }

    pub fn has_input(&self, id: Id) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM inbox WHERE actor = ?", [id], |_| Ok(()))?.is_some())
    }

    pub fn has_effects(&self, id: Id) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM effects WHERE actor = ?", [id], |_| Ok(()))?.is_some())
    }

    fn has_work(&self, id: Id) -> Result<bool> {
        Ok(self.has_input(id)? || self.has_effects(id)?)
    }

    pub fn inbox(&self, id: Id, limit: usize) -> Result<Vec<InboxEntry>> {
        let sql = "SELECT number, body FROM inbox WHERE actor = ? ORDER BY number LIMIT +?";
        self.rows(sql, (id, capped(limit)), |row| Ok(InboxEntry { number: unsigned(row, 0)?, input: row.get(1)? }))
    }

    /// Adds to what the actor has recorded.
    pub fn record(
        &self,
        id: Id,
        events: &[String],
        snapshot: Option<&Snapshot>,
        effects: &[(EffectId, String)],
    ) -> Result<()> {
        for event in events {
            let sql = "INSERT INTO journal
                       VALUES (?1, coalesce((SELECT max(number) FROM journal WHERE actor = ?1) + 1, 0), ?2)";
            self.execute(sql, (id, event))?;
        }
        if let Some(snapshot) = snapshot {
            self.execute("REPLACE INTO snapshots VALUES (?, ?, ?)", (id, signed(snapshot.events), &snapshot.state))?;
        }
        for (number, effect) in effects {
            self.execute("REPLACE INTO effects VALUES (?, ?, ?)", (id, signed(number.0), effect))?;
        }
        Ok(())
    }

    pub fn effects(&self, id: Id) -> Result<Vec<(EffectId, String)>> {
        let sql = "SELECT number, body FROM effects WHERE actor = ?";
        let mut effects: Vec<_> = self.rows(sql, [id], |row| Ok((EffectId(unsigned(row, 0)?), text(row, 1)?)))?;
        effects.sort();
        Ok(effects)
    }

    pub fn events(&self, id: Id, from: u64, limit: usize) -> Result<Vec<String>> {
        // The `+` keeps SQLite from planning the statement anew for each limit.
        let sql = "SELECT body FROM journal WHERE actor = ? AND number >= ? ORDER BY number LIMIT +?";
        self.rows(sql, (id, capped(from), capped(limit)), |row| row.get(0))
    }

    pub fn snapshot(&self, id: Id) -> Result<Option<Snapshot>> {
        let sql = "SELECT events, body FROM snapshots WHERE actor = ?";
        self.row(sql, [id], |row| Ok(Snapshot { events: unsigned(row, 0)?, state: row.get(1)? }))
    }

    pub fn history(&self, id: Id, head: &Head, known: Option<CommitId>) -> Result<History> {
        if head.is_last_commit(known) {
            return Ok(History::Unchanged);
        }
        let snapshot = self.snapshot(id)?;
        let events = self.events(id, snapshot.as_ref().map_or(0, |snapshot| snapshot.events), usize::MAX)?;
        Ok(History::Changed { last_commit: head.last_commit, snapshot, events })
    }

    pub fn notify(&self, actor: &ActorId) -> Result<()> {
        self.execute("INSERT INTO stirs (process, actor) VALUES (?, ?)", (self.process, actor.as_str()))?;
        let number = self.connection.last_insert_rowid();
        if number % NOTIFICATIONS_KEPT == 0 {
            self.execute("DELETE FROM stirs WHERE number <= ?", [number - NOTIFICATIONS_KEPT])?;
        }
        Ok(())
    }

    /// Other processes' notifications, by number.
    pub fn notifications_after(&self, seen: i64) -> Result<Vec<(i64, ActorId)>> {
        let sql = "SELECT number, actor FROM stirs WHERE number > ? AND process != ? ORDER BY number";
        self.rows(sql, [seen, self.process], |row| Ok((row.get(0)?, ActorId::new(text(row, 1)?))))
    }
}
