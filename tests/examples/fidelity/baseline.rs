//! SQLite's own search: BM25 with Porter stems over whole messages, with the best 64 words of each hit.

use rusqlite::{Connection, Result};

use crate::evidence::words;

pub struct Baseline(Connection);

impl Baseline {
    pub fn of(messages: &[String]) -> Result<Self> {
        let database = Connection::open_in_memory()?;
        database.execute("CREATE VIRTUAL TABLE messages USING fts5(body, tokenize = 'porter unicode61')", [])?;
        for message in messages {
            database.execute("INSERT INTO messages VALUES (?)", [message])?;
        }
        Ok(Baseline(database))
    }

    pub fn search(&self, question: &str) -> Result<String> {
        let any_word = Vec::from_iter(words(question).iter().map(|word| format!("\"{word}\""))).join(" OR ");
        let sql = "SELECT snippet(messages, 0, '', '', '', 64) FROM messages(?) ORDER BY rank LIMIT 60";
        self.0.prepare_cached(sql)?.query_map([any_word], |row| Ok(row.get::<_, String>(0)? + "\n"))?.collect()
    }
}
