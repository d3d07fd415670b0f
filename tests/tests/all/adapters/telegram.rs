use baton_bot_core::command::COMMANDS;
use baton_bot_core::ids::{ChatId, ThreadId};
use baton_bot_core::ports::adapter::{Body, File, Outgoing, SendError};
use baton_bot_tests::telegram::{BOT_NAME, bot};
use baton_bot_tests::{Platform, Telegram};
use serde_json::{Value, json};

use super::bench::{ANA, Bench, TEAM, THREAD, command};

async fn started() -> (Bench, Telegram) {
    let (mut bench, telegram) = Bench::telegram(None).await;
    bench.start().await;
    (bench, telegram)
}

fn write(telegram: &Telegram, fields: Value) {
    telegram.push(json!({ "message": telegram.message(TEAM, fields) }));
}

#[tokio::test]
async fn the_menu_comes_from_the_declaration() {
    let (bench, _) = started().await;
    assert_eq!(bench.board().call("setmycommands", 0).await["commands"].as_array().unwrap().len(), COMMANDS.len());
}

#[tokio::test]
async fn commands_are_read_as_phones_type_them() {
    let (mut bench, telegram) = started().await;
    for another_bots in ["/agents@another_bot", "/weather"] {
        telegram.say(TEAM, another_bots);
        let said = bench.next_said().await;
        assert_eq!((&*said.text, said.to_another), (another_bots, true));
    }
    telegram.say(TEAM, &format!("/Agents@{}\nstop 1", BOT_NAME.to_uppercase()));
    assert_eq!(bench.next().await.body, command("agents\nstop 1"));
    telegram.say(ANA, "/start");
    assert_eq!(bench.next().await.body, command("help"));
    telegram.say(ANA, "/usr/bin is full");
    assert_eq!(bench.next_said().await.text, "/usr/bin is full");

    write(&telegram, json!({ "text": "/new", "forward_origin": { "type": "hidden_user", "sender_user_name": "X" } }));
    let said = bench.next_said().await;
    assert_eq!((&*said.text, &*said.shared[0].text, said.more_follows), ("", "/new", true));
}

#[tokio::test]
async fn bots_notices_live_locations_and_unreadable_updates_start_nothing() {
    let (mut bench, telegram) = started().await;
    write(&telegram, json!({ "text": "beep", "from": { "id": 9, "is_bot": true, "first_name": "Other" } }));
    write(&telegram, json!({ "new_chat_title": "Renamed" }));
    let moved = json!({ "edit_date": 2, "location": { "latitude": 1, "longitude": 2, "live_period": 60 } });
    telegram.push(json!({ "edited_message": telegram.message(TEAM, moved) }));
    telegram.push(json!({ "message": (0..200).fold(json!(1), |inner, _| json!([inner])) }));
    telegram.push(json!({ "message": { "chat": "unreadable" } }));
    write(&telegram, json!({ "text": "a person", "entities": [{ "type": "mention", "offset": 5, "length": 90 }] }));
    assert_eq!(bench.next_said().await.text, "a person");
    bench.all_acknowledged().await;
}

#[tokio::test]
async fn a_reply_chain_is_a_quote_and_no_topic() {
    let (mut bench, telegram) = started().await;
    let ours = telegram.message(TEAM, json!({ "message_id": 7, "from": bot(), "text": "the result" }));
    write(&telegram, json!({ "text": "why?", "message_thread_id": 7, "reply_to_message": ours }));
    let event = bench.next().await;
    let Body::Message(said) = event.body else { panic!() };
    assert_eq!(event.place, bench.place(TEAM));
    let quote = said.quote.unwrap();
    assert_eq!((quote.id.as_str(), &*quote.author, quote.ours, &*quote.text), ("7", "Baton", true, "the result"));
}

#[tokio::test]
async fn a_reply_to_a_message_elsewhere_brings_its_quote() {
    let (mut bench, telegram) = started().await;
    let elsewhere = json!({ "origin": { "type": "hidden_user", "date": 1, "sender_user_name": "X" } });
    let quote = json!({ "text": "the claim", "position": 0 });
    write(&telegram, json!({ "text": "true?", "external_reply": elsewhere, "quote": quote }));
    let said = bench.next_said().await;
    assert_eq!((&*said.text, &*said.quote.unwrap().text), ("true?", "the claim"));
}

#[tokio::test]
async fn a_direct_chat_has_topics_once_the_bot_has_them_turned_on() {
    let (mut bench, telegram) = started().await;
    telegram.say(ANA.thread(1), "hello");
    let event = bench.next().await;
    assert_eq!((&event.place, event.group), (&bench.place(ANA.thread(1)), false));
    bench.answer(&event.place, "welcome").await;

    assert_eq!(bench.adapter.open_thread(&bench.place(ANA), None, "Plans").await, Err(SendError::Unsupported));
    let me = json!({ "id": 1, "username": BOT_NAME, "has_topics_enabled": true });
    bench.board().script("getme", 200, json!({ "ok": true, "result": me }));
    let topic = bench.adapter.open_thread(&bench.place(ANA), None, "Plans").await.unwrap();
    assert!(topic.thread.is_some() && topic.channel() == bench.place(ANA));
    bench.answer(&topic, "inside").await;
}

