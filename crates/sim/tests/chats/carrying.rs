//! The receiver of a handoff has all that the sender had, or both are told what changed.

use baton_bot_core::ids::{FolderId, ProfileName};
use baton_bot_core::settings::Settings;
use baton_bot_sim::script::{play, play_with};

const MOVE: &str = "ana: /handoff slack\nposted: send me…/resume $CODE\nana in slack.ana: /resume $CODE";

fn with_folder(profile: &'static str) -> impl FnOnce(&mut Settings) {
    move |settings| {
        settings.profiles.get_mut(&ProfileName::new(profile)).unwrap().shared_folder = Some(FolderId::new("project"))
    }
}

#[test]
fn both_are_told_when_the_receiver_has_another_workspace() {
    play_with(
        with_folder("dev"),
        "
        ana: fix auth.py
        model: Soon.
        ana: /handoff dev
        posted: the files here stay behind
        model sees: You work in another folder
        model: Restated.
        ana: /handoff default
        never posted: Handing over to main…stay behind
        model: Restated again.
        cat in team: hello
        model: Hi.
        ana in team: /handoff dev
        model: Restated.
        ana in team: /handoff default
        model: Restated.
        cat in team: and me?
        posted in team: The profile…dev…trusted people only
        cat in team: /handoff profile:default
        model: Restated.
        cat in team: and now?
        model sees: and now?
    ",
    );
}

#[test]
fn a_move_takes_the_sessions_own_files_and_orders_and_nothing_else() {
    play(&format!(
        r#"
        file gram_ana/work/diary.md: private
        file slack_ana/work/plan.md: another plan
        ana attaches: log.txt=boom => never deploy on Friday
        model: → notebook {{"action": "order", "text": "never deploy on Friday"}}
        model: Noted.
        ana: /new
        ana attaches: trace.txt=E4471 => fix it
        model: → write_file {{"path": "fix.md", "content": "v1"}} → write_file {{"path": "plan.md", "content": "mine"}}
        model: Written.
        {MOVE}
        posted in slack.ana: stayed behind: plan.md, as this chat has another file
        file slack_ana/work/fix.md has: v1
        file slack_ana/work/inbox/trace.txt has: E4471
        file slack_ana/work/plan.md has: another plan
        file slack_ana/work/diary.md lacks: private
        file slack_ana/work/inbox/log.txt lacks: boom
        ana in slack.ana: /delegate ship
        child ship sees: standing orders:\n- never deploy on Friday
        ana in slack.ana: go on
        model sees: moved to a chat on slack…never deploy on Friday…stayed behind: plan.md
        model: → write_file {{"path": "fix.md", "content": "v2"}}
        model: Again.
        ana in slack.ana: /handoff gram
        posted in slack.ana: send me…/resume $CODE
        ana: /resume $CODE
        file gram_ana/work/fix.md has: v2
    "#
    ));
}

#[test]
fn a_childs_files_follow_its_result_and_its_old_card_says_where_it_went() {
    play(&format!(
        r#"
        ana: /delegate early
        child early: → write_file {{"path": "early.md", "content": "first"}}
        child early: See early.md.
        ana: /delegate route=coding late
        {MOVE}
        shown: 2 moved to slack
        file slack_ana/work/early.md has: first
        child late: → shell {{"command": "make report"}}
        ana in slack.ana: /approve
        file gram_ana/work/report.md: findings
        shell: made
        -- crash
        child late: The report is in `report.md`.
        posted in slack.ana: The report is in
        file slack_ana/work/report.md has: findings
    "#
    ));
}

#[test]
fn a_brief_keeps_commands_and_errors_and_says_what_it_leaves_out() {
    let long = "x = 1\\n".repeat(200);
    play(&format!(
        r#"
        ana: /handoff purpose=early
        posted: a brief would be empty
        ana: /handoff dev
        model: Ready.
        ana: what is 2 + 2?
        model: 4.
        ana: fix the login
        model: → shell {{"command": "pytest"}}
        ana: /approve
        shell: ✗ AssertionError: expected 200 at /dashboard, got 302
        model: Looking.
        ana: /handoff finish the login fix
        author: ## Goal\nFix.\n## Current Progress\nAssertionError: expected 200 at /dashboard, got 302\n```\n{long}```\n## Next Steps\nRun:\n```sh\nmake check\n```
        file gram_ana/work/HANDOFF.md has: # Handoff: finish the login fix…ana (answered):\n> what is 2 + 2?
        file gram_ana/work/HANDOFF.md has: Progress\n\nAssertionError…302\n[a long code block is left out]
        file gram_ana/work/HANDOFF.md has: output of `pytest`:\n\n    AssertionError…Run:\n\n    make check
    "#
    ));
}

