use baton_bot_sim::script::play;

#[test]
fn a_steer_comes_by_command_by_the_parent_or_by_reply() {
    play(
        r#"
        ana: /delegate research
        ana: /delegate other
        ana: /agents steer 1 look at pricing
        posted: Steer queued
        ana: tell it about taxes
        model: → delegate_task {"action": "steer", "id": "1", "message": "and taxes"} → delegate_task {"action": "list"}
        model sees: Steer queued…research
        ana presses: Steer 1
        ana replies: What should 1 do => and shipping
        -- crash
        child research: An answer that has read none of them.
        child research sees: from the person] look at pricing…that started you] and taxes…and shipping
        never posted: none of them
        child other: → read_file {"path": "a"}
        child other lacks: pricing
    "#,
    );
}

#[test]
fn a_steer_that_is_never_read_is_reported() {
    play(
        "
        ana: /delegate quick
        ana: /agents steer 1 in vain
        child quick: ✗ 400
        posted: ❌ 1…1 steer did not land.
        ana: /agents steer 1 too late
        posted: did not land: 1 has finished
        ana: /agents steer 44 nobody
        posted: There is no child 44
    ",
    );
}

#[test]
fn stop_ends_one_child_with_what_it_had() {
    play(
        r#"
        ana: go
        model: → delegate_task {"tasks": [{"goal": "one"}, {"goal": "two"}]}
        model: Started.
        child one: Half of it is cached. → write_file {"path": "notes.md", "content": "x"}
        ana: /agents log 1
        posted: → write_file…← written
        ana presses: Stop 1
        posted: ⏹ 1 · one…ana stopped it.…Half of it is cached.…Files changed: notes.md
        -- crash
        child one is idle
        child two: Done.
        model sees: stopped: one…That batch has ended
    "#,
    );
}

#[test]
fn only_the_requester_or_an_admin_directs_a_child() {
    play(
        "
        bob in team: /delegate mine
        cat in team: /agents stop 1
        posted: Only the person who asked for 1, or an admin
        cat in team: /agents steer 1 do my thing
        posted: Only the person who asked
        cat in team: /agents stop all
        posted: No child that you may stop
        ana in team: /agents stop all
        posted: @bob ⏹ 1
    ",
    );
}

#[test]
fn a_finished_child_can_be_continued_or_run_again() {
    play(
        "
        ana: /delegation model_map --now
        ana: /delegate count
        child count: Seven.
        ana replies: Seven. => and without tests?
        child count sees: Seven.…follow-up…and without tests?
        child count: Five.
        posted: ✅ 1…Five.
        ana: /agents steer 1 --reopen list them
        child count: a to e
        posted: ✅ 1…a to e
        ana: /agents retry 1 hard
        child count sees: on deep.
        child count lacks: Seven.
        child count: Eight.
        posted: ✅ 2 · count · hard…Eight.
    ",
    );
}

#[test]
fn a_child_can_ask_the_person() {
    play(
        r#"
        bob in team: /delegate deploy
        child deploy: → ask_person {"question": "Which region?"}
        posted in team: @bob Child 1:…Which region?
        -- crash
        bob replies in team: Which region? => Frankfurt
        child deploy sees: [The person's answer] Frankfurt
        child deploy: → ask_person {"question": "Which day?"}
        -- wait 12h
        posted in team: @bob Child 1:…Still open: Which day?
        -- wait 12h
        child deploy sees: Nobody answered in time
    "#,
    );
}
