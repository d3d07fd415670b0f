use serde_json::json;

use super::*;

pub fn reader() -> Reader {
    let me = serde_json::from_value(json!({ "id": 9, "username": "our_bot" })).unwrap();
    Reader { adapter: AdapterId::new("telegram"), me }
}

/// From User1 in a supergroup, unless `fields` say otherwise.
pub fn message(fields: Value) -> Value {
    let chat = json!({ "id": -1_000_000_000_042_i64, "type": "supergroup", "title": "Team" });
    let mut message = json!({ "message_id": 5, "date": 100, "chat": chat, "from": { "id": 1, "first_name": "User1" } });
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    message
}

fn said(fields: Value) -> Said {
    reader().said(&message(fields))
}

#[test]
fn a_reply_brings_its_messages_author_time_files_and_link() {
    let from = json!({ "id": 2, "first_name": "User", "last_name": "2" });
    let photo = json!([{ "file_id": "big", "width": 900 }, { "file_id": "small", "width": 90 }]);
    let original = message(json!({ "message_id": 4, "date": 90, "from": from, "photo": photo, "caption": "see" }));
    let quote = said(json!({ "text": "what is it?", "reply_to_message": original })).quote.unwrap();
    assert_eq!((&*quote.author, &*quote.author_id.unwrap().id, &*quote.text), ("User 2", "2", "see"));
    assert_eq!((quote.written, &*quote.attachments[0].source), (Some(Time(90_000)), "big"));
    assert_eq!(quote.link.unwrap(), "https://t.me/c/42/4");
}

#[test]
fn a_reply_to_another_chat_brings_its_author_and_file_but_no_id() {
    let origin = json!({ "type": "hidden_user", "sender_user_name": "X", "date": 1 });
    let elsewhere = json!({ "origin": origin, "message_id": 3, "document": { "file_id": "d", "file_name": "a.pdf" } });
    let quote = said(json!({ "text": "true?", "external_reply": elsewhere })).quote.unwrap();
    assert_eq!((&*quote.author, quote.id.as_str(), &*quote.attachments[0].name), ("X", "", "a.pdf"));
}

#[test]
fn a_forward_is_shared_under_its_author_and_mentions_nobody() {
    let channel = json!({ "id": -1_000_000_000_007_i64, "title": "News", "username": "news" });
    let fields = json!({
        "forward_origin": { "type": "channel", "chat": channel, "message_id": 3, "date": 50 },
        "caption": "@our_bot hi", "caption_entities": [{ "type": "mention", "offset": 0, "length": 8 }],
        "document": { "file_id": "d" },
    });
    let said = said(fields.clone());
    assert_eq!((&*said.text, said.mentions_us, said.to_another, said.attachments.len()), ("", false, false, 0));
    let [shared] = said.shared.try_into().unwrap();
    assert_eq!((&*shared.author, &*shared.text, shared.written), ("News", "@our_bot hi", Some(Time(50_000))));
    assert_eq!((&*shared.link.unwrap(), shared.attachments.len()), ("https://t.me/news/3", 1));
    assert_eq!(reader().quote(&message(fields)).text, "Shared from News: @our_bot hi");
}

#[test]
fn an_inline_bots_words_are_not_the_senders() {
    let said = said(json!({ "text": "/new", "via_bot": { "id": 3, "is_bot": true, "first_name": "Wiki" } }));
    assert_eq!((&*said.text, &*said.shared[0].author, &*said.shared[0].text), ("", "Wiki", "/new"));
}

#[test]
fn new_entities_cost_no_text_and_links_keep_their_addresses() {
    let said = said(json!({ "text": "🦀 @our_bot at noon see this", "entities": [
        { "type": "mention", "offset": 3, "length": 8 },
        { "type": "date_time", "offset": 15, "length": 4, "unix_time": 1 },
        { "type": "text_link", "offset": 24, "length": 4, "url": "https://a.example" },
    ] }));
    assert_eq!((&*said.text, said.mentions_us), ("🦀  at noon see this (https://a.example)", true));
}

