use baton_bot_core::ids::{ActorId, Queue, ReplicaId};
use baton_bot_core::ports::store::{Claim, Commit, CommitId, DedupKey, FencingToken, Store};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play};
use baton_bot_sim::stage::LEASE;

#[test]
fn a_child_goes_on_from_its_last_commit() {
    play(
        r#"
        ana: find out why the build is slow
        model: → delegate_task {"goal": "profile the build"}
        child profile: → write_file {"path": "notes", "content": "halfway"}
        -- crash
        model: Started.
        child profile sees: ← written
        child profile: linking takes 80 %
        posted: Started.
        posted: ✅ 1 · profile the build · default…linking takes 80 %
        -- crash
        silence
    "#,
    );
}

#[test]
fn a_command_that_was_cut_off_is_not_repeated() {
    play(
        r#"
        ana: /handoff dev
        model: Ready.
        ana: pay
        model: → shell {"command": "pay 100"}
        ana: /approve
        shell sees: pay 100
        -- crash
        shell is idle
        model sees: it was cut off. It may have had all, some or none of its effect
    "#,
    );
}

#[test]
fn a_result_gets_through_an_outage_and_a_crash() {
    play(
        "
        ana in slack.ana: /delegate work
        -- the platform fails: down, busy, down, down, down, down
        child work: Result.
        -- wait 20s
        never posted: Result.
        -- crash
        -- wait 1m
        posted: Result.
        silence
    ",
    );
}

#[test]
fn a_chat_that_must_wait_keeps_its_order_and_holds_up_no_other() {
    play(
        "
        -- the platform fails: busy
        ana: /help new
        ana: /help stop
        bob: /help status
        posted in bob: /status
        -- wait 25s
        silence
        -- wait 5s
        posted in ana: /
        posted in ana: /stop
    ",
    );
}

#[test]
fn a_lost_reply_is_settled_or_marked() {
    play(
        "
        ana in slack.ana: /delegate settled
        -- the platform fails: lost
        child settled: Once.
        posted: Once.
        silence
        ana: /delegate marked
        -- the platform fails: lost
        child marked: Twice.
        posted: Twice.
        posted: (possible repeat) ✅ 1…Twice.
    ",
    );
}

#[test]
fn a_chat_that_is_gone_is_a_dead_letter_for_the_admin() {
    play(
        "
        bob: /delegate work
        -- the platform fails: blocked
        child work: Result.
        ana: /status
        posted: Undeliverable 1 message…gram/bob: the bot was blocked
    ",
    );
}

async fn session_of(chat: &Chat, owner: &str, is_child: bool) -> ActorId {
    let sessions = chat.stage.store.actors(&format!("session/gram/{owner}/")).await.unwrap();
    sessions.into_iter().find(|actor| actor.session().is_some_and(|id| id.is_child() == is_child)).unwrap()
}

/// Appends to a journal as a process that has just died would have.
async fn plant(chat: &mut Chat, actor: &ActorId, event: &str) {
    chat.runtime = None;
    tokio::task::yield_now().await;
    let queue = Queue::new("gram");
    let token = FencingToken(1);
    let replica = ReplicaId::new("only");
    let claim = Claim::new(actor, &replica, token, LEASE, std::slice::from_ref(&queue));
    chat.stage.store.claim(&claim).await.unwrap();
    chat.stage
        .store
        .commit(&Commit { events: &[event.into()], ..Commit::releasing(actor, token, CommitId(2), &queue) })
        .await
        .unwrap();
}

#[test]
fn an_unreadable_record_sets_aside_one_session_and_tells_its_person() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: Hi.\nbob: /delegate work").await;
        for (owner, is_child) in [("ana", false), ("bob", true)] {
            let session = session_of(&chat, owner, is_child).await;
            plant(&mut chat, &session, "1:{\"garbage\"").await;
        }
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
        ",
        )
        .await;
    });
}

#[test]
fn a_newer_record_is_left_to_a_newer_replica() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: Hi.\nposted: Hi.").await;
        let session = session_of(&chat, "ana", false).await;
        plant(&mut chat, &session, "99:\"from the future\"").await;
        chat.play(
            "
            -- crash
            ana: still unread
            -- wait 2m
            model is idle
            silence
            store has: say…still unread
        ",
        )
        .await;
    });
}

#[test]
fn an_unreadable_input_costs_a_place_only_that_input() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.stage.store.append(&ActorId::new("place/gram/ana"), &DedupKey::Key("x".into()), "garbage").await.unwrap();
        chat.play("ana: hello\nmodel sees: hello").await;
    });
}

#[test]
fn a_step_that_keeps_killing_the_process_sets_its_session_aside() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: Hi.").await;
        let session = session_of(&chat, "ana", false).await;
        chat.runtime = None;
        tokio::task::yield_now().await;
        // What five processes leave behind that each died between claiming this input and committing.
        chat.stage.store.append(&session, &DedupKey::Key("x".into()), "1:\"go\"").await.unwrap();
        let ledger = baton_bot_core::ids::AdapterId::new("attempts");
        chat.stage.store.set_bookmark(&ledger, session.as_str(), Some("5")).await.unwrap();
        chat.play("-- crash\nposted in ana: set aside").await;
    });
}
