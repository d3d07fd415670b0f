use std::sync::Arc;

use baton_bot_core::ids::MessageId;
use baton_bot_core::ports::adapter::{Attachment, File, Outgoing, REPEAT_MARK, SendError};
use baton_bot_slack::{Delivery, Options};
use baton_bot_tests::slack::{BOT, BOT_TOKEN};
use baton_bot_tests::{Platform, Slack};
use serde_json::json;

use super::bench::{ANA, Bench, TEAM, THREAD, WRONG_TOKEN, slack_options};

async fn started() -> (Bench, Slack) {
    let (mut bench, slack) = Bench::slack(None).await;
    bench.start().await;
    (bench, slack)
}

fn refuse(bench: &Bench, method: &str, code: &str) {
    bench.board().script(method, 200, json!({ "ok": false, "error": code }));
}

#[tokio::test]
async fn text_is_read_as_it_was_typed_and_names_are_asked_once() {
    let (mut bench, slack) = started().await;
    let text = "<@U2> <#C9|dev> <#C8|> <!here> <https://a.example?a=1&amp;b> <http://HANDOFF.md|HANDOFF.md> <https://b.example|docs> &amp;lt;";
    for _ in 0..2 {
        slack.write(TEAM, json!({ "text": text }));
        let typed = "@User2 #dev #team @here https://a.example?a=1&b HANDOFF.md docs (https://b.example) &lt;";
        assert_eq!(bench.next_said().await.text, typed);
    }
    assert_eq!(bench.board().calls("users.info").len(), 2);
}

#[tokio::test]
async fn bots_notices_and_a_mention_raised_again_start_nothing() {
    let (mut bench, slack) = started().await;
    slack.write(TEAM, json!({ "text": "beep", "bot_id": "B2" }));
    slack.write(TEAM, json!({ "text": "joined", "subtype": "channel_join" }));
    slack.write(TEAM, json!({ "subtype": "message_changed", "message": { "text": "a preview" } }));
    slack.write(TEAM, json!({ "type": "app_mention", "text": "edited", "edited": { "ts": "1" } }));
    slack.write(ANA, json!({ "text": "archived the channel", "user": "USLACK" }));
    slack.say(TEAM, "a person");
    assert_eq!(bench.next_said().await.text, "a person");
    bench.all_acknowledged().await;
}

#[tokio::test]
async fn a_shared_message_brings_its_words_and_files() {
    let (mut bench, slack) = started().await;
    let shared = json!([{ "is_share": true, "ts": "1.2", "author_id": BOT, "author_name": "Baton", "text": "!new" }]);
    slack.write(ANA, json!({ "text": "", "attachments": shared }));
    let said = bench.next_said().await;
    assert_eq!((&*said.text, &*said.shared[0].text, said.shared[0].ours), ("", "!new", true));

    let shared = json!([{ "is_share": true, "author_id": "U2", "files": [slack.file("plan.md", b"the plan")] }]);
    slack.write(ANA, json!({ "text": "read this", "attachments": shared }));
    let mut said = bench.next_said().await;
    assert_eq!((&*said.text, &*said.shared[0].author), ("read this", "User2"));
    let file = said.shared[0].attachments.remove(0);
    assert_eq!(bench.adapter.download(&file, 100).await.unwrap(), b"the plan");
}

#[tokio::test]
async fn a_link_to_a_message_brings_what_slack_unfurls_afterwards() {
    let (mut bench, slack) = Bench::slack(None).await;
    let text = format!("<@{BOT}> why? <https://team.slack.com/archives/C2/p1>");
    let message = slack.write(THREAD, json!({ "text": text }));
    slack.repeat();
    let unfurl = json!({ "is_msg_unfurl": true, "author_name": "Pager", "text": "Disk full" });
    slack.change(message["ts"].as_str().unwrap(), json!({ "attachments": [unfurl] }));
    bench.start().await;
    assert_eq!(bench.next_said().await.shared[0].text, "Disk full");
    bench.all_acknowledged().await;
    assert_eq!((bench.intake.get().events.len(), bench.board().calls("conversations.replies").len()), (1, 1));
}

