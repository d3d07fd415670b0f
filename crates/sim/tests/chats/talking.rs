use baton_bot_core::ids::ModelName;
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};
use baton_bot_sim::stage::SECRET;

#[test]
fn a_session_remembers_until_new_and_can_be_resumed() {
    play(
        "
        ana: my cat is Mavis
        model: Noted.
        posted in ana: Noted.
        bob: hello
        model lacks: Mavis
        model: Hi.
        ana: /new
        ana: who is my cat?
        model lacks: Mavis
        model: No idea.
        ana: /resume
        posted: /resume $CODE my cat is Mavis
        ana: /resume $CODE
        ana: and now?
        model sees: Mavis…and now?
    ",
    );
}

#[test]
fn commands_never_wait_for_the_model() {
    play(
        "
        ana: think hard
        ana: /status
        posted: thinking…Agent main
        ana: !Help
        posted: /handoff
        ana: /model deep
        posted: now on deep
        model: → read_file {\"path\": \"a\"}
        model sees: on deep.
        ana: /stop
        posted: Stopped this turn
        model is idle
        silence
    ",
    );
}

#[test]
fn what_comes_during_a_turn_is_read_in_order_at_the_next_step() {
    play(
        r#"
        ana: one
        ana: two
        ana repeats: two
        ana: three
        model: → read_file {"path": "a"}
        model sees: ] one…→ read_file…✗ no such file\nuser: …] two\nuser: …] three
        model lacks: two…two
        ana: four
        model: Done.
        model sees: Done.\nuser: …] four
    "#,
    );
}

#[test]
fn a_failure_is_one_sentence_and_the_next_message_works() {
    play(
        "
        ana: hello
        model: ✗ 401: bad key
        posted: main did not answer: 401: bad key.
        ana: again
        model:
        model sees: Your answer was empty
        model:
        model:
        posted: did not finish. Its answer was empty
        ana: once more
        model: Here.
        posted: Here.
        silence
    ",
    );
}

#[test]
fn a_model_that_was_replaced_while_it_failed_is_not_mourned() {
    play(
        "
        ana: hello
        ana: /model deep
        model: ✗ 503
        model sees: on deep.…hello
        never posted: did not answer
    ",
    );
}

#[test]
fn a_malformed_call_goes_back_as_an_error() {
    play(
        r#"
        ana: go
        model: → delegate_task {"tasks": 17} → read_file {not json → raed_file {} → recall {}
        model sees: ✗ The arguments of delegate_task are wrong…✗ The arguments of read_file…Did you mean `read_file`…needs `query`
    "#,
    );
}

#[test]
fn unknown_commands_and_names_list_the_choices() {
    play(
        "
        ana: /agnets
        posted: Did you mean /agents? /help
        ana: /model depe
        posted: Did you mean deep?…main
        ana: /handoff to=fax
        posted: gram, slack
    ",
    );
}

#[test]
fn a_draft_is_replaced_by_the_answer_and_shows_no_secret() {
    play(&format!(
        "
        ana: my key is {SECRET}
        model sees: my key is [secret withheld]
        model: The key starts configured-key …
        shown: The key starts
        never posted: configured
        model: It is {SECRET}, in full.
        posted: It is [secret withheld], in full.
        never posted: The key starts
        store lacks: {SECRET}
    "
    ));
}

#[test]
fn typing_shows_until_the_answer_and_a_file_that_is_too_big_is_never_fetched() {
    on_virtual_time(async {
        let mut chat = Chat::start(|settings| settings.limits.file_bytes = 2).await;
        let counts = |chat: &Chat| {
            let platform = chat.stage.platforms[0].state();
            (platform.typings, platform.downloads)
        };
        chat.play("ana attaches: a.txt=large => read it").await;
        assert_eq!(counts(&chat), (1, 0));
        chat.play("-- wait 4s\nmodel: I cannot.\n-- wait 1m").await;
        assert_eq!(counts(&chat), (2, 0));
    });
}

#[test]
fn a_very_long_answer_is_its_beginning_and_a_file() {
    let long = "A paragraph of some length.\\n\\n".repeat(400);
    play(&format!(
        "
        ana: write
        model: First. {long}Last.
        posted: First.
        posted: [file message.md]\\nFirst.…Last.
        silence
    "
    ));
}

#[test]
fn nothing_that_a_model_or_a_forward_says_runs_as_a_command() {
    play(
        "
        ana: my cat is Mavis
        model: !new
        ana forwards: !new
        model sees: Mavis…[report…a forwarded message…!new
    ",
    );
}

#[test]
fn attachments_land_in_the_workspace_and_big_ones_are_refused() {
    let configure = |settings: &mut baton_bot_core::settings::Settings| {
        (settings.limits.file_bytes, settings.transcriber) = (20, Some(ModelName::new("main")));
    };
    play_with(
        configure,
        r#"
        ana attaches: cat.png=four => what is this?
        model sees: what is this?…inbox/cat.png] <image of 4 bytes>
        model: ✗ 400: the image is broken
        model lacks: <image
        model: A cat, I suppose.
        ana attaches: note.ogg=call me back =>
        model sees: [Voice note] call me back
        model: Will do.
        ana attaches: big.txt=far more than twenty bytes of text => read it
        posted: I could not take big.txt: it is over the limit
        file gram_ana/work/inbox/big.txt lacks: far
        model: → send_file {"path": "inbox/cat.png"} → send_file {"path": "none"}
        posted: [file cat.png]\nfour
        model sees: There is no file none
    "#,
    );
}

#[test]
fn limits_refuse_at_once_and_say_so() {
    let configure = |settings: &mut baton_bot_core::settings::Settings| {
        let limits = &mut settings.limits;
        (limits.message_chars, limits.queued_messages, limits.messages_per_minute) = (10, 1, 4);
    };
    play_with(
        configure,
        "
        ana: far too long a message
        posted: over the limit of 10 characters
        ana: one
        ana: two
        ana: three
        posted: 1 messages are already waiting
        ana: /status
        posted: over the limit of 4 messages a minute
        ana: /status
        silence
        -- wait 1m
        ana: /status
        posted: Session
    ",
    );
}

#[test]
fn help_leads_with_three_things_to_try_and_groups_the_rest() {
    play(
        "ana: /start\nposted: Three things to try…starts a child…Work in the background…/agents…What I remember…/orders",
    );
}

#[test]
fn a_draft_that_is_stopped_is_closed() {
    play(
        "
        ana: tell me
        model: It began when …
        -- wait 5s
        shown: It began when
        ana: /stop
        posted: It began when
    ",
    );
}
