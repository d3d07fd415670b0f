//! What operators need of SQLite: whole actors in and out.

use async_trait::async_trait;
use baton_bot_core::ids::{ActorId, AdapterId, EffectId};
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record::FORMAT;
use baton_bot_core::time::Time;

use super::SqliteStore;
use super::tables::{Tables, text, unsigned};
use super::worker::Access;
use crate::archive::Bookmark;
use crate::head::Head;
use crate::{ActorRecord, Archive, ArchiveError, ManagedStore, Vitals};

fn dump(tables: &Tables<'_>, actor: &ActorId) -> rusqlite::Result<ActorRecord> {
    let Some((id, head)) = tables.find(actor)? else { return Ok(Head::new(actor).record(actor)) };
    let keys = "SELECT key, expires FROM keys WHERE actor = ?";
    let senders = "SELECT sender, number FROM senders WHERE actor = ?";
    Ok(ActorRecord {
        inbox: tables.inbox(id, usize::MAX)?.into_iter().map(|entry| entry.input).collect(),
        journal: tables.events(id, 0, usize::MAX)?,
        snapshot: tables.snapshot(id)?,
        effects: tables.effects(id)?,
        keys: tables.rows(keys, [id], |row| Ok((text(row, 0)?, Time(unsigned(row, 1)?))))?,
        senders: tables.rows(senders, [id], |row| Ok((ActorId::new(text(row, 0)?), EffectId(unsigned(row, 1)?))))?,
        records: tables.records_of(id)?,
        ..head.record(actor)
    })
}

fn restore(tables: &Tables<'_>, archive: &Archive) -> rusqlite::Result<Result<(), ArchiveError>> {
    if tables.row("SELECT 1 FROM actors UNION ALL SELECT 1 FROM bookmarks", [], |_| Ok(()))?.is_some() {
        return Ok(Err(ArchiveError::NotEmpty));
    }
    for record in &archive.actors {
        let (id, _) = tables.create(&record.id)?;
        record.numbered_inputs().try_for_each(|(number, input)| tables.add_input(id, number, input))?;
        tables.record(id, &record.journal, record.snapshot.as_ref(), &record.effects)?;
        record.keys.iter().try_for_each(|(key, expires)| tables.add_key(id, key, *expires).map(drop))?;
        record.senders.iter().try_for_each(|(sender, number)| tables.set_sender(id, sender, *number))?;
        record.records.iter().try_for_each(|record| tables.put_record(id, record))?;
        tables.save(id, &Head::restored(record))?;
    }
    for Bookmark { adapter, key, value } in &archive.bookmarks {
        tables.execute("REPLACE INTO bookmarks VALUES (?, ?, ?)", [adapter.as_str(), key, value])?;
    }
    Ok(Ok(()))
}

#[async_trait]
impl ManagedStore for SqliteStore {
    async fn format(&self) -> Result<u32, StoreError> {
        self.worker.run(Access::Read, |tables| tables.format()).await
    }

    async fn vitals(&self) -> Result<Vitals, StoreError> {
        let version = rusqlite::version().split('.').map(|number| number.parse().ok()).collect();
        Ok(Vitals { version, memory: None })
    }

    async fn dump(&self, actor: &ActorId) -> Result<ActorRecord, StoreError> {
        let actor = actor.clone();
        self.worker.run(Access::Read, move |tables| dump(tables, &actor)).await
    }

    async fn restore(&self, archive: Archive) -> Result<(), ArchiveError> {
        if self.format().await? < FORMAT {
            return Err(ArchiveError::NotEmpty);
        }
        self.worker.run(Access::SyncedWrite, move |tables| restore(tables, &archive)).await?
    }

    async fn checkpoint(&self) -> Result<(), StoreError> {
        self.worker.run(Access::Checkpoint, |_| Ok(())).await
    }

    async fn bookmarked(&self) -> Result<Vec<AdapterId>, StoreError> {
        let sql = "SELECT DISTINCT adapter FROM bookmarks ORDER BY adapter";
        self.worker.run(Access::Read, |tables| tables.rows(sql, [], |row| text(row, 0).map(AdapterId::new))).await
    }

    async fn bookmark_once(&self, adapter: &AdapterId, key: &str, value: &str) -> Result<String, StoreError> {
        let sql = "INSERT INTO bookmarks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = value RETURNING value";
        let values = [adapter.as_str(), key, value].map(str::to_owned);
        self.worker.run(Access::Write, move |tables| tables.rows(sql, values, |row| text(row, 0))).await
    }
}
