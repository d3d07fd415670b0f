//! A restart, with another config or after a while.

use std::time::Duration;

use baton_bot_core::ids::{ModelName, ProfileName, RouteName};
use baton_bot_core::settings::{Backend, Settings};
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

/// The profile `careful` reads, and asks before it fetches a page. The default one also writes, and does not ask.
fn with_a_careful_profile(settings: &mut Settings) {
    let mut careful = settings.profiles[&ProfileName::initial()].clone();
    careful.tools.retain(|tool| tool.read_only);
    careful.tools.iter_mut().for_each(|tool| tool.needs_approval = tool.fetches);
    settings.profiles.insert(ProfileName::new("careful"), careful);
    settings.delegation.backend = Backend::ProfileRoutes;
    settings.delegation.profile_routes.get_mut(&RouteName::new("coding")).unwrap().target = ProfileName::new("careful");
}

#[test]
fn what_has_lost_its_profile_or_route_takes_the_default_and_gains_no_tool() {
    on_virtual_time(async {
        let mut chat = Chat::start(with_a_careful_profile).await;
        chat.play(
            "
            ana: /delegate route=coding dig
            ana: /schedule in 5m route=coding watch
            bob: /handoff careful
            model: Ready.
            ",
        )
        .await;
        chat.stage.settings.profiles.remove(&ProfileName::new("careful"));
        chat.stage.settings.delegation.profile_routes.remove(&RouteName::new("coding"));
        chat.play(
            r#"
            -- crash
            child dig sees: tool read_file
            child dig lacks: tool write_file
            child dig: Dug.
            posted: ✅ 1…Its profile is no longer in the config
            bob: look at a.test
            posted in bob: The profile careful is no longer in the config
            model lacks: tool write_file
            model: → web_fetch {"url": "a.test"} → delegate_task {"goal": "help"}
            posted in bob: asks to run
            bob: /deny
            child help lacks: tool write_file
            model: Left it.
            bob: /handoff profile:default
            model: Ready.
            bob: go on
            model sees: tool write_file
            -- wait 5m
            posted in ana: Schedule 1 has lost its route
            child watch sees: tool read_file
            child watch lacks: tool write_file
            "#,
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
        ana: /deny
        posted: No request is waiting
        ",
    );
    on_virtual_time(async {
        let mut chat = Chat::start(|settings| settings.limits.messages_per_minute = 2).await;
        chat.runtime = None;
        chat.play(&"ana: written slowly\n-- wait 1m\n".repeat(5)).await;
        chat.play("ana: the last\n-- crash\n-- wait 1s\nnever posted: over the limit\nstore has: the last").await;
    });
}
