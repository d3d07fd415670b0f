use baton_bot_sim::script::play;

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
