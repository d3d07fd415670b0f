//! `/agents mine` and `/agents all`.

use baton_bot_core::settings::{ChatSetup, Settings};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

use crate::approvals::with_a_shell;
use crate::team::set_up;

fn one_team(settings: &mut Settings) {
    with_a_shell(settings);
    for platform in ["gram", "slack"] {
        set_up(settings, platform, "team", ChatSetup { team: Some("checkout".into()), ..ChatSetup::default() });
    }
}

#[test]
fn the_morning_board_says_what_waits_runs_and_ended_and_what_it_cost() {
    on_virtual_time(async {
        let mut chat = Chat::start(with_a_shell).await;
        chat.stage.platforms[0].state().surroundings.chat_name = Some("#ops".into());
        chat.play(
            r#"
            bob in team: /delegate ancient
            child ancient: Long ago.
            -- down 2d
            bob in team: /delegate count
            child count: Seven.
            bob in team/7: /delegate build
            child build: → shell {"command": "make all"}
            bob in team2: /delegate ponder
            cat in team: /delegate other
            bob: hello
            model: Hi.
            bob in team: /agents mine
            posted in team: Your tasks go to your direct chat
            posted in bob: Your tasks…Waiting for you · 1…build\n#ops · waiting for an approval…make all…Running · 1…ponder…Ended since yesterday · 1…count…own turns: 3.0k tokens
            never posted: Your tasks…ancient
            never posted: Your tasks…other
            bob presses: Approve: build
            posted in bob: Approved: make all
            edited: Approved by bob…make all
            shell: built
            child build: → shell {"command": "rm -r all"}
            bob presses: Approve: build
            posted in bob: That request has been answered
            shell is idle
        "#,
        )
        .await;
    });
}

#[test]
fn a_board_in_a_group_holds_its_team_and_no_more_even_for_an_admin() {
    play_with(
        one_team,
        r#"
        bob in team: /delegate cart
        cat in slack.team: /delegate payment
        bob in team2: /delegate hiring
        bob: /delegate secret
        ana in team: /agents all
        posted in team: Team checkout…Running · 2…payment\ncat…cart\nbob
        cat in team: what is still open on checkout?
        model: → delegate_task {"action": "team"}
        model sees: Team checkout…payment…cart
        model lacks: hiring
        model lacks: secret
        ana: /delegate own
        child secret: Hush.
        ana: /agents all
        posted in ana: All tasks…Running · 4…own…hiring…payment…cart…Others' direct chats: 0 open · 1 ended · 1.0k tokens
        never posted: All tasks…secret
        bob: /agents all
        posted in bob: Your tasks…Running · 2
    "#,
    );
}

#[test]
fn the_board_is_paged() {
    let starts = String::from_iter((1..=8).map(|nth| format!("bob in team: /delegate job{nth}\n")));
    play(&format!(
        "{starts}
        bob in team: /agents all
        posted: Running · 8…job8…queued for room…job3…More: /agents all 2
        never posted: This chat's tasks…job2
        bob presses in team: More
        posted: page 2…Running · 8…job2…job1
        never posted: agents all 3
        bob in team: /agents all 999
        posted: The board has pages from 1 to 80
    "
    ));
}

#[test]
fn a_task_shows_what_it_waits_for() {
    play(
        r#"
        ana: go
        model: → delegate_task {"tasks": [{"goal": "ask"}, {"goal": "follow", "after": [1]}, {"goal": "outlast"}]}
        child ask: → ask_person {"question": "Which region?"}
        child outlast: ✗ away
        ana: /agents show 1
        posted: ask…waiting for an answer…Which region?
        ana: /agents show 2
        posted: follow…waiting for another task
        ana: /agents show 3
        posted: outlast…waiting for a model
    "#,
    );
}

#[test]
fn a_long_command_is_shown_before_it_can_be_approved_from_the_board() {
    let command = "echo long; ".repeat(20);
    play_with(
        with_a_shell,
        &format!(
            r#"
            bob in team: /delegate build
            child build: → shell {{"command": "{command}the end"}}
            ana: /agents all
            never posted: All tasks…echo long
            ana presses: Show: build
            posted in ana: waiting for an approval…the end
            ana presses: Approve
            shell sees: the end
        "#
        ),
    );
}

#[test]
fn a_schedule_posts_the_board_with_no_model() {
    play(
        "
        bob in team: /delegate work
        bob in team: /schedule every day at 9 /agents all
        -- wait 61m
        posted in team: This chat's tasks…Running · 1…work
        child /agents all is idle
    ",
    );
}

#[test]
fn a_chats_own_approval_is_on_the_board_while_it_waits_and_only_for_those_who_may_see_it() {
    play_with(
        with_a_shell,
        r#"
        bob in team: clean up
        model: → shell {"command": "rm -r build"}
        bob: /agents mine
        posted in bob: Your tasks…the agent waits for your approval: rm -r build
        ana: /agents all
        posted in ana: All tasks…the agent waits for bob's approval
        bob in team2: /agents all
        posted in team2: Nothing waits
        bob in team: /deny
        model: Left it.
        bob: /agents mine
        posted in bob: Nothing waits
        bob: and here
        model: → shell {"command": "rm -r private"}
        ana: /agents all
        posted in ana: Nothing waits
        bob: /forget space
        bob: /approve 2
        store lacks: rm -r private
    "#,
    );
}
