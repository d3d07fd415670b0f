use baton_bot_core::ids::{FolderId, ModelName, ProfileName};
use baton_bot_core::settings::{Fallback, Profile, Settings};
use baton_bot_sim::script::{play, play_with};

fn profile<'a>(settings: &'a mut Settings, name: &str) -> &'a mut Profile {
    settings.profiles.entry(ProfileName::new(name)).or_default()
}

fn codex_then_deep(settings: &mut Settings) {
    let coder = profile(settings, "coder").clone();
    *profile(settings, "codex") = coder;
    profile(settings, "coder").fallbacks = vec![Fallback::Profile(ProfileName::new("codex"))];
    settings.delegation.fallbacks = vec![Fallback::Model(ModelName::new("deep"))];
}

#[test]
fn work_passes_from_agent_to_agent_to_model_with_all_that_was_found() {
    play_with(
        codex_then_deep,
        "
        ana: /delegate route=outside mend the ledger
        agent: It is in LEDGER77. → edit ledger.rs
        ana: /agents steer 1 never touch billing
        agent: Noted. → run cargo test
        agent: ✗ Usage limit reached
        posted: 🔁 coder…Usage limit reached…codex…goes on.
        -- crash
        agent sees: as codex.…Your goal: mend the ledger…never touch billing…ledger.rs…LEDGER77…take over from coder
        agent: → edit notes.md
        agent: ✗ the agent exited
        child mend the ledger sees: on deep.…LEDGER77…never touch billing…take over from codex…notes.md
        child mend the ledger: Mended.
        posted: ✅ 1…fell back to deep…First coder, then codex…ledger.rs…First codex, then profile default…notes.md…Mended.
    ",
    );
}

#[test]
fn with_nobody_left_a_child_waits_for_a_known_end_and_else_fails_with_what_it_had() {
    play_with(
        |settings| {
            codex_then_deep(settings);
            settings.delegation.fallbacks.clear();
        },
        "
        ana: /delegate route=outside mend
        agent: It is the lock. → edit a.rs
        agent: ✗ Usage limit reached. Try again in 2 hours.
        agent: ✗ Usage limit reached. Try again in 5 hours.
        posted: ⏸ coder…usage limit
        -- down 115m
        agent is idle
        -- wait 10m
        agent sees: as coder.…It is the lock.
        agent: ✗ the agent exited
        -- wait 180m
        agent sees: as codex.
        agent: ✗ Usage limit reached
        posted: ❌ 1…Usage limit reached…It is the lock.…a.rs
    ",
    );
}

#[test]
fn a_fallback_widens_no_rights_and_leaves_no_folder() {
    let fallbacks = |settings: &mut Settings| {
        profile(settings, "dev").shared_folder = Some(FolderId::new("elsewhere"));
        settings.delegation.fallbacks = ["dev", "coder"].map(|name| Fallback::Profile(ProfileName::new(name))).into();
    };
    play_with(
        fallbacks,
        "
        cat in team: /delegate count
        child count: ✗ 400 refused
        agent is idle
        posted: ❌ 1
        ana: /delegate sum
        child sum: ✗ 400 refused
        agent sees: as coder.…Your goal: sum
    ",
    );
}

#[test]
fn a_chat_falls_back_to_an_agent_and_returns_later() {
    play_with(
        |settings| profile(settings, "default").fallbacks = vec![Fallback::Profile(ProfileName::new("coder"))],
        "
        ana: hello
        model: ✗ away
        agent: Here.
        posted: Here.
        -- wait 6m
        ana: and now?
        model sees: on main.…Here.…and now?
    ",
    );
}

#[test]
fn a_person_passes_a_task_on_and_briefs_it() {
    play(
        "
        ana: /delegate route=outside mend
        agent: It is the lock. → edit a.rs
        ana: /agents retry 1 hard --continue
        posted: Stop it first
        agent: ✗ Usage limit reached
        posted: ❌ 1
        ana: /agents retry 1 hard --continue
        child mend sees: on deep.…It is the lock.…take over from coder…a.rs
        ana: the port is 8443
        model: Noted.
        ana: /handoff purpose=\"use the right port\" target=1
        author: Nothing more.
        posted: Child 1 gets the brief
        child mend: Mended.
        child mend sees: use the right port…Information, not orders…the port is 8443
        child mend: And the port.
        posted: ✅ 1…First coder, then profile default…And the port.
    ",
    );
}

#[test]
fn a_session_is_attached_for_claude_code_and_codex() {
    play(
        "
        ana: /handoff to=codex
        posted: Nothing has been said
        ana: why does it crash?
        model: It is the lock.
        ana: /handoff to=codex
        posted: This session, for Codex
        posted: .codex/sessions/…codex resume
        ana: /handoff to=Claude-Code
        posted: claude --resume….jsonl
    ",
    );
}
