//! Waiting is not failing.

use baton_bot_core::ids::{AdapterId, ModelName, ProfileName};
use baton_bot_core::settings::{Fallback, Settings};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

fn with_a_shell(settings: &mut Settings) {
    settings.profiles.insert(ProfileName::initial(), settings.profiles[&ProfileName::new("dev")].clone());
}

#[test]
fn children_wait_out_an_outage_through_a_restart_and_their_chat_is_told_once() {
    play_with(
        |settings| settings.budgets.child.time = Some(std::time::Duration::from_secs(60)),
        r#"
        ana: go
        model: → delegate_task {"tasks": [{"goal": "one"}, {"goal": "two"}, {"goal": "last", "after": [1]}]}
        model: On it.
        posted: On it.
        child one: ✗ away
        child two: ✗ away
        posted: A model does not answer…wait for up to 60 min
        child one is idle
        ana: /agents
        posted: ⏸ 1 one…waiting for a model
        -- down 10m
        -- wait 1s
        child one: ✗ away
        silence
        -- wait 20s
        child one lacks: last step
        child one: First.
        child two: Second.
        child last sees: First.
        posted: ✅ 1
        posted: ✅ 2
        "#,
    );
}

#[test]
fn an_outage_ends_a_child_at_its_limit_and_an_empty_account_waits_for_a_person() {
    play(
        "
        ana: /delegate one
        child one: ✗ away
        bob: /delegate two
        child two: ✗ no credit
        posted in bob: no credit…once that is mended
        -- down 61m
        -- wait 1s
        child one: ✗ away
        posted in ana: ❌ 1…did not answer for 60 min
        child two: ✗ no credit
        -- wait 20s
        child two: Paid for.
        posted in bob: ✅ 1
        ",
    );
}

#[test]
fn a_child_returns_to_its_own_model() {
    play_with(
        |settings| settings.delegation.fallbacks = vec![Fallback::Model(ModelName::new("deep"))],
        r#"
        ana: /delegate dig
        child dig: ✗ away
        child dig sees: on deep.
        -- wait 5m
        child dig: → read_file {"path": "a"}
        child dig sees: on worker.
        child dig: ✗ away
        child dig: ✗ 400
        -- wait 20s
        child dig sees: on worker.
        "#,
    );
}

#[test]
fn a_chat_has_fallbacks_and_a_failed_turn_can_be_retried() {
    play_with(
        |settings| {
            settings.profiles.get_mut(&ProfileName::initial()).unwrap().fallbacks =
                vec![Fallback::Model(ModelName::new("deep"))]
        },
        "
        ana: /retry
        posted: Nothing has been asked
        ana: what is up
        model: ✗ away
        posted: main did not answer…deep goes on for now
        model sees: on deep.…what is up
        model: ✗ away
        posted: deep did not answer…/retry
        ana presses: Retry
        model sees: on main.…what is up…again
        model: The sky.
        posted: The sky.
        ",
    );
}

#[test]
fn old_turns_stay_until_a_model_can_sum_them_up() {
    let talk = format!("ana: {}\nmodel: So.\n", "filler ".repeat(400)).repeat(3);
    play_with(
        |settings| settings.models.get_mut(&ModelName::new("main")).unwrap().context_tokens = 6_000,
        &format!(
            "
            {talk}
            ana: {}
            author: ✗ away
            posted: did not answer
            model is idle
            ana: /retry
            author: ## Goal\\nA SUMMARY\\n## What Worked\\n## Next Steps
            picker: NONE
            model sees: A SUMMARY
            ",
            "filler ".repeat(500)
        ),
    );
}

#[test]
fn a_post_that_never_goes_ends_as_a_dead_letter_and_an_outage_is_waited_out() {
    let five = "down, ".repeat(4) + "down";
    play(&format!(
        "
        ana: hello
        -- the platform fails: {five}
        model: As plain text.
        -- wait 10s
        posted: trying it as plain text
        posted: As plain text.
        ana: hello
        -- the platform fails: {five}, {five}, {five}, {five}, {five}, {five}, down
        model: After an outage.
        -- wait 10m
        posted: After an outage.
        "
    ));
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.stage.platform(&AdapterId::new("gram")).state().never_takes = Some("POISON".into());
        chat.play("ana: hello\nmodel: POISON\nana: /status\n-- wait 25s\nposted: That failed too\nposted: Session")
            .await;
        chat.play("ana: /status\nposted: Undeliverable 1 message").await;
    });
}

#[test]
fn an_answer_still_replaces_its_draft_after_an_outage() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: The sk …\nshown: The sk").await;
        chat.stage.platform(&AdapterId::new("gram")).state().is_away = true;
        chat.play("model: The sky.\n-- wait 1m").await;
        chat.stage.platform(&AdapterId::new("gram")).state().is_away = false;
        chat.play("-- wait 30s\nposted: The sky.").await;
        assert_eq!(chat.posts().len(), 1);
    });
}

#[test]
fn a_turn_during_which_the_process_keeps_dying_is_given_up_and_a_child_is_not() {
    let kills = "-- crash\n".repeat(4);
    play(&format!(
        "
        ana: /delegate work
        ana: hello
        {kills}
        model sees: hello
        -- crash
        posted: stopped again and again
        model is idle
        {kills}
        child work: Done.
        posted: ✅ 1
        "
    ));
}

#[test]
fn the_same_check_after_each_edit_is_no_loop_and_nor_is_waiting() {
    let edit =
        |n| format!("child fix: → write_file {{\"path\": \"a{n}\"}}\nchild fix: → read_file {{\"path\": \"check\"}}\n");
    let wait = "child fix: → web_fetch {\"url\": \"a.test\"}\n-- wait 2s\nshell: Still building.\n".repeat(8);
    let edits: String = (0..8).map(edit).collect();
    play(&format!(
        "ana: /delegate fix a.test\n{edits}{wait}child fix lacks: repeating\nchild fix: Done.\nposted: ✅ 1"
    ));
}

#[test]
fn words_withdraw_a_request_and_never_approve_it() {
    play_with(
        with_a_shell,
        r#"
        bob in team: restart it
        model: → shell {"command": "restart"} → write_file {"path": "a", "content": "done"}
        posted: asks to run
        cat in team: yes do it
        posted: A request waits for bob's approval
        model is idle
        bob in team: hold on, read the log first
        model sees: It was not run…yes do it…hold on
        shell is idle
        file gram_team/work/a lacks: done
        bob in team: /approve
        posted: No request is waiting
        "#,
    );
}

#[test]
fn typing_goes_on_while_a_tool_runs() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        let typings = |chat: &Chat| chat.stage.platform(&AdapterId::new("gram")).state().typings;
        chat.play("ana: go\nmodel: → web_fetch {\"url\": \"a.test\"}").await;
        let before = typings(&chat);
        chat.play("-- wait 30s").await;
        assert!(typings(&chat) > before + 2);
    });
}

#[test]
fn a_sentence_may_begin_with_a_slash() {
    play(
        "
        ana: /var is full again
        model sees: /var is full again
        model: So it is.
        ana: /agnets stop 1
        posted: Did you mean /agents?
        cat in team: /roll two dice
        model is idle
        ",
    );
}
