use baton_bot_core::ids::AdapterId;
use baton_bot_sim::script::{play, play_with};

const LINK: &str = "
    ana: /link
    posted in ana: /link $CODE
    ana in slack.ana: /link $CODE
    posted in ana: Linked: ana on gram, ana on slack
    posted in slack.ana: Linked: ana on gram, ana on slack
";

fn linked(script: &str) {
    play(&format!("{LINK}{script}"));
}

#[test]
fn a_code_links_once_and_only_from_another_direct_chat() {
    play(
        "
        ana in team: /link
        posted: in a direct chat
        ana: /link
        posted: /link $CODE
        store lacks: $CODE
        ana: /link $CODE
        posted: from your other account
        bob: /link $CODE
        posted in bob: only one account on gram
        ana in slack.team: /link $CODE
        posted: in a direct chat
        eve in slack.eve: /link $CODE
        posted: I only talk to people I know
        ana in slack.ana: /link $CODE
        posted in slack.ana: Linked
        bob in slack.bob: /link $CODE
        posted in slack.bob: unknown, used
        bob: /link
        posted in bob: /link $CODE
        -- wait 10m
        bob in slack.bob: /link $CODE
        posted in slack.bob: over 10 minutes old
    ",
    );
}

#[test]
fn one_tap_brings_a_session_from_another_device_with_its_child_and_file() {
    linked(
        r#"
        ana: fix the login
        model: → write_file {"path": "bug.md", "content": "302"}
        model: → delegate_task {"goal": "bisect"}
        model: Started.
        ana in slack.team: /resume
        never posted: `/resume … fix the login
        ana in slack.ana: /resume
        posted in slack.ana: fix the login · 2027-01-04 08:00 UTC · gram
        ana presses in slack.ana: fix the login
        posted in slack.ana: goes on here. Children still running: 1.
        posted in ana: has moved to slack
        child bisect: It was commit 7.
        posted in slack.ana: ✅ 1…commit 7
        model sees: fix the login…commit 7
    "#,
    );
}

#[test]
fn a_linked_person_moves_with_no_code_until_they_unlink() {
    linked(
        "
        ana: plan the trip
        model: Where to?
        ana: /handoff slack
        posted in slack.ana: “plan the trip” goes on here
        ana in slack.ana: /link remove
        posted in slack.ana: unlinked
        ana: /resume
        never posted: plan the trip · … · slack
        ana in slack.ana: /handoff gram
        posted in slack.ana: It works once
    ",
    );
}

#[test]
fn orders_and_memories_hold_in_every_direct_chat_and_in_no_group() {
    linked(
        r#"
        ana in slack.ana: hello
        model: Hi.
        ana: /notes remember I take the night train
        ana: NEVER deploy on Friday
        model: → notebook {"action": "order", "text": "NEVER deploy on Friday"}
        model: Noted.
        ana in slack.ana: any news?
        model sees: other devices…NEVER deploy on Friday…night train…any news?
        model: None.
        ana in slack.ana: /new
        ana in slack.ana: /notes
        posted in slack.ana: other devices…night train
        ana in slack.ana: /delegate ship it
        child ship sees: NEVER deploy on Friday…night train
        ana in slack.team: hello
        model lacks: Friday
        model lacks: night train
        model: Hi.
        ana in slack.ana: /orders remove 1
        ana: /new
        ana: /orders
        posted in ana: no standing orders
    "#,
    );
}

#[test]
fn linking_adds_no_rights() {
    play_with(
        |settings| settings.platforms.get_mut(&AdapterId::new("slack")).unwrap().trusted = Some([].into()),
        &format!(
            r#"{LINK}
            ana: /handoff dev
            model: Ready.
            ana: /handoff slack
            ana in slack.ana: clean up
            model: → shell {{"command": "rm -r build"}}
            shell is idle
            never posted: rm -r build
        "#
        ),
    );
}

#[test]
fn work_of_a_closed_terminal_goes_on_and_reports_to_the_linked_chat() {
    linked(
        "
        ana in slack.ana: what is for lunch?
        model: Soup.
        ana: /delegate bisect
        -- gram closes
        posted in slack.ana: has closed…Children still running: 1.
        child bisect: It was commit 7.
        posted in slack.ana: ✅ 1…commit 7
        ana in slack.ana: and for dinner?
        model sees: lunch…dinner
        -- gram opens
        posted in ana: has moved to slack
    ",
    );
}

#[test]
fn an_answer_to_a_closed_terminal_goes_to_the_linked_chat_and_its_session_can_be_fetched() {
    linked(
        "
        ana: why is it slow?
        -- gram closes
        model: A missing index.
        posted in slack.ana: A missing index.
        -- wait 5m
        ana in slack.ana: /resume
        ana presses in slack.ana: why is it slow?
        -- wait 5s
        posted in slack.ana: goes on here
        ana in slack.ana: add it
        model sees: A missing index.…add it
    ",
    );
}

#[test]
fn a_code_works_after_its_terminal_has_closed_and_other_results_wait_there() {
    play(
        "
        -- gram opens
        ana: /delegate profile
        ana: /new
        ana: /delegate bisect
        ana: /handoff slack
        posted: /resume $CODE
        -- gram closes
        ana in slack.ana: /resume $CODE
        -- wait 5s
        child bisect: It was commit 7.
        posted in slack.ana: ✅ 2…commit 7
        child profile: Linking is slow.
        never posted: Linking is slow.
        -- gram opens
        posted in ana: ✅ 1…Linking is slow.
    ",
    );
}

#[test]
fn linked_accounts_have_one_board() {
    linked(
        "
        ana in team: /delegate here
        ana in slack.ana: /delegate there
        ana: /agents mine
        posted in ana: Your tasks…there…here
    ",
    );
}
