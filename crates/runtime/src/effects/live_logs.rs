//! `DATA_DIR/delegation/live/BATCH/`: a manifest and one log for each child, written off the async thread.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use baton_bot_core::ids::{BatchId, SessionId};
use baton_bot_core::time::Time;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use crate::util::private::{make_private_folder, private_file};

const KEPT_FOR: Duration = Duration::from_secs(7 * 86_400);
const TIDY_EVERY: Duration = Duration::from_secs(6 * 3600);
const MAX_LOG_BYTES: u64 = 10_000_000;
/// If the disk falls this far behind, log text is dropped. The journal still has it.
const MAX_QUEUED: usize = 20_000;
/// Writes are gathered for this long, which also keeps them out of the way of a result being posted.
const GATHER: Duration = Duration::from_millis(50);

pub fn log_path(data_dir: &Path, batch: &BatchId, session: &SessionId) -> PathBuf {
    live_dir(data_dir).join(batch.as_str()).join(format!("{}.log", session.short()))
}

/// Someone will print this, and a model's escape codes must not drive their terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

fn live_dir(data_dir: &Path) -> PathBuf {
    data_dir.join("delegation").join("live")
}

enum FileChange {
    Append(PathBuf, String),
    Manifest(BatchId, String),
    /// The batches of this session's family that were last changed by then.
    Erase(SessionId, Time),
    Tidy,
}

pub(crate) struct LiveLogs {
    data_dir: Option<PathBuf>,
    queue: Mutex<Vec<FileChange>>,
    queued: Notify,
    busy: watch::Sender<bool>,
}

impl LiveLogs {
    pub fn new(data_dir: Option<PathBuf>) -> Self {
        LiveLogs { data_dir, queue: Mutex::default(), queued: Notify::new(), busy: watch::Sender::default() }
    }

    fn push(&self, change: FileChange) {
        let mut queue = self.queue.lock();
        if self.data_dir.is_some() && (queue.len() < MAX_QUEUED || !matches!(change, FileChange::Append(..))) {
            queue.push(change);
            self.busy.send_replace(true);
            self.queued.notify_one();
        }
    }

    pub fn append(&self, batch: &BatchId, session: &SessionId, text: String) {
        if let Some(data_dir) = &self.data_dir {
            self.push(FileChange::Append(log_path(data_dir, batch, session), printable(&text)));
        }
    }

    pub fn manifest(&self, batch: BatchId, json: String) {
        self.queue.lock().retain(|change| !matches!(change, FileChange::Manifest(earlier, _) if *earlier == batch));
        self.push(FileChange::Manifest(batch, json));
    }

    pub fn erase(&self, session: SessionId, until: Time) {
        self.push(FileChange::Erase(session, until));
    }

    /// Those that have logs on this disk.
    pub async fn families(&self) -> BTreeSet<String> {
        let Some(live) = self.data_dir.as_deref().map(live_dir) else { return BTreeSet::new() };
        let list = move || batches(&live).map(|batch| family(&batch)).collect();
        tokio::task::spawn_blocking(list).await.unwrap_or_default()
    }

    pub async fn flushed(&self) {
        drop(self.busy.subscribe().wait_for(|busy| !busy).await);
    }

    pub async fn write(self: Arc<Self>) {
        let Some(data_dir) = &self.data_dir else { return };
        let mut tidying = tokio::time::interval(TIDY_EVERY);
        loop {
            tokio::select! {
                () = self.queued.notified() => {}
                _ = tidying.tick() => self.queue.lock().push(FileChange::Tidy),
            }
            tokio::time::sleep(GATHER).await;
            let changes = std::mem::take(&mut *self.queue.lock());
            let live = live_dir(data_dir);
            let failure = tokio::task::spawn_blocking(move || {
                changes.iter().fold(None, |failure, change| change.run(&live).err().or(failure))
            });
            if let Ok(Some(error)) = failure.await {
                tracing::warn!("a live log could not be written: {error}");
            }
            self.busy.send_replace(!self.queue.lock().is_empty());
        }
    }
}

impl FileChange {
    fn run(&self, live: &Path) -> io::Result<()> {
        match self {
            FileChange::Append(path, text) => {
                path.parent().map_or(Ok(()), make_private_folder)?;
                let mut log = private_file().append(true).open(path)?;
                let length = log.metadata()?.len();
                if length >= MAX_LOG_BYTES {
                    return Ok(());
                }
                let is_full = length + text.len() as u64 >= MAX_LOG_BYTES;
                write!(
                    log,
                    "{text}{}",
                    if is_full { "\n[This log is full. `/agents log` has the latest steps.]\n" } else { "" }
                )
            }
            FileChange::Manifest(batch, json) => {
                // It is written beside the batch's folder and then moved in, so a reader never sees half of it.
                let folder = live.join(batch.as_str());
                let unfinished = live.join(format!("{batch}.tmp"));
                make_private_folder(&folder)?;
                private_file().write(true).truncate(true).open(&unfinished)?.write_all(json.as_bytes())?;
                fs::rename(unfinished, folder.join("manifest.json"))
            }
            FileChange::Erase(session, until) => remove_where(live, |batch| {
                let since_epoch = || modified(batch)?.duration_since(SystemTime::UNIX_EPOCH).ok();
                family(batch) == session.family() && Time(0) + since_epoch().unwrap_or_default() <= *until
            }),
            FileChange::Tidy => remove_where(live, |batch| {
                modified(batch).and_then(|at| at.elapsed().ok()).is_some_and(|age| age > KEPT_FOR)
            }),
        }
    }
}

fn batches(live: &Path) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(live).into_iter().flatten().flatten().filter(|batch| batch.path().is_dir())
}

/// A batch's id begins with it.
fn family(batch: &fs::DirEntry) -> String {
    batch.file_name().to_string_lossy().split('-').next().unwrap_or_default().to_owned()
}

fn modified(batch: &fs::DirEntry) -> Option<SystemTime> {
    batch.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn remove_where(live: &Path, doomed: impl Fn(&fs::DirEntry) -> bool) -> io::Result<()> {
    batches(live).filter(doomed).try_for_each(|batch| fs::remove_dir_all(batch.path()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_removed_after_seven_days() {
        let live = tempfile::tempdir().unwrap();
        for (batch, days) in [("old", 8), ("recent", 6)] {
            FileChange::Manifest(BatchId::new(batch), "{}".into()).run(live.path()).unwrap();
            let folder = fs::File::open(live.path().join(batch)).unwrap();
            folder.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
        }
        FileChange::Tidy.run(live.path()).unwrap();
        assert!(!live.path().join("old").exists());
        assert!(live.path().join("recent/manifest.json").exists());
    }
}
