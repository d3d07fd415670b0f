use serde_json::json;

use super::*;

fn read<T>(fields: Value, with: impl FnOnce(&Reader, &Message) -> T) -> T {
    let (user_id, url, bot_id) = ("UBOT".into(), "https://team.slack.com/".into(), Some("BBOT".into()));
    let me = Me { user_id, url, bot_id, user: "baton".into(), team: "Team".into(), team_id: "T1".into() };
    let mut message = json!({ "ts": "1700000000.123456", "user": "U1" });
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    with(&Reader { me: &me, realm: AdapterId::new("slack"), chat: &ChatId::new("C1") }, &Message(message))
}

fn said(fields: Value) -> Said {
    read(fields, |reader, message| reader.said(message))
}

fn shown(fields: Value) -> String {
    mrkdwn::plain(&read(fields, |reader, message| reader.quote(message)).text, None, |_| None)
}

fn from_an_app(mut fields: Value) -> String {
    fields["bot_id"] = "B2".into();
    shown(fields)
}

fn rich(elements: Value) -> Value {
    json!({ "type": "rich_text", "elements": [{ "type": "rich_text_section", "elements": elements }] })
}

#[test]
fn a_message_has_its_author_its_millisecond_and_its_link() {
    let quote = read(json!({ "text": "hi", "thread_ts": "1600000000.000100" }), |reader, it| reader.quote(it));
    assert_eq!((&*quote.author_id.unwrap().id, quote.written), ("U1", Some(Time(1_700_000_000_123))));
    let link = "https://team.slack.com/archives/C1/p1700000000123456?thread_ts=1600000000.000100&cid=C1";
    assert_eq!(quote.link.unwrap(), link);

    let quote = read(json!({ "bot_id": "B2", "bot_profile": { "name": "Pager" } }), |reader, it| reader.quote(it));
    assert_eq!((&*quote.author, quote.author_id, quote.ours), ("Pager", None, false));
}

#[test]
fn an_alert_is_read_from_its_attachments() {
    let alert = json!({
        "fallback": "not shown", "pretext": "Firing", "title": "Disk full", "title_link": "https://pager.example/1",
        "text": "db1 is at 98%", "fields": [{ "title": "Zone", "value": "eu" }], "footer": "Pager", "ts": 1_700_000_000,
        "actions": [{ "type": "button", "text": "Mute", "value": "x" }, { "type": "button", "text": "Runbook", "url": "https://r.example" }],
    });
    let text =
        "Firing\nDisk full (https://pager.example/1)\ndb1 is at 98%\nZone: eu\nRunbook (https://r.example)\nPager";
    assert_eq!(from_an_app(json!({ "text": "", "attachments": [alert] })), text);
    assert_eq!(from_an_app(json!({ "attachments": [{ "fallback": "all there is" }] })), "all there is");
}

#[test]
fn an_alert_is_read_from_its_blocks_and_its_text_is_not_repeated() {
    let blocks = json!([
        { "type": "header", "text": { "type": "plain_text", "text": "<none> timed out" } },
        { "type": "section", "text": { "type": "mrkdwn", "text": "<https://ci.example/7|run 7>" }, "fields": [{ "type": "mrkdwn", "text": "*Env* prod" }] },
        { "type": "divider" },
        { "type": "image", "alt_text": "latency", "image_url": "https://ci.example/7.png" },
        { "type": "context", "elements": [{ "type": "mrkdwn", "text": "2 events" }] },
    ]);
    let text = "<none> timed out\nrun 7 (https://ci.example/7)\n*Env* prod\nImage: latency (https://ci.example/7.png)\n2 events";
    assert_eq!(from_an_app(json!({ "text": "*timed  out*", "blocks": blocks })), text);
    assert_eq!(from_an_app(json!({ "text": "New issue", "blocks": blocks })), format!("New issue\n{text}"));
}

