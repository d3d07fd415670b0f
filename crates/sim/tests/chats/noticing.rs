//! What makes people notice: reactions, a phone that rings once, and results that find them.

use std::time::Duration;

use baton_bot_core::ids::{AdapterId, ChatId, MessageId};
use baton_bot_core::settings::ChatOptions;
use baton_bot_runtime::Runtime;
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play};

#[test]
fn a_streamed_answer_rings_once_and_its_draft_goes() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.stage.platforms[0].state().silent_drafts = true;
        let long = "word ".repeat(500);
        chat.play("ana: why?\nmodel: Let me l …\nshown: Let me\nmodel: Let me look. → list_files {}").await;
        chat.play(&format!("model: Becau …\nshown: Becau\nmodel: Because. {long}END\nposted: END")).await;
        let shown = chat.posts().into_iter().filter(|post| !post.text.is_empty());
        let shown = Vec::from_iter(shown.map(|post| (post.text[..4].to_owned(), post.rang)));
        assert_eq!(shown, [("Let ".into(), false), ("Beca".into(), true), ("word".into(), false)]);
    });
}

#[test]
fn a_finished_answer_does_not_wait_for_the_budget_of_edits() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: hello\nmodel: The sk …\nshown: The sk").await;
        chat.stage.platforms[0].state().is_out_of_edits = true;
        chat.play("model: y is …\nmodel: The sky is blue.\nposted: The sky is blue.").await;
        assert_eq!(Vec::from_iter(chat.posts().into_iter().map(|post| post.text)), ["", "The sky is blue."]);
    });
}

#[test]
fn replicas_count_each_other_and_forget_one_that_has_gone() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.stage.platforms[0].state().shares_limits = true;
        chat.restart(Duration::ZERO).await;
        let mut second = Some(Runtime::start(chat.stage.parts("second", 9)));
        for expected in [2, 1] {
            chat.play("-- wait 3m").await;
            assert_eq!(chat.stage.platforms[0].state().replica_counts.last(), Some(&expected));
            second.take();
        }
    });
}

#[test]
fn only_a_mention_by_someone_who_is_let_in_gets_a_reaction_and_only_one() {
    on_virtual_time(async {
        let mut chat = Chat::start(|settings| {
            let options = ChatOptions { reply_in_thread: true, ..ChatOptions::default() };
            settings.platforms.get_mut(&AdapterId::new("slack")).unwrap().chats =
                [(ChatId::new("team"), options)].into();
        })
        .await;
        chat.play("bob mutters in slack.team: lunch?\neve in slack.team2: hi\nbob in slack.team: why?").await;
        assert_eq!(chat.stage.platform(&AdapterId::new("slack")).state().seen, [MessageId::new("3")]);
    });
}

#[test]
fn a_result_that_its_group_refuses_goes_to_the_person_who_asked() {
    play(
        "
        bob in team: /delegate dig
        -- the platform fails: blocked
        child dig: Dug.
        posted in bob: I cannot write where you asked…Dug.
    ",
    );
}

#[test]
fn the_steer_button_asks_its_presser_for_a_reply() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("bob in team: /delegate dig\nbob presses in team: Steer 1\nposted: @bob What should 1 do?").await;
        assert!(chat.posts().last().unwrap().wants_reply);
    });
}
