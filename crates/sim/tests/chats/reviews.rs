//! A person accepts a change, sends it back or discards it.

use baton_bot_core::settings::{ChatSetup, GatewayMode, OnAccept, Settings};
use baton_bot_sim::script::play_with;

use crate::changes::isolated;
use crate::checks::{checked, profile};
use crate::team::set_up;

const WRITTEN: &str = r#"
    file gram_ana/work/.git: main
    ana: /delegate fix
    child fix: → write_file {"path": "a.rs", "content": "GOOD"}
    child fix: Fixed, @all.
    -- wait 10s
    posted: ✅ 1…(commit $CODE)
"#;

#[test]
fn accepting_happens_once_through_a_double_tap_and_a_crash() {
    let script = "
        ana: /agents
        posted: done, waiting for review
        ana presses: Diff
        posted: +GOOD
        ana presses: Accept
        ana presses: Accept
        posted: 1 is already being accepted
        -- crash
        -- wait 1m
        posted: accepted 1. Commit $CODE is merged into main
        file gram_ana/work/a.rs has: GOOD
        ana: /agents accept 1
        posted: 1 was already merged into main
        ana: /agents
        posted: done · 
        ana: and now?
        model sees: The change of child 1 was merged into main
    ";
    play_with(isolated, &[WRITTEN, script].concat());
}

#[test]
fn sending_back_takes_a_comment_and_only_the_commit_that_was_shown_is_accepted() {
    let script = r#"
        ana presses: Send back
        posted: What should 1 do?
        ana: name it better
        child fix sees: A follow-up…name it better
        ana: /agents accept 1
        posted: 1 has not finished
        child fix: → write_file {"path": "a.rs", "content": "BETTER"}
        child fix: Renamed.
        ana: /agents accept 1 $CODE
        posted: 1 has gone on to commit
        -- wait 10s
        file gram_ana/work/a.rs lacks: BETTER
    "#;
    play_with(isolated, &[WRITTEN, script].concat());
}

#[test]
fn a_conflict_offers_to_send_it_back_and_a_change_can_be_discarded() {
    let script = "
        file gram_ana/work/a.rs: MINE
        ana presses: Accept
        -- wait 10s
        posted: Nothing was changed for 1. It conflicts with main in: a.rs
        ana presses: Send back
        child fix sees: could not be merged…a.rs…Resolve the conflicts.
        child fix: I cannot.
        ana: /agents discard 1
        posted: discarded 1…git branch saved
        ana: /agents accept 1
        posted: already discarded
    ";
    play_with(isolated, &[WRITTEN, script].concat());
}

#[test]
fn only_a_trusted_owner_or_an_admin_accepts_and_no_model() {
    play_with(
        isolated,
        r#"
        file gram_team/work/.git: main
        eve in team: /delegate fix
        child fix: → write_file {"path": "a.rs", "content": "GOOD"}
        child fix: Fixed.
        eve presses in team: Accept
        posted: Only a trusted person
        bob presses in team: Accept
        posted: Only the person who
        ana in team: accept it
        model: → delegate_task {"action": "accept", "id": "1"}
        model sees: There is no action
        model: I cannot.
        ana presses in team: Accept
        -- wait 10s
        posted in team: accepted 1
    "#,
    );
}

#[test]
fn a_pull_request_has_the_goal_the_result_and_the_check_and_briefs_name_it() {
    let on_forge = |settings: &mut Settings| {
        checked(settings);
        profile(settings, "default").on_accept = OnAccept::PullRequest;
    };
    let script = r#"
        ana presses: Accept
        -- wait 10s
        posted: accepted 1…https://forge.test/pulls/1
        file gram_ana/work/pull-request has: ## Goal…fix…```\nFixed, @all.\n```…Check passed: GOOD · exit 0
        ana: /handoff purpose="go on"
        file gram_ana/work/HANDOFF.md has: branch baton/1-…pull request https://forge.test/pulls/1 · check passed · Fixed
    "#;
    play_with(on_forge, &[WRITTEN, script].concat());
}

const WRITTEN_IN_TEAM: &str = r#"
    file gram_team/work/.git: main
    ana in team: /delegate fix
    child fix: → write_file {"path": "a.rs", "content": "GOOD"}
    child fix: Fixed.
    -- wait 10s
"#;

#[test]
fn the_board_lists_a_change_until_the_colleague_who_was_asked_accepts_it() {
    let script = "
        ana in team: /agents all
        posted: Waiting for a person…fix…done, waiting for review…baton/1-…check passed
        ana in team: /agents give 1 @bob please review
        posted in team: @bob…please review…waiting for review
        bob presses in team: Take
        bob: /agents mine
        posted in bob: Waiting for you…waiting for review
        bob presses: Accept
        -- wait 10s
        posted in bob: bob accepted 1
        posted in team: bob accepted 1
        ana in team: /agents all
        posted: Ended since yesterday…fix…merged into main
    ";
    play_with(checked, &[WRITTEN_IN_TEAM, script].concat());
}

#[test]
fn shared_control_lets_trusted_members_accept() {
    let shared = |settings: &mut Settings| {
        isolated(settings);
        set_up(settings, "gram", "team", ChatSetup { shared_control: true, ..ChatSetup::default() });
    };
    let script = "
        eve in team: /agents accept 1
        posted: Only a trusted person
        bob in team: /agents accept 1
        -- wait 10s
        posted: bob accepted 1
    ";
    play_with(shared, &[WRITTEN_IN_TEAM, script].concat());
}

#[test]
fn a_change_is_posted_for_review_even_where_the_parent_answers_for_it() {
    let waiting = |settings: &mut Settings| {
        isolated(settings);
        settings.delegation.gateway_mode = GatewayMode::Wait;
    };
    play_with(
        waiting,
        r#"
        file gram_ana/work/.git: main
        ana: go
        model: → delegate_task {"goal": "fix"}
        child fix: → write_file {"path": "a.rs", "content": "GOOD"}
        child fix: Its own words.
        model: It is fixed.
        never posted: Its own words.
        ana presses: Accept
        -- wait 10s
        posted: accepted 1
    "#,
    );
}
