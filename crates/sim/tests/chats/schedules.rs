use baton_bot_core::settings::{Backend, TimeZone};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

#[test]
fn a_schedule_runs_in_its_persons_time_zone() {
    play(
        r#"
        ana: /schedule zone Asia/Tokyo
        ana: /schedule at 18:00 evening
        posted: next 2027-01-04 18:00 JST
        ana: /schedule cron “0 9 * * TUE” weekly
        posted: next 2027-01-05 09:00 JST
        -- wait 59m
        child evening is idle
        -- wait 1m
        child evening: Done.
        posted: ✅ 1 · evening
        ana: /schedule
        posted: 2 weekly
        never posted: - 1 evening
    "#,
    );
}

#[test]
fn runs_missed_during_downtime_happen_once() {
    play(
        r#"
        ana: check it hourly
        model: → schedule {"when": "every 1h", "goal": "check"}
        model: Set.
        -- down 5h
        child check: First.
        child check is idle
        -- wait 1h
        child check: Second.
        ana: /schedule remove 1
        -- down 2h
        child check is idle
    "#,
    );
}

#[test]
fn a_wrong_time_is_refused() {
    play(
        "
        ana: /schedule every 5s spam
        posted: The shortest interval is a minute
        ana: /schedule at 2020-01-01 09:00 late
        posted: That time has passed
        ana: /schedule zone Mars/Olympus
        posted: There is no time zone
        bob in team: /schedule in 2 hours mine
        cat in team: /schedule remove 1
        posted: Only the person who made it
    ",
    );
}

/// Scripts begin on Monday 4 January 2027 at 08:00 UTC.
#[test]
fn times_are_taken_as_people_type_them() {
    for (typed, answer) in [
        ("9am", "next 2027-01-04 09:00"),
        ("at 7", "next 2027-01-05 07:00"),
        ("12 PM", "next 2027-01-04 12:00"),
        ("tomorrow 9:00", "next 2027-01-05 09:00"),
        ("at noon tomorrow", "next 2027-01-05 12:00"),
        ("on Friday at 5:30pm", "next 2027-01-08 17:30"),
        ("monday at 7", "next 2027-01-11 07:00"),
        ("every 1d at 07:15", "next 2027-01-05 07:15 UTC, every day"),
        ("every weekday at 8", "next 2027-01-05 08:00 UTC, every mon,tue,wed,thu,fri"),
        ("every sat,Sundays 10am", "next 2027-01-09 10:00 UTC, every sat,sun"),
        ("every hour", "next 2027-01-04 09:00 UTC, every 60 min"),
        ("every 2h at 9", "goes with whole days"),
        ("today at 7", "That time has passed"),
        ("friday", "Write a time such as"),
        ("at 13pm", "Write a time such as"),
    ] {
        play(&format!("ana: /schedule {typed} digest\nposted: {answer}"));
    }
}

#[test]
fn a_time_of_day_holds_through_both_changes_of_daylight_time_and_a_change_of_zone() {
    play(
        "
        ana: /schedule every day at 2:30 remind me to sleep
        ana: /schedule zone Europe/Paris
        ana: /schedule
        posted: next 2027-01-05 02:30 CET
        -- down 82d
        ana: /schedule
        posted: next 2027-03-28 03:30 CEST
        -- down 1d
        ana: /schedule
        posted: next 2027-03-29 02:30 CEST
        -- down 216d
        ana: /schedule
        posted: next 2027-10-31 02:30 CEST
        -- wait 17h
        ana: /schedule
        posted: next 2027-11-01 02:30 CET
        ",
    );
}

#[test]
fn a_reminder_is_posted_as_it_stands() {
    play(
        "
        bob in team: /schedule in 5m remind me to call *Pat*
        -- wait 5m
        posted in team: @bob ⏰ Reminder: to call *Pat*
        model is idle
        child remind is idle
        ",
    );
}

#[test]
fn what_finds_no_room_queues() {
    play_with(
        |settings| settings.delegation.max_concurrent_children = 1,
        r#"
        ana: /schedule in 1m timed
        ana: /delegate first
        ana: /delegate second
        -- wait 1m
        ana: /agents
        posted: second…queued…timed…queued
        ana: go
        model: → delegate_task {"goal": "refused"}
        model sees: Nothing was started
        child second is idle
        child first: Done.
        child timed is idle
        -- crash
        child second: Done.
        child timed: Done.
        posted: ✅ 3
        "#,
    );
}

#[test]
fn a_watch_knows_its_last_result_may_stay_quiet_and_never_runs_beside_itself() {
    play(
        "
        ana: /schedule every 1h watch the price
        posted: Scheduled
        -- wait 3h
        child watch: It is 40.
        posted: ✅ 1…It is 40.
        child watch sees: what the last run reported…It is 40.
        child watch:
        child watch sees: Your answer was empty
        child watch: NO_REPLY
        child watch is idle
        silence
        ana: /agents
        posted: ✅ 2
        -- wait 1h
        child watch sees: It is 40.
        ",
    );
}

#[test]
fn a_schedule_takes_a_route_and_can_be_paused_resumed_and_run() {
    play_with(
        |settings| settings.delegation.backend = Backend::ModelMap,
        "
        ana: /schedule every 1h route=hrad dig
        posted: Did you mean hard?
        ana: /schedule every 1h route=hard dig
        ana: /schedule pause 1
        posted: paused
        -- wait 2h
        child dig is idle
        ana: /schedule run 1
        child dig sees: on deep.
        ana: /schedule run 1
        posted: has not ended
        child dig: Done.
        ana: /schedule resume 1
        child dig is idle
        -- wait 1h
        child dig: Done.
        ana: /delegation default --now
        -- wait 1h
        posted: Schedule 1 has lost its route
        child dig sees: on worker.
        ",
    );
}

#[test]
fn a_change_of_zone_moves_schedules_in_other_chats_in_time() {
    // It is 08:00 UTC, and 17:00 in Tokyo.
    play(
        "
        ana in team: /schedule every day at 17:05 remind me to stand up
        ana: /schedule zone Asia/Tokyo
        -- wait 4m
        never posted: Reminder
        -- wait 1m
        posted in team: Reminder: to stand up
        ",
    );
}

#[test]
fn a_new_time_zone_in_the_config_moves_schedules_in_time() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana in team: /schedule at 9:05 remind me to stand up").await;
        // One hour east of UTC.
        chat.stage.settings.time_zone = TimeZone::get("Europe/Paris").unwrap();
        chat.play("-- crash\n-- wait 4m\nnever posted: Reminder\n-- wait 1m\nposted in team: Reminder").await;
    });
}

#[test]
fn two_runs_that_are_asked_for_at_once_are_one() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: /schedule every 1h watch").await;
        chat.runtime = None;
        chat.play("ana: /schedule run 1\nana: /schedule run 1\n-- crash\nchild watch: Fine.\nchild watch is idle")
            .await;
    });
}

#[test]
fn a_channel_stops_listing_children_that_have_left_its_thread() {
    play(
        "
        ana in team/7: /delegate dig
        ana in team/7: /handoff to=slack
        posted in ana: /resume $CODE
        ana in slack.ana: /resume $CODE
        ana in team: /agents
        posted in team: No children here yet
        ",
    );
}
