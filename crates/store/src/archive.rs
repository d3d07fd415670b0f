//! Everything in a store as JSON Lines: a header, a line for each actor and bookmark, and an end.

use std::collections::BTreeMap;

use baton_bot_core::ids::{ActorId, AdapterId, EffectId, Queue};
use baton_bot_core::ports::store::{FencingToken, Snapshot, StoreError};
use baton_bot_core::time::Time;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufWriter};

use crate::ManagedStore;
use crate::head::END_OF_TIME;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ActorRecord {
    pub id: ActorId,
    pub lane: Queue,
    pub stamp: Option<FencingToken>,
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
    /// The number of each sender's last letter.
    pub senders: BTreeMap<ActorId, EffectId>,
}

impl ActorRecord {
    pub(crate) fn consumed(&self) -> u64 {
        self.last_mail.saturating_sub(self.inbox.len() as u64)
    }

    pub(crate) fn mail(&self) -> impl Iterator<Item = (u64, &String)> {
        (self.consumed() + 1..).zip(&self.inbox)
    }

    fn is_sound(&self) -> bool {
        (self.inbox.len() as u64..=END_OF_TIME.0).contains(&self.last_mail)
            && self.keys.values().chain(&self.wake_at).all(|at| *at <= END_OF_TIME)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    BatonExport {
        version: u32,
    },
    Actor(Box<ActorRecord>),
    Bookmark {
        adapter: AdapterId,
        key: String,
        value: String,
    },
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
    #[error("the export has version {0}, and this Baton reads up to {VERSION}: upgrade Baton")]
    Newer(u32),
    #[error("line {line} of the export: {cause}")]
    Malformed { line: usize, cause: String },
    #[error("the export is cut short: empty the store, and import a whole one")]
    CutShort,
}

/// Returns the number of actors. Each is read at its own instant, so only a stopped bot gives a consistent whole.
pub async fn export(store: &dyn ManagedStore, output: impl AsyncWrite + Unpin) -> Result<usize, ArchiveError> {
    let mut output = BufWriter::new(output);
    write(&mut output, Line::BatonExport { version: VERSION }).await?;
    let actors = store.actors("").await?;
    for actor in &actors {
        write(&mut output, Line::Actor(Box::new(store.dump(actor).await?))).await?;
    }
    for adapter in store.bookmarked().await? {
        for (key, value) in store.bookmarks(&adapter).await? {
            write(&mut output, Line::Bookmark { adapter: adapter.clone(), key, value }).await?;
        }
    }
    write(&mut output, Line::End { actors: actors.len() }).await?;
    output.flush().await?;
    Ok(actors.len())
}

async fn write(output: &mut (impl AsyncWrite + Unpin), line: Line) -> std::io::Result<()> {
    output.write_all(&serde_json::to_vec(&line)?).await?;
    output.write_all(b"\n").await
}

/// Returns the number of actors. After an error the store holds the lines before it.
pub async fn import(store: &dyn ManagedStore, input: impl AsyncBufRead + Unpin) -> Result<usize, ArchiveError> {
    if !store.actors("").await?.is_empty() || !store.bookmarked().await?.is_empty() {
        return Err(ArchiveError::NotEmpty);
    }
    let (mut lines, mut line, mut restored) = (input.lines(), 0, 0);
    let mut previous = None;
    while let Some(text) = lines.next_line().await? {
        line += 1;
        let malformed = |cause: &str| ArchiveError::Malformed { line, cause: cause.to_owned() };
        match (line, serde_json::from_str(&text)) {
            (1, Ok(Line::BatonExport { version: ..=VERSION })) => {}
            (1, Ok(Line::BatonExport { version })) => return Err(ArchiveError::Newer(version)),
            (1, _) => return Err(malformed("this is not what `baton export` writes")),
            (_, Ok(Line::Actor(record))) if record.is_sound() && previous.as_ref() < Some(&record.id) => {
                store.restore(&record).await?;
                previous = Some(record.id);
                restored += 1;
            }
            (_, Ok(Line::Bookmark { adapter, key, value })) => store.set_bookmark(&adapter, &key, Some(&value)).await?,
            (_, Ok(Line::End { actors })) if actors == restored => return Ok(restored),
            (_, Ok(Line::End { .. })) => break,
            (_, Ok(_)) => return Err(malformed("it is out of order, or its numbers are impossible")),
            (_, Err(error)) => return Err(malformed(&error.to_string())),
        }
    }
    Err(ArchiveError::CutShort)
}
