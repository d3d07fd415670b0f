use baton_bot_core::ids::ModelName;
use baton_bot_sim::fidelity::{self, Kind, Method, Tally};
use baton_bot_sim::script::{play, play_with};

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
fn orders_and_identifiers_outlive_ten_handoffs_with_no_model_to_write_briefs() {
    let mut tally = Tally::new();
    fidelity::measure(&mut tally, 100, 10, &|_| None);
    for kind in [Kind::Order, Kind::Identifier] {
        assert_eq!(tally[&(10, Method::ContextOrRecall, kind)], (4, 4), "{kind:?}");
        assert_eq!(tally[&(10, Method::LastTurns, kind)], (0, 4), "{kind:?} should have left the window");
    }
}