#[test]
fn the_standing_file_has_each_project_and_the_model_can_update_it() {
    play(
        r#"
        ana: fix the login
        model: → write_file {"path": "auth.py", "content": "x"}
        model: Halfway.
        ana: log everything
        model: → handoff {"update": true}
        author: ## Goal\nThe login.\n## Current Progress\n- No JWT.\n## Next Steps\nSet SameSite.
        model sees: Updated the standing…1 project
        model: Logged.
        ana: /new
        ana: now the docs
        model sees: **The login.**\n- Status and decisions: No JWT.\n- Key files: auth.py\n- Next steps: Set SameSite.
        model sees: Profile dev, on deep.…Last updated…UTC. The login. No JWT.
        model: Sure.
        ana: /handoff update
        author: ## Goal\nThe docs.\n## Current Progress\nNot begun.\n## Next Steps\nBegin.
        file gram_ana/HANDOFF.md has: The docs.…The login.
        ana: /forget
        ana: /approve
        file gram_ana/HANDOFF.md lacks: The docs.
        bob: /handoff update
        file gram_bob/HANDOFF.md has: ## Active projects\n\n- Nothing yet.\n\n## Agent
    "#,
    );
}

#[test]
fn a_sent_brief_is_a_child_that_restates_the_job_does_it_and_reports() {
    play(
        r#"
        ana: never touch billing
        model: The vault path is kv/ops.
        ana: /handoff review the schema target=dev
        author: ok
        posted: Sent a brief to dev as child 1
        child review the schema sees: on deep.…[HANDOFF]…never touch billing
        child review the schema: I will check the indexes.
        posted: Child 1…I will check the indexes.
        ana: /agents
        posted: 1 review the schema…dev · running
        ana replies: check the indexes => start with orders
        -- crash
        child review the schema: → recall {"query": "vault"}
        child review the schema sees: Now do it…kv/ops
        child review the schema sees: start with orders
        child review the schema: An index is missing.
        posted: ✅ 1…An index is missing.
        ana: and?
        model sees: on main.…An index is missing.
    "#,
    );
}

#[test]
fn a_command_that_replies_to_a_child_acts_on_that_child() {
    play(
        r"
        ana: hello
        model: Hi.
        ana: /handoff purpose=first target=dev
        author: ok
        child first: On the first.
        ana: /handoff purpose=second target=dev
        author: ok
        child second: On the second.
        ana: /handoff back
        posted: Say which…/handoff back 1…/handoff back 2
        ana replies: On the first. => /handoff back
        author sees: On the first.
        author: ## Goal\nFirst.\n## Current Progress\nHalf of it.\n## Next Steps\nThe rest.
        ana replies: On the first. => /model main
        posted: child 1's, which keeps its agent
        ana replies: On the first. => /status
        posted: thinking…profile dev
        ana replies: On the second. => /stop
        posted: ⏹ 2
        child second is idle
        child first sees: Now do it
        ana: and?
        model sees: Half of it.
    ",
    );
}

#[test]
fn a_takeover_goes_on_or_back_at_a_tap() {
    play(
        "
        ana: fix the bug
        model: I am stuck.
        ana: /handoff dev
        model: I will bisect.
        ana presses: Go on
        model sees: on deep.…Go on.
        model: It was commit abc.
        -- crash
        ana presses: Back
        posted: Back with main
        ana: thanks
        model sees: on main.…It was commit abc.…yours again…thanks
        model lacks: You doubt everything
        model: Welcome.
        ana: /handoff deep
        ana: /handoff back
        model is idle
        ana: /handoff back
        posted: nobody to hand back to
        ana: still you?
        model sees: on main.
    ",
    );
}

#[test]
fn one_unknown_word_gets_the_choices_and_a_keyword_counts_only_alone() {
    play(
        "
        ana: hello
        model: Hi.
        ana: /handoff depe
        posted: Did you mean…deep
        ana: handoff: update the docs
        author: ok
        file gram_ana/work/HANDOFF.md has: # Handoff: update the docs
    ",
    );
}

#[test]
fn the_message_after_the_steer_button_steers_and_no_later_one() {
    play(
        "
        bob in team: /delegate research
        bob presses in team: Steer 1
        posted: Your next message goes to it
        cat mutters in team: lunch?
        bob mutters in team: focus on pricing
        posted: Steer queued
        bob in team: and you?
        model sees: and you?
        child research: Draft.
        child research sees: focus on pricing
        child research lacks: lunch
    ",
    );
}

#[test]
fn the_parent_concludes_unless_all_were_stopped() {
    let start = r#"
        ana: research
        model: → delegate_task {"tasks": [{"goal": "one"}, {"goal": "two"}]}
        model: Started.
        ana: /agents stop 2
    "#;
    play(&format!("{start}\nchild one: Found.\nmodel sees: That batch has ended"));
    play(&format!("{start}\nana: /agents stop 1\nmodel is idle"));
}

#[test]
fn a_person_can_name_any_route_and_a_model_only_its_backends() {
    play(
        r#"
        ana: /delegate route=hard think
        child think sees: on deep.
        ana: go
        model: → delegate_task {"goal": "x", "route": "hard"}
        model sees: There is no route
    "#,
    );
}

#[test]
fn a_model_that_is_chosen_in_a_channel_holds_in_its_new_threads() {
    play_with(
        |settings| settings.platforms.values_mut().for_each(|platform| platform.chat_options.reply_in_thread = true),
        "
        ana in slack.team: /model deep
        posted: so are new threads here
        bob in slack.team: hello
        model sees: on deep.
    ",
    );
}
