//! The contract of `Store`.

use baton_bot_core::ids::{AdapterId, EffectId};
use baton_bot_core::ports::store::{Committed, History, INBOX_PAGE, InboxEntry, PendingInput, Renewed, Snapshot};

use super::guesses::*;
use super::indexes::*;
use super::records::*;
use super::*;
use crate::{ActorRecord, Archive};

macro_rules! suite {
    ($($case:ident)*) => {
        suite!(@store memory: $($case)*);
        suite!(@store sqlite: $($case)*);
        suite!(@store redis: $($case)*);

        /// Runs every case, each on a store that `fresh` makes under the case's name.
        pub async fn all(fresh: impl AsyncFn(&str) -> Pair) {
            $($case(&fresh(stringify!($case)).await).await;)*
        }
    };
    (@store $store:ident: $($case:ident)*) => {
        mod $store {$(
            #[tokio::test]
            async fn $case() {
                super::$case(&super::Pair::$store().await).await;
            }
        )*}
    };
}

suite! {
    repeats_are_dropped
    a_key_is_forgotten_in_time
    pending_inputs_are_stored_once_by_any_claim_and_by_a_commit_that_stands
    the_inbox_is_paged_and_its_numbers_are_never_reused
    a_lease_keeps_others_out_until_it_lapses
    a_repeated_commit_changes_nothing
    a_right_guess_takes_the_lease_and_delivers_its_envelopes
    a_wrong_guess_changes_nothing
    history_starts_at_the_snapshot
    effects_stay_until_done
    a_large_commit_keeps_every_byte
    an_input_keeps_a_lease_that_would_be_released
    renewal_answers_in_order
    only_unheld_work_is_due
    queues_divide_the_work
    a_restart_reclaims_its_own_leases
    only_other_processes_are_notified
    two_processes_lose_no_append
    bookmarks_and_actors_are_listed
    the_first_to_set_a_bookmark_once_wins
    an_index_grows_with_commits_and_goes_with_its_journal
    a_record_changes_only_with_a_commit_that_stands
    records_of_all_actors_are_paged_by_term_and_time
    records_are_exported_and_imported
}

fn kept(inbox: &[(u64, &str)]) -> Committed {
    Committed::Kept { inbox: inbox.iter().map(|&(number, input)| InboxEntry { number, input: input.into() }).collect() }
}

async fn repeats_are_dropped(p: &Pair) {
    let envelope = |sender, number| DedupKey::Sequence { sender: actor(sender), number: EffectId(number) };
    let big = 1_798_201_083_001;
    for (to, dedup_key, fresh) in [
        ("a", key("k"), true),
        ("a", key("k"), false),
        ("b", key("k"), true),
        ("a", envelope("x", 0), true),
        ("a", envelope("x", 9), true),
        ("a", envelope("x", big), true),
        ("a", envelope("x", big), false),
        ("a", envelope("x", big - 1), false),
        ("a", envelope("y", 1), true),
        ("a", envelope("x", u64::MAX - 1), true),
        ("a", envelope("x", u64::MAX), true),
    ] {
        assert_eq!(p.store.append(&actor(to), &dedup_key, "input").await.unwrap(), fresh, "{dedup_key:?} to {to}");
    }
    assert_eq!(p.hold(&actor("a")).await.inbox.len(), 7);
}

async fn a_key_is_forgotten_in_time(p: &Pair) {
    let keys = [("old".to_owned(), Time(1)), ("new".to_owned(), now() + LONG)].into();
    let actors = vec![ActorRecord { id: actor(1), lane: queue(), keys, ..ActorRecord::default() }];
    p.store.restore(Archive { actors, bookmarks: Vec::new() }).await.unwrap();
    assert!(p.store.append(&actor(1), &key("old"), "").await.unwrap());
    assert!(!p.store.append(&actor(1), &key("new"), "").await.unwrap());
}

