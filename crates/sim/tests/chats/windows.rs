use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::Request;
use baton_bot_core::transcript::Assistant;
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

/// Reads enough logs to fill a small window, whose second holds an identifier.
fn read_logs(who: &str) -> String {
    let filler = "routine output ".repeat(100);
    let read = |n| {
        format!(
            "file gram_ana/work/{n}.log: trace{n} ends at X{n}Q77 {filler}\n{who}: → read_file {{\"path\": \"{n}.log\"}}\n"
        )
    };
    (0..8).map(read).collect()
}

#[test]
fn a_small_receiver_gets_the_brief_the_latest_turns_and_recall() {
    play(&format!(
        r#"
        ana: Fix the login. Never touch billing.
        {}
        model: All read.
        ana: /handoff small
        author sees: on main.
        author: ✗ 503
        author sees: on small.
        author: ✗ 503
        model sees: on small.…# Handoff…Never touch billing.…All read.
        model lacks: X1Q77
        model: → recall {{"query": "trace1"}}
        model sees: X1Q77
    "#,
        read_logs("model")
    ));
}

#[test]
fn a_long_conversation_is_compacted_however_large_its_window() {
    for (tokens, next) in [(150_000, "model sees: ] one"), (8_000, "author sees: one")] {
        let long = "many words ".repeat(1_000);
        play_with(
            |settings| {
                settings.models.values_mut().for_each(|model| model.context_tokens = 1_000_000);
                settings.limits.compact_at_tokens = tokens;
            },
            &format!("ana: one\nmodel: {long}\nana: two\nmodel: {long}\nana: three\n{next}"),
        );
    }
}

#[test]
fn a_failed_takeover_gives_the_whole_context_back() {
    play(&format!(
        "
        ana: go
        {}
        model: All read.
        ana: /handoff small
        author: ok
        model: ✗ 401
        ana: next
        model sees: on main.…X0Q77…X7Q77
    ",
        read_logs("model")
    ));
}

#[test]
fn a_child_whose_provider_says_overflow_goes_straight_on() {
    play(&format!(
        "
        ana: /delegate study the logs
        {}
        child study: ✗ overflow
        author: ok
        child study sees: tool write_file…Your goal: study the logs…# Handoff…X7Q77
        child study lacks: X1Q77
        child study: Done.
        posted: ✅ 1
    ",
        read_logs("child study")
    ));
}

#[test]
fn no_history_leaves_a_session_stuck() {
    let huge = "word ".repeat(15_000);
    play_with(
        |settings| settings.models.get_mut(&ModelName::new("main")).unwrap().context_tokens = 6_000,
        &format!(
            "
        ana: START {huge} END
        model sees: START…bytes left out…END
        model: ✗ overflow
        model sees: START…END
        model: Got it.
        posted: Got it.
    "
        ),
    );
}

#[test]
fn every_order_is_in_the_context_after_ten_handoffs_once_a_model_has_answered() {
    let orders = Vec::from_iter((0..10).map(|n| format!("Leave the service {n}x alone.")));
    let whole =
        |request: &Request| String::from_iter(request.messages.iter().map(|message| message.summary(usize::MAX)));
    let down = |_: &Request| None;
    let picks = |request: &Request| {
        let asked = whole(request);
        let given = orders.iter().filter(|order| asked.contains(*order)).map(|order| format!("ORDER: {order}\n"));
        Some(String::from_iter(given)).filter(|picks| !picks.is_empty()).or(Some("NONE".into()))
    };
    on_virtual_time(async {
        let mut dice = fastrand::Rng::with_seed(100);
        let mut noise = || String::from_iter((0..60).map(|_| format!("job {:06x} ran. ", dice.u32(..1 << 24))));
        let says = |text| Assistant { text, ..Assistant::default() };
        let mut chat = Chat::start(|_| {}).await;
        for order in &orders {
            chat.play("ana: /model main").await;
            for nth in 0..8 {
                chat.say(&format!("{} {}", noise(), if nth == 2 { order } else { "" }), &down).await;
                chat.answer(says(noise())).await;
            }
            chat.say("handoff: small", &down).await;
            chat.answer(says("Ready.".into())).await;
        }
        let unpicked = whole(&chat.copy().await.say("Go on.", &down).await);
        assert!(orders[..8].iter().all(|order| !unpicked.contains(order)), "they should have left the window");
        let context = whole(&chat.say("Go on.", &picks).await);
        assert_eq!(Vec::from_iter(orders.iter().filter(|order| !context.contains(*order))), [""; 0]);
    });
}
