//! Records that cannot be read, and steps that panic.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use baton_bot_core::access::Access;
use baton_bot_core::ids::{ActorId, AdapterId, Queue, ReplicaId};
use baton_bot_core::ports::store::{Claim, Commit, CommitId, DedupKey, FencingToken, Snapshot, Store};
use baton_bot_runtime::quarantine::{self, ReleaseError};
use baton_bot_runtime::{Clock, inspect};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::Chat;
use baton_bot_sim::stage::LEASE;
use baton_bot_store::ManagedStore;

const UNREADABLE: &str = r#"1:{"noted":5}"#;

fn ana() -> ActorId {
    ActorId::new("place/gram/ana")
}

async fn session_of(chat: &Chat, owner: &str, is_child: bool) -> ActorId {
    let sessions = chat.stage.store.actors(&format!("session/gram/{owner}/")).await.unwrap();
    sessions.into_iter().find(|actor| actor.session().is_some_and(|id| id.is_child() == is_child)).unwrap()
}

async fn kill(chat: &mut Chat) {
    chat.runtime = None;
    tokio::task::yield_now().await;
}

/// Changes a journal that no process is driving, and returns its length.
async fn rewrite(chat: &Chat, actor: &ActorId, change: impl FnOnce(&mut Vec<String>)) -> usize {
    let store = &chat.stage.store;
    let mut stored = store.dump(actor).await.unwrap();
    change(&mut stored.journal);
    let queues = [stored.lane];
    store.claim(&Claim::new(actor, &ReplicaId::new("only"), FencingToken(1), LEASE, &queues)).await.unwrap();
    let releasing = Commit::releasing(actor, FencingToken(1), CommitId(fastrand::u64(..)), &queues[0]);
    store.commit(&Commit { erase: true, events: &stored.journal, wake_at: stored.wake_at, ..releasing }).await.unwrap();
    stored.journal.len()
}

/// Returns the event's position.
async fn plant(chat: &mut Chat, actor: &ActorId, event: &str) -> usize {
    kill(chat).await;
    rewrite(chat, actor, |journal| journal.push(event.into())).await - 1
}

async fn mend(chat: &Chat, actor: &ActorId) {
    rewrite(chat, actor, |journal| journal.retain(|event| event != UNREADABLE)).await;
}

async fn send(chat: &Chat, to: &ActorId, input: &str) {
    chat.stage.store.append(to, &DedupKey::Key(input.into()), input).await.unwrap();
}

async fn causes(chat: &Chat) -> Vec<String> {
    quarantine::list(&chat.stage.store).await.unwrap().into_iter().map(|entry| entry.cause.unwrap()).collect()
}

/// Once the returned flag is set, the next step that reads the clock panics.
async fn rig_the_clock(chat: &mut Chat) -> Arc<AtomicBool> {
    let is_armed = Arc::new(AtomicBool::new(false));
    let fuse = is_armed.clone();
    let clock = chat.stage.clock.clone();
    chat.stage.clock = Clock(Arc::new(move || {
        assert!(!fuse.swap(false, Ordering::Relaxed), "a fault in a step");
        clock.now()
    }));
    chat.play("-- crash").await;
    is_armed
}

#[test]
fn an_unreadable_event_sets_aside_one_session_and_tells_its_person_once() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: Hi.\nposted: Hi.\nbob: /delegate work").await;
        let session = session_of(&chat, "ana", false).await;
        let position = plant(&mut chat, &session, UNREADABLE).await;
        let child = session_of(&chat, "bob", true).await;
        plant(&mut chat, &child, "1:{\"garbage\"").await;
        chat.play(
            "
            -- crash
            posted in bob: ❌ 1 · work…set aside
            ana: are you there?
            posted in ana: set aside…Your next message starts a new one.
            ana: hello again
            model: Hi again.
            posted: Hi again.
            store has: garbage
            -- crash
            silence
        ",
        )
        .await;
        let causes = causes(&chat).await;
        assert_eq!(causes.len(), 2);
        assert_eq!(
            causes[0],
            format!("event {position} of {session}: a record cannot be read: `noted` should be a string")
        );
    });
}

#[test]
fn a_mended_chat_comes_back_at_the_next_start_with_its_messages_and_its_childs_result() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: /delegate work").await;
        plant(&mut chat, &ana(), UNREADABLE).await;
        chat.play(
            "
            -- crash
            ana: are you there?
            posted in ana: cannot answer here for now
            child work: Result.
            -- crash
            silence
        ",
        )
        .await;
        mend(&chat, &ana()).await;
        chat.play("-- crash\nposted: ✅ 1 · work…Result.\nmodel sees: are you there?").await;
        assert!(causes(&chat).await.is_empty());
    });
}

#[test]
fn a_released_chat_has_its_timers_again_with_no_restart() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: /schedule at 2027-01-04 09:00 water the plants").await;
        plant(&mut chat, &ana(), UNREADABLE).await;
        chat.play("-- crash\n-- wait 2h\nposted in ana: cannot answer here").await;
        let refused = quarantine::release(&chat.stage.store, &ana()).await;
        assert!(matches!(refused, Err(ReleaseError::Unreadable(_))), "{refused:?}");

        mend(&chat, &ana()).await;
        quarantine::release(&chat.stage.store, &ana()).await.unwrap();
        chat.play("-- wait 5s\nchild water sees: water the plants").await;
        let again = quarantine::release(&chat.stage.store, &ana()).await;
        assert!(matches!(again, Err(ReleaseError::NotQuarantined(_))), "{again:?}");
    });
}