async fn pending_inputs_are_stored_once_by_any_claim_and_by_a_commit_that_stands(p: &Pair) {
    let a = &actor(1);
    let elsewhere = &ActorId::new("session/other/1");
    let queues = &[queue()];
    let envelope = |number| PendingInput {
        dedup_key: DedupKey::Sequence { sender: actor("x"), number: EffectId(number) },
        input: format!("m{number}"),
    };
    let event = PendingInput { dedup_key: key("k"), input: "event".into() };
    let claim = async |actor, replica, inputs: &[PendingInput]| {
        let replica = &ReplicaId::new(replica);
        p.store.claim(&Claim { inputs, ..Claim::new(actor, replica, TOKEN, LONG, queues) }).await.unwrap()
    };
    let Claimed::Held(held) = claim(a, "a", &[envelope(1), envelope(1), event.clone()]).await else {
        panic!("refused")
    };
    assert_eq!(Committed::Kept { inbox: held.inbox }, kept(&[(1, "m1"), (2, "event")]));
    assert_eq!(claim(a, "b", &[event, envelope(2)]).await, Claimed::Refused);

    let fenced = Commit { token: FencingToken(2), inputs: &[envelope(9)], ..blank(a) };
    assert_eq!(p.store.commit(&fenced).await.unwrap(), Committed::Fenced);
    let hold = Hold::ReleaseIfNoInput(LONG);
    let commit = Commit { consumed: u64::MAX, inputs: &[envelope(2), envelope(3)], hold, ..blank(a) };
    for _repeated in 0..2 {
        assert_eq!(p.store.commit(&commit).await.unwrap(), kept(&[(4, "m3")]));
    }

    assert_eq!(claim(elsewhere, "a", &[envelope(1)]).await, Claimed::Refused);
    let sweep = Sweep { queues: &[Queue::new("other")], reclaim: None, limit: 9 };
    assert_eq!(p.other.due(&sweep).await.unwrap().actors, std::slice::from_ref(elsewhere));
}

async fn the_inbox_is_paged_and_its_numbers_are_never_reused(p: &Pair) {
    let a = &actor(1);
    for number in 1..=66 {
        p.post(a, &format!("m{number}")).await;
    }
    let page = p.hold(a).await.inbox;
    assert_eq!((page.len(), &page[0]), (INBOX_PAGE, &InboxEntry { number: 1, input: "m1".into() }));
    for consumed in [64, 3, 0] {
        assert_eq!(p.store.commit(&Commit { consumed, ..blank(a) }).await.unwrap(), kept(&[(65, "m65"), (66, "m66")]));
    }
    assert_eq!(p.store.commit(&Commit { consumed: u64::MAX, erase: true, ..blank(a) }).await.unwrap(), kept(&[]));
    p.post(a, "late").await;
    assert_eq!(p.store.commit(&blank(a)).await.unwrap(), kept(&[(67, "late")]));
}

async fn a_lease_keeps_others_out_until_it_lapses(p: &Pair) {
    let a = &actor(1);
    let theirs = FencingToken(u64::MAX);
    assert_eq!(p.store.commit(&blank(a)).await.unwrap(), Committed::Fenced);
    p.hold(a).await;
    assert_eq!(p.try_claim(a, "b", theirs, LONG).await, Claimed::Refused);
    p.hold(a).await;
    for _lapsed_but_not_taken in 0..2 {
        let lapsing = Commit { hold: Hold::Keep(Duration::ZERO), ..blank(a) };
        assert_eq!(p.store.commit(&lapsing).await.unwrap(), kept(&[]));
    }
    assert_ne!(p.try_claim(a, "b", theirs, LONG).await, Claimed::Refused);
    let before = p.store.dump(a).await.unwrap();
    assert_eq!(p.store.commit(&Commit { events: &texts(["late"]), ..blank(a) }).await.unwrap(), Committed::Fenced);
    assert_eq!(p.store.dump(a).await.unwrap(), before);
}

