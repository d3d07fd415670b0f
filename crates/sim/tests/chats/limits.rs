//! Whatever a limit leaves out is named.

use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::Reply;
use baton_bot_core::transcript::{Assistant, Reasoning};
use baton_bot_sim::desk::{Answer, Ask};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

#[test]
fn a_schema_that_is_too_deep_or_too_slow_ends_in_a_message() {
    let deep = format!(r#"{}{{}}{}"#, r#"{"items":"#.repeat(122), "}".repeat(122));
    play(&format!(
        r#"
        ana: go
        model: → delegate_task {{"goal": "a", "output_schema": {deep}}}
        model sees: over the limit…64 levels
        model: → delegate_task {{"goal": "a", "output_schema": {{"type": "object"}}}}
        -- crash
        child a: endless
        posted: ⚠️ 1…incomplete…could not be checked against the schema…endless
        "#
    ));
}

#[test]
fn calls_past_the_limit_are_named() {
    let calls: String = (0..130).map(|n| format!(r#"→ write_file {{"path": "f{n}", "content": "x"}} "#)).collect();
    play(&format!(
        "
        ana: go
        model: {calls}
        file gram_ana/work/f127 has: x
        file gram_ana/work/f128 lacks: x
        model sees: Of your 130 calls, those after the limit of 128 were not run
        "
    ));
}

#[test]
fn conventions_are_whole_where_they_fit_and_a_cut_is_named_to_both() {
    let rules = |kilobytes: usize| format!("{0}NEVER push.{0}", "0123456789".repeat(kilobytes * 50));
    play(&format!(
        "
        file gram_ana/work/AGENTS.md: {}
        ana: hello
        model sees: NEVER push.
        silence
        file gram_bob/work/AGENTS.md: FIRST{}LAST
        file gram_bob/SOUL.md: Be dry.
        bob: hello
        model sees: Be dry.…FIRST…LAST…AGENTS.md has 209 kB…read_file has all of it
        posted in bob: AGENTS.md has 209 kB, and only 55 kB
        bob: /delegate work
        child work: Done.
        posted in bob: ✅ 1…AGENTS.md has 209 kB
        file gram_bob/work/AGENTS.md: {}
        bob: /new
        bob: hello
        model sees: Left out here: AGENTS.md is larger than
        posted in bob: AGENTS.md is larger than
        ",
        rules(18),
        rules(208),
        rules(4001),
    ));
}

#[test]
fn a_new_session_has_every_hot_memory_or_how_many_are_left_out() {
    let more: String = (0..40).map(|n| format!("ana: /notes remember one more fact, number {n}\n")).collect();
    play(&format!(
        "
        ana: /notes remember allergic to PEANUTS
        {more}
        ana: hello
        model sees: PEANUTS
        ana: /new
        ana: /model small
        ana: hello
        model lacks: PEANUTS
        model sees: number 39…older, which the notebook shows
        "
    ));
}

#[test]
fn a_session_opens_by_its_id_after_any_number_of_newer_ones() {
    let newer = "ana: /new\nana: /status\n".repeat(25);
    play_with(
        |settings| settings.limits.messages_per_minute = 600,
        &format!(
            "
            ana: my cat is Mavis
            model: Noted.
            ana: /status
            posted: Session $CODE
            {newer}
            ana: /resume
            posted: Older ones also open by their id
            bob: /resume $CODE
            posted in bob: unknown here
            ana: /resume $CODE
            posted: Back in session…my cat is Mavis
            ana: who is my cat?
            model sees: Mavis
            "
        ),
    );
}

#[test]
fn a_cron_pattern_that_never_comes_is_refused_and_a_rare_one_is_not() {
    play(
        r#"
        ana: /schedule cron "0 0 31 2 *" x
        posted: never comes
        ana: /schedule cron "0 0 29 2 *" x
        posted: next 2028-02-29
        ana: /schedule cron "0 0 * 2 MON#5" x
        posted: next 2044-02-29
        "#,
    );
}

#[test]
fn old_pictures_are_no_longer_sent() {
    let photo = "x".repeat(900_000);
    let send =
        |n| format!("ana attaches: {n}.png={photo} => look\nmodel sees: {n}.png] <image of 900000\nmodel: Seen.\n");
    let photos: String = (1..=3).map(send).collect();
    let talk = "model: Yes.\nana: more\n".repeat(5);
    play(&format!(
        "{photos}
        ana: thanks
        model sees: 1.png] <image of 0…2.png] <image of 0…3.png] <image of 900000
        {talk}
        model lacks: <image of 900000"
    ));
}

/// Returns the bytes of reasoning in the request that it answers.
fn answer_with_reasoning(chat: &Chat) -> Option<usize> {
    let call = chat.stage.desk.calls().pop().unwrap();
    let Ask::Model(request) = &*call.ask else { panic!("no model was asked") };
    let reasoning = Reasoning { model: request.model.clone(), opaque: "thought ".repeat(5_000).into() };
    let message = Assistant { text: "So.".into(), calls: Vec::new(), reasoning: Some(reasoning) };
    call.answer(Answer::Whole(Ok(Reply { message, ..Reply::default() })));
    (!request.tools.is_empty()).then(|| format!("{:?}", request.messages).matches("thought ").count() * 8)
}

#[test]
fn reasoning_counts_against_the_window_and_goes_with_its_model() {
    on_virtual_time(async {
        let window = ModelName::new("main");
        let mut chat = Chat::start(|settings| settings.models.get_mut(&window).unwrap().context_tokens = 64_000).await;
        let mut sent = Vec::new();
        for _ in 0..12 {
            chat.play("ana: go on").await;
            sent.push(loop {
                let bytes = answer_with_reasoning(&chat);
                chat.play("-- wait 1s").await;
                if let Some(bytes) = bytes {
                    break bytes;
                }
            });
        }
        assert_eq!(sent.iter().max(), Some(&120_000), "{sent:?}");
        chat.play("ana: /model deep\nana: go on").await;
        assert_eq!(answer_with_reasoning(&chat), Some(0));
    });
}
