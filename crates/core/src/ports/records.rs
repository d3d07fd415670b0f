//! The read side: keyed values that an actor writes in its commits, and that anyone can list by term and time.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::ids::{RecordKey, Term};
use crate::base::time::Time;

/// Only one actor ever writes a given key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub key: RecordKey,
    /// Its position in lists.
    pub at: Time,
    pub terms: Vec<Term>,
    /// What lists show.
    pub row: String,
    /// What is too large for lists. Putting `None` keeps the detail that is stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RecordChange {
    Put(Record),
    Delete(RecordKey),
}

impl RecordChange {
    pub fn key(&self) -> &RecordKey {
        match self {
            RecordChange::Put(Record { key, .. }) | RecordChange::Delete(key) => key,
        }
    }
}

/// The latest records that have any of some terms.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Listing {
    pub terms: Vec<Term>,
    /// None from before this.
    pub since: Time,
    /// Only those that come later in the list than this one.
    pub after: Option<Cursor>,
    pub limit: usize,
}

/// A position in a list. Lists run from the greatest to the least. As text it is safe in a URL.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub at: Time,
    pub key: RecordKey,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub cursor: Cursor,
    pub row: String,
}

impl Listing {
    /// Makes one page of the rows that several terms or partitions have given.
    pub fn merge(&self, mut rows: Vec<Row>) -> Vec<Row> {
        rows.sort_by(|a, b| b.cursor.cmp(&a.cursor));
        rows.dedup_by(|a, b| a.cursor == b.cursor);
        rows.truncate(self.limit);
        rows
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.at.0, self.key)
    }
}

impl FromStr for Cursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |(at, key): (&str, &str)| Some(Cursor { at: Time(at.parse().ok()?), key: RecordKey::new(key) });
        text.split_once('-').and_then(read).ok_or_else(|| "That is no position in a list.".into())
    }
}
