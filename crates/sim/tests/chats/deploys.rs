//! A restart, with another config or after a while.

use std::time::Duration;

use baton_bot_core::ids::{ModelName, ProfileName};
use baton_bot_core::settings::Settings;
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

fn rename(settings: &mut Settings, old: &str, new: &str) {
    let model = settings.models.remove(&ModelName::new(old)).unwrap();
    settings.models.insert(ModelName::new(new), model);
    let uses = settings.profiles.values_mut().map(|profile| &mut profile.model).chain(&mut settings.delegation.model);
    uses.filter(|name| name.as_str() == old).for_each(|name| *name = ModelName::new(new));
}

#[test]
fn sessions_go_on_after_their_models_and_personalities_are_renamed() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play(
            "
            ana: hello
            model: Hi.
            ana: /delegate dig
            bob: /handoff sceptic
            model: Ready.
            bob: /model small
            ",
        )
        .await;
        for (old, new) in [("main", "everyday"), ("worker", "helper"), ("small", "tiny")] {
            rename(&mut chat.stage.settings, old, new);
        }
        chat.stage.settings.personalities.clear();
        chat.play(
            "
            -- crash
            child dig sees: on helper.
            child dig: Dug.
            posted: ✅ 1…no longer in the config
            ana: again
            model sees: on everyday.
            model: Hi.
            never posted: model main is no longer
            bob: hello
            posted in bob: The model small is no longer in the config
            posted in bob: The personality sceptic is no longer
            model sees: on everyday.
            ",
        )
        .await;
    });
}

#[test]
fn a_session_follows_its_profile_unless_someone_chose_its_model() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: Hi.\nbob: /model main").await;
        chat.stage.settings.profiles.get_mut(&ProfileName::initial()).unwrap().model = ModelName::new("deep");
        chat.play("-- crash\nana: again\nmodel sees: on deep.\nmodel: Hi.\nbob: hello\nmodel sees: on main.").await;
    });
}

#[test]
fn running_a_task_again_also_starts_those_that_were_skipped() {
    for again in ["retry 1", "steer 1 --reopen once more"] {
        play(&format!(
            r#"
            ana: go
            model: → delegate_task {{"tasks": [{{"goal": "one"}}, {{"goal": "two", "after": [1]}}, {{"goal": "three", "after": [1, 2]}}]}}
            child one: ✗ 400
            posted: ⏭ 2
            posted: ⏭ 3
            ana: /agents {again}
            child two is idle
            child one: FIRST
            child three is idle
            child two sees: FIRST
            child two: SECOND
            child three sees: FIRST…SECOND
            child three: THIRD
            posted: ✅ 3…THIRD
            "#
        ));
    }
}

#[test]
fn a_running_command_may_finish_at_shutdown() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: /handoff dev\nmodel: Ready.\nana: go\nmodel: → shell {\"command\": \"make\"}\nana: /approve")
            .await;
        let runtime = chat.runtime.take().unwrap();
        tokio::join!(runtime.shutdown(), chat.play("-- wait 15s\nshell: built"));
        chat.restart(Duration::ZERO).await;
        chat.play("-- wait 1s\nmodel sees: ← built").await;
    });
}

#[test]
fn a_backlog_is_no_flood_and_a_brake_always_works() {
    play_with(
        |settings| settings.limits.messages_per_minute = 2,
        "
        ana: /delegate work
        ana: one
        ana: two
        posted: over the limit of 2 messages
        ana: /agents stop 1
        posted: ⏹ 1
        ",
    );
    on_virtual_time(async {
        let mut chat = Chat::start(|settings| settings.limits.messages_per_minute = 2).await;
        chat.runtime = None;
        chat.play(&"ana: written slowly\n-- wait 1m\n".repeat(5)).await;
        chat.play("ana: the last\n-- crash\n-- wait 1s\nnever posted: over the limit\nstore has: the last").await;
    });
}
