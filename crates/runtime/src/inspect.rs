//! Reads actors from outside the running bot. Nothing here takes a lease.

use std::io::{self, SeekFrom};
use std::path::Path;

use baton_bot_core::actor::Actor;
use baton_bot_core::ids::{ActorId, PlaceId, RouteName};
use baton_bot_core::place::Child;
use baton_bot_core::ports::store::Store;
use baton_bot_core::time::Time;
use baton_bot_core::transcript::Message;
use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncSeekExt};

use crate::effects::live_logs::{log_path, printable};
pub use crate::store::loading::{LoadError, brief, read};
pub use crate::store::records::{BadRecord, Position};

const SUMMARY_MESSAGES: usize = 100;
const SUMMARY_MESSAGE_BYTES: usize = 2_000;

/// Every actor whose id begins with `prefix`, such as `place/`. Those that cannot be read are left out.
pub async fn read_all<A: Actor>(store: &dyn Store, prefix: &str) -> Result<Vec<(ActorId, A)>, LoadError> {
    let mut all = Vec::new();
    for id in store.actors(prefix).await? {
        match read(store, &id).await {
            Ok(state) => all.push((id, state)),
            Err(LoadError::Record(error)) => tracing::warn!("{error}"),
            Err(error) => return Err(error),
        }
    }
    Ok(all)
}

/// A session's latest messages. It stands in for a live log that is on another machine, or has been tidied away.
pub fn summary(messages: &[Message]) -> String {
    let latest = &messages[messages.len().saturating_sub(SUMMARY_MESSAGES)..];
    latest.iter().map(|message| printable(&message.summary(SUMMARY_MESSAGE_BYTES)) + "\n").collect()
}

/// The last `max_bytes` of a child's live log, or `None` if it is not on this machine.
pub async fn log_tail(data_dir: &Path, child: &Child, max_bytes: u64) -> io::Result<Option<String>> {
    let mut log = match tokio::fs::File::open(log_path(data_dir, &child.batch, &child.session)).await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let mut tail = Vec::new();
    let length = log.metadata().await?.len();
    log.seek(SeekFrom::Start(length.saturating_sub(max_bytes))).await?;
    log.take(max_bytes).read_to_end(&mut tail).await?;
    Ok(Some(String::from_utf8_lossy(&tail).into_owned()))
}

/// A child as `baton agents --json` shows it. Scripts rely on these names.
#[derive(Debug, Serialize)]
pub struct ChildView {
    pub id: String,
    pub number: String,
    pub place: String,
    pub goal: String,
    pub route: RouteName,
    pub requester: String,
    pub state: &'static str,
    pub finished: bool,
    pub seconds: u64,
    pub tokens: u64,
    /// `None` if some step had no known price.
    pub dollars: Option<f64>,
    /// `dollars` holds steps at an estimated price.
    pub estimated: bool,
    pub activity: String,
}

impl ChildView {
    pub fn of(place: &PlaceId, child: &Child, now: Time) -> Self {
        ChildView {
            id: child.session.short().into(),
            number: child.number.to_string(),
            place: place.to_string(),
            goal: child.goal.clone(),
            route: child.route.clone(),
            requester: child.requester.user().to_string(),
            state: child.state_word(),
            finished: !child.is_unfinished(),
            seconds: child.elapsed(now).as_secs(),
            tokens: child.spent.usage.total(),
            dollars: (!child.spent.unpriced).then(|| child.spent.microdollars as f64 / 1e6),
            estimated: child.spent.estimated,
            activity: child.activity.clone(),
        }
    }
}
