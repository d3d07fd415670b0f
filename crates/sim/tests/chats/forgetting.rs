use std::time::Duration;

use baton_bot_core::settings::Settings;
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

#[test]
fn forget_erases_a_session_with_its_children_and_briefs() {
    play(
        "
        ana: an earlier topic
        model: Fine.
        ana: /new
        ana: my cat is Mavis
        model: Noted.
        ana: /delegate feed Mavis
        ana: /handoff purpose=Mavis
        author: ok
        ana: /forget
        store has: Mavis
        ana presses: Approve
        posted: Erased.
        child feed is idle
        store lacks: Mavis
        store has: an earlier topic
        ana: hello
        model lacks: Mavis
    ",
    );
}

#[test]
fn forget_space_erases_a_chat_and_its_threads_and_nothing_else() {
    play(
        "
        bob: my own Zebra
        model: Fine.
        bob in team/7: the plan is Okapi
        model: Fine.
        bob in team: /notes remember Okapi
        bob in team: /schedule every 1h Okapi
        file gram_team/work/plan: Okapi
        bob in team: /forget space
        posted: only an admin
        ana in team: /forget space
        ana presses in team: Approve
        posted: Erased.
        store lacks: Okapi
        file gram_team/work/plan lacks: Okapi
        store has: Zebra
    ",
    );
}

#[test]
fn forget_reaches_every_place_that_the_session_has_lived_in() {
    play(
        "
        ana in team/7: /delegate feed Mavis
        child feed: Fed.
        ana in team/7: /handoff to=slack
        posted in ana: /resume $CODE
        ana in slack.ana: /resume $CODE
        ana in slack.ana: /forget
        ana presses in slack.ana: Approve
        posted in slack.ana: Erased.
        store lacks: Mavis
    ",
    );
}

#[test]
fn forget_in_a_thread_takes_its_children_off_the_channels_list() {
    play(
        "
        ana in team/7: /delegate feed Mavis
        ana in team/7: /forget
        ana presses in team/7: Approve
        posted: Erased.
        store lacks: Mavis
    ",
    );
}

#[test]
fn a_child_that_is_asked_for_as_its_session_is_erased_never_starts() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: Hi.\nana: /forget").await;
        chat.runtime = None;
        chat.play(
            "
            ana: /delegate feed Mavis
            ana: /approve
            -- crash
            -- wait 5s
            posted: Erased.
            child feed is idle
            store lacks: Mavis
            ",
        )
        .await;
    });
}

#[test]
fn forget_erases_the_sessions_attachments_and_no_others() {
    play(
        "
        ana attaches: old.txt=Zebra => keep this
        model: Fine.
        ana: /new
        ana attaches: pay.txt=Mavis => read this
        model: Fine.
        file gram_ana/work/inbox/pay.txt has: Mavis
        ana: /forget
        ana presses: Approve
        posted: Erased.
        file gram_ana/work/inbox/pay.txt lacks: Mavis
        file gram_ana/work/inbox/old.txt has: Zebra
    ",
    );
}

fn for_30_days(settings: &mut Settings) {
    settings.limits.session_lifetime = Some(Duration::from_secs(30 * 86_400));
}

#[test]
fn a_session_that_nobody_touches_expires_with_its_files() {
    play_with(
        for_30_days,
        "
        ana attaches: cat.txt=Mavis => my cat is Mavis
        model: Noted.
        -- down 651h
        -- down 70h
        store has: Mavis
        -- down 3h
        store lacks: Mavis
        ana attaches: dog.txt=Rex => hello
        model sees: hello
        -- wait 61m
        file gram_ana/work/inbox/cat.txt lacks: Mavis
        file gram_ana/work/inbox/dog.txt has: Rex
    ",
    );
}

#[test]
fn a_jump_of_the_clock_erases_nothing_at_once() {
    play_with(
        for_30_days,
        "
        ana: my cat is Mavis
        model: Noted.
        -- down 3650d
        -- down 2d
        ana: what is she called
        model sees: Mavis
        model: So she is.
        -- down 2d
        store has: my cat is Mavis
    ",
    );
}
