use serde_json::json;
use serenity::all::ChannelType;

use super::*;

const ID: &str = "175928847299117063";

fn message(fields: Value) -> Message {
    let mut message = json!({ "id": ID, "channel_id": "20", "type": 0, "author": { "id": "1", "username": "user1" } });
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    message.try_into().unwrap()
}

fn read<T>(channel: u64, with: impl FnOnce(&Reader) -> T) -> T {
    let (guild_id, name) = (Some(GuildId::new(30)), Some("Slow search".into()));
    let channel = Channel { id: channel.into(), kind: ChannelType::Text, guild_id, parent_id: None, name };
    with(&Reader { me: UserId::new(9), our_role: None, realm: AdapterId::new("discord"), channel: &channel })
}

fn said(fields: Value) -> Said {
    read(20, |reader| reader.said(&message(fields)))
}

fn from_a_webhook(mut fields: Value) -> Quote {
    fields["webhook_id"] = "7".into();
    read(20, |reader| reader.quote(&message(fields)))
}

#[test]
fn a_message_has_its_author_its_millisecond_and_its_link() {
    let quote = read(20, |reader| reader.quote(&message(json!({ "content": "hi" }))));
    assert_eq!((&*quote.author, &*quote.author_id.unwrap().id), ("user1", "1"));
    assert_eq!(quote.written, Some(Time(1_462_015_105_796)));
    assert_eq!(quote.link.unwrap(), format!("https://discord.com/channels/30/20/{ID}"));
    assert_eq!(from_a_webhook(json!({})).author_id, None);
}

#[test]
fn an_embed_gives_its_words_and_its_picture_by_discords_proxy() {
    let fields = json!({ "content": "Alert", "embeds": [{
        "type": "rich", "author": { "name": "CI" }, "title": "Build failed", "url": "https://ci.example/7",
        "description": "exited 1", "fields": [{ "name": "Branch", "value": "main" }], "footer": { "text": "run 7" },
        "image": { "url": "https://ci.example/7.png", "proxy_url": "https://proxy.example/x/7.png?ex=1" },
    }] });
    let quote = from_a_webhook(fields.clone());
    assert_eq!(quote.text, "Alert\nCI\nBuild failed (https://ci.example/7)\nexited 1\nBranch: main\nrun 7");
    let [picture] = quote.attachments.try_into().unwrap();
    assert_eq!((&*picture.name, picture.source), ("7.png", format!("20/{ID}/0")));
    assert_eq!(message(fields).address_of("0"), Some("https://proxy.example/x/7.png?ex=1"));
}

#[test]
fn components_give_their_text_links_and_files_even_where_their_kind_is_new() {
    let runbook = json!({ "type": 2, "label": "Runbook", "url": "https://r.example" });
    let quote = from_a_webhook(json!({ "components": [{ "type": 17, "components": [
        { "type": 9, "components": [{ "type": 10, "content": "db1 is down" }], "accessory": runbook },
        { "type": 1, "components": [{ "type": 2, "label": "Mute", "custom_id": "mute" }] },
        { "type": 13, "file": { "id": "5", "attachment_id": "6", "url": "https://cdn.example/db1.log" } },
        { "type": 99, "panes": [{ "content": "since noon" }] },
    ] }] }));
    assert_eq!(quote.text, "db1 is down\nRunbook (https://r.example)\nsince noon");
    assert_eq!(quote.attachments[0].name, "db1.log");
}

#[test]
fn a_forward_is_shared_with_its_time_files_and_link() {
    let snapshot = json!({
        "content": "!new <@2>", "mentions": [{ "id": "2", "username": "user2" }], "embeds": [{ "title": "Disk full" }],
        "timestamp": "2023-11-14T22:13:20.250000+00:00", "attachments": [{ "id": "5", "filename": "a.log" }],
    });
    let origin = json!({ "type": 1, "guild_id": "31", "channel_id": "21", "message_id": "11" });
    let fields = json!({ "message_snapshots": [{ "message": snapshot }], "message_reference": origin });
    let said = said(fields.clone());
    assert_eq!((&*said.text, said.attachments.len(), said.more_follows), ("", 0, true));
    let [shared] = said.shared.try_into().unwrap();
    assert_eq!((&*shared.text, shared.written), ("!new @user2\nDisk full", Some(Time(1_700_000_000_250))));
    assert_eq!(shared.link.unwrap(), "https://discord.com/channels/31/21/11");

    let quote = read(20, |reader| reader.quote(&message(fields)));
    assert_eq!((&*quote.text, quote.attachments), ("Shared from someone: !new @user2\nDisk full", shared.attachments));
}

#[test]
fn previews_polls_and_stickers_are_shared_and_not_typed() {
    let said = said(json!({
        "content": "see",
        "embeds": [{ "type": "article", "title": "!new", "provider": { "name": "News" } }, { "type": "image", "url": "https://a.example" }],
        "poll": {
            "question": { "text": "Ship?" }, "answers": [{ "answer_id": 1, "poll_media": { "text": "Yes" } }],
            "results": { "answer_counts": [{ "id": 1, "count": 3 }] },
        },
        "sticker_items": [{ "name": "Wave" }],
    }));
    let shared = Vec::from_iter(said.shared.iter().map(|it| (&*it.author, &*it.text)));
    assert_eq!(shared, [("user1", "Poll: Ship?\n- Yes (votes: 3)\nSticker: Wave"), ("News", "!new")]);
    assert_eq!(said.text, "see");
}

#[test]
fn a_posts_first_message_has_its_title() {
    let first = message(json!({ "content": "It takes 9 s" }));
    assert_eq!(read(first.id.get(), |reader| reader.quote(&first)).text, "It takes 9 s\nTitle: Slow search");
}

#[test]
fn a_leading_mention_or_a_reply_makes_a_message_another_persons() {
    let by = |author: Value| message(json!({ "author": author })).fields;
    for (content, original, to_another) in [
        ("<@2> lunch?", Value::Null, true),
        ("ask <@2>", Value::Null, false),
        ("yes", by(json!({ "id": "2" })), true),
        ("<@9> is that so?", by(json!({ "id": "2" })), false),
        ("and more", by(json!({ "id": "1" })), false),
        ("why?", by(json!({ "id": "9", "bot": true })), false),
    ] {
        let said = said(json!({ "content": content, "referenced_message": original }));
        assert_eq!(said.to_another, to_another, "{content}");
    }
}
