//! How inputs, events, effects and snapshots are written to a store: `VERSION:JSON`.
//!
//! A release may add fields with defaults. A new variant or a changed meaning raises [`VERSION`], so that an older
//! replica leaves those records to a newer one instead of calling them damaged.

use std::io::Write;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub const VERSION: u32 = 1;
/// Most records fit, and so are written without growing.
const USUAL_BYTES: usize = 512;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RecordError {
    #[error("a record has version {0}, from a newer Baton")]
    Newer(u32),
    #[error("a record cannot be read: {0}")]
    Unreadable(String),
}

pub fn encode(value: &impl Serialize) -> String {
    let mut record = Vec::with_capacity(USUAL_BYTES);
    // Our types have only text keys, so this cannot fail; if it did, the record would read as damaged.
    drop(write!(record, "{VERSION}:"));
    drop(serde_json::to_writer(&mut record, value));
    String::from_utf8(record).unwrap_or_default()
}

pub fn decode<T: DeserializeOwned>(record: &str) -> Result<T, RecordError> {
    let unversioned = || RecordError::Unreadable("it has no version".into());
    let (version, json) = record.split_once(':').ok_or_else(unversioned)?;
    match version.parse().map_err(|_| unversioned())? {
        newer if newer > VERSION => Err(RecordError::Newer(newer)),
        // Serde's own words can quote the record, which does not belong in a log.
        _ => serde_json::from_str(json).map_err(|e| RecordError::Unreadable(format!("at column {}", e.column()))),
    }
}
