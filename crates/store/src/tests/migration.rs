//! A store of a released format is migrated, and a newer one is left alone. The files in `fixtures/` are never made anew.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use baton_bot_core::record::FORMAT;
use tokio::sync::mpsc;

use super::archives::{EXPORT, assert_carries_on, exported};
use super::*;
use crate::{Progress, open_to_serve};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
const NEWER: StoreError = StoreError::NewerFormat { found: FORMAT + 1, supported: FORMAT };

pub fn sqlite_of_format_1() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("baton.db");
    fs::copy(format!("{FIXTURES}/format-1.sqlite"), &file).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    (folder, file)
}

fn redis_of_format_1() -> RedisServer {
    RedisServer::from_dump(&Path::new(FIXTURES).join("format-1.rdb"))
}

pub async fn assert_migrates(options: &Options) {
    assert_carries_on(&*serve(options).await.unwrap()).await;
}

/// Beside the store lies a whole backup and no partial one, and every file is its owner's alone.
pub async fn assert_backed_up(file: &Path) {
    for entry in fs::read_dir(file.parent().unwrap()).unwrap().map(Result::unwrap) {
        assert!(!entry.file_name().to_string_lossy().contains("partial"), "{entry:?}");
        // The last connection may be closing, and removing its log.
        assert!(entry.metadata().is_ok_and(|about| about.permissions().mode() & 0o077 == 0) || !entry.path().exists());
    }
    let backup = open(&Options::Sqlite(file.with_file_name("baton.db.format-1"))).await.unwrap();
    assert_eq!(exported(&*backup).await, EXPORT);
}

/// The migration reports the obstacle and changes nothing, until `remove` has run.
async fn assert_waits(options: &Options, obstacle: &str, remove: impl AsyncFnOnce()) {
    let (report, mut reports) = mpsc::unbounded_channel();
    let replica = ReplicaId::new("new");
    let migration = open_to_serve(options, &replica, move |progress| report.send(progress).unwrap());
    let operator = async {
        let progress = reports.recv().await.unwrap();
        assert!(matches!(&progress, Progress::Waiting(text) if text.contains(obstacle)), "{progress}");
        assert_eq!(exported(&*open(options).await.unwrap()).await, EXPORT);
        remove().await;
    };
    let (store, ()) = tokio::join!(migration, operator);
    assert_eq!(store.unwrap().format().await, Ok(FORMAT));
}

#[tokio::test]
async fn two_replicas_that_start_at_once_both_serve() {
    let (_folder, file) = sqlite_of_format_1();
    let server = redis_of_format_1();
    for options in [Options::Sqlite(file.clone()), on(server.options())] {
        let (first, second) = tokio::try_join!(serve(&options), serve(&options)).unwrap();
        assert_eq!(first.format().await, Ok(FORMAT));
        assert_carries_on(&*second).await;
    }
    assert_backed_up(&file).await;
}

#[tokio::test]
async fn an_older_store_can_be_read_and_not_written_until_it_is_migrated() {
    let (_folder, file) = sqlite_of_format_1();
    let server = redis_of_format_1();
    for options in [Options::Sqlite(file), on(server.options())] {
        let store = open(&options).await.unwrap();
        assert_eq!(store.append(&actor(1), &key("k"), "m").await, Err(StoreError::OlderFormat { found: 1 }));
        assert_eq!(exported(&*store).await, EXPORT);
    }
}

#[tokio::test]
async fn sqlite_waits_for_an_idle_older_replica() {
    let (_folder, file) = sqlite_of_format_1();
    let options = Options::Sqlite(file.clone());
    let older = open(&options).await.unwrap();
    assert_waits(&options, "baton.db open", async || drop(older)).await;
    assert_backed_up(&file).await;
}

#[tokio::test]
async fn redis_waits_for_an_idle_older_replica() {
    let server = redis_of_format_1();
    let mut older = redis::Client::open(server.url()).unwrap().get_async_pubsub().await.unwrap();
    older.subscribe("baton:stirs").await.unwrap();
    assert_waits(&on(server.options()), "listens", async || drop(older)).await;
}

#[tokio::test]
async fn redis_waits_for_the_live_leases_of_other_replicas() {
    let server = redis_of_format_1();
    let heads = server.ask("KEYS *:head:*");
    let heads = Vec::from_iter(heads.lines().filter(|line| line.contains(":head:")));
    let lease = |head: &str, replica: &str, ends: Time| {
        server.ask(&format!("HSET {head} token 1 replica {replica} ends {}", ends.0));
    };
    lease(heads[0], "new", now() + LONG);
    lease(heads[1], "old", now() + LONG);
    assert_waits(&on(server.options()), "replica old", async || lease(heads[1], "old", Time(1))).await;
}

#[tokio::test]
async fn a_running_replica_learns_of_a_newer_format() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("baton.db");
    let server = RedisServer::start();
    let stores = [serve(&Options::Sqlite(file.clone())).await.unwrap(), serve(&on(server.options())).await.unwrap()];
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", FORMAT + 1).unwrap();
    server.ask("INCR baton:format");
    for store in stores {
        let sweep = Sweep { queues: &[queue()], reclaim: None, limit: 1 };
        until("a sweep to fail", async || store.due(&sweep).await == Err(NEWER)).await;
        assert_eq!(store.append(&actor(1), &key("k"), "m").await, Err(NEWER));
    }
}

#[tokio::test]
async fn a_newer_sqlite_file_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("baton.db");
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", FORMAT + 1).unwrap();
    let before = fs::read(&file).unwrap();
    assert_eq!(serve(&Options::Sqlite(file.clone())).await.err(), Some(NEWER));
    assert_eq!(fs::read(&file).unwrap(), before);

    fs::write(&file, "some other file, long enough to have a header").unwrap();
    assert!(matches!(serve(&Options::Sqlite(file)).await, Err(StoreError::Broken(_))));
}

#[tokio::test]
async fn a_newer_redis_is_refused_untouched() {
    let server = RedisServer::start();
    open(&on(server.options())).await.unwrap();
    let newer = format!(":{}", FORMAT + 1);
    assert_eq!(server.ask("INCR baton:format"), newer);
    assert_eq!(serve(&on(server.options())).await.err(), Some(NEWER));
    assert_eq!([server.ask("DBSIZE"), server.ask("INCRBY baton:format 0")], [":1", &newer]);
}
