//! Wakes whoever waits for a record to change.

use std::collections::HashMap;

use baton_bot_core::ids::RecordKey;
use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct RecordWatch {
    watched: Mutex<HashMap<RecordKey, watch::Sender<()>>>,
}

/// Misses no change since it was made.
pub(crate) struct Watcher<'a> {
    all: &'a RecordWatch,
    key: RecordKey,
    changes: watch::Receiver<()>,
}

impl RecordWatch {
    pub fn watch(&self, key: RecordKey) -> Watcher<'_> {
        let changes = self.watched.lock().entry(key.clone()).or_default().subscribe();
        Watcher { all: self, key, changes }
    }

    pub fn note_change(&self, key: &RecordKey) {
        if let Some(watchers) = self.watched.lock().get(key) {
            watchers.send_replace(());
        }
    }
}

impl Watcher<'_> {
    pub async fn changed(&mut self) {
        // Its sender lives as long as it does.
        self.changes.changed().await.ok();
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let mut watched = self.all.watched.lock();
        if watched.get(&self.key).is_some_and(|watchers| watchers.receiver_count() == 1) {
            watched.remove(&self.key);
        }
    }
}