async fn a_repeated_commit_changes_nothing(p: &Pair) {
    let a = &actor(1);
    let events = &texts(["e"]);
    p.post(a, "m").await;
    p.hold(a).await;
    for (hold, answer) in [(Hold::Keep(LONG), kept(&[(1, "m")])), (Hold::Release, Committed::Released)] {
        let commit = Commit { events, hold, ..blank(a) };
        assert_eq!(p.store.commit(&commit).await.unwrap(), answer);
        assert_eq!(p.store.commit(&commit).await.unwrap(), answer);
    }
    assert_eq!(p.store.journal(a, 0, usize::MAX).await.unwrap(), ["e", "e"]);
    assert_eq!(p.store.commit(&blank(a)).await.unwrap(), Committed::Fenced);
}

pub async fn history_starts_at_the_snapshot(p: &Pair) {
    let a = &actor(1);
    let id = CommitId(u64::MAX);
    let empty = History::Changed { last_commit: None, snapshot: None, events: vec![] };
    assert_eq!(p.store.read(a, Some(id)).await.unwrap(), empty);
    assert_eq!(p.hold(a).await.history, empty);

    let snapshot = Snapshot { events: 2, state: "state".into() };
    p.store.commit(&Commit { events: &texts(["0", "1"]), snapshot: Some(&snapshot), ..blank(a) }).await.unwrap();
    p.store.commit(&Commit { events: &texts(["2"]), id, ..blank(a) }).await.unwrap();
    let changed = History::Changed { last_commit: Some(id), snapshot: Some(snapshot), events: texts(["2"]) };
    assert_eq!(p.other.read(a, Some(CommitId(u64::MAX - 1))).await.unwrap(), changed);
    assert_eq!(p.other.read(a, Some(id)).await.unwrap(), History::Unchanged);
    assert_eq!(p.hold(a).await.history, changed);
    let replica = &ReplicaId::new("a");
    let claim =
        Claim { actor: a, replica, token: TOKEN, length: LONG, queues: &[queue()], known: Some(id), inputs: &[] };
    assert!(matches!(p.store.claim(&claim).await.unwrap(), Claimed::Held(Held { history: History::Unchanged, .. })));
    for (from, limit, events) in [(1, 1, &["1"][..]), (1, 9, &["1", "2"]), (0, 0, &[]), (u64::MAX, 9, &[])] {
        assert_eq!(p.store.journal(a, from, limit).await.unwrap(), events);
    }

    p.store.commit(&Commit { erase: true, events: &texts(["new"]), id: CommitId(0), ..blank(a) }).await.unwrap();
    let erased = History::Changed { last_commit: Some(CommitId(0)), snapshot: None, events: texts(["new"]) };
    assert_eq!(p.store.read(a, None).await.unwrap(), erased);
    assert_eq!(p.store.journal(a, 0, 1).await.unwrap(), ["new"]);
}

async fn effects_stay_until_done(p: &Pair) {
    let a = &actor(1);
    let effects = [9, 10, 1_798_201_083_001, 1_798_201_083_002].map(|id| (EffectId(id), format!("do {id}")));
    assert_eq!(p.hold(a).await.last_effect, EffectId(0));
    p.store.commit(&Commit { effects: &effects, ..blank(a) }).await.unwrap();
    p.store.commit(&Commit { done: &[effects[3].0, EffectId(5)], erase: true, ..blank(a) }).await.unwrap();
    let held = p.hold(a).await;
    assert_eq!((&held.effects[..], held.last_effect), (&effects[..3], effects[3].0));
}

async fn a_large_commit_keeps_every_byte(p: &Pair) {
    let a = &actor("{odd} name\0");
    let events: Vec<_> = (0..9000).map(|n| format!("{n} \0 \r\n ü 🦀")).collect();
    let effects: Vec<_> = (1..).map(EffectId).zip(events.clone()).collect();
    p.hold(a).await;
    p.store.commit(&Commit { events: &events, effects: &effects, hold: Hold::Release, ..blank(a) }).await.unwrap();
    assert_eq!(p.due().await.actors, std::slice::from_ref(a));
    assert_eq!(p.hold(a).await.effects, effects);
    assert_eq!(p.store.journal(a, 0, usize::MAX).await.unwrap(), events);
}