#[test]
fn a_child_goes_on_at_the_start_after_each_panic() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        let is_armed = rig_the_clock(&mut chat).await;
        chat.play("ana: /delegate work").await;
        for _ in 0..2 {
            is_armed.store(true, Ordering::Relaxed);
            chat.play("child work: Lost to the panic.").await;
            assert_eq!(causes(&chat).await, ["a step panicked"]);
            chat.play("-- crash\nchild work sees: work").await;
            assert!(causes(&chat).await.is_empty());
        }
        chat.play("posted: ❌ 1 · work…set aside").await;
    });
}

#[test]
fn a_sessions_place_is_told_that_it_is_back() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: /delegate work").await;
        let child = session_of(&chat, "ana", true).await;
        plant(&mut chat, &child, UNREADABLE).await;
        chat.play("-- crash\nposted: ❌ 1 · work…set aside").await;
        kill(&mut chat).await;
        mend(&chat, &child).await;
        quarantine::release(&chat.stage.store, &child).await.unwrap();
        let inbox = chat.stage.store.dump(&ana()).await.unwrap().inbox;
        assert!(inbox.len() == 1 && inbox[0].contains(r#"{"restored":"#), "{inbox:?}");
    });
}

#[test]
fn a_step_that_keeps_killing_the_process_waits_for_the_operator() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: Hi.").await;
        let session = session_of(&chat, "ana", false).await;
        kill(&mut chat).await;
        // What five processes leave behind that each died between claiming this input and committing.
        send(&chat, &session, "1:\"go\"").await;
        chat.stage.store.set_bookmark(&AdapterId::new("attempts"), session.as_str(), Some("5")).await.unwrap();
        chat.play("-- crash\nposted in ana: set aside\n-- crash").await;
        assert!(causes(&chat).await[0].contains("bringing the process down"));

        quarantine::release(&chat.stage.store, &session).await.unwrap();
        chat.play("-- crash").await;
        assert!(causes(&chat).await.is_empty());
        assert!(chat.stage.store.dump(&session).await.unwrap().inbox.is_empty());
    });
}

#[test]
fn an_unreadable_snapshot_is_thrown_away() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: my cat is Mavis\nmodel: Noted.").await;
        let session = session_of(&chat, "ana", false).await;
        kill(&mut chat).await;
        let store = &chat.stage.store;
        let queues = [Queue::new("gram")];
        store.claim(&Claim::new(&session, &ReplicaId::new("only"), FencingToken(1), LEASE, &queues)).await.unwrap();
        let snapshot = Snapshot { events: 1, state: "1:[]x".into() };
        let releasing = Commit::releasing(&session, FencingToken(1), CommitId(2), &queues[0]);
        store.commit(&Commit { snapshot: Some(&snapshot), ..releasing }).await.unwrap();
        chat.play("-- crash\nana: who is my cat?\nmodel sees: my cat is Mavis").await;
    });
}

#[test]
fn an_unreadable_input_is_a_dead_letter_and_costs_its_actor_nothing_else() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello").await;
        let session = session_of(&chat, "ana", false).await;
        send(&chat, &ana(), "garbage").await;
        send(&chat, &session, r#"1:{"say":{"from":5}}"#).await;
        chat.play(
            "
            -- wait 1s
            posted in ana: kept as a dead letter
            posted in ana: kept as a dead letter
            model: Hi.
            posted: Hi.
            silence
            ana: /status
            posted: Undeliverable 2 messages
        ",
        )
        .await;
        let mut kept = inspect::read::<Access>(&chat.stage.store, &ActorId::access()).await.unwrap().dead_letters;
        kept.sort_by_key(|letter| letter.text.len());
        assert_eq!([&kept[0].text, &kept[1].text], ["garbage", r#"1:{"say":{"from":5}}"#]);
        assert!(kept[1].why.contains(&format!("of {session}: a record cannot be read: `say.from`")), "{}", kept[1].why);
    });
}

#[test]
fn an_input_that_makes_a_place_panic_is_a_dead_letter() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        let is_armed = rig_the_clock(&mut chat).await;
        is_armed.store(true, Ordering::Relaxed);
        send(&chat, &ana(), "1:\"erase\"").await;
        chat.play("-- wait 1s\nposted in ana: kept as a dead letter\nana: hello\nmodel sees: hello").await;
    });
}

#[test]
fn a_child_whose_ending_cannot_be_read_still_ends_in_a_message() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: /delegate work").await;
        let child = session_of(&chat, "ana", true).await.session().unwrap();
        send(&chat, &ana(), &format!(r#"1:{{"from":{{"session":"{child}","note":{{"ended":5}}}}}}"#)).await;
        chat.play("-- wait 1s\nposted: ❌ 1 · work…could not be read\nchild work is idle").await;
    });
}

#[test]
fn a_newer_record_stops_each_start_and_stays_as_it_is() {
    const NEWER: &str = "99:\"from the future\"";
    for holder in ["access list", "session", "inbox"] {
        on_virtual_time(async {
            let mut chat = Chat::start(|_| {}).await;
            chat.play("eve: let me in\nposted: pair\nana: hello\nmodel: Hi.\nposted: Hi.").await;
            let session = session_of(&chat, "ana", false).await;
            let actor = if holder == "access list" { ActorId::access() } else { session.clone() };
            if holder == "inbox" {
                kill(&mut chat).await;
                send(&chat, &actor, NEWER).await;
            } else {
                plant(&mut chat, &actor, NEWER).await;
                send(&chat, &session, "1:\"go\"").await;
            }
            // More often than a crash would be forgiven.
            for _ in 0..7 {
                chat.play("-- crash\nsilence").await;
                let why = chat.runtime.as_ref().unwrap().health().halted.expect(holder).to_string();
                assert!(why.contains(&format!("of {actor}: a record has format 99")), "{why}");
            }
            assert!(causes(&chat).await.is_empty());
            chat.play("store has: from the future").await;
        });
    }
}
