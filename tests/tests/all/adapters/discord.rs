use baton_bot_core::command::COMMANDS;
use baton_bot_core::ids::{ChatId, PlaceId};
use baton_bot_core::ports::adapter::{Body, REPEAT_MARK, SendError};
use baton_bot_tests::discord::{BOT, BOT_ROLE, user};
use baton_bot_tests::{Discord, Fault, Platform};
use serde_json::json;

use super::bench::{ANA, Bench, TEAM, THREAD, skip};

const CALLBACK: &str = "POST interactions/*/*/callback";
const CREATE: &str = "POST channels/*/messages";

async fn started() -> (Bench, Discord) {
    let (mut bench, discord) = Bench::discord(None).await;
    bench.start().await;
    (bench, discord)
}

#[tokio::test]
async fn commands_are_registered_completed_and_echoed_by_name_alone() {
    let (bench, discord) = started().await;
    let registered = bench.board().call("PUT applications/*/commands", 0).await;
    for (declared, command) in COMMANDS.iter().zip(registered.as_array().unwrap()) {
        assert_eq!(command["name"], declared.name);
        assert_eq!(command["options"][0]["autocomplete"] == true, declared.completes);
    }

    discord.interact(TEAM, 4, json!({ "name": "handoff", "options": [{ "value": "de" }] }));
    let choices = bench.board().call(CALLBACK, 0).await["data"]["choices"].take();
    assert_eq!(choices.as_array().unwrap().len(), 1, "a suggestion that is too long is left out");
    assert_eq!(choices[0]["value"], format!("discord:{} handoff de", discord.user_id(1)));
    assert!(bench.intake.get().events.is_empty());

    discord.command(TEAM, "resume SECRET");
    let receipt = bench.board().call(CALLBACK, 1).await;
    assert_eq!((&receipt["type"], &receipt["data"]["content"]), (&json!(4), &json!("`/resume`")));
    discord.interact(TEAM, 3, json!({ "custom_id": "stop" }));
    assert_eq!(bench.board().call(CALLBACK, 2).await["type"], 6);
}

#[tokio::test]
async fn roles_replies_and_forwards_are_read() {
    let (mut bench, discord) = started().await;
    discord.write(TEAM, json!({ "content": "beep", "author": { "id": "77", "username": "other", "bot": true } }));
    discord.write(TEAM, json!({ "content": "pinned a message", "type": 6 }));
    let content = format!("<@&{BOT_ROLE}> ask <@{}>", discord.user_id(2));
    let first = discord.write(TEAM, json!({ "content": content, "mention_roles": [BOT_ROLE], "mentions": [user(2)] }));
    let said = bench.next_said().await;
    assert_eq!((&*said.text, said.mentions_us), ("ask @User2", true));

    discord
        .write(TEAM, json!({ "content": "<@&5> hi", "mention_roles": ["5"], "type": 19, "referenced_message": first }));
    let said = bench.next_said().await;
    assert!(!said.mentions_us);
    assert_eq!(said.quote.map(|quote| (quote.author, quote.ours)), Some(("User1".into(), false)));

    let mut snapshot = first.clone();
    snapshot["content"] = "!new".into();
    discord.write(ANA, json!({ "message_snapshots": [{ "message": snapshot }] }));
    let said = bench.next_said().await;
    assert_eq!((&*said.text, &*said.shared[0].text), ("", "!new"));
}

#[tokio::test]
async fn a_thread_knows_its_name_and_whose_message_it_is_under() {
    let (mut bench, discord) = started().await;
    let ours = bench.send(TEAM, "a result").await.unwrap();
    discord.open_thread(&discord.address(TEAM).0, ours.as_str());
    discord.write_in(ours.as_str(), json!({ "author": user(1), "content": "why?" }));
    let event = bench.next().await;
    assert_eq!((event.under_ours, event.surroundings.chat_name), (Some(ours), Some("#team › A thread".into())));
}

