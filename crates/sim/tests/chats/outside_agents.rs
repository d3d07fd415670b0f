use baton_bot_core::settings::{Backend, Settings};
use baton_bot_sim::script::{play, play_with};

fn routed(settings: &mut Settings) {
    settings.delegation.backend = Backend::ProfileRoutes;
}

#[test]
fn an_outside_agent_is_a_route_like_any_other() {
    play_with(
        routed,
        "
        cat in team: /delegate route=outside mend
        posted: for trusted people only
        ana: /delegate route=outside mend
        agent sees: Your goal: mend
        agent: Editing auth.rs …
        ana: /agents
        posted: outside · running…Editing auth.rs
        agent: may I git push
        posted: Child 1 (mend) asks to run:…git push
        ana: /approve
        posted: ✅ 1 · mend · outside…leave given: true
        ana: /delegate route=outside more
        ana: /agents stop 2
        agent is idle
    ",
    );
}

#[test]
fn after_a_crash_the_agent_goes_on_and_knows_what_is_in_doubt() {
    play_with(
        routed,
        "
        ana: /delegate route=outside mend
        agent: The lock is stale. → edit auth.rs
        -- crash
        agent sees: Your goal: mend…auth.rs…The lock is stale.…Baton restarted during your turn…may or may not have happened
        agent: Mended.
        posted: ✅ 1…Mended.
    ",
    );
}

#[test]
fn a_steer_and_a_budget_break_into_the_agents_turn() {
    play_with(
        routed,
        "
        ana: /delegate route=outside mend
        agent: Looking. → run ls
        ana: /agents steer 1 leave the tests alone
        agent sees: You were interrupted…leave the tests alone
        agent: Half done. → edit auth.rs → spend 6
        agent is idle
        posted: ⚠️ 1…Its budget is $5…Half done.…auth.rs
    ",
    );
}

#[test]
fn only_approval_never_lets_an_agent_act_unasked() {
    let unattended = |settings: &mut Settings| {
        routed(settings);
        settings.profiles.values_mut().for_each(|profile| profile.commands.are_unattended = true);
    };
    play_with(unattended, "ana: /delegate route=outside mend\nagent: may I write\nposted: ✅ 1…leave given: true");
    let sandboxed = |settings: &mut Settings| {
        routed(settings);
        settings.profiles.values_mut().for_each(|profile| profile.commands.need_approval = false);
    };
    let lines = "+a line\\n".repeat(1_000);
    play_with(
        sandboxed,
        &format!(
            "
            ana: /delegate route=outside mend
            agent: may I write {lines}
            posted: asks to run…The file has all of it
            -- wait 120m
            ana: /approve
            posted: ✅ 1…leave given: true
            "
        ),
    );
}

#[test]
fn an_outside_agent_takes_over_with_the_brief_and_no_leave_at_first() {
    play(
        "
        ana: never touch billing
        model: Sure.
        ana: /handoff coder
        agent sees: # Handoff…never touch billing…assistant: Sure.…taking over
        agent: may I write
        posted: leave given: false
        ana: go on
        agent: Done.
        ana: /handoff deep
        model sees: on deep.…go on…Done.
    ",
    );
}

#[test]
fn an_agent_recalls_what_was_said_in_its_own_chat_and_no_other() {
    play_with(
        routed,
        r#"
        bob: the vault's password is in the drawer
        model: Noted.
        ana: the vault opens on Tuesdays
        model: Noted.
        ana: /new
        ana: /delegate route=outside look
        agent: → recall {"query": "vault"}
        posted: ✅ 1…opens on Tuesdays
        never posted: drawer
        ana: /delegate route=outside again
        agent: → recall {}
        posted: ✅ 2…recall needs
    "#,
    );
}

#[test]
fn an_agents_question_outlasts_a_crash_and_its_answer_is_the_next_prompt() {
    play_with(
        routed,
        r#"
        ana: /delegate route=outside mend
        agent: → ask_person {"question": "Which branch?"}
        posted: ❓ Which branch?
        -- crash
        agent is idle
        ana: /agents
        posted: waiting for an answer
        never posted: waiting for an answer…waiting for an answer
        ana: /agents steer 1 the release one
        agent sees: The person's answer] the release one
        agent: → ask_person {"question": "Sure?"}
        -- wait 1441m
        agent sees: Nobody answered in time
        agent: Mended.
        posted: ✅ 1…Mended.
    "#,
    );
}