#[tokio::test]
async fn an_app_that_lacks_a_scope_does_without_the_name_and_asks_once() {
    let (mut bench, slack) = started().await;
    refuse(&bench, "conversations.info", "missing_scope");
    for _ in 0..2 {
        slack.say(TEAM, "hello");
        let surroundings = bench.next().await.surroundings;
        assert_eq!((surroundings.chat_name, surroundings.zone.as_deref()), (None, Some("Europe/Berlin")));
    }
    assert_eq!(bench.board().calls("conversations.info").len(), 1);
}

#[tokio::test]
async fn a_private_channels_name_is_not_told_outside_it() {
    let (mut bench, slack) = started().await;
    bench.board().script(
        "conversations.info",
        200,
        json!({ "ok": true, "channel": { "name": "pay", "is_private": true } }),
    );
    slack.write(ANA, json!({ "text": "<#C7|>" }));
    assert_eq!(bench.next_said().await.text, "#C7");
}

#[tokio::test]
async fn a_file_that_is_only_named_is_looked_up_or_else_refused() {
    let (mut bench, slack) = started().await;
    let id = slack.file("plan.md", b"the plan")["id"].clone();
    let file = json!({ "id": id, "mode": "file_access", "file_access": "check_file_info" });
    let share = json!({ "subtype": "file_share", "files": [file] });
    slack.write(ANA, share.clone());
    let [found] = bench.next_said().await.attachments.try_into().unwrap();
    assert_eq!((&*found.name, bench.adapter.download(&found, 100).await), ("plan.md", Ok(b"the plan".to_vec())));

    bench.board().script("files.info", 200, json!({ "ok": false, "error": "file_deleted" }));
    slack.write(ANA, share);
    let [lost] = bench.next_said().await.attachments.try_into().unwrap();
    assert!(matches!(bench.adapter.download(&lost, 100).await, Err(SendError::Refused(_))));
}

#[tokio::test]
async fn a_thread_under_ours_says_so_but_an_assistants_thread_is_its_own() {
    let (mut bench, slack) = started().await;
    for place in [TEAM, ANA] {
        let ours = bench.send(place, "a result").await.unwrap();
        slack.write(place, json!({ "text": "why?", "thread_ts": ours }));
        let event = bench.next().await;
        assert_eq!(event.under_ours, Some(ours));
    }

    let root = slack.keep(json!({ "channel": "D1", "user": BOT, "subtype": "assistant_app_thread" }));
    slack.write(ANA, json!({ "text": "hello", "thread_ts": root["ts"] }));
    let event = bench.next().await;
    assert_eq!((event.under_ours, event.group, json!(event.place.thread)), (None, false, root["ts"].clone()));
    bench.answer(&event.place, "welcome").await;
}

#[tokio::test]
async fn a_status_shows_in_any_thread_and_nowhere_else() {
    let (bench, _) = Bench::slack(None).await;
    let places = [ANA, TEAM, ANA.thread(2), THREAD].map(|place| bench.place(place));
    for place in &places {
        bench.adapter.show_typing(place).await;
    }
    let shown: Vec<_> =
        bench.board().calls("assistant.threads.setStatus").iter().map(|it| it["thread_ts"].clone()).collect();
    assert_eq!(shown, [json!(places[2].thread), json!(places[3].thread)]);
}

#[tokio::test]
async fn once_slack_stops_retrying_history_fills_the_gap() {
    let (mut bench, slack) = started().await;
    slack.say(ANA, "before");
    bench.next().await;
    bench.stop().await;
    (0..250).for_each(|number| drop(slack.say(ANA, &number.to_string())));
    slack.give_up_retries();
    bench.board().script("conversations.history", 502, json!({}));
    bench.start().await;
    for number in 0..250 {
        assert_eq!(bench.next_said().await.text, number.to_string());
    }
}

#[tokio::test]
async fn a_socket_is_replaced_when_slack_asks_unless_socket_mode_is_off() {
    let (mut bench, slack) = started().await;
    slack.say_farewell("refresh_requested");
    bench.board().call("apps.connections.open", 1).await;
    slack.say_farewell("link_disabled");
    assert!(bench.rejection().await.problem.contains("Socket Mode"));
}

