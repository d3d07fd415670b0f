//! Drafts, notifications and reactions.

use baton_bot_core::ids::MessageId;
use baton_bot_core::ports::adapter::{Checklist, ChecklistItem, ItemState, Outgoing, SendError, Streamed};
use baton_bot_tests::Place;
use serde_json::json;

use super::bench::{ANA, Bench, TEAM, THREAD};

on_every_platform! {
    a_mention_gets_a_reaction,
    only_what_should_ring_rings_and_a_draft_can_be_removed,
}

async fn a_mention_gets_a_reaction(bench: Bench) {
    let id = MessageId::new(bench.platform.mention(THREAD, "hello"));
    bench.adapter.mark_seen(&bench.place(THREAD), &id).await.unwrap();
    assert!(bench.board().call_names().last().unwrap().contains("reaction"));
}

async fn only_what_should_ring_rings_and_a_draft_can_be_removed(bench: Bench) {
    let draft = bench.adapter.send(&Outgoing { provisional: true, ..bench.draft(TEAM, "a").outgoing() }).await.unwrap();
    bench.adapter.send(&Outgoing { quiet: true, ..bench.draft(TEAM, "b").outgoing() }).await.unwrap();
    bench.send(TEAM, "c").await.unwrap();
    let silent = bench.adapter.capabilities().silent_drafts;
    assert_eq!(Vec::from_iter(bench.board().posts().iter().map(|post| post.silent)), [silent, silent, false]);
    bench.adapter.delete(&bench.place(TEAM), &draft).await.unwrap();
    assert_eq!(bench.texts(), ["b", "c"]);
}

async fn stream(
    bench: &Bench,
    place: Place,
    markdown: &str,
    earlier: Option<(&MessageId, &str)>,
) -> Result<Option<MessageId>, SendError> {
    bench.adapter.stream(&Streamed { message: bench.draft(place, markdown).outgoing(), markdown, earlier }).await
}

#[tokio::test]
async fn telegram_has_drafts_of_its_own_only_in_a_direct_chat() {
    let (bench, _) = Bench::telegram(None).await;
    assert_eq!(stream(&bench, ANA, "**So**", None).await, Ok(None));
    assert_eq!(bench.board().calls("sendmessagedraft")[0]["text"], "<b>So</b>");
    assert_eq!(stream(&bench, TEAM, "So", None).await, Err(SendError::Unsupported));
}

#[tokio::test]
async fn slack_streams_in_a_thread_pings_nobody_and_ends_with_the_rendered_answer() {
    let (mut bench, _) = Bench::slack(None).await;
    bench.start().await;
    bench.platform.mention(THREAD, "why?");
    bench.next().await;
    assert_eq!(stream(&bench, TEAM, "So", None).await, Err(SendError::Unsupported));

    let id = stream(&bench, THREAD, "So <", None).await.unwrap().unwrap();
    stream(&bench, THREAD, "So <!here>", Some((&id, "So <"))).await.unwrap();
    let post = bench.platform.expect(THREAD, "here").await;
    assert_eq!((post.text.replace('\u{200b}', ""), post.pings), ("So <!here>".into(), vec![]));
    assert_eq!(stream(&bench, THREAD, "Anew", Some((&id, "So <!here>"))).await, Err(SendError::Unsupported));
    bench.adapter.edit(&id, &bench.draft(THREAD, "**Done**").outgoing()).await.unwrap();
    assert_eq!(bench.texts(), ["Done"]);
}

#[tokio::test]
async fn a_slack_card_is_a_plan_with_its_buttons_or_else_text() {
    let (bench, _) = Bench::slack(None).await;
    let item = ChecklistItem { title: "1 dig".into(), detail: "running the tests".into(), state: ItemState::Running };
    let list = Checklist { title: "Child 1".into(), items: vec![item] };
    let (draft, buttons) = (bench.draft(TEAM, "as text"), [vec![super::interactions::steer_button()]]);
    let card = Outgoing { checklist: Some(&list), buttons: &buttons, ..draft.outgoing() };
    bench.adapter.send(&card).await.unwrap();
    bench.board().script("chat.postMessage", 200, json!({ "ok": false, "error": "invalid_blocks" }));
    bench.adapter.send(&card).await.unwrap();
    assert_eq!(bench.texts(), ["Child 1\n[in_progress] 1 dig · running the tests", "as text"]);
    assert!(bench.board().posts().iter().all(|post| post.buttons.len() == 1));
}
