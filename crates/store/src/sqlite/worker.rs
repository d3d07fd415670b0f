//! The thread that owns the connection, so that the runtime never waits for the disk.
//!
//! The jobs that have queued up run as one group, in one transaction, and so share one sync.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use baton_bot_core::ports::store::StoreError;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::connection::{classify, connect, format_of};
use super::tables::Tables;
use crate::format::{check_readable, check_writable};
use crate::notifications::Notifier;

/// How often to look for what other processes have done.
const POLL: Duration = Duration::from_millis(200);
/// Bounds how long a group keeps other processes from writing.
const LARGEST_GROUP: usize = 256;

/// A group has the greatest of its jobs'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    /// Outlasts the process, and a power cut once a later write is synced.
    Write,
    SyncedWrite,
    /// Also empties the write-ahead log, which holds copies of whatever was deleted.
    Checkpoint,
}

type Work = Box<dyn FnOnce(&Tables<'_>) -> rusqlite::Result<()> + Send>;

struct Job {
    access: Access,
    work: Work,
    /// Told only once the group is committed, or has failed.
    outcome: oneshot::Sender<Result<(), StoreError>>,
}

/// Dropping it ends the thread.
pub struct Worker {
    jobs: mpsc::Sender<Job>,
}

impl Worker {
    pub async fn start(file: PathBuf, notifier: Notifier) -> Result<Self, StoreError> {
        let (jobs, queue) = mpsc::channel();
        let (opened, outcome) = oneshot::channel();
        let work = move || match connect(&file).and_then(Database::new) {
            Ok(database) => {
                let _ = opened.send(Ok(()));
                database.serve(&queue, &notifier);
            }
            Err(error) => drop(opened.send(Err(error))),
        };
        std::thread::Builder::new().name("sqlite".into()).spawn(work).map_err(stopped)?;
        outcome.await.map_err(stopped)??;
        Ok(Worker { jobs })
    }

    /// Applies all of `job` or none of it.
    pub async fn run<T: Send + 'static>(
        &self,
        access: Access,
        job: impl FnOnce(&Tables<'_>) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (answer, answered) = oneshot::channel();
        let (outcome, committed) = oneshot::channel();
        let work: Work = Box::new(move |tables| job(tables).map(|value| drop(answer.send(value))));
        self.jobs.send(Job { access, work, outcome }).map_err(stopped)?;
        committed.await.map_err(stopped)??;
        answered.await.map_err(stopped)
    }
}

struct Database {
    connection: Connection,
    /// Tells our own rows in `stirs` from those of others.
    process: i64,
    /// The last row of `stirs` that was passed on.
    seen: i64,
}

impl Database {
    fn new(connection: Connection) -> Result<Self, StoreError> {
        let seen = connection.query_row("SELECT coalesce(max(number), 0) FROM stirs", [], |row| row.get(0));
        Ok(Database { seen: seen.map_err(classify)?, connection, process: fastrand::i64(..) })
    }

    fn serve(mut self, queue: &mpsc::Receiver<Job>, notifier: &Notifier) {
        let mut polled = Instant::now();
        loop {
            match queue.recv_timeout(POLL.saturating_sub(polled.elapsed())) {
                Ok(first) => self.run_group([first].into_iter().chain(queue.try_iter()).take(LARGEST_GROUP).collect()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if polled.elapsed() >= POLL {
                polled = Instant::now();
                for (number, actor) in self.tables().notifications_after(self.seen).unwrap_or_default() {
                    self.seen = number;
                    notifier.notify(Some(actor));
                }
            }
        }
    }

    fn tables(&self) -> Tables<'_> {
        Tables::new(&self.connection, self.process)
    }

    fn execute(&self, sql: &str) -> Result<(), StoreError> {
        self.tables().execute(sql, []).map(drop).map_err(classify)
    }

    fn run_group(&self, jobs: Vec<Job>) {
        let access = jobs.iter().map(|job| job.access).fold(Access::Read, Access::max);
        let (works, callers): (Vec<_>, Vec<_>) = jobs.into_iter().map(|job| (job.work, job.outcome)).unzip();
        let outcomes = self.transaction(access, works).unwrap_or_else(|error| vec![Err(error); callers.len()]);
        if !self.connection.is_autocommit() {
            let _ = self.execute("ROLLBACK");
        }
        for (caller, outcome) in callers.into_iter().zip(outcomes) {
            let _ = caller.send(outcome);
        }
    }

    fn transaction(&self, access: Access, works: Vec<Work>) -> Result<Vec<Result<(), StoreError>>, StoreError> {
        if access == Access::Read {
            self.execute("BEGIN")?;
            check_readable(format_of(&self.connection).map_err(classify)?)?;
        } else {
            let synchronous = if access >= Access::SyncedWrite { "FULL" } else { "NORMAL" };
            self.connection.pragma_update(None, "synchronous", synchronous).map_err(classify)?;
            // Takes the write lock first: a reader that upgrades would fail at once instead of waiting.
            self.execute("BEGIN IMMEDIATE")?;
            check_writable(format_of(&self.connection).map_err(classify)?)?;
        }
        let outcomes = works.into_iter().map(|work| self.savepoint(work)).collect::<Result<_, _>>()?;
        self.execute("COMMIT")?;
        if access == Access::Checkpoint
            && let Err(error) = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
        {
            tracing::warn!("the write-ahead log could not be emptied: {error}");
        }
        Ok(outcomes)
    }

    /// The outer error fails the whole group, and the inner one only this job.
    fn savepoint(&self, work: Work) -> Result<Result<(), StoreError>, StoreError> {
        self.execute("SAVEPOINT job")?;
        let outcome = work(&self.tables()).map_err(classify);
        match outcome {
            Ok(()) => {}
            // After these SQLite may have rolled back the transaction by itself.
            Err(passing @ StoreError::Unavailable(_)) => return Err(passing),
            Err(_) => self.execute("ROLLBACK TO job")?,
        }
        self.execute("RELEASE job")?;
        Ok(outcome)
    }
}

fn stopped(cause: impl std::fmt::Display) -> StoreError {
    StoreError::Broken(format!("the SQLite thread is not running: {cause}"))
}

#[cfg(test)]
mod tests {
    use baton_bot_core::ids::{ActorId, EffectId};
    use baton_bot_core::ports::store::{Commit, CommitId, DedupKey, FencingToken, Store};
    use futures::future::join_all;

    use super::*;
    use crate::sqlite::SqliteStore;

    const FULL: u32 = 2;

    fn synchronous(tables: &Tables<'_>) -> rusqlite::Result<Option<u32>> {
        tables.row("SELECT * FROM pragma_synchronous", [], |row| row.get(0))
    }

    async fn last_write_was_synced(store: &SqliteStore) -> bool {
        store.worker.run(Access::Read, synchronous).await.unwrap() == Some(FULL)
    }

    #[tokio::test]
    async fn only_what_must_outlast_a_power_cut_is_synced() {
        let folder = tempfile::tempdir().unwrap();
        let store = SqliteStore::open(folder.path().join("baton.db")).await.unwrap();
        let actor = &ActorId::access();
        store.append(actor, &DedupKey::Key("event".into()), "").await.unwrap();
        assert!(last_write_was_synced(&store).await);
        store.append(actor, &DedupKey::Sequence { sender: actor.clone(), number: EffectId(1) }, "").await.unwrap();
        assert!(!last_write_was_synced(&store).await);
        let queue = &actor.first_queue();
        for sync in [true, false] {
            let commit = Commit { sync, ..Commit::releasing(actor, FencingToken(1), CommitId(1), queue) };
            store.commit(&commit).await.unwrap();
            assert_eq!(last_write_was_synced(&store).await, sync);
        }
    }

    #[tokio::test]
    async fn waiting_jobs_share_one_sync_and_a_failed_job_costs_the_others_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let worker = SqliteStore::open(folder.path().join("baton.db")).await.unwrap().worker;
        let (has_begun, begun) = oneshot::channel();
        let (open_gate, gate) = mpsc::channel();
        let blocker = worker.run(Access::Read, move |_| Ok((has_begun.send(()), gate.recv())));
        let job = |number: i64| {
            worker.run(if number == 9 { Access::SyncedWrite } else { Access::Write }, move |tables| {
                tables.execute("INSERT INTO stirs VALUES (?, 0, '')", [number])?;
                if number == 5 { Err(rusqlite::Error::InvalidQuery) } else { synchronous(tables) }
            })
        };
        let queue_up = async {
            begun.await.unwrap();
            futures::future::join(join_all((0..10).map(job)), async { open_gate.send(()).unwrap() }).await.0
        };
        let (_, mut outcomes) = tokio::join!(blocker, queue_up);
        assert!(outcomes.remove(5).is_err());
        assert_eq!(outcomes, vec![Ok(Some(FULL)); 9]);
        let stored = worker.run(Access::Read, |tables| tables.rows("SELECT number FROM stirs", [], |row| row.get(0)));
        assert_eq!(stored.await, Ok(vec![0, 1, 2, 3, 4, 6, 7, 8, 9]));
    }
}