#[tokio::test]
async fn text_past_half_the_limit_may_have_been_cut() {
    let (mut bench, telegram) = started().await;
    for (length, more_follows) in [(2000, false), (2049, true)] {
        telegram.say(ANA, &"a".repeat(length));
        assert_eq!(bench.next_said().await.more_follows, more_follows);
    }
}

#[tokio::test]
async fn albums_voice_and_anonymous_admins_are_marked() {
    let (mut bench, telegram) = started().await;
    let size = |id, width| json!({ "file_id": id, "file_unique_id": id, "width": width, "height": width });
    write(
        &telegram,
        json!({ "media_group_id": "9", "caption": "look", "photo": [size("small", 90), size("big", 900)] }),
    );
    let said = bench.next_said().await;
    let photo = &said.attachments[0];
    assert_eq!((&*said.text, said.more_follows, &*photo.source, photo.bytes), ("look", true, "big", None));

    let mut voice = json!({ "file_id": "v", "file_unique_id": "v", "duration": 2 });
    write(&telegram, json!({ "voice": voice }));
    assert_eq!(bench.next_said().await.attachments[0].name, "voice.ogg");
    voice["mime_type"] = "audio/mpeg".into();
    write(&telegram, json!({ "voice": voice }));
    assert_eq!(bench.next_said().await.attachments[0].name, "voice.mp3");

    let placeholder = json!({ "id": 1_087_968_824, "is_bot": true, "first_name": "Group" });
    let chat = telegram.message(TEAM, json!({}))["chat"].clone();
    write(&telegram, json!({ "text": "hello", "from": placeholder, "sender_chat": chat }));
    assert!(bench.next().await.from.anonymous);
}

#[tokio::test]
async fn a_forward_and_its_comment_are_one_event_that_is_stored_before_either_is_confirmed() {
    let (mut bench, telegram) = Bench::telegram(None).await;
    let origin = json!({ "type": "hidden_user", "sender_user_name": "X", "date": 1 });
    telegram.write(ANA, json!({ "date": 5, "text": "sum this up" }));
    telegram.write(ANA, json!({ "date": 5, "text": "a claim", "forward_origin": origin }));
    bench.intake.get().store_is_down = true;
    bench.start().await;
    bench.until("a second try", |kept| kept.refusals >= 2).await;
    assert_eq!(telegram.unacknowledged(), 2);

    bench.intake.get().store_is_down = false;
    bench.all_acknowledged().await;
    let said = bench.next_said().await;
    assert_eq!((&*said.text, &*said.shared[0].text, bench.intake.get().events.len()), ("sum this up", "a claim", 1));
}

#[tokio::test]
async fn a_command_gets_the_whole_album_that_it_captions_though_that_comes_in_two_batches() {
    let (mut bench, telegram) = Bench::telegram(None).await;
    let member = |name: &str| json!({ "media_group_id": "9", "document": telegram.file(name.as_bytes(), json!({})) });
    let mut first = telegram.message(TEAM, member("one"));
    first["caption"] = "/delegate compare".into();
    telegram.push(json!({ "message": first }));
    telegram.write(TEAM, member("two"));
    let early = json!({ "ok": true, "result": [{ "update_id": 900_001, "message": first }] });
    bench.board().script("getupdates", 200, early);
    bench.start().await;
    let Body::Command { line, attachments, .. } = bench.next().await.body else { panic!() };
    assert_eq!((&*line, attachments.len()), ("delegate compare", 2));
    assert_eq!(bench.adapter.download(&attachments[1], 10).await.unwrap(), b"two");
    assert_eq!(bench.board().calls("getupdates")[1]["offset"], 900_001, "the first member was confirmed unstored");
}

#[tokio::test]
async fn a_command_brings_the_file_that_it_replies_to() {
    let (mut bench, telegram) = started().await;
    let original = telegram.message(ANA, json!({ "document": telegram.file(b"lease", json!({})) }));
    telegram.write(ANA, json!({ "text": "/delegate sum up", "reply_to_message": original }));
    let Body::Command { quote: Some(quote), .. } = bench.next().await.body else { panic!() };
    assert_eq!(bench.adapter.download(&quote.attachments[0], 10).await.unwrap(), b"lease");
}

#[tokio::test]
async fn a_direct_message_with_nothing_to_read_is_still_heard() {
    let (mut bench, telegram) = started().await;
    telegram.write(ANA, json!({ "hologram": { "id": 5 } }));
    assert!(bench.next_said().await.shared[0].text.contains("cannot be read"));
}

