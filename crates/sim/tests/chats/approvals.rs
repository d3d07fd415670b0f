use baton_bot_core::ids::ProfileName;
use baton_bot_core::settings::Settings;
use baton_bot_sim::script::play_with;

pub fn with_a_shell(settings: &mut Settings) {
    settings.profiles.insert(ProfileName::initial(), settings.profiles[&ProfileName::new("dev")].clone());
    settings.delegation.max_spawn_depth = 2;
}

#[test]
fn a_request_shows_the_whole_command_and_waits_for_the_person_who_asked() {
    play_with(
        with_a_shell,
        r#"
        bob in team: /delegate build
        child build: → shell {"command": "make\u001b[2K && rm x"}
        posted: @bob 🔐 Child 1 (build) asks to run:…make\u{1b}[2K && rm x
        -- crash
        cat presses in team: Approve
        posted: Only the person who asked
        shell is idle
        bob presses in team: Approve
        shell: built
        child build sees: ← built
        bob in team: /approve 1
        posted: has been answered
    "#,
    );
}

#[test]
fn several_wait_at_once_and_each_holds_up_only_its_own() {
    play_with(
        with_a_shell,
        r#"
        ana: /delegate lead
        child lead: → delegate_task {"goal": "below"}
        child below: → shell {"command": "first"}
        posted: Child 1.1
        ana: run something
        model: → shell {"command": "second"}
        ana: /approve
        posted: Several are waiting…1 first…2 second
        ana: /deny 2
        model sees: the person denied it
        -- wait 24h
        edited: Request 1 has expired
        child below sees: nobody approved it in time
        child below: → shell {"command": "third"}
        ana: /agents stop 1
        ana: /approve
        posted: No request is waiting
    "#,
    );
}

#[test]
fn reads_run_side_by_side_and_nothing_overtakes_a_write() {
    let slow_reads = |settings: &mut Settings| {
        with_a_shell(settings);
        let tools = &mut settings.profiles.get_mut(&ProfileName::initial()).unwrap().tools;
        tools.push(baton_bot_core::ports::tools::ToolSpec {
            name: "fetch".into(),
            read_only: true,
            ..Default::default()
        });
    };
    play_with(
        slow_reads,
        r#"
        ana: go
        model: → fetch {"n": 1} → fetch {"n": 2} → write_file {"path": "a", "content": "new"} → read_file {"path": "a"}
        -- crash
        shell sees: "n":2
        shell: second
        file gram_ana/work/a lacks: new
        shell: first
        model sees: ← first\n← second\n← written\n← new
    "#,
    );
}

#[test]
fn one_approval_covers_the_rest_of_its_task_and_no_other() {
    play_with(
        with_a_shell,
        r#"
        bob in team: /delegate fix
        child fix: → shell {"command": "grep typo"}
        posted: asks to run:…grep typo
        bob presses in team: Allow for this task
        edited: Approved for the rest of its task by bob…grep typo
        shell: found
        -- crash
        child fix: → shell {"command": "sed typo"}
        shell: mended
        silence
        child fix: → delegate_task {"goal": "below"}
        child below: → shell {"command": "nested"}
        posted: Child 1.1…nested
        bob presses in team: Deny
        child below: No.
        child fix: Mended.
        bob in team: /agents log 1
        posted: grep typo…sed typo
        bob in team: /agents steer 1 --reopen once more
        child fix: → shell {"command": "again"}
        posted: asks to run:…again
        shell is idle
        bob in team: run something
        model: → shell {"command": "own"}
        bob in team: /approve 4 task
        posted: That request is no task's
    "#,
    );
}

#[test]
fn an_approval_for_the_task_covers_its_check() {
    play_with(
        with_a_shell,
        r#"
        bob: /delegate check="make test" fix
        child fix: → shell {"command": "sed typo"}
        bob: /approve task
        shell: mended
        child fix: Mended.
        never posted: Its check. One approval
        -- wait 10s
        shown: check: make test
    "#,
    );
}

#[test]
fn a_childs_request_waits_a_day_with_one_reminder_and_holds_no_slot() {
    let one_at_a_time = |settings: &mut Settings| {
        with_a_shell(settings);
        settings.delegation.max_concurrent_children = 1;
    };
    play_with(
        one_at_a_time,
        r#"
        bob in team: /delegate first
        bob in team: /delegate second
        child second is idle
        child first: → shell {"command": "make"}
        posted: asks to run:…within 24 h
        child second: Done meanwhile.
        posted: Done meanwhile.
        -- wait 11h
        silence
        -- down 2h
        posted in team: @bob ⏰ Request 1 still waits…make
        -- wait 10h
        silence
        ana in team: /approve
        edited: Approved by ana…make
        silence
        shell sees: make
    "#,
    );
}

#[test]
fn a_request_that_was_posted_in_a_thread_is_edited_there() {
    play_with(
        with_a_shell,
        r#"
        bob in team: hello
        model: Hi.
        bob opens-thread in team/1: Hi. => build it
        model: → shell {"command": "make"}
        posted in team/1: asks to run
        bob in team: /deny
        edited: Denied by bob…make
    "#,
    );
}
