//! Commits that have stepped envelopes before the store had them.

use baton_bot_core::ids::EffectId;
use baton_bot_core::ports::store::{Committed, Guess};

use super::*;

fn guess(last_commit: Option<CommitId>, numbers: &[u64]) -> Guess {
    let envelopes = numbers.iter().map(|number| (actor("sender"), EffectId(*number))).collect();
    Guess { replica: ReplicaId::new("a"), last_commit, envelopes }
}

async fn is_new(p: &Pair, to: &ActorId, number: u64) -> bool {
    let key = DedupKey::Sequence { sender: actor("sender"), number: EffectId(number) };
    p.store.append(to, &key, "envelope").await.unwrap()
}

pub async fn a_right_guess_takes_the_lease_and_delivers_its_envelopes(p: &Pair) {
    let id = &actor(1);
    let kept = Ok(Committed::Kept { inbox: vec![] });
    let effects = &[(EffectId(1), "effect".to_owned())];
    let first = Commit { guess: Some(&guess(None, &[8, 9])), events: &texts(["new"]), effects, ..blank(id) };
    assert_eq!(p.store.commit(&first).await, kept);
    assert_eq!(p.store.commit(&first).await, kept);
    assert_eq!(p.store.actors("").await.unwrap(), [actor(1)]);
    assert!(!is_new(p, id, 9).await);

    let guessed = guess(Some(first.id), &[10]);
    let held = Commit { guess: Some(&guessed), events: &texts(["held"]), done: &[EffectId(1)], ..blank(id) };
    let held = Commit { hold: Hold::ReleaseIfNoInput(LONG), ..held };
    assert_eq!(p.store.commit(&held).await, Ok(Committed::Released));

    let guessed = guess(Some(held.id), &[11]);
    let idle = Commit { guess: Some(&guessed), token: FencingToken(2), events: &texts(["idle"]), ..blank(id) };
    assert_eq!(p.store.commit(&idle).await, kept);
    assert_eq!(p.store.journal(id, 0, 9).await.unwrap(), ["new", "held", "idle"]);
    assert_eq!((is_new(p, id, 11).await, is_new(p, id, 12).await), (false, true));
    assert_eq!(p.due().await.actors, []);
    assert_eq!(p.try_claim(id, "b", FencingToken(3), LONG).await, Claimed::Refused);
    assert_eq!(p.hold(id).await.inbox.len(), 1);
}

pub async fn a_wrong_guess_changes_nothing(p: &Pair) {
    let effects = &[(EffectId(1), "effect".to_owned())];
    for wrong in ["last commit", "existence", "repeat", "inbox", "lease", "effects"] {
        let id = &actor(wrong);
        assert!(is_new(p, id, 5).await);
        p.hold(id).await;
        let effects = if wrong == "effects" { &effects[..] } else { &[] };
        let last = Commit { consumed: 1, effects, hold: Hold::Release, ..blank(id) };
        p.store.commit(&last).await.unwrap();
        let mut guessed = guess(Some(last.id), &[6]);
        match wrong {
            "last commit" => guessed.last_commit = Some(CommitId(1)),
            "existence" => guessed.last_commit = None,
            "repeat" => guessed = guess(Some(last.id), &[5, 6]),
            "inbox" => p.post(id, "earlier").await,
            "lease" => assert_ne!(p.try_claim(id, "b", FencingToken(2), LONG).await, Claimed::Refused),
            _ => {}
        }
        let before = p.store.dump(id).await.unwrap();
        let commit = Commit { guess: Some(&guessed), events: &texts(["lost"]), ..blank(id) };
        assert_eq!(p.store.commit(&commit).await, Ok(Committed::Fenced), "{wrong}");
        assert_eq!(p.store.dump(id).await.unwrap(), before, "{wrong}");
        assert_eq!(p.store.commit(&blank(id)).await, Ok(Committed::Fenced), "{wrong}");
    }

    let (absent, uncommitted) = (&actor("absent"), &actor("uncommitted"));
    let commit = Commit { guess: Some(&guess(Some(CommitId(1)), &[1])), ..blank(absent) };
    assert_eq!(p.store.commit(&commit).await, Ok(Committed::Fenced));
    assert_eq!(p.store.actors(absent.as_str()).await.unwrap(), []);
    p.hold(uncommitted).await;
    let commit = Commit { guess: Some(&guess(None, &[1])), ..blank(uncommitted) };
    assert_eq!(p.store.commit(&commit).await, Ok(Committed::Fenced));
}