#[tokio::test]
async fn a_wrong_app_token_and_a_missing_scope_name_their_fixes() {
    let (mut bench, slack) = Bench::slack(None).await;
    let delivery = Delivery::Socket { app_token: WRONG_TOKEN.into() };
    bench.adapter = Arc::new(baton_bot_slack::Slack::new(Options { delivery, ..slack_options(&slack.url, BOT_TOKEN) }));
    let (rejected, complaints) = (bench.rejection().await, bench.complaints().await);
    assert!(rejected.fix.contains("`app_token`"));
    assert!(complaints[0].starts_with("warning") && complaints[0].contains("`files:write`"));
    assert_eq!(complaints[1..], [format!("failure: {rejected}")]);
}

#[tokio::test]
async fn refusals_are_told_apart() {
    let (bench, _) = Bench::slack(None).await;
    refuse(&bench, "chat.postMessage", "cannot_reply_to_message");
    assert_eq!(bench.send(THREAD, "hello").await, Err(SendError::ThreadClosed));
    refuse(&bench, "chat.postMessage", "channel_not_found");
    assert_eq!(bench.send(TEAM, "hello").await, Err(SendError::Refused("channel_not_found".into())));

    refuse(&bench, "chat.postMessage", "invalid_blocks");
    bench.send(ANA, "**a** < <!here>").await.unwrap();
    refuse(&bench, "conversations.history", "missing_scope");
    bench.adapter.send(&bench.draft(ANA, "unsure").in_doubt()).await.unwrap();
    assert_eq!(bench.texts(), ["a < <!here>", &format!("{REPEAT_MARK}\nunsure")]);
    assert!(bench.board().posts().iter().all(|post| post.pings.is_empty()));
}

#[tokio::test]
async fn the_token_follows_no_file_out_of_slack() {
    let (bench, _) = Bench::slack(None).await;
    let elsewhere = Slack::start(None).await;
    let file = Attachment { source: format!("{}/api/auth.test", elsewhere.url), ..Attachment::default() };
    assert!(matches!(bench.adapter.download(&file, 1000).await, Err(SendError::Refused(_))));
    assert!(elsewhere.board().calls("auth.test").is_empty());
}

#[tokio::test]
async fn an_attempt_is_found_behind_a_page_of_later_messages() {
    let (bench, slack) = Bench::slack(None).await;
    let first = bench.draft(TEAM, "part one");
    let id = bench.adapter.send(&first.outgoing()).await.unwrap();
    bench.send(TEAM, "part two").await.unwrap();
    (0..199).for_each(|_| drop(slack.say(TEAM, "chatter")));
    assert_eq!(bench.adapter.send(&first.in_doubt()).await, Ok(id));

    let other_words = bench.adapter.render("the same key from a new store").remove(0);
    bench.adapter.send(&Outgoing { text: &other_words, ..first.in_doubt() }).await.unwrap();
    assert_eq!(bench.texts(), ["part one", "part two", "the same key from a new store"]);
}

#[tokio::test]
async fn a_post_that_worked_counts_whatever_else_its_answer_holds() {
    let (bench, _) = Bench::slack(None).await;
    let odd = json!({ "ok": true, "ts": "7.1", "message": { "blocks": 5 }, "files": [{ "id": 5 }] });
    for method in ["chat.postMessage", "chat.update", "files.completeUploadExternal"] {
        bench.board().script(method, 200, odd.clone());
    }
    let id = bench.send(ANA, "*hello*").await.unwrap();
    assert_eq!(id, MessageId::new("7.1"));
    assert_eq!(bench.board().calls("chat.postMessage")[0]["mrkdwn"], false);
    let draft = bench.draft(ANA, "again");
    assert_eq!(bench.adapter.edit(&id, &draft.outgoing()).await, Ok(()));
    let file = File { name: "a.txt".into(), bytes: b"a".into() };
    bench.adapter.send(&Outgoing { file: Some(&file), ..draft.outgoing() }).await.unwrap();
    assert_eq!(bench.board().calls("files.completeUploadExternal").len(), 1);

    bench.board().script("chat.update", 200, json!({}));
    assert!(matches!(bench.adapter.edit(&id, &draft.outgoing()).await, Err(SendError::Unknown(_))));
}
