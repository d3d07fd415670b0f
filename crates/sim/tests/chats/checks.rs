//! Done means checked.

use baton_bot_core::ids::ProfileName;
use baton_bot_core::settings::{Profile, Settings};
use baton_bot_sim::script::{play, play_with};

use crate::changes::isolated;

pub fn profile<'a>(settings: &'a mut Settings, name: &str) -> &'a mut Profile {
    settings.profiles.get_mut(&ProfileName::new(name)).unwrap()
}

pub fn checked(settings: &mut Settings) {
    isolated(settings);
    profile(settings, "default").check = Some("GOOD".into());
}

#[test]
fn a_failure_goes_back_and_a_check_that_a_crash_cuts_off_is_run_again() {
    play_with(
        checked,
        r#"
        file gram_ana/work/.git: main
        ana: /delegate fix
        child fix sees: Baton checks your work with this…GOOD
        child fix: → write_file {"path": "tests/a.rs", "content": "BAD"}
        child fix: All done.
        -- wait 10s
        child fix sees: You are not done. Check failed: GOOD · exit 1…no file has GOOD
        child fix: → write_file {"path": "a.rs", "content": "GOOD"}
        child fix: Mended.
        -- crash
        never posted: Mended.
        -- wait 1m
        posted: ✅ 1…Check passed: GOOD · exit 0 · 5 s · commit…It changed tests: tests/a.rs…Mended.
        never posted: All done.
    "#,
    );
}

#[test]
fn after_three_returns_it_is_incomplete_and_those_after_it_do_not_start() {
    let again = "child fix: Done.\n-- wait 10s\n".repeat(4);
    play_with(
        checked,
        &format!(
            r#"
            file gram_ana/work/.git: main
            ana: go
            model: → delegate_task {{"tasks": [{{"goal": "fix"}}, {{"goal": "ship", "after": [1]}}]}}
            model: Started.
            child fix: → write_file {{"path": "a.rs", "content": "BAD"}}
            {again}
            posted: ⚠️ 1…incomplete…Its check failed 4 times…Check failed: GOOD · exit 1…no file has GOOD
            posted: ⏭ 2
            "#
        ),
    );
}

#[test]
fn a_check_counts_against_the_budget_and_a_reader_is_not_checked() {
    let brief = |settings: &mut Settings| {
        checked(settings);
        settings.budgets.child.time = Some(std::time::Duration::from_secs(5));
    };
    play_with(
        brief,
        r#"
        file gram_ana/work/.git: main
        ana: /delegate read
        child read: It is slow.
        posted: ✅ 1…It is slow.
        ana: /delegate fix
        child fix: → write_file {"path": "a.rs", "content": "BAD"}
        child fix: Done.
        -- wait 10s
        posted: ⚠️ 2…reached a limit…Its check fails. Its budget is
    "#,
    );
}

#[test]
fn a_tasks_own_check_has_one_approval_and_does_not_replace_the_profiles() {
    play_with(
        |settings| profile(settings, "dev").check = Some("GOOD".into()),
        r#"
        ana: /delegate route=coding check="OWN one" fix
        child fix: Done.
        posted: asks to run…OWN one…GOOD
        ana presses: Approve
        -- wait 10s
        child fix: → write_file {"path": "a.rs", "content": "OWN one"}
        child fix: Done.
        -- wait 20s
        child fix sees: Check failed: GOOD
        child fix: → write_file {"path": "b.rs", "content": "GOOD"}
        child fix: Done.
        -- wait 20s
        posted: ✅ 1…Check passed: OWN one…in the workspace…Check passed: GOOD
        never posted: /approve 2
    "#,
    );
}

#[test]
fn a_check_has_the_rights_of_a_shell_command_and_one_that_is_denied_or_stopped_is_no_success() {
    play(
        r#"
        ana: /delegate check=true fix
        posted: Nothing was started…has no shell
        eve in team: /delegate route=coding check=true fix
        posted: trusted people only
        ana: /delegate route=coding check=true fix
        child fix: Done.
        ana presses: Deny
        posted: ⚠️ 1…Its check was not run: the person denied it…Done.
        ana: /delegate route=coding check=true again
        child again: Done.
        ana: /agents stop 2
        posted: ⏹ 2
        ana: /approve
        posted: No request is waiting
    "#,
    );
}

#[test]
fn an_outside_agent_has_the_check_of_the_workspace_and_with_no_sandbox_that_needs_an_approval() {
    let unsandboxed = |settings: &mut Settings| {
        let usual = profile(settings, "default");
        usual.check = Some("GOOD".into());
        usual.shared_folder = Some(baton_bot_core::ids::FolderId::new("project"));
        usual.commands.are_sandboxed = false;
    };
    play_with(
        unsandboxed,
        r#"
        ana: /delegate route=outside fix
        agent: Done.
        ana presses: Approve
        -- wait 10s
        agent sees: You are not done…no file has GOOD
        file gram_ana/work/a.rs: GOOD
        agent: Mended.
        ana: /agents steer 1 also add a note
        -- wait 10s
        agent sees: also add a note
        agent: Noted.
        -- wait 10s
        posted: ✅ 1…Check passed: GOOD…Mended.…Noted.
    "#,
    );
}

#[test]
fn a_models_check_for_several_tasks_is_approved_from_the_board() {
    play_with(
        crate::approvals::with_a_shell,
        r#"
        file gram_ana/work/a.rs: GOOD
        ana: go
        model: → delegate_task {"check": "GOOD", "tasks": [{"goal": "one"}, {"goal": "two", "check": "OTHER"}]}
        model: Started.
        child two sees: checks your work…OTHER
        child one: Done.
        ana: /agents mine
        posted: waiting for an approval…GOOD
        ana presses: Approve: one
        -- wait 10s
        posted: ✅ 1…Check passed: GOOD
    "#,
    );
}