#[test]
fn a_rich_message_gives_its_words_mention_and_files() {
    let paragraph = |text: Value| json!({ "type": "paragraph", "text": text });
    let said = said(json!({ "rich_message": { "blocks": [
        paragraph(json!([{ "type": "mention", "text": "@our_bot", "username": "our_bot" }, " check ", { "type": "bold", "text": "10" },
            { "type": "superscript", "text": "3" }, " in ", { "type": "url", "text": "docs", "url": "https://a.example" }])),
        { "type": "list", "items": [{ "label": "1.", "has_checkbox": true, "blocks": [paragraph("one".into())] }] },
        { "type": "table", "cells": [[{ "text": "a" }, {}, { "text": "b" }]] },
        { "type": "details", "summary": "More", "blocks": [{ "type": "pre", "text": "ls" }] },
        { "type": "photo", "photo": [{ "file_id": "p", "width": 9 }], "caption": { "text": "a graph" } },
        { "type": "hologram", "panes": [{ "title": "new" }] },
    ] } }));
    let text = "check 10^(3) in docs (https://a.example)\n1. [ ] one\n| a |  | b |\nMore\n```\nls\n```\na graph\nnew";
    assert_eq!((&*said.text, said.mentions_us, &*said.attachments[0].source), (text, true, "p"));
}

#[test]
fn what_is_sent_in_place_of_text_is_shared() {
    let at = json!({ "latitude": 1.5, "longitude": 2.5 });
    let tasks = json!([{ "text": "Write", "completion_date": 7 }, { "text": "Send" }]);
    for (fields, text) in [
        (json!({ "contact": { "first_name": "Desk", "phone_number": "+15550100" } }), "Contact: Desk, +15550100"),
        (json!({ "location": at }), "Location: 1.5, 2.5"),
        (
            json!({ "location": at, "venue": { "location": at, "title": "Office", "address": "1 Road" } }),
            "Venue: Office, 1 Road, 1.5, 2.5",
        ),
        (
            json!({ "poll": { "question": "Ship?", "options": [{ "text": "Yes", "voter_count": 2 }] } }),
            "Poll: Ship?\n- Yes (votes: 2)",
        ),
        (json!({ "checklist": { "title": "Launch", "tasks": tasks } }), "Checklist: Launch\n- [x] Write\n- [ ] Send"),
        (json!({ "sticker": { "file_id": "s", "emoji": "👍" } }), "Sticker: 👍"),
        (json!({ "giveaway": { "winner_count": 1, "prize_description": "a mug" } }), "giveaway: a mug"),
        (json!({ "time_capsule": { "id": "x", "note": { "text": "open in May" } } }), "time capsule: open in May"),
    ] {
        let said = said(fields);
        assert_eq!((&*said.text, &*said.shared[0].author, &*said.shared[0].text), ("", "User1", text));
    }
}

#[test]
fn a_leading_mention_or_a_reply_makes_a_groups_message_another_persons() {
    let mention = |text: &str, offset| json!({ "text": text, "entities": [{ "type": "mention", "offset": offset, "length": 8 }] });
    let reply =
        |from: Value| json!({ "text": "yes", "reply_to_message": message(json!({ "from": from, "text": "?" })) });
    let mut direct = mention("@someone asks", 0);
    direct["chat"] = json!({ "id": 1, "type": "private" });
    for (fields, to_another) in [
        (mention("@someone lunch?", 0), true),
        (mention("ask @someone", 4), false),
        (mention("@our_bot lunch?", 0), false),
        (direct, false),
        (reply(json!({ "id": 2 })), true),
        (reply(json!({ "id": 1 })), false),
        (reply(json!({ "id": 9, "is_bot": true })), false),
    ] {
        assert_eq!(said(fields.clone()).to_another, to_another, "{fields}");
    }
}
