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
fn a_turn_and_a_command_each_take_a_few_commits() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        let first_turn = commits(&mut chat, "ana: hello\nmodel: Hi.\nposted: Hi.").await;
        let later_turn = commits(&mut chat, "ana: hello\nmodel: Hi.\nposted: Hi.").await;
        let command = commits(&mut chat, "ana: /status\nposted: main").await;
        assert_eq!([first_turn, later_turn, command], [8, 8, 5]);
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