async fn an_input_keeps_a_lease_that_would_be_released(p: &Pair) {
    let a = &actor(1);
    let hold = Hold::ReleaseIfNoInput(LONG);
    p.hold(a).await;
    p.post(a, "m").await;
    assert_eq!(p.store.commit(&Commit { hold, ..blank(a) }).await.unwrap(), kept(&[(1, "m")]));
    assert_eq!(p.store.commit(&Commit { hold, consumed: 1, ..blank(a) }).await.unwrap(), Committed::Released);
    assert_eq!(p.due().await, Due::default());
    assert_ne!(p.try_claim(a, "b", FencingToken(2), LONG).await, Claimed::Refused);
}

async fn renewal_answers_in_order(p: &Pair) {
    let expected: Vec<_> = [Renewed::Quiet, Renewed::HasInput, Renewed::Lost].into_iter().cycle().take(90).collect();
    let mut leases = Vec::new();
    for (number, answer) in expected.iter().enumerate() {
        p.try_claim(&actor(number), "a", TOKEN, Duration::ZERO).await;
        if *answer == Renewed::HasInput {
            p.post(&actor(number), "m").await;
        }
        leases.push((actor(number), if *answer == Renewed::Lost { FencingToken(u64::MAX) } else { TOKEN }));
    }
    assert_eq!(p.due().await.actors.len(), 30);
    assert_eq!(p.store.renew(&leases, LONG).await.unwrap(), expected);
    assert_eq!(p.due().await.actors, []);
    assert_eq!(p.try_claim(&actor(0), "b", FencingToken(2), LONG).await, Claimed::Refused);
    assert_eq!(p.store.renew(&[(actor("unknown"), TOKEN)], LONG).await.unwrap(), [Renewed::Lost]);
    assert_eq!(p.store.renew(&[], LONG).await.unwrap(), []);
}

async fn only_unheld_work_is_due(p: &Pair) {
    let effect = [(EffectId(1), String::new())];
    for (name, effects, wake_at, hold) in [
        ("effect", &effect[..], None, Hold::Release),
        ("lapsed", &effect, None, Hold::Keep(Duration::ZERO)),
        ("woken", &[], Some(Time(1)), Hold::Release),
        ("held", &effect, Some(Time(1)), Hold::Keep(LONG * 2)),
        ("idle", &[], None, Hold::Keep(Duration::ZERO)),
        ("later", &[], Some(now() + LONG), Hold::Release),
        ("never", &[], Some(Time(u64::MAX)), Hold::Release),
    ] {
        p.hold(&actor(name)).await;
        p.store.commit(&Commit { effects, wake_at, hold, ..blank(&actor(name)) }).await.unwrap();
    }
    p.post(&actor("input"), "m").await;
    let mut due = p.due().await;
    due.actors.sort();
    assert_eq!(due.actors, ["effect", "input", "lapsed", "woken"].map(actor));
    assert!((LONG / 2..=LONG).contains(&due.next.unwrap()));
    let oldest = p.store.due(&Sweep { queues: &[queue()], reclaim: None, limit: 1 }).await.unwrap();
    assert_eq!(oldest.actors, [actor("woken")]);
}

async fn queues_divide_the_work(p: &Pair) {
    let a = &actor(1);
    let moved = Queue::new("chat2");
    assert_eq!(p.try_claim(&ActorId::new("session/other/1"), "a", TOKEN, LONG).await, Claimed::Refused);
    p.hold(a).await;
    p.store.commit(&Commit { queue: &moved, hold: Hold::Release, ..blank(a) }).await.unwrap();
    p.post(a, "m").await;
    assert_eq!(p.due().await, Due::default());
    assert_eq!(p.try_claim(a, "a", TOKEN, LONG).await, Claimed::Refused);
    let due = p.store.due(&Sweep { queues: &[queue(), moved], reclaim: None, limit: usize::MAX }).await.unwrap();
    assert_eq!(due.actors, [actor(1)]);
    assert_eq!(p.store.actors("").await.unwrap(), [actor(1)]);
}

