//! Stored data outlives versions and moves between stores. The files in `fixtures/` are never made anew.

use baton_bot_core::ids::EffectId;
use baton_bot_core::ports::store::Committed;

use super::*;
use crate::{ArchiveError, export, import};

const EXPORT: &str = include_str!("../../fixtures/format-1.jsonl");
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
const NEWER: StoreError = StoreError::NewerFormat { found: 2, supported: 1 };

async fn exported(store: &dyn ManagedStore) -> String {
    let mut output = Vec::new();
    export(store, &mut output).await.unwrap();
    String::from_utf8(output).unwrap()
}

/// The store holds all of [`EXPORT`], and work goes on from there.
async fn assert_carries_on(store: &dyn ManagedStore) {
    assert_eq!(exported(store).await, EXPORT);
    let (place, busy) = (ActorId::new("place/chat/7"), &actor("busy"));
    let lanes = &[lane(), Queue::new("moved")];
    let mut due = store.due(&Sweep { lanes, reclaim: None, limit: 9 }).await.unwrap().actors;
    due.sort();
    assert_eq!(due, [place.clone(), busy.clone()]);

    assert!(!store.append(&place, &key("update 1"), "again").await.unwrap());
    let letter = |number| DedupKey::Sequence { sender: place.clone(), number: EffectId(number) };
    assert!(!store.append(busy, &letter(1_798_201_083_000), "again").await.unwrap());
    assert!(store.append(busy, &letter(1_798_201_083_001), "sixth").await.unwrap());

    let replica = &ReplicaId::new("a");
    let claim = Claim::new(busy, replica, TOKEN, LONG, lanes);
    assert!(matches!(store.claim(&claim).await.unwrap(), Claimed::Held(held) if held.effects.len() == 2));
    let committed = store.commit(&Commit { consumed: 5, events: &texts(["four"]), ..blank(busy) }).await.unwrap();
    assert!(matches!(committed, Committed::Kept { inbox } if inbox[0].number == 6 && inbox[0].input == "sixth"));
    assert_eq!(store.journal(busy, 2, 9).await.unwrap(), ["drei ü", "four"]);
}

#[tokio::test]
async fn every_store_imports_and_exports_everything() {
    for p in [Pair::memory().await, Pair::sqlite().await, Pair::redis().await] {
        assert_eq!(import(&*p.store, EXPORT.as_bytes()).await.unwrap(), 3);
        assert!(matches!(import(&*p.store, EXPORT.as_bytes()).await, Err(ArchiveError::NotEmpty)));
        assert_carries_on(&*p.other).await;
    }
}

#[tokio::test]
async fn a_bad_export_is_refused() {
    let lines: Vec<_> = EXPORT.lines().collect();
    for (input, cause) in [
        (String::new(), "cut short"),
        (lines[..3].join("\n"), "cut short"),
        ([lines[0], lines[1], lines[5]].join("\n"), "cut short"),
        (lines[1..].join("\n"), "line 1"),
        ([lines[0], lines[1], lines[1]].join("\n"), "line 3"),
        ([lines[0], "{"].join("\n"), "line 2"),
        (EXPORT.replace("\"last_mail\":5", "\"last_mail\":1"), "line 3"),
        (EXPORT.replace("\"version\":1", "\"version\":2"), "upgrade Baton"),
    ] {
        let error = import(&MemoryStore::new(now), input.as_bytes()).await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_sqlite_file_of_format_1_opens() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("baton.db");
    std::fs::copy(format!("{FIXTURES}/format-1.sqlite"), &file).unwrap();
    assert_carries_on(&*open(&Options::Sqlite(file)).await.unwrap()).await;
}

#[tokio::test]
async fn a_redis_dump_of_format_1_opens() {
    let mut server = RedisServer::with_config("", &[]);
    std::fs::copy(format!("{FIXTURES}/format-1.rdb"), server.folder().join("dump.rdb")).unwrap();
    server.restart();
    assert_carries_on(&*open(&on(server.options())).await.unwrap()).await;
}

#[tokio::test]
async fn a_newer_sqlite_file_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("baton.db");
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 2).unwrap();
    let before = std::fs::read(&file).unwrap();
    assert_eq!(open(&Options::Sqlite(file.clone())).await.err(), Some(NEWER));
    assert_eq!(std::fs::read(&file).unwrap(), before);

    std::fs::write(&file, "some other file, long enough to have a header").unwrap();
    assert!(matches!(open(&Options::Sqlite(file)).await, Err(StoreError::Broken(_))));
}

#[tokio::test]
async fn a_newer_redis_is_refused_untouched() {
    let server = RedisServer::start();
    open(&on(server.options())).await.unwrap();
    assert_eq!(server.ask("INCR baton:format"), ":2");
    assert_eq!(open(&on(server.options())).await.err(), Some(NEWER));
    assert_eq!([server.ask("DBSIZE"), server.ask("GET baton:format")], [":1", "$1\r\n2"]);
}
