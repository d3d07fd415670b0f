//! The statements about records.

use baton_bot_core::ids::{RecordKey, Term};
use baton_bot_core::ports::records::{Cursor, Listing, Record, RecordChange, Row};
use baton_bot_core::time::Time;
use rusqlite::Result;

use super::tables::{Id, Tables, capped, text, unsigned};

/// The first format that has their tables. An earlier one can still be read.
pub const SINCE_FORMAT: u32 = 2;

impl Tables<'_> {
    pub fn change_record(&self, id: Id, change: &RecordChange) -> Result<()> {
        let key = match change {
            RecordChange::Put(record) => return self.put_record(id, record),
            RecordChange::Delete(key) => key.as_str(),
        };
        self.list_under(key, None)?;
        self.execute("DELETE FROM records WHERE key = ?", [key])?;
        self.execute("DELETE FROM details WHERE key = ?", [key]).map(drop)
    }

    pub fn put_record(&self, id: Id, record: &Record) -> Result<()> {
        let key = record.key.as_str();
        let at = capped(record.at.0);
        let terms = Vec::from_iter(record.terms.iter().map(Term::as_str)).join("\n");
        self.list_under(key, Some((at, terms.clone())))?;
        let sql =
            "INSERT INTO records VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET at = ?3, terms = ?4, body = ?5";
        self.execute(sql, (key, id, at, terms, &record.row))?;
        if let Some(detail) = &record.detail {
            self.execute("REPLACE INTO details VALUES (?, ?)", [key, detail])?;
        }
        Ok(())
    }

    /// Moves a record to this time and these terms, from those that its row still has.
    fn list_under(&self, key: &str, new: Option<(i64, String)>) -> Result<()> {
        let old =
            self.row("SELECT at, terms FROM records WHERE key = ?", [key], |row| Ok((row.get(0)?, text(row, 1)?)))?;
        if old == new {
            return Ok(());
        }
        let remove = "DELETE FROM terms WHERE term = ? AND at = ? AND key = ?";
        for (sql, entries) in [(remove, old), ("REPLACE INTO terms VALUES (?, ?, ?)", new)] {
            let Some((at, terms)) = entries else { continue };
            terms.lines().try_for_each(|term| self.execute(sql, (term, at, key)).map(drop))?;
        }
        Ok(())
    }

    pub fn find_record(&self, key: &RecordKey) -> Result<Option<Record>> {
        Ok(self.records_where("key", key.as_str())?.pop())
    }

    pub fn records_of(&self, id: Id) -> Result<Vec<Record>> {
        self.records_where("actor", id)
    }

    fn records_where(&self, column: &'static str, value: impl rusqlite::ToSql) -> Result<Vec<Record>> {
        if self.format()? < SINCE_FORMAT {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT key, at, terms, records.body, details.body FROM records LEFT JOIN details USING (key)
             WHERE {column} = ? ORDER BY key"
        );
        self.rows(&sql, [value], |row| {
            Ok(Record {
                key: RecordKey::new(text(row, 0)?),
                at: Time(unsigned(row, 1)?),
                terms: text(row, 2)?.lines().map(Term::new).collect(),
                row: row.get(3)?,
                detail: row.get(4)?,
            })
        })
    }

    pub fn list_records(&self, listing: &Listing) -> Result<Vec<Row>> {
        if self.format()? < SINCE_FORMAT {
            return Ok(Vec::new());
        }
        let sql = "SELECT terms.at, key, body FROM terms JOIN records USING (key)
                   WHERE term = ? AND terms.at >= ? AND (terms.at, terms.key) < (?, ?)
                   ORDER BY terms.at DESC, terms.key DESC LIMIT +?";
        let (at, key) = listing.after.as_ref().map_or((i64::MAX, ""), |after| (capped(after.at.0), after.key.as_str()));
        let mut rows = Vec::new();
        for term in &listing.terms {
            let values = (term.as_str(), capped(listing.since.0), at, key, capped(listing.limit));
            rows.append(&mut self.rows(sql, values, |row| {
                let cursor = Cursor { at: Time(unsigned(row, 0)?), key: RecordKey::new(text(row, 1)?) };
                Ok(Row { cursor, row: row.get(2)? })
            })?);
        }
        Ok(listing.merge(rows))
    }
}
