use std::time::Duration;

use baton_bot_core::ids::ModelName;
use baton_bot_core::settings::{Budget, Price};
use baton_bot_sim::script::{play, play_with};

#[test]
fn a_child_at_any_limit_gets_one_last_step() {
    for (budget, limit) in [
        (Budget { steps: Some(2), ..Budget::default() }, "2 steps"),
        (Budget { tokens: Some(1500), ..Budget::default() }, "1500 tokens"),
        (Budget { dollars: Some(0.15), ..Budget::default() }, "$0.15"),
        (Budget { time: Some(Duration::from_secs(60)), ..Budget::default() }, "60 s"),
    ] {
        play_with(
            |settings| settings.budgets.child = budget,
            &format!(
                r#"
            ana: /delegate dig
            child dig: → read_file {{"path": "a"}}
            child dig lacks: last step
            -- wait 1m
            child dig: → read_file {{"path": "b"}}
            child dig sees: This is your last step
            child dig: Two of five files read. → read_file {{"path": "c"}}
            posted: ⚠️ 1…reached a limit\nIts budget is {limit}.…Two of five files read.
        "#
            ),
        );
    }
}

#[test]
fn a_tree_shares_one_budget() {
    play_with(
        |settings| (settings.delegation.max_spawn_depth, settings.budgets.tree.steps) = (2, Some(2)),
        r#"
        ana: /delegate lead
        child lead: → delegate_task {"goal": "dig"}
        child dig: → read_file {"path": "a"}
        child dig: → read_file {"path": "b"}
        child dig sees: This is your last step
        child dig: What I have.
        child lead sees: What I have.…This is your last step
        child lead: What we have.
        posted: ⚠️ 1 · lead…shares with its own children is 2 steps.…What we have.
    "#,
    );
}

#[test]
fn a_space_has_a_budget_for_each_day() {
    play_with(
        |settings| settings.budgets.space_day.dollars = Some(0.1),
        "
        ana: /delegate one
        child one: Done.
        ana: /delegate two
        posted: Today's budget here, $0.10, is used up
        bob: /delegate elsewhere
        child elsewhere: Done.
        -- down 1d
        ana: /delegate two
        child two: Done.
    ",
    );
}

#[test]
fn an_unknown_price_shows_as_unknown() {
    play(
        "
        ana: /model deep
        ana: hello
        model: Hi.
        ana: /status
        posted: 1.0k tokens · cost unknown
    ",
    );
}

#[test]
fn a_loop_of_identical_calls_ends_in_a_message() {
    let again = "child spin: → read_file {\"path\": \"missing\"}\n".repeat(4);
    play(&format!(
        "ana: /delegate spin\n{again}child spin sees: You are repeating\n{again}posted: ⚠️ 1…It was in a loop"
    ));
}

#[test]
fn a_turn_of_a_chat_has_a_limit_too() {
    play_with(
        |settings| settings.limits.turn_steps = 1,
        r#"
        ana: go
        model: → read_file {"path": "a"}
        model: So far, nothing.
        posted: So far, nothing.
        posted: did not finish. A turn has a limit of 1 steps.
    "#,
    );
}

#[test]
fn the_days_budget_counts_a_chats_own_turns_and_briefs() {
    play_with(
        |settings| settings.budgets.space_day.dollars = Some(0.3),
        r#"
        ana: hello
        model: Hi.
        ana: /handoff purpose=x
        author: ok
        ana: read on
        model: → read_file {"path": "a"}
        # It is noticed one step late.
        model: → read_file {"path": "b"}
        posted: Today's budget here, $0.30, is used up
        ana: and again
        posted: I did not take that. Today's budget
        model is idle
        ana: /handoff purpose=y
        author is idle
        file gram_ana/work/HANDOFF.md has: Handoff: y
        -- down 1d
        ana: good morning
        model sees: good morning
        "#,
    );
}

#[test]
fn an_estimated_price_binds_and_shows_as_an_estimate() {
    play_with(
        |settings| {
            settings.models.get_mut(&ModelName::new("main")).unwrap().price = Some(Price::ESTIMATE);
            settings.budgets.space_day.dollars = Some(0.01);
        },
        "
        ana: hello
        model: Hi.
        ana: /status
        posted: 1.0k tokens · est. $0.01
        ana: more
        posted: is used up
        ",
    );
}
