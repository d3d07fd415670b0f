//! A result is the child's work, not its last sentence.

use baton_bot_sim::script::play;

#[test]
fn a_late_steer_and_a_sign_off_cost_no_answer() {
    let report = "The cache is cold. ".repeat(12);
    play(&format!(
        r#"
        ana: /delegate one
        ana: /agents steer 1 also the size
        child one: It is slow.
        child one: It has 48 MB.
        posted: ✅ 1…It is slow.…It has 48 MB.
        ana: /delegate two
        child two: I will look. → read_file {{"path": "a"}}
        child two: {report} → write_file {{"path": "a"}}
        child two: Done, see above.
        posted: ✅ 2…The cache is cold.…Done, see above.
        never posted: I will look
        "#
    ));
}

#[test]
fn the_word_for_silence_is_never_posted() {
    play(
        r"
        ana: one
        model: All is well.\n\nNO_REPLY
        posted: All is well.
        ana: two
        model: Nothing more. NO_REPLY
        posted: Nothing more.
        never posted: NO_REPLY
        ",
    );
}

#[test]
fn a_parents_steer_answers_a_child_that_asked() {
    play(
        r#"
        ana: /delegate sum
        child sum: → ask_person {"question": "before or after tax?"}
        ana: tell it after
        model: → delegate_task {"action": "steer", "id": "1", "message": "after tax"}
        child sum sees: The answer, from the agent…after tax
        "#,
    );
}

#[test]
fn nobody_ends_a_turn_that_they_may_not_stop() {
    play(
        "
        bob in team: what is up
        cat in team: /model deep
        posted: Only the person who asked
        cat in team: /handoff deep
        posted: Only the person who asked
        cat in team: /new
        model: The sky.
        posted in team: The sky.
        bob in team: and now
        bob in team: /new
        model is idle
        ",
    );
}

#[test]
fn new_by_someone_else_drops_no_message_that_waits_behind_a_turn() {
    play(
        "
        bob in team: what is up
        bob in team: and what is down
        cat in team: /new
        model: The sky.
        model sees: and what is down
        model: The ground.
        posted in team: The ground.
        ",
    );
}
