//! Work passes to a colleague.

use baton_bot_sim::script::{play, play_with};

use crate::approvals::with_a_shell;

#[test]
fn nothing_changes_until_the_colleague_takes_it_and_then_all_is_theirs() {
    play_with(
        with_a_shell,
        r#"
        ana in team: /delegate migrate
        child migrate: → shell {"command": "first"}
        ana in team: /approve task
        shell: done
        ana in team: /agents give 1 @bob I am off at five
        posted in team: @bob 🤝 ana offers you a task. “I am off at five”…migrate
        -- crash
        bob in team: /agents steer 1 too early
        posted: Only the person who asked
        cat presses in team: Take
        posted: That is not offered to you
        bob: /agents mine
        posted in bob: Waiting for you…offered to bob…I am off at five
        bob presses: Take: migrate
        posted in team: @ana bob has 1 migrate now
        edited: bob took 1 migrate from ana
        child migrate: → shell {"command": "second"}
        posted in team: @bob 🔐…second
        bob in team: /deny
        child migrate sees: You now work for bob
        child migrate: → ask_person {"question": "Which day?"}
        posted in team: @bob Child 1:…Which day?
        bob in team: /agents steer 1 Monday
        child migrate: Migrated.
        posted in team: @bob ✅ 1…Migrated.
        cat in team: /agents show 1
        posted: bob · …ana had it until 2027-01-04
    "#,
    );
}

#[test]
fn a_taken_task_has_its_new_owners_rights_and_waiting_requests() {
    play_with(
        with_a_shell,
        r#"
        cat in team: /status
        bob in team: /delegate build
        child build: → shell {"command": "make"}
        bob in team: /agents give 1 cat
        cat in team: /agents take 1
        posted in team: @cat ⏰ Request 1 still waits…make
        bob in team: /approve
        posted: Only the person who asked
        cat in team: /approve
        shell is idle
        child build lacks: tool shell
        bob in team: /delegate route=outside code
        bob in team: /agents give 2 cat
        posted: 2 cannot run with the rights of cat
    "#,
    );
}

#[test]
fn a_run_takes_its_schedule_along() {
    play(
        "
        ana in team: /schedule every 1h watch
        ana in team: /schedule run 1
        ana in team: /agents give 1 bob
        bob presses in team: Take
        child watch: Calm.
        -- wait 61m
        child watch: Stormy.
        posted in team: @bob ✅ 2…Stormy.
    ",
    );
}

#[test]
fn an_offer_is_declined_or_lapses_with_a_word_to_the_giver() {
    play(
        "
        cat in team: /delegate chore
        cat in team: /agents give 1 bob
        bob presses in team: Decline
        posted in team: @cat bob declined the offer of 1 chore
        bob in team: /agents take 1
        posted: That task is not offered to you
        cat in team: /agents give 1 bob please
        ana in team: /approve
        posted: No request is waiting
        -- down 25h
        posted in team: @cat Nobody took the offer of 1 chore
        bob in team: /approve 2
        posted: has been answered, withdrawn or has expired
        bob: /agents mine
        posted in bob: Nothing waits
        child chore: Done.
        posted in team: @cat ✅ 1
    ",
    );
}

#[test]
fn an_unknown_person_or_one_who_is_not_let_in_is_refused_and_an_admin_needs_no_offer() {
    play(
        "
        cat in team: /status
        bob in team2: /delegate chore
        bob in team2: /agents give 1 zed
        posted: I do not know “zed”
        bob in team2: /agents give 1 cat
        posted: cat is not let in
        bob in team2: /agents give 1 slack:ana
        posted: I cannot reach ana in this chat
        bob: /delegate private
        bob: /agents give 1 ana
        posted in bob: What is in a direct chat is yours alone
        ana in team2: /agents take 1
        posted in team2: @bob 🤝 ana took 1 chore
        cat in team: /delegate more
        bob in team: /agents give 1 ana
        posted: Only the person who asked
        ana in team: /agents give 1 bob
        posted: @bob 🤝 ana offers you a task
    ",
    );
}

#[test]
fn a_handoff_to_a_person_offers_a_brief_and_all_unfinished_tasks() {
    play(
        r#"
        cat in team: we keep the old API
        model: Agreed.
        cat in team: /delegate finished
        child finished: Done.
        cat in team: /delegate deploy
        child deploy: → ask_person {"question": "Which region?"}
        cat in team: /delegate test
        ana in team: /delegate not hers
        cat in team/7: /delegate threaded
        cat in team: /handoff to=@bob finish the release
        author: ## Goal\nRelease.\n## Current Progress\nHalf of it is out.\n## What Worked\nCanaries.\n## What Didn't Work\nHaste.\n## Next Steps\nPick a region.\n## Quotes
        posted in team: A brief for bob…Where it stands…Half of it is out.…What comes next…Pick a region.…[file HANDOFF.md]…we keep the old API
        posted in team: @bob 🤝 cat offers you the work in that brief. “finish the release”…2 deploy…waiting for an answer…3 test
        posted in team/7: @bob 🤝 cat offers you a task…threaded
        never posted: offers you…not hers
        bob in team: /agents take 3
        posted in team: bob has 2 deploy, 3 test now…/resume $CODE
        posted in team: @bob Child 2:…Still open: Which region?
        ana: /resume $CODE
        posted in ana: That code is unknown
        bob: /resume $CODE
        model sees: [HANDOFF]…we keep the old API
    "#,
    );
}

#[test]
fn the_task_of_someone_who_is_shut_out_stands_still_until_an_admin_takes_it() {
    play(
        "
        cat in team: /delegate kept
        cat in team: /delegate lost
        ana in team: /users revoke cat
        -- wait 20s
        child kept is idle
        posted in team: @ana 🤝 cat is no longer let in…kept…waiting for a new owner
        -- crash
        ana: /agents mine
        posted in ana: Waiting for you · 2…offered to the admins
        bob in team: /agents take 1
        posted: That is not offered to you
        ana in team: /agents take 1
        child kept: Saved.
        posted in team: @ana ✅ 1…Saved.
        child lost is idle
        -- wait 25h
        posted in team: ⏹ 2…no longer let in
    ",
    );
}

#[test]
fn a_task_goes_on_when_its_owner_is_let_in_again() {
    play(
        "
        cat in team: /delegate work
        ana in team: /users revoke cat
        -- wait 20s
        ana in team: /users restore cat
        -- wait 2m
        edited: no longer needs a new owner
        child work: Done.
        posted in team: @cat ✅ 1
    ",
    );
}

#[test]
fn an_offer_goes_with_its_session() {
    play(
        "
        ana in team: /delegate travel
        ana in team: /agents give 1 bob
        ana in team: /handoff to=slack
        posted: /resume $CODE
        ana in slack.ana: /resume $CODE
        edited: This offer is withdrawn
        bob: /agents mine
        posted in bob: Nothing waits
        ana in team: /delegate erase
        ana in team: /agents give 2 bob zebra
        ana in team: /forget
        ana in team: /approve
        -- wait 5s
        store lacks: zebra
    ",
    );
}
