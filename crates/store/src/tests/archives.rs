//! Data moves between stores, whole or not at all.

use baton_bot_core::ids::EffectId;
use baton_bot_core::ports::store::Committed;
use baton_bot_core::record::FORMAT;
use tokio::io::{AsyncReadExt, BufReader};

use super::*;
use crate::{ActorRecord, Archive, ArchiveError, export, import};

pub const EXPORT: &str = include_str!("../../fixtures/format-1.jsonl");

fn export_as_format(format: u32) -> String {
    EXPORT.replace("\"version\":1", &format!("\"version\":{format}"))
}

pub async fn exported(store: &dyn ManagedStore) -> String {
    let mut output = Vec::new();
    export(store, &mut output).await.unwrap();
    String::from_utf8(output).unwrap()
}

/// The store holds all of [`EXPORT`], and work goes on from there.
pub async fn assert_carries_on(store: &dyn ManagedStore) {
    assert_eq!(exported(store).await, export_as_format(FORMAT));
    let place = ActorId::new("place/chat/7");
    let busy = &actor("busy");
    let queues = &[queue(), Queue::new("moved")];
    let mut due = store.due(&Sweep { queues, reclaim: None, limit: 9 }).await.unwrap().actors;
    due.sort();
    assert_eq!(due, [place.clone(), busy.clone()]);

    assert!(!store.append(&place, &key("update 1"), "again").await.unwrap());
    let envelope = |number| DedupKey::Sequence { sender: place.clone(), number: EffectId(number) };
    assert!(!store.append(busy, &envelope(1_798_201_083_000), "again").await.unwrap());
    assert!(store.append(busy, &envelope(1_798_201_083_001), "sixth").await.unwrap());

    let replica = &ReplicaId::new("a");
    let claim = Claim::new(busy, replica, TOKEN, LONG, queues);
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
async fn an_export_that_an_editor_has_saved_imports() {
    let store = MemoryStore::new(now);
    import(&store, format!("\u{feff}{}\r\n", EXPORT.replace('\n', "\r\n")).as_bytes()).await.unwrap();
    assert_carries_on(&store).await;
}

#[tokio::test]
async fn a_bad_export_is_refused_and_leaves_the_store_empty() {
    let lines: Vec<_> = EXPORT.lines().collect();
    for p in [Pair::memory().await, Pair::sqlite().await, Pair::redis().await] {
        for (input, cause) in [
            (String::new(), "cut short"),
            (lines[..5].join("\n"), "cut short"),
            ([lines[0], lines[1], lines[5]].join("\n"), "cut short"),
            ([lines[0], lines[1], &lines[2][..50]].join("\n"), "line 3: it is cut short"),
            (lines[1..].join("\n"), "line 1"),
            ([lines[0], lines[1], lines[1]].join("\n"), "line 3"),
            (EXPORT.replace("\"last_mail\":5", "\"last_mail\":1"), "line 3"),
            (EXPORT.repeat(2), "line 7"),
            (export_as_format(FORMAT + 1), "upgrade Baton"),
        ] {
            let error = import(&*p.store, input.as_bytes()).await.unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
        assert_eq!(import(&*p.store, EXPORT.as_bytes()).await.unwrap(), 3);
    }
}

#[tokio::test]
async fn an_endless_line_is_refused() {
    let header = EXPORT.split_inclusive('\n').next().unwrap();
    let endless = BufReader::new(header.as_bytes().chain(tokio::io::repeat(b'x')));
    let error = import(&MemoryStore::new(now), endless).await.unwrap_err();
    assert_eq!(error.to_string(), "line 2: it is longer than 256 MiB");
}

#[tokio::test]
async fn a_long_journal_is_exported_in_several_lines_and_comes_back_whole() {
    let journal = Vec::from_iter(["a", "b", "c", "d", "e"].map(|envelope| envelope.repeat(2_200_000)));
    let record = ActorRecord { id: actor(1), journal, ..ActorRecord::default() };
    let source = MemoryStore::new(now);
    source.restore(Archive { actors: vec![record.clone()], bookmarks: Vec::new() }).await.unwrap();
    let export = exported(&source).await;
    assert!(export.lines().all(|line| line.len() < 5_000_000));
    let copy = MemoryStore::new(now);
    import(&copy, export.as_bytes()).await.unwrap();
    assert!(copy.dump(&actor(1)).await.unwrap() == record);
}

/// Sound actors, with this many bytes each.
fn bulk(actors: usize, bytes: usize) -> Archive {
    let record = |number| ActorRecord { id: actor(number), journal: vec!["e".repeat(bytes)], ..ActorRecord::default() };
    Archive { actors: (0..actors).map(record).collect(), bookmarks: Vec::new() }
}

#[tokio::test]
async fn an_import_that_sqlite_refuses_halfway_leaves_nothing() {
    let p = Pair::sqlite().await;
    let mut archive = bulk(3, 1);
    archive.actors.push(archive.actors[0].clone());
    assert!(p.store.restore(archive).await.is_err());
    assert_eq!(p.other.actors("").await.unwrap(), []);
}

#[tokio::test]
async fn an_import_that_fills_redis_leaves_nothing() {
    let server = RedisServer::with_config("maxmemory 4mb", &[]);
    let p = Pair::open(on(server.options()), ()).await;
    assert!(p.store.restore(bulk(100, 100_000)).await.unwrap_err().to_string().contains("maxmemory"));
    assert_eq!(server.ask("KEYS *session*"), "*0");
    import(&*p.store, EXPORT.as_bytes()).await.unwrap();
    assert_carries_on(&*p.other).await;
}

#[tokio::test]
async fn what_a_killed_import_leaves_in_redis_is_never_read() {
    let server = RedisServer::start();
    let options = on(server.options());
    let killed = open(&options).await.unwrap();
    tokio::select! {
        _ = killed.restore(bulk(100_000, 1)) => panic!("the import was not cut off"),
        () = until("a part to be written", async || server.ask("KEYS *:journal:*") != "*0") => drop(killed),
    }
    assert_eq!(serve(&options).await.err(), Some(StoreError::UnfinishedImport));
    let store = open(&options).await.unwrap();
    assert_eq!(store.actors("").await, Err(StoreError::UnfinishedImport));
    import(&*store, EXPORT.as_bytes()).await.unwrap();
    assert_carries_on(&*store).await;
}

#[tokio::test]
async fn of_two_imports_at_once_only_one_happens() {
    for p in [Pair::sqlite().await, Pair::redis().await] {
        let outcomes = tokio::join!(p.store.restore(bulk(200, 1)), p.other.restore(bulk(300, 1)));
        let expected = match outcomes {
            (Ok(()), Err(ArchiveError::NotEmpty)) => 200,
            (Err(ArchiveError::NotEmpty), Ok(())) => 300,
            other => panic!("{other:?}"),
        };
        assert_eq!(p.store.actors("").await.unwrap().len(), expected);
    }
}