#[tokio::test]
async fn the_files_of_a_reply_a_forward_an_embed_and_a_command_come_down() {
    let (mut bench, discord) = started().await;
    let embed = json!({ "type": "rich", "image": { "proxy_url": discord.file("graph.png", b"graph")["url"] } });
    let alert = json!({ "webhook_id": "7", "attachments": [discord.file("a.log", b"log")], "embeds": [embed] });
    let alert = discord.write(TEAM, alert);
    discord.write(TEAM, json!({ "content": "why?", "type": 19, "referenced_message": alert }));
    let mut files = bench.next_said().await.quote.unwrap().attachments;

    discord.write(ANA, json!({ "message_snapshots": [{ "message": alert }] }));
    files.extend(bench.next_said().await.shared.remove(0).attachments);

    let options = json!([{ "name": "file", "type": 11, "value": "5" }, { "name": "arguments", "value": "sum" }]);
    let resolved = json!({ "attachments": { "5": discord.file("stock.csv", b"stock") } });
    discord.interact(TEAM, 2, json!({ "name": "delegate", "options": options, "resolved": resolved }));
    let Body::Command { line, attachments, .. } = bench.next().await.body else { panic!() };
    assert_eq!((&*line, files.len(), attachments.len()), ("delegate sum", 4, 1));
    for (file, bytes) in files.iter().chain(&attachments).zip(["log", "graph", "log", "graph", "stock"]) {
        assert_eq!(bench.adapter.download(file, 10).await.unwrap(), bytes.as_bytes());
    }
    let registered = bench.board().call("PUT applications/*/commands", 0).await;
    let delegate = registered.as_array().unwrap().iter().find(|command| command["name"] == "delegate").unwrap();
    assert_eq!(delegate["options"][1]["type"], 11);
}

#[tokio::test]
async fn pinning_a_message_that_was_edited_long_ago_is_no_edit() {
    let (mut bench, discord) = Bench::discord(None).await;
    let old = discord.write(TEAM, json!({ "content": "old", "edited_timestamp": "2025-01-01T00:00:00Z" }));
    bench.start().await;
    discord.change(old["id"].as_str().unwrap(), json!({ "pinned": true }));
    discord.say(TEAM, "next");
    assert_eq!(bench.next_said().await.text, "next");
}

#[tokio::test]
async fn a_forum_post_is_a_thread_of_its_forum() {
    let (mut bench, discord) = started().await;
    let no_text = json!({ "code": 50024, "message": "Cannot execute action on this channel type" });
    bench.board().script("GET channels/*/messages", 400, no_text);
    for kind in [15, 16] {
        let forum = PlaceId { chat: ChatId::new(discord.open_forum(kind)), ..bench.place(TEAM) };
        let post = bench.adapter.open_thread(&forum, None, "@everyone look").await.unwrap();
        discord.write_in(post.thread.as_ref().unwrap().as_str(), json!({ "author": user(1), "content": "why?" }));
        let event = bench.next().await;
        assert_eq!((&event.place, event.place.channel(), event.under_ours), (&post, forum, None));
        bench.answer(&post, "because").await;
    }
    assert!(bench.board().posts().iter().all(|post| post.pings.is_empty()));
}

#[tokio::test]
async fn a_forum_post_gets_a_tag_only_where_one_is_required() {
    let (bench, discord) = Bench::discord(None).await;
    let forum = PlaceId { chat: ChatId::new(discord.open_forum(15)), ..bench.place(TEAM) };
    for required in [false, true] {
        discord.set_tags(forum.chat.as_str(), required, &[("71", true), ("72", false), ("73", false)]);
        bench.adapter.open_thread(&forum, None, "a result").await.unwrap();
    }
    let posts = bench.board().calls("POST channels/*/threads");
    assert_eq!(Vec::from_iter(posts.iter().map(|post| &post["applied_tags"])), [&json!(null), &json!(["72"])]);
}

#[tokio::test]
async fn a_forum_refuses_messages_of_its_own() {
    let (bench, discord) = Bench::discord(None).await;
    let mut draft = bench.draft(TEAM, "a result");
    draft.place.chat = ChatId::new(discord.open_forum(15));
    assert!(matches!(bench.adapter.send(&draft.outgoing()).await, Err(SendError::Refused(_))));
}

#[tokio::test]
async fn a_cut_socket_resumes_and_a_lost_session_catches_up() {
    let (mut bench, discord) = started().await;
    bench.board().disconnect();
    discord.say(ANA, "replayed");
    assert_eq!(bench.next_said().await.text, "replayed");
    assert_eq!((bench.board().calls("identify").len(), bench.board().calls("resume").len()), (1, 1));

    skip(5).await;
    discord.let_time_pass();
    discord.say(ANA, "from history");
    assert_eq!(bench.next_said().await.text, "from history");
    assert_eq!(bench.board().calls("identify").len(), 2);
}

