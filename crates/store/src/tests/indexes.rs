//! The contract of `Store`, for search indexes.

use baton_bot_core::ports::store::Committed;

use super::*;

pub async fn an_index_grows_with_commits_and_goes_with_its_journal(p: &Pair) {
    let actors = &[actor("writer"), actor("unknown")];
    let writer = &actors[0];
    let long = Vec::from_iter((0..=255).cycle().take(5_000));
    p.hold(writer).await;
    let stale = Commit { token: FencingToken(7), index: b"stale", ..blank(writer) };
    assert_eq!(p.store.commit(&stale).await.unwrap(), Committed::Fenced);
    let first = Commit { index: &long, ..blank(writer) };
    for commit in [&first, &first, &blank(writer), &Commit { index: b"\0\xff", ..blank(writer) }] {
        p.store.commit(commit).await.unwrap();
    }
    assert_eq!(p.other.indexes(actors).await.unwrap(), [[&long[..], b"\0\xff"].concat(), Vec::new()]);

    let erasing = Commit { erase: true, index: b"new", ..blank(writer) };
    p.store.commit(&erasing).await.unwrap();
    assert!(!p.other.reindex(writer, Some(first.id), b"of the erased journal").await.unwrap());
    assert!(!p.other.reindex(writer, None, b"of no journal").await.unwrap());
    assert_eq!(p.other.indexes(&actors[..1]).await.unwrap(), [b"new"]);

    assert!(p.other.reindex(writer, Some(erasing.id), b"ab").await.unwrap());
    assert!(p.other.reindex(&actors[1], None, b"cd").await.unwrap());
    assert_eq!(p.store.indexes(actors).await.unwrap(), [b"ab", b"cd"]);
    assert_eq!(p.store.actors("").await.unwrap(), actors[..1]);
}
