//! How many commits things take.

use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play};

async fn commits(chat: &mut Chat, script: &str) -> u64 {
    let so_far = |chat: &Chat| {
        let totals = chat.runtime.as_ref().unwrap().health().totals;
        totals.into_iter().find(|(name, ..)| *name == "commits").unwrap().2
    };
    let before = so_far(chat);
    chat.play(script).await;
    so_far(chat) - before
}

#[test]
fn a_first_turn_takes_no_more_commits_than_a_later_one() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        for _turn in 0..2 {
            assert_eq!(commits(&mut chat, "ana: hello\nmodel: Hi.\nposted: Hi.").await, 7);
        }
    });
}

#[test]
fn a_letter_that_is_answered_at_once_takes_no_commit_to_be_ticked_off() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: Hi.\nposted: Hi.").await;
        // The place asks, the session answers, the place posts and records that, and the session lets go.
        assert_eq!(commits(&mut chat, "ana: /status\nposted: main").await, 5);
    });
}

#[test]
fn a_slow_disk_holds_up_no_command_and_its_files_are_still_read() {
    play(
        "
        file gram_ana/SOUL.md: Be kind.
        -- the disk takes 20s
        ana: hello
        ana: /status
        posted: main
        model is idle
        -- crash
        -- wait 20s
        model sees: Be kind.
    ",
    );
}