#[tokio::test]
async fn it_opens_the_shards_that_discord_asks_for() {
    let (mut bench, discord) = Bench::discord(None).await;
    discord.ask_for_shards(2);
    let board = discord.board();
    tokio::join!(bench.start(), async {
        board.ready().await;
        skip(5).await;
    });
    let mut shards: Vec<_> = board.calls("identify").iter().map(|call| call["shard"].to_string()).collect();
    shards.sort();
    assert_eq!(shards, ["[0,2]", "[1,2]"]);
    discord.say(ANA, "direct");
    assert_eq!(bench.next_said().await.text, "direct");
    discord.say(TEAM, "guild");
    assert_eq!(bench.next_said().await.text, "guild");
}

#[tokio::test]
async fn with_no_identify_left_it_waits_for_the_next_day() {
    let (mut bench, discord) = Bench::discord(None).await;
    let limit = json!({ "total": 1000, "remaining": 0, "reset_after": 3_600_000, "max_concurrency": 1 });
    let advice = json!({ "url": discord.url.replace("http", "ws"), "shards": 1, "session_start_limit": limit });
    let board = discord.board();
    (0..2).for_each(|_| board.script("GET gateway/bot", 200, advice.clone()));
    tokio::join!(bench.start(), async {
        board.call("GET gateway/bot", 1).await;
        board.call("PUT applications/*/commands", 0).await;
        skip(0).await;
        skip(3500).await;
        assert!(board.calls("identify").is_empty());
        skip(200).await;
    });
}

#[tokio::test]
async fn a_missing_intent_names_its_switch() {
    let (mut bench, discord) = Bench::discord(None).await;
    discord.close_with(4014);
    let rejected = bench.rejection().await;
    assert!(rejected.fix.contains("Message Content Intent"));

    bench.board().script("GET oauth2/applications/@me", 200, json!({ "id": BOT, "flags": 0 }));
    bench.board().script("GET users/@me/guilds", 200, json!([{ "name": "Team", "permissions": "3072" }]));
    let complaints = bench.complaints().await;
    assert_eq!(complaints[0], format!("failure: {rejected}"));
    let link = format!("client_id={BOT}&scope=bot+applications.commands&permissions=309237746752");
    assert!(complaints[1].contains("Attach Files") && complaints[1].ends_with(&link), "{complaints:?}");
}

#[tokio::test]
async fn a_lapsed_nonce_marks_only_what_may_have_landed() {
    let (bench, discord) = Bench::discord(None).await;
    bench.board().inject(Fault::LostReply);
    let draft = bench.draft(ANA, "landed");
    bench.adapter.send(&draft.outgoing()).await.unwrap_err();
    discord.let_time_pass();
    bench.adapter.send(&draft.in_doubt()).await.unwrap();
    bench.adapter.send(&bench.draft(ANA, "never sent").in_doubt()).await.unwrap();
    assert_eq!(bench.texts(), ["landed", &format!("{REPEAT_MARK}\nlanded"), "never sent"]);
}

#[tokio::test]
async fn a_spent_limit_is_not_asked_again() {
    let (bench, _) = Bench::discord(None).await;
    bench.board().script(CREATE, 429, json!({ "retry_after": 600.5 }));
    for _ in 0..2 {
        assert!(matches!(bench.send(ANA, "hello").await, Err(SendError::RateLimited(_))));
    }
    assert_eq!(bench.board().calls(CREATE).len(), 1);
    bench.send(TEAM, "another channel").await.unwrap();
}

#[tokio::test]
async fn a_locked_thread_is_closed_and_an_archived_one_is_woken() {
    let (bench, _) = Bench::discord(None).await;
    bench.board().script(CREATE, 403, json!({ "code": 160_005, "message": "Thread is locked" }));
    assert_eq!(bench.send(THREAD, "hello").await, Err(SendError::ThreadClosed));
    bench.board().script(CREATE, 404, json!({ "code": 10003, "message": "Unknown Channel" }));
    assert!(matches!(bench.send(TEAM, "hello").await, Err(SendError::Refused(_))));

    let id = bench.send(THREAD, "card").await.unwrap();
    bench.board().script("PATCH channels/*/messages/*", 400, json!({ "code": 50083 }));
    bench.adapter.edit(&id, &bench.draft(THREAD, "done").outgoing()).await.unwrap();
    assert_eq!(bench.board().calls("PATCH channels/*")[0]["archived"], false);
    assert_eq!(bench.texts(), ["done"]);
}
