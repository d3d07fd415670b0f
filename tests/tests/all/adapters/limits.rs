//! Slack limits each method for the whole workspace.

use baton_bot_core::ports::adapter::{Outgoing, SendError};
use baton_bot_tests::{Place, Platform};

use super::bench::{ANA, Bench, skip};

#[tokio::test]
async fn drafts_leave_edits_for_finished_answers() {
    let (bench, _) = Bench::slack(None).await;
    let (id, draft) = (bench.send(ANA, "a").await.unwrap(), bench.draft(ANA, "b"));
    let mut last = Ok(());
    for _ in 0..100 {
        last = bench.adapter.edit(&id, &Outgoing { provisional: true, ..draft.outgoing() }).await;
    }
    assert!(matches!(last, Err(SendError::OverBudget(_))), "{last:?}");
    for _ in 0..15 {
        bench.adapter.edit(&id, &draft.outgoing()).await.unwrap();
    }
}

#[tokio::test]
async fn catching_up_begins_with_the_latest_place_and_leaves_reads_for_questions() {
    let (mut bench, slack) = Bench::slack(None).await;
    bench.intake.get().bookmarks = (100..300).map(|number| (format!("C{number}"), format!("{number}.0"))).collect();
    bench.start().await;
    assert_eq!(bench.board().call("conversations.history", 0).await["channel"], "C299");
    for _ in 0..8 {
        skip(3).await;
    }
    slack.say(Place::group(100, 1), "a question");
    bench.next().await;
    let reads = bench.board().calls("conversations.history");
    assert!(reads.len() < 35 && reads.iter().any(|read| read["channel"] == "C100"), "{}", reads.len());
}

#[tokio::test]
async fn a_socket_that_slack_replaces_reads_nothing_again() {
    let (mut bench, slack) = Bench::slack(None).await;
    bench.start().await;
    slack.say(ANA, "before");
    bench.next().await;
    bench.all_acknowledged().await;
    slack.say_farewell("refresh_requested");
    bench.board().call("apps.connections.open", 1).await;
    slack.say(ANA, "after");
    bench.next().await;
    assert_eq!(bench.board().calls("conversations.history").len(), 0);
}