async fn a_restart_reclaims_its_own_leases(p: &Pair) {
    for replica in ["a", "ab"] {
        p.post(&actor(replica), "m").await;
        p.try_claim(&actor(replica), replica, TOKEN, LONG).await;
    }
    let sweep = Sweep { queues: &[queue()], reclaim: Some((&ReplicaId::new("a"), LONG)), limit: 9 };
    assert_eq!(p.other.due(&sweep).await.unwrap().actors, [actor("a")]);
}

pub async fn only_other_processes_are_notified(p: &Pair) {
    // News of earlier work can still be on its way, as between the nodes of a cluster.
    let news_of = async |names: &[&str]| loop {
        if let Some(news) = p.other.notified().await.filter(|news| names.iter().any(|name| *news == actor(name))) {
            break news;
        }
    };
    // Redis tells only those who already listen.
    for attempt in 0.. {
        assert!(attempt < 100, "no notification came");
        p.post(&actor("first"), &attempt.to_string()).await;
        if tokio::time::timeout(Duration::from_millis(300), news_of(&["first"])).await.is_ok() {
            break;
        }
    }
    p.other.append(&actor("own"), &key("k"), "m").await.unwrap();
    let replica = &ReplicaId::new("a");
    let inputs = &[PendingInput { dedup_key: key("k"), input: "m".into() }];
    for (name, queue) in [("brought and held", queue()), ("brought and refused", Queue::new("other"))] {
        let actor = &actor(name);
        let queues = &[queue];
        p.store.claim(&Claim { inputs, ..Claim::new(actor, replica, TOKEN, LONG, queues) }).await.unwrap();
    }
    p.hold(&actor("released")).await;
    p.store.commit(&Commit { hold: Hold::Release, ..blank(&actor("released")) }).await.unwrap();
    let touched = ["own", "brought and held", "brought and refused", "released"];
    let next = async || tokio::time::timeout(Duration::from_secs(60), news_of(&touched)).await.unwrap();
    let mut heard = [next().await, next().await];
    heard.sort();
    assert_eq!(heard, ["brought and refused", "released"].map(actor));
}

async fn two_processes_lose_no_append(p: &Pair) {
    let append_all = async |store: &dyn ManagedStore| {
        let mut fresh = 0;
        for number in 0..200 {
            fresh += u32::from(store.append(&actor(1), &key(&number.to_string()), "m").await.unwrap());
        }
        fresh
    };
    let (ours, theirs) = tokio::join!(append_all(&*p.store), append_all(&*p.other));
    assert_eq!((ours + theirs, p.store.dump(&actor(1)).await.unwrap().inbox.len()), (200, 200));
}

async fn the_first_to_set_a_bookmark_once_wins(p: &Pair) {
    let adapter = &AdapterId::new("bots");
    let (ours, theirs) =
        tokio::join!(p.store.bookmark_once(adapter, "k", "a"), p.other.bookmark_once(adapter, "k", "b"));
    assert_eq!(ours, theirs);
    assert_eq!(p.store.bookmarks(adapter).await.unwrap(), [("k".into(), ours.unwrap())].into());
}

async fn bookmarks_and_actors_are_listed(p: &Pair) {
    let slack = &AdapterId::new("slack");
    let sales = &AdapterId::new("slack.sales");
    for (adapter, key, value) in
        [(slack, "a/b", Some("1")), (slack, "a/b", Some("2")), (sales, "c", Some("3")), (sales, "c", None)]
    {
        p.store.set_bookmark(adapter, key, value).await.unwrap();
    }
    assert_eq!(p.other.bookmarks(slack).await.unwrap(), [("a/b".into(), "2".into())].into());
    assert_eq!(p.other.bookmarks(sales).await.unwrap(), [].into());
    assert_eq!(p.other.bookmarked().await.unwrap(), [AdapterId::new("slack")]);

    for name in ["b", "aü", "a%", "a", "A"] {
        p.post(&actor(name), "m").await;
    }
    assert_eq!(p.other.actors("session/chat/a").await.unwrap(), ["a", "a%", "aü"].map(actor));
}