#[test]
fn rich_text_keeps_its_lists_quotes_code_and_addresses() {
    let item = |text| json!({ "type": "rich_text_section", "elements": [{ "type": "text", "text": text }] });
    let mut block = rich(json!([
        { "type": "user", "user_id": "U2" }, { "type": "text", "text": " <@U3> &lt; " }, { "type": "emoji", "name": "eyes" },
        { "type": "link", "url": "https://a.example", "text": "docs" },
    ]));
    block["elements"].as_array_mut().unwrap().extend([
        json!({ "type": "rich_text_list", "style": "ordered", "elements": [item("one"), item("two")] }),
        json!({ "type": "rich_text_quote", "elements": item("said")["elements"] }),
        json!({ "type": "rich_text_preformatted", "elements": item("ls")["elements"] }),
    ]);
    let text = "@U2 <@U3> &lt; :eyes:docs (https://a.example)\n1. one\n2. two\n> said\n```\nls\n```";
    assert_eq!(from_an_app(json!({ "text": "a notification", "blocks": [block] })), text);
}

#[test]
fn a_pasted_table_is_shared_and_not_typed() {
    let rows = json!([
        [rich(json!([{ "type": "text", "text": "Part" }])), { "type": "raw_text", "text": "Left" }],
        [{ "type": "raw_text", "text": "!new" }, { "type": "raw_number", "value": 3 }],
    ]);
    let table = json!([{ "type": "table", "rows": rows }]);
    for fields in [
        json!({ "text": "sum", "attachments": [{ "fallback": "[no preview available]", "blocks": table }] }),
        json!({ "text": "sum", "blocks": table }),
    ] {
        let said = said(fields.clone());
        assert_eq!((&*said.text, &*said.shared[0].text), ("sum", "| Part | Left |\n| !new | 3 |"));
        assert_eq!(shown(fields), "sum\n| Part | Left |\n| !new | 3 |");
    }
}

#[test]
fn an_unfurled_message_has_its_own_author_time_files_and_link() {
    let unfurl = json!({
        "is_msg_unfurl": true, "author_id": "U2", "author_name": "User2", "ts": "1600000000.500000", "text": "it br…",
        "from_url": "https://team.slack.com/archives/C2/p1600000000500000", "footer": "Slack Conversation",
        "message_blocks": [{ "message": { "blocks": [rich(json!([{ "type": "text", "text": "it broke" }]))] } }],
        "files": [{ "name": "log.txt", "url_private": "https://files.slack.com/1" }],
    });
    let fields = json!({ "text": "why?", "attachments": [unfurl] });
    let [shared] = said(fields.clone()).shared.try_into().unwrap();
    assert_eq!((&*shared.author, &*shared.text, shared.written), ("User2", "it broke", Some(Time(1_600_000_000_500))));
    assert_eq!((&*shared.attachments[0].name, shared.link.as_deref()), ("log.txt", unfurl["from_url"].as_str()));
    assert_eq!(shown(fields), "why?\nShared from User2: it broke");
}

#[test]
fn a_links_preview_is_not_the_senders() {
    let preview = json!({ "from_url": "https://news.example/1", "service_name": "News", "title": "!new" });
    let [shared] =
        said(json!({ "text": "<https://news.example/1>", "attachments": [preview] })).shared.try_into().unwrap();
    assert_eq!((&*shared.author, shared.author_id, &*shared.text), ("News", None, "!new"));
}

#[test]
fn an_unknown_block_yields_its_text_whatever_else_is_odd() {
    let card =
        json!({ "type": "hologram", "block_id": "b1", "panes": [{ "body": { "type": "mrkdwn", "text": "inside" } }] });
    assert_eq!(from_an_app(json!({ "text": 5, "files": "none", "attachments": [7], "blocks": [card] })), "inside");
}

#[test]
fn only_a_leading_mention_of_others_makes_a_message_theirs() {
    for (text, to_another) in
        [("<@U2> lunch?", true), ("<!subteam^S1|@ops> look", true), ("ask <@U2>", false), ("<@U2> ask <@UBOT>", false)]
    {
        assert_eq!(said(json!({ "text": text })).to_another, to_another, "{text}");
    }
}

#[test]
fn slacks_notices_are_nobodys_but_mail_and_new_subtypes_are_read() {
    for (fields, is_notice, is_typed) in [
        (json!({ "user": "USLACK" }), true, false),
        (json!({ "subtype": "channel_join" }), true, false),
        (json!({ "user": "USLACKBOT", "bot_id": "B3", "subtype": "file_share" }), false, false),
        (json!({ "subtype": "new_kind" }), false, false),
        (json!({ "subtype": "new_kind", "client_msg_id": "c1" }), false, true),
    ] {
        let message = read(fields.clone(), |_, message| (message.is_notice(), message.typist().is_some()));
        assert_eq!(message, (is_notice, is_typed), "{fields}");
    }
}