#[tokio::test]
async fn privacy_mode_hides_a_group_until_the_bot_is_its_admin() {
    let (mut bench, telegram) = Bench::telegram(None).await;
    bench.board().script("getme", 200, json!({ "ok": true, "result": { "id": 1, "username": BOT_NAME } }));
    bench.start().await;
    for (place, hidden) in [(ANA, false), (TEAM, true), (THREAD, true)] {
        telegram.mention(place, "hello");
        assert_eq!(bench.next().await.surroundings.to_hear_all.is_some(), hidden);
    }
    let chat = telegram.message(TEAM, json!({}))["chat"].take();
    telegram.push(json!({ "my_chat_member": { "chat": chat, "new_chat_member": { "status": "administrator" } } }));
    telegram.say(TEAM, "and now?");
    assert_eq!(bench.next().await.surroundings.to_hear_all, None);
    assert_eq!(bench.board().calls("getchatmember").len(), 1);
}

#[tokio::test]
async fn an_update_with_a_lower_id_is_still_taken() {
    let (mut bench, telegram) = started().await;
    telegram.say(ANA, "high");
    bench.next().await;
    bench.all_acknowledged().await;
    telegram.restart_update_ids();
    telegram.say(ANA, "low");
    assert_eq!(bench.next_said().await.text, "low");
}

#[tokio::test]
async fn a_group_that_becomes_a_supergroup_is_followed() {
    let (mut bench, telegram) = started().await;
    write(&telegram, json!({ "migrate_to_chat_id": -1_009_007_199_254_i64 }));
    let event = bench.next().await;
    assert_eq!((event.place, event.body), (bench.place(TEAM), Body::Moved(ChatId::new("-1009007199254"))));

    bench.board().script("sendmessage", 400, json!({ "ok": false, "parameters": { "migrate_to_chat_id": -1005 } }));
    assert_eq!(bench.send(TEAM, "hello").await, Err(SendError::Moved(ChatId::new("-1005"))));
}

#[tokio::test]
async fn refusals_are_told_apart() {
    let (bench, _) = Bench::telegram(None).await;
    let refuse = |status, why| bench.board().script("sendmessage", status, json!({ "ok": false, "description": why }));
    refuse(400, "Bad Request: TOPIC_CLOSED");
    assert_eq!(bench.send(THREAD, "hello").await, Err(SendError::ThreadClosed));
    refuse(403, "Forbidden: bot was blocked by the user");
    assert!(matches!(bench.send(ANA, "hello").await, Err(SendError::Refused(why)) if why.contains("blocked")));

    refuse(400, "Bad Request: can't parse entities: Unsupported start tag");
    bench.send(ANA, "**a** < `@someone`").await.unwrap();
    let post = bench.board().posts().remove(0);
    assert_eq!((&*post.text, post.pings.len()), ("a < @\u{2060}someone", 0));
}

#[tokio::test]
async fn the_general_topic_and_long_captions_are_mended() {
    let (bench, _) = Bench::telegram(None).await;
    let mut draft = bench.draft(TEAM, &"word ".repeat(400));
    draft.place.thread = Some(ThreadId::new("1"));
    let file = File { name: "a.txt".into(), bytes: b"a".into() };
    bench.adapter.send(&Outgoing { file: Some(&file), ..draft.outgoing() }).await.unwrap();
    assert_eq!(bench.platform.posts(TEAM)[0].text.len(), 1024);
}

#[tokio::test]
async fn another_programs_webhook_is_reported_and_left_alone() {
    let (mut bench, telegram) = Bench::telegram(None).await;
    telegram.set_webhook("https://other.example/hook");
    let rejected = bench.rejection().await;
    assert!(rejected.fix.contains("deleteWebhook") && bench.board().calls("deletewebhook").is_empty());
    assert_eq!(bench.complaints().await, [format!("failure: {rejected}")]);
}

#[tokio::test]
async fn privacy_mode_is_a_warning() {
    let (bench, _) = Bench::telegram(None).await;
    let me = json!({ "id": 1, "username": BOT_NAME, "can_join_groups": true });
    bench.board().script("getme", 200, json!({ "ok": true, "result": me }));
    assert!(bench.complaints().await[0].starts_with("warning: Privacy mode"));
}

#[tokio::test]
async fn diagnosis_finds_a_second_poller_and_confirms_no_update() {
    let (bench, telegram) = Bench::telegram(None).await;
    let conflict =
        json!({ "ok": false, "error_code": 409, "description": "Conflict: terminated by other getUpdates request" });
    telegram.board().script("getupdates", 409, conflict);
    assert!(bench.complaints().await.concat().contains("Another program polls"));
    assert!(telegram.board().calls("getupdates").iter().all(|poll| poll["offset"].is_null()));
}
