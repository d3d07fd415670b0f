//! A child's change is committed, and can be read.

use baton_bot_core::settings::Settings;
use baton_bot_sim::script::play_with;

pub fn isolated(settings: &mut Settings) {
    settings.delegation.worktree_isolation = true;
}

#[test]
fn a_stopped_childs_work_is_committed_and_what_stays_out_is_named() {
    play_with(
        isolated,
        r#"
        file gram_ana/work/.git: main
        ana: /delegate fix
        child fix: → write_file {"path": "a.rs", "content": "new"} → write_file {"path": ".env", "content": "K=1"}
        ana: /agents diff 1
        posted: 1 has no change yet
        ana: /agents stop 1
        posted: ⏹ 1…Branch baton/1-…1 changed (commit…Not committed, being shaped like a secret: .env
        ana: /agents diff 1
        posted: 1 changed…+++ a.rs\n+new
    "#,
    );
}

#[test]
fn work_passes_through_a_task_that_changes_nothing_and_the_parent_reads_it() {
    play_with(
        isolated,
        r#"
        file gram_ana/work/.git: main
        ana: go
        model: → delegate_task {"tasks": [{"goal": "write"}, {"goal": "review", "after": [1]}, {"goal": "mend", "after": [2]}]}
        model: Started.
        child write: → write_file {"path": "a.rs", "content": "WORK"}
        child write: Written.
        child review sees: merged into your branch, and changed: the files of
        child review: Fine.
        child mend sees: merged into your branch, and changed: the files of
        child mend: Nothing to mend.
        model: → delegate_task {"action": "diff", "id": "1"}
        model sees: +++ a.rs…+WORK
        model: Good.
        ana: /handoff purpose="go on"
        author: ✗ down
        file gram_ana/work/HANDOFF.md has: child 1, route default, done: write · branch baton/1-… · Written.
    "#,
    );
}
