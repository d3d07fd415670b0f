//! Commands from where the bot cannot post, the menu of a message, and the Steer button's question.

use baton_bot_core::command::DELEGATE_THIS;
use baton_bot_core::ports::adapter::{Body, Button, Outgoing};
use baton_bot_tests::{Place, Platform, Post};
use serde_json::json;

use super::bench::{ANA, Bench, TEAM, THREAD, command};

const CALLBACK: &str = "POST interactions/*/*/callback";

pub fn steer_button() -> Button {
    Button { label: "Steer 1".into(), command: "agents steer 1".into() }
}

async fn press_steer(bench: &Bench) -> Post {
    let buttons = [vec![steer_button()]];
    bench.adapter.send(&Outgoing { buttons: &buttons, ..bench.draft(THREAD, "card").outgoing() }).await.unwrap();
    let card = bench.platform.expect(THREAD, "card").await;
    bench.platform.press(THREAD, &card, "Steer");
    card
}

async fn assert_moves_to_the_direct_chat(bench: &mut Bench) {
    let event = bench.next().await;
    assert_eq!((event.place, event.group, event.body), (bench.place(ANA), false, command("delegate dig")));
}

async fn assert_delegates(bench: &mut Bench, words: &str) {
    let event = bench.next().await;
    let Body::Command { line, quote: Some(quote), .. } = event.body else { panic!("{event:?}") };
    assert_eq!((event.place, &*line, &*quote.text), (bench.place(THREAD), DELEGATE_THIS.1, words));
}

#[tokio::test]
async fn a_slack_command_from_a_private_channel_or_a_chat_of_others_is_answered_directly() {
    let (mut bench, slack) = Bench::slack(None).await;
    bench.start().await;
    slack.shut_out(TEAM);
    slack.command(TEAM, "delegate dig");
    assert_moves_to_the_direct_chat(&mut bench).await;
    assert!(bench.board().call("response_url", 0).await["text"].to_string().contains("direct chat"));

    slack.push(
        json!({ "command": "/delegate", "text": "dig", "trigger_id": "t", "channel_id": "D77", "user_id": "U1" }),
    );
    assert_moves_to_the_direct_chat(&mut bench).await;
    slack.command(Place::group(2, 1), "agents");
    assert!(bench.next().await.group);
}

#[tokio::test]
async fn a_discord_command_from_a_hidden_channel_is_answered_directly() {
    let (mut bench, discord) = Bench::discord(None).await;
    bench.start().await;
    discord.shut_out(TEAM);
    discord.command(TEAM, "delegate dig");
    assert_moves_to_the_direct_chat(&mut bench).await;
    assert!(bench.board().call(CALLBACK, 0).await["data"]["content"].to_string().contains("direct message"));
}

#[tokio::test]
async fn slacks_shortcut_delegates_a_message() {
    let (mut bench, slack) = Bench::slack(None).await;
    bench.start().await;
    let (channel, thread) = slack.address(THREAD);
    slack.push(json!({
        "type": "message_action", "callback_id": "delegate", "trigger_id": "t", "channel": { "id": channel },
        "user": { "id": "U1" }, "message": { "ts": "1.2", "thread_ts": thread, "user": "U2", "text": "<@U3> a &lt; b" },
    }));
    assert_delegates(&mut bench, "@User3 a < b").await;
}

#[tokio::test]
async fn discords_menu_delegates_a_message() {
    let (mut bench, discord) = Bench::discord(None).await;
    let alert = discord.write(THREAD, json!({ "webhook_id": "9", "embeds": [{ "title": "Disk full" }] }));
    bench.start().await;
    let registered = bench.board().call("PUT applications/*/commands", 0).await;
    assert!(registered.as_array().unwrap().iter().any(|it| it["name"] == "Delegate this" && it["type"] == 3));
    let id = alert["id"].as_str().unwrap();
    let data =
        json!({ "name": "Delegate this", "type": 3, "target_id": id, "resolved": { "messages": { id: alert } } });
    discord.interact(THREAD, 2, data);
    assert_delegates(&mut bench, "Disk full").await;
}

#[tokio::test]
async fn telegram_opens_a_reply_to_a_question() {
    let (bench, _) = Bench::telegram(None).await;
    bench.adapter.send(&Outgoing { wants_reply: true, ..bench.draft(TEAM, "What?").outgoing() }).await.unwrap();
    assert_eq!(bench.board().calls("sendmessage")[0]["reply_markup"]["force_reply"], true);
}

#[tokio::test]
async fn slack_asks_for_a_steer_in_a_form_or_else_in_the_chat() {
    let (mut bench, slack) = Bench::slack(None).await;
    bench.start().await;
    let card = press_steer(&bench).await;
    let mut view = bench.board().call("views.open", 0).await["view"].take();
    view["state"] = json!({ "values": { "words": { "words": { "value": "be brief" } } } });
    slack.push(json!({ "type": "view_submission", "trigger_id": "t", "user": { "id": "U1" }, "view": view }));
    let event = bench.next().await;
    assert_eq!((event.place, event.body), (bench.place(THREAD), command("agents steer 1 be brief")));

    bench.board().script("views.open", 200, json!({ "ok": false, "error": "expired_trigger_id" }));
    slack.press(THREAD, &card, "Steer");
    assert_eq!(bench.next().await.body, command("agents steer 1"));
}

#[tokio::test]
async fn discord_asks_for_a_steer_in_a_form() {
    let (mut bench, discord) = Bench::discord(None).await;
    bench.start().await;
    press_steer(&bench).await;
    let mut receipt = bench.board().call(CALLBACK, 0).await;
    assert_eq!(receipt["type"], 9);
    receipt["data"]["components"][0]["components"][0]["value"] = "be brief".into();
    discord.interact(THREAD, 5, receipt["data"].take());
    let event = bench.next().await;
    assert_eq!((event.place, event.body), (bench.place(THREAD), command("agents steer 1 be brief")));
}
