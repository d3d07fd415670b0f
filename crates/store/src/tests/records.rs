//! The contract of `Store`, for records.

use baton_bot_core::ids::{RecordKey, Term};
use baton_bot_core::ports::records::{Listing, Record, RecordChange, Row};
use baton_bot_core::ports::store::Committed;

use super::archives::exported;
use super::*;
use crate::import;

fn record(key: &str, at: u64, terms: &[&str]) -> Record {
    let terms = terms.iter().copied().map(Term::new).collect();
    Record { key: RecordKey::new(key), at: Time(at), terms, row: format!("row ü {key}"), detail: None }
}

fn under(terms: &[&str]) -> Listing {
    Listing { terms: terms.iter().copied().map(Term::new).collect(), limit: 1000, ..Listing::default() }
}

fn keys(rows: &[Row]) -> Vec<&str> {
    rows.iter().map(|row| row.cursor.key.as_str()).collect()
}

async fn change(p: &Pair, writer: &ActorId, change: RecordChange) {
    p.store.commit(&Commit { records: &[change], ..blank(writer) }).await.unwrap();
}

pub async fn a_record_changes_only_with_a_commit_that_stands(p: &Pair) {
    let writer = &actor("writer");
    let first = Record { detail: Some("whole\0result".into()), ..record("k", 5, &["open", "ana"]) };
    p.hold(writer).await;
    let stale = Commit { token: FencingToken(7), records: &[RecordChange::Put(first.clone())], ..blank(writer) };
    assert_eq!(p.store.commit(&stale).await.unwrap(), Committed::Fenced);
    assert_eq!(p.other.record(&first.key).await.unwrap(), None);

    change(p, writer, RecordChange::Put(first.clone())).await;
    assert_eq!(p.other.record(&first.key).await.unwrap().as_ref(), Some(&first));

    let second = Record { row: "new".into(), ..record("k", 9, &["ended", "ana"]) };
    change(p, writer, RecordChange::Put(second.clone())).await;
    p.store.commit(&Commit { erase: true, ..blank(writer) }).await.unwrap();
    assert_eq!(p.other.record(&first.key).await.unwrap(), Some(Record { detail: first.detail, ..second }));
    assert_eq!(p.other.records(&under(&["open"])).await.unwrap(), []);
    let listed = p.other.records(&under(&["ana"])).await.unwrap();
    assert!(matches!(listed.as_slice(), [only] if only.row == "new" && only.cursor.at == Time(9)));

    change(p, writer, RecordChange::Delete(first.key.clone())).await;
    assert_eq!(p.other.records(&under(&["ana", "ended"])).await.unwrap(), []);
    assert_eq!(p.other.dump(writer).await.unwrap().records, []);
    change(p, writer, RecordChange::Put(record("k", 1, &[]))).await;
    assert_eq!(p.other.record(&first.key).await.unwrap(), Some(record("k", 1, &[])));
}

pub async fn records_of_all_actors_are_paged_by_term_and_time(p: &Pair) {
    let mut dice = fastrand::Rng::with_seed(3);
    let mut all = Vec::new();
    for nth in 0..150 {
        let writer = &actor(nth % 70);
        // Few times, so that many tie. One term begins as another does.
        let terms = dice.choose_multiple(["a", "ab", "b", "c"], 2);
        let new = record(&format!("{}.{nth}", dice.alphabetic()), dice.u64(..12), &terms);
        p.hold(writer).await;
        change(p, writer, RecordChange::Put(new.clone())).await;
        all.push(new);
    }
    all.sort_by_key(|record| std::cmp::Reverse((record.at, record.key.clone())));
    for (terms, since, limit) in [(&["a"][..], 0, 7), (&["a", "b"], 4, 10), (&["c", "none"], 11, 1), (&["ab"], 0, 500)]
    {
        let mut listing = Listing { since: Time(since), limit, ..under(terms) };
        let is_listed = |it: &&Record| it.at.0 >= since && it.terms.iter().any(|term| listing.terms.contains(term));
        let expected = Vec::from_iter(all.iter().filter(is_listed).map(|record| record.key.as_str()));
        for page in expected.chunks(limit).chain([&[][..]]) {
            let rows = p.other.records(&listing).await.unwrap();
            assert_eq!(keys(&rows), page);
            listing.after = rows.last().map(|row| row.cursor.clone());
        }
    }
    assert_eq!(p.other.records(&under(&[])).await.unwrap(), []);
    assert_eq!(p.other.records(&Listing { limit: 0, ..under(&["a"]) }).await.unwrap(), []);
}

pub async fn records_are_exported_and_imported(p: &Pair) {
    let source = Pair::memory().await;
    let writer = &actor("writer");
    let whole = Record { detail: Some(String::new()), ..record("b", 2, &["t", "u"]) };
    source.hold(writer).await;
    for record in [whole.clone(), record("a", 1, &["t"])] {
        change(&source, writer, RecordChange::Put(record)).await;
    }
    let export = exported(&*source.store).await;
    import(&*p.store, export.as_bytes()).await.unwrap();
    assert_eq!(keys(&p.other.records(&under(&["t"])).await.unwrap()), ["b", "a"]);
    assert_eq!(p.other.record(&whole.key).await.unwrap(), Some(whole));
    assert_eq!(exported(&*p.other).await, export);
}
