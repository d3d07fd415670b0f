//! Everything in a store as JSON Lines: a header, lines for each actor and bookmark, and an end.

use std::collections::BTreeMap;

use baton_bot_core::ids::{ActorId, AdapterId, EffectId, Queue};
use baton_bot_core::ports::store::{CommitId, Snapshot, StoreError};
use baton_bot_core::record::FORMAT;
use baton_bot_core::time::Time;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufWriter};

use crate::ManagedStore;
use crate::head::END_OF_TIME;
use baton_bot_core::ports::records::Record;

/// Format 1 wrote each actor on one line, however long its journal.
const MAX_LINE_MIB: u64 = 256;
/// So that a file of another kind is refused at once.
const MAX_HEADER_BYTES: u64 = 4096;
/// A journal goes on in a further line after this much.
const JOURNAL_BYTES_IN_A_LINE: usize = 4 << 20;

/// All that a store holds.
#[derive(Debug, Default)]
pub struct Archive {
    pub actors: Vec<ActorRecord>,
    pub bookmarks: Vec<Bookmark>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Bookmark {
    pub adapter: AdapterId,
    pub key: String,
    pub value: String,
}

/// Its fields have the names of the export's keys.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ActorRecord {
    pub id: ActorId,
    /// Its queue.
    pub lane: Queue,
    /// Its last commit.
    pub stamp: Option<CommitId>,
    pub wake_at: Option<Time>,
    /// The number of the last input in `inbox`, or of the last one consumed.
    pub last_mail: u64,
    pub last_effect: EffectId,
    pub inbox: Vec<String>,
    pub journal: Vec<String>,
    pub snapshot: Option<Snapshot>,
    pub effects: Vec<(EffectId, String)>,
    /// When each key that guards against repeats is forgotten.
    pub keys: BTreeMap<String, Time>,
    /// The number of each sender's last envelope.
    pub senders: BTreeMap<ActorId, EffectId>,
    /// Sorted by key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<Record>,
}

impl ActorRecord {
    pub(crate) fn consumed(&self) -> u64 {
        self.last_mail.saturating_sub(self.inbox.len() as u64)
    }

    pub(crate) fn numbered_inputs(&self) -> impl Iterator<Item = (u64, &String)> {
        (self.consumed() + 1..).zip(&self.inbox)
    }

    fn is_sound(&self) -> bool {
        (self.inbox.len() as u64..=END_OF_TIME.0).contains(&self.last_mail)
            && self.keys.values().chain(&self.wake_at).all(|at| *at <= END_OF_TIME)
            && self.records.iter().all(|record| record.at <= END_OF_TIME)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    BatonExport {
        /// The format of the store that was exported.
        version: u32,
    },
    Actor(Box<ActorRecord>),
    /// More events of the actor before it.
    Journal(Vec<String>),
    Bookmark(Bookmark),
    /// Shows that nothing was cut off.
    End {
        actors: usize,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the store is not empty: import into a new file or under a new key prefix")]
    NotEmpty,
    #[error("the export has format {0}, and this Baton reads up to {FORMAT}: upgrade Baton")]
    Newer(u32),
    #[error("line {line}: {cause}")]
    Malformed { line: usize, cause: String },
    #[error("the export is cut short")]
    CutShort,
    #[error("the import stalled, and lost its lock on the store: run it again")]
    LockLost,
}

/// Returns the number of actors. Each is read at its own instant, so only a stopped bot gives a consistent whole.
pub async fn export(store: &dyn ManagedStore, output: impl AsyncWrite + Unpin) -> Result<usize, ArchiveError> {
    let mut output = BufWriter::new(output);
    write(&mut output, Line::BatonExport { version: store.format().await? }).await?;
    let actors = store.actors("").await?;
    for actor in &actors {
        for line in lines_of(store.dump(actor).await?) {
            write(&mut output, line).await?;
        }
    }
    for adapter in store.bookmarked().await? {
        for (key, value) in store.bookmarks(&adapter).await? {
            write(&mut output, Line::Bookmark(Bookmark { adapter: adapter.clone(), key, value })).await?;
        }
    }
    write(&mut output, Line::End { actors: actors.len() }).await?;
    output.flush().await?;
    Ok(actors.len())
}

fn lines_of(mut record: ActorRecord) -> impl Iterator<Item = Line> {
    let mut parts = vec![Vec::new()];
    let mut bytes = 0;
    for event in std::mem::take(&mut record.journal) {
        if bytes > JOURNAL_BYTES_IN_A_LINE {
            parts.push(Vec::new());
            bytes = 0;
        }
        bytes += event.len();
        let last = parts.len() - 1;
        parts[last].push(event);
    }
    record.journal = parts.remove(0);
    [Line::Actor(Box::new(record))].into_iter().chain(parts.into_iter().map(Line::Journal))
}

async fn write(output: &mut (impl AsyncWrite + Unpin), line: Line) -> std::io::Result<()> {
    output.write_all(&serde_json::to_vec(&line)?).await?;
    output.write_all(b"\n").await
}

/// Imports all of an export or none of it, and returns the number of actors.
pub async fn import(store: &dyn ManagedStore, input: impl AsyncBufRead + Unpin) -> Result<usize, ArchiveError> {
    let archive = read(input).await?;
    let count = archive.actors.len();
    store.restore(archive).await?;
    Ok(count)
}

async fn read(mut input: impl AsyncBufRead + Unpin) -> Result<Archive, ArchiveError> {
    let mut archive = Archive::default();
    let mut has_ended = false;
    for line in 1.. {
        let malformed = |cause: &str| ArchiveError::Malformed { line, cause: cause.to_owned() };
        let mut bytes = Vec::new();
        let mut limited = (&mut input).take(if line == 1 { MAX_HEADER_BYTES } else { MAX_LINE_MIB << 20 });
        if limited.read_until(b'\n', &mut bytes).await? == 0 {
            break;
        }
        if line > 1 && limited.limit() == 0 {
            return Err(malformed(&format!("it is longer than {MAX_LINE_MIB} MiB")));
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let previous = archive.actors.last().map(|actor| &actor.id);
        match (line, serde_json::from_slice(json)) {
            (1, Ok(Line::BatonExport { version: ..=FORMAT })) => {}
            (1, Ok(Line::BatonExport { version })) => return Err(ArchiveError::Newer(version)),
            (1, _) => return Err(malformed("this is not what `baton export` writes")),
            _ if json.is_empty() => {}
            _ if has_ended => return Err(malformed("more follows the end")),
            (_, Ok(Line::Actor(record))) if record.is_sound() && previous < Some(&record.id) => {
                archive.actors.push(*record);
            }
            (_, Ok(Line::Journal(events))) => {
                archive.actors.last_mut().ok_or_else(|| malformed("it follows no actor"))?.journal.extend(events);
            }
            (_, Ok(Line::Bookmark(bookmark))) => archive.bookmarks.push(bookmark),
            (_, Ok(Line::End { actors })) if actors == archive.actors.len() => has_ended = true,
            (_, Ok(Line::End { .. })) => break,
            (_, Ok(_)) => return Err(malformed("it is out of order, or its numbers are impossible")),
            (_, Err(error)) if error.is_eof() => return Err(malformed("it is cut short")),
            (_, Err(error)) => return Err(malformed(&error.to_string())),
        }
    }
    if has_ended { Ok(archive) } else { Err(ArchiveError::CutShort) }
}
