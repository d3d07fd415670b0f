//! One conformance suite for every store, and the tests of what only some have.

mod archives;
mod conformance;
mod fail_over;
mod guesses;
mod indexes;
pub mod migration;
mod records;
mod redis_settings;

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{ActorId, Queue, ReplicaId};
use baton_bot_core::ports::store::{
    Claim, Claimed, Commit, CommitId, DedupKey, Due, FencingToken, Held, Hold, StoreError, Sweep,
};
use baton_bot_core::time::Time;

use crate::testing::RedisServer;
use crate::{ManagedStore, MemoryStore, Options, RedisOptions, open, open_to_serve};

/// No test runs long enough for this lease to lapse. One of no length has lapsed at once.
const LONG: Duration = Duration::from_secs(3600);

/// Two processes on one store.
struct Pair {
    store: Arc<dyn ManagedStore>,
    other: Arc<dyn ManagedStore>,
    _home: Box<dyn Send + Sync>,
}

impl Pair {
    async fn memory() -> Pair {
        let store = MemoryStore::new(now);
        Pair { other: Arc::new(store.another_process()), store: Arc::new(store), _home: Box::new(()) }
    }

    async fn sqlite() -> Pair {
        let folder = tempfile::tempdir().unwrap();
        Pair::open(Options::Sqlite(folder.path().join("data/baton.db")), folder).await
    }

    async fn redis() -> Pair {
        let server = RedisServer::start();
        Pair::open(on(server.options()), server).await
    }

    async fn open(options: Options, home: impl Send + Sync + 'static) -> Pair {
        let (store, other) = tokio::try_join!(open(&options), open(&options)).unwrap();
        Pair { store, other, _home: Box::new(home) }
    }

    async fn post(&self, to: &ActorId, input: &str) {
        assert!(self.store.append(to, &key(input), input).await.unwrap());
    }

    async fn try_claim(&self, actor: &ActorId, replica: &str, token: FencingToken, length: Duration) -> Claimed {
        let replica = &ReplicaId::new(replica);
        self.store.claim(&Claim::new(actor, replica, token, length, &[queue()])).await.unwrap()
    }

    /// Takes the actor as the replica `a`, under [`TOKEN`].
    async fn hold(&self, actor: &ActorId) -> Held {
        match self.try_claim(actor, "a", TOKEN, LONG).await {
            Claimed::Held(held) => held,
            other => panic!("the claim on {actor} gave {other:?}"),
        }
    }

    async fn due(&self) -> Due {
        self.store.due(&Sweep { queues: &[queue()], reclaim: None, limit: 1000 }).await.unwrap()
    }
}

/// As a float, it equals its neighbours.
const TOKEN: FencingToken = FencingToken(u64::MAX - 1);

fn now() -> Time {
    Time(0) + std::time::UNIX_EPOCH.elapsed().unwrap()
}

fn on(options: RedisOptions) -> Options {
    Options::Redis(Box::new(options))
}

async fn serve(options: &Options) -> Result<Arc<dyn ManagedStore>, StoreError> {
    open_to_serve(options, &ReplicaId::new("new"), drop).await
}

fn queue() -> Queue {
    Queue::new("chat")
}

fn actor(name: impl std::fmt::Display) -> ActorId {
    ActorId::new(format!("session/chat/{name}"))
}

fn key(text: &str) -> DedupKey {
    DedupKey::Key(text.to_owned())
}

fn texts<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(str::to_owned).to_vec()
}

/// A commit under [`TOKEN`] that changes nothing but the id of the last commit, and keeps the lease.
fn blank(actor: &ActorId) -> Commit<'_> {
    static QUEUE: std::sync::LazyLock<Queue> = std::sync::LazyLock::new(queue);
    Commit { hold: Hold::Keep(LONG), ..Commit::releasing(actor, TOKEN, CommitId(fastrand::u64(..)), &QUEUE) }
}

/// Waits for something that is bound to happen.
async fn until(what: &str, mut happened: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !happened().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    assert!(tokio::time::timeout(Duration::from_secs(120), wait).await.is_ok(), "gave up waiting for {what}");
}

/// Repeats a call as the contract allows.
async fn patiently<T>(mut call: impl AsyncFnMut() -> Result<T, StoreError>) -> T {
    let mut answer = None;
    let answered = async || match call().await {
        Err(StoreError::Unavailable(_)) => false,
        outcome => answer.replace(outcome.unwrap()).is_none(),
    };
    until("the store", answered).await;
    answer.unwrap()
}
