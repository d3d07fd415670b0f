use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use baton_bot_slack::Delivery;
use baton_bot_telegram::Webhook;
use baton_bot_tests::{Platform, ReservedPort, slack, telegram};
use ring::hmac;
use serde_json::json;

use super::bench::{ANA, Bench, command, slack_options, telegram_options};

const SECRET: &str = "a-webhook-secret";

async fn post(to: SocketAddr, headers: &[(&str, &str)], body: &str) -> (u16, String) {
    let request = baton_bot_wire::http::client().post(format!("http://{to}/hook")).body(body.to_owned());
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn telegram_needs_its_secret_and_is_answered_once_the_update_is_stored() {
    let (mut bench, server) = Bench::telegram(None).await;
    let polling = bench.adapter.clone();
    let port = ReservedPort::any();
    let listen = port.address();
    let webhook = Some(Webhook { url: "https://bot.example/hook".into(), listen, secret: SECRET.into() });
    let options = baton_bot_telegram::Options { webhook, ..telegram_options(&server.url, telegram::TOKEN) };
    bench.adapter = Arc::new(baton_bot_telegram::Telegram::new(options));
    bench.start().await;
    assert_eq!(server.board().calls("setwebhook")[0]["secret_token"], SECRET);
    assert_eq!(bench.complaints().await, [""; 0]);

    let update = json!({ "update_id": 1, "message": server.message(ANA, json!({ "text": "hello" })) }).to_string();
    let header = "x-telegram-bot-api-secret-token";
    assert_eq!(post(listen, &[], &update).await.0, 401);
    assert_eq!(post(listen, &[(header, "another")], &update).await.0, 401);
    assert!(bench.intake.get().events.is_empty());

    bench.intake.get().store_is_down = true;
    let delivery = tokio::spawn(async move { post(listen, &[(header, SECRET)], &update).await.0 });
    bench.until("a second try", |kept| kept.refusals >= 2).await;
    assert!(!delivery.is_finished());
    bench.intake.get().store_is_down = false;
    assert_eq!((delivery.await.unwrap(), &*bench.next_said().await.text), (200, "hello"));

    // Going back to polling removes the webhook, as it is ours.
    bench.stop().await;
    bench.adapter = polling;
    bench.start().await;
    assert_eq!(server.board().calls("deletewebhook").len(), 1);
}

async fn post_signed(to: SocketAddr, secret: &str, age: i64, body: &str) -> (u16, String) {
    let time = (jiff::Timestamp::now().as_second() - age).to_string();
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), format!("v0:{time}:{body}").as_bytes());
    let hex: String = tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    post(to, &[("x-slack-signature", &format!("v0={hex}")), ("x-slack-request-timestamp", &time)], body).await
}

async fn slack_listening_on(listen: SocketAddr) -> Bench {
    let (mut bench, server) = Bench::slack(None).await;
    let delivery = Delivery::Webhook { listen, signing_secret: SECRET.into() };
    let options = baton_bot_slack::Options { delivery, ..slack_options(&server.url, slack::BOT_TOKEN) };
    bench.adapter = Arc::new(baton_bot_slack::Slack::new(options));
    bench
}

#[tokio::test]
async fn slack_needs_a_fresh_signature_for_events_commands_and_presses() {
    let port = ReservedPort::any();
    let listen = port.address();
    let mut bench = slack_listening_on(listen).await;
    bench.start().await;
    let challenge = json!({ "type": "url_verification", "challenge": "abc" }).to_string();
    assert_eq!(post_signed(listen, SECRET, 0, &challenge).await, (200, "abc".into()));

    let message = json!({ "type": "message", "channel": "D1", "user": "U1", "ts": "1.1", "text": "hello" });
    let event = json!({ "type": "event_callback", "event": message }).to_string();
    assert_eq!(post(listen, &[], &event).await.0, 401);
    assert_eq!(post_signed(listen, "another", 0, &event).await.0, 401);
    assert_eq!(post_signed(listen, SECRET, 400, &event).await.0, 401);
    assert!(bench.intake.get().events.is_empty());

    let press = json!({
        "type": "block_actions", "trigger_id": "2", "channel": { "id": "D1" }, "user": { "id": "U1" },
        "actions": [{ "value": "approve 1" }],
    });
    let press =
        url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &press.to_string()).finish();
    let slash = "command=%2Fagents&text=stop+1&channel_id=D1&user_id=U1&trigger_id=1";
    for (index, body) in [&event, slash, &press].into_iter().enumerate() {
        assert_eq!(post_signed(listen, SECRET, 0, body).await, (200, String::new()));
        assert_eq!(bench.intake.get().events.len(), index + 1, "stored, then acknowledged");
    }
    assert_eq!(bench.next_said().await.text, "hello");
    assert_eq!([bench.next().await.body, bench.next().await.body], [command("agents stop 1"), command("approve 1")]);
}

#[tokio::test]
async fn an_address_in_use_names_its_key() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let rejected = slack_listening_on(taken.local_addr().unwrap()).await.rejection().await;
    assert!(rejected.fix.contains("`webhook_listen`"));
}
