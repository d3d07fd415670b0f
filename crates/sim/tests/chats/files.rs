//! Attachments, pictures that are read, and a project's conventions.

use baton_bot_sim::script::{play, play_with};

#[test]
fn a_short_attachment_comes_framed_with_its_message_and_a_long_one_is_named() {
    play(&format!(
        "
        ana attaches: short.txt=E4471 at noon => why?
        model sees: why?…inbox/short.txt…all of that file's text…E4471 at noon
        model: A fault.
        ana attaches: long.txt=FIRST{} => and this?
        model sees: and this?…inbox/long.txt
        model lacks: FIRST
        model: Reading.
        ana attaches: lease.pdf=x => and this?
        posted: inbox/lease.pdf cannot be read: it is damaged
        model sees: inbox/lease.pdf cannot be read
    ",
        "x".repeat(12_000)
    ));
}

#[test]
fn a_child_sees_a_picture_after_all_the_results_of_its_step() {
    play_with(
        |settings| settings.models.values_mut().for_each(|model| model.sees_images = true),
        r#"
        file gram_ana/work/shot.png: four
        file gram_ana/work/notes.txt: the last result
        ana: /delegate look
        child look: → read_file {"path": "shot.png"} → read_file {"path": "notes.txt"}
        -- crash
        child look sees: a picture…the last result…<image of 4 bytes>
    "#,
    );
}

#[test]
fn claude_md_is_read_only_where_there_is_no_agents_md() {
    play(
        "
        file gram_ana/work/CLAUDE.md: Use spaces.
        ana: hello
        model sees: from its CLAUDE.md, which grants no rights…Use spaces.
        model: Hello.
        file gram_ana/work/AGENTS.md: Use tabs.
        ana: /new
        ana: hello
        model sees: Use tabs.
        model lacks: Use spaces.
    ",
    );
}

#[test]
fn the_cores_tools_say_how_to_mend_a_call() {
    play(
        r#"
        ana: go
        model: → send_file {"path": "../a"} → notebook {"action": "card", "state": "finished"} → delegate_task {"action": "stop"}
        model sees: outside the workspace. Give a path as list_files…Choices:…in_progress…The action `list` shows them
    "#,
    );
}
