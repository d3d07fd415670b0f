//! The statements about search indexes. Each is stored in chunks, so that adding to it rewrites little.

use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::CommitId;
use rusqlite::Result;

use super::records::SINCE_FORMAT;
use super::tables::Tables;

/// Several fit in a page.
const CHUNK_BYTES: usize = 900;

impl Tables<'_> {
    pub fn add_to_index(&self, actor: &ActorId, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let sql = "SELECT number, body FROM search WHERE actor = ? ORDER BY number DESC LIMIT 1";
        let last = self.row(sql, [actor.as_str()], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, Vec<u8>>(1)?)))?;
        let (first, mut rest) = last.unwrap_or_default();
        rest.extend(bytes);
        for (number, chunk) in (first..).zip(rest.chunks(CHUNK_BYTES)) {
            self.execute("REPLACE INTO search VALUES (?, ?, ?)", (actor.as_str(), number, chunk))?;
        }
        Ok(())
    }

    pub fn drop_index(&self, actor: &ActorId) -> Result<()> {
        self.execute("DELETE FROM search WHERE actor = ?", [actor.as_str()]).map(drop)
    }

    pub fn indexes(&self, actors: &[ActorId]) -> Result<Vec<Vec<u8>>> {
        if self.format()? < SINCE_FORMAT {
            return Ok(vec![Vec::new(); actors.len()]);
        }
        let sql = "SELECT body FROM search WHERE actor = ? ORDER BY number";
        let chunks = |actor: &ActorId| self.rows::<Vec<u8>, Vec<_>>(sql, [actor.as_str()], |row| row.get(0));
        actors.iter().map(|actor| Ok(chunks(actor)?.concat())).collect()
    }

    pub fn reindex(&self, actor: &ActorId, last_commit: Option<CommitId>, index: &[u8]) -> Result<bool> {
        let is_current = self.find(actor)?.and_then(|(_, head)| head.last_commit) == last_commit;
        if is_current {
            self.drop_index(actor)?;
            self.add_to_index(actor, index)?;
        }
        Ok(is_current)
    }
}
