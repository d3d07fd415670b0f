//! Reading a channel or a thread back, on the platforms that can.

use baton_bot_core::ids::{ChatId, PlaceId, ThreadId};
use baton_bot_core::ports::adapter::{History, SendError, Span};
use baton_bot_tests::Platform;
use baton_bot_tests::discord::user;
use serde_json::json;

use super::bench::{Bench, TEAM, THREAD};

async fn both() -> [Bench; 2] {
    [Bench::discord(None).await.0, Bench::slack(None).await.0]
}

async fn newest(bench: &Bench, place: &PlaceId, most: usize) -> History {
    bench.adapter.history(place, &Span { most, ..Span::default() }).await.unwrap()
}

fn texts(history: &History) -> Vec<&str> {
    history.messages.iter().map(|quote| &*quote.text).collect()
}

fn pages_read(bench: &Bench) -> usize {
    bench.board().calls("conversations.history").len() + bench.board().calls("GET channels/*/messages").len()
}

#[tokio::test]
async fn a_channel_gives_peoples_words_and_files_and_ours_within_the_span() {
    for bench in both().await {
        assert!(bench.adapter.capabilities().history);
        let place = bench.place(TEAM);
        bench.platform.say_to(TEAM, 2, "it broke");
        bench.platform.say(THREAD, "in a thread");
        bench.platform.send_file(TEAM, "a.log", b"log");
        bench.send(TEAM, "on it").await.unwrap();
        let all = newest(&bench, &place, 50).await;
        assert_eq!((texts(&all), all.left_out, all.goes_on), (vec!["@User2 it broke", "", "on it"], 0, false));
        let [first, file, ours] = &all.messages[..] else { panic!() };
        assert_eq!((&*first.author, &first.author_id.as_ref().unwrap().id), ("User1", &bench.platform.user_id(1)));
        assert_eq!((first.ours, ours.ours, first.link.is_some()), (false, true, true));
        assert_eq!(bench.adapter.download(&file.attachments[0], 10).await.unwrap(), b"log");

        let between = Span { after: first.written, before: ours.written, most: 50 };
        assert_eq!(bench.adapter.history(&place, &between).await.unwrap().messages, std::slice::from_ref(file));
    }
}

#[tokio::test]
async fn a_long_channel_gives_its_newest_and_counts_the_rest_of_one_page() {
    for bench in both().await {
        let place = bench.place(TEAM);
        bench.platform.say(TEAM, "seen");
        let after = newest(&bench, &place, 1).await.messages[0].written;
        (0..250).for_each(|number| drop(bench.platform.say(TEAM, &number.to_string())));

        let some = bench.adapter.history(&place, &Span { after, before: None, most: 50 }).await.unwrap();
        assert_eq!(texts(&some), Vec::from_iter((200..250).map(|number| number.to_string())));
        let left_out = if bench.platform.name() == "slack" { 150 } else { 50 };
        assert_eq!((some.left_out, some.goes_on, pages_read(&bench)), (left_out, true, 2));

        let more = newest(&bench, &place, 200).await;
        assert_eq!((more.messages.len(), &*more.messages[0].text, more.goes_on), (200, "50", true));
    }
}

#[tokio::test]
async fn a_slack_thread_gives_its_alert_beside_the_newest_replies() {
    let (bench, slack) = Bench::slack(None).await;
    let alert = json!({ "user": null, "bot_id": "B2", "subtype": "bot_message", "username": "Pager", "attachments": [{ "title": "Disk full" }] });
    let root = slack.write(TEAM, alert)["ts"].take();
    for number in 0..600 {
        slack.keep(json!({ "channel": "C1", "thread_ts": root, "user": "U1", "text": number.to_string() }));
    }
    slack.write(TEAM, json!({ "thread_ts": root, "user": "USLACK", "text": "a notice" }));
    let thread = PlaceId { thread: root.as_str().map(ThreadId::new), ..bench.place(TEAM) };
    assert_eq!(assert_root_comes_once(&bench, &thread, "Pager", ["Disk full", "598", "599"]).await, (598, false));
    assert_eq!(bench.board().calls("users.info").len(), 1);
}

#[tokio::test]
async fn a_discord_thread_gives_the_alert_in_its_channel_beside_the_newest_replies() {
    let (bench, discord) = Bench::discord(None).await;
    let author = json!({ "id": "7", "username": "Pager", "bot": true });
    let alert =
        discord.write(TEAM, json!({ "author": author, "webhook_id": "7", "embeds": [{ "title": "Disk full" }] }));
    let root = alert["id"].as_str().unwrap();
    discord.open_thread(&discord.address(TEAM).0, root);
    discord.write_in(root, json!({ "author": user(1), "type": 21, "referenced_message": alert }));
    for (kind, content) in [(0, "1"), (0, "2"), (19, "3"), (4, "a new name")] {
        discord.write_in(root, json!({ "author": user(1), "type": kind, "content": content }));
    }
    let thread = PlaceId { thread: Some(ThreadId::new(root)), ..bench.place(TEAM) };
    assert_eq!(assert_root_comes_once(&bench, &thread, "Pager", ["Disk full", "2", "3"]).await, (1, false));
}

#[tokio::test]
async fn a_forum_post_gives_its_title_however_long_it_is() {
    let (bench, discord) = Bench::discord(None).await;
    let forum = PlaceId { chat: ChatId::new(discord.open_forum(15)), ..bench.place(TEAM) };
    for (replies, left_out) in [(2, (0, false)), (120, (98, true))] {
        let post = bench.adapter.open_thread(&forum, None, "It is slow").await.unwrap();
        for number in (0..replies).rev() {
            let reply = json!({ "author": user(1), "content": number.to_string() });
            discord.write_in(post.thread.as_ref().unwrap().as_str(), reply);
        }
        let shown = ["It is slow\nTitle: A thread", "1", "0"];
        assert_eq!(assert_root_comes_once(&bench, &post, "Baton", shown).await, left_out);
    }
}

/// The root comes beside the two newest replies, and not in a later span. Returns `left_out` and `goes_on`.
async fn assert_root_comes_once(bench: &Bench, thread: &PlaceId, author: &str, shown: [&str; 3]) -> (usize, bool) {
    let history = newest(bench, thread, 2).await;
    let root = &history.messages[0];
    assert_eq!((texts(&history), &*root.author, &root.author_id), (shown.into(), author, &None));
    let later = Span { after: history.messages[1].written, before: None, most: 2 };
    assert_eq!(texts(&bench.adapter.history(thread, &later).await.unwrap()), shown[2..]);
    (history.left_out, history.goes_on)
}

#[tokio::test]
async fn a_refusal_is_not_taken_for_an_empty_channel() {
    for bench in both().await {
        bench.board().script("conversations.history", 200, json!({ "ok": false, "error": "not_in_channel" }));
        bench.board().script("GET channels/*/messages", 403, json!({ "code": 50001, "message": "Missing Access" }));
        let refused = bench.adapter.history(&bench.place(TEAM), &Span { most: 50, ..Span::default() }).await;
        assert!(matches!(refused, Err(SendError::Refused(_))), "{refused:?}");
    }
}
