//! A message's words: its text with its entities, a rich message's blocks, and contacts, polls and the like.

use baton_bot_wire::words::{Words, descendants, items, string};
use serde_json::Value;

use crate::api::Me;

/// The objects that a message has besides its content. Files and rich messages are read elsewhere.
const ENVELOPE: &str = "chat direct_messages_topic external_reply forward_from forward_from_chat forward_origin from \
    guest_bot_caller_chat guest_bot_caller_user link_preview_options quote reply_markup reply_to_message \
    reply_to_story sender_business_bot sender_chat suggested_post_info via_bot origin \
    animation audio document live_photo rich_message video video_note voice";

pub fn words() -> Words {
    Words::new(block)
}

/// Its text, caption or rich message, with hidden links spelled out.
/// Given `me`, our name is taken out, and the flag says whether it was there.
pub fn text(message: &Value, me: Option<&Me>) -> (String, bool) {
    let is_us = |name: &str, user: &Value| {
        me.is_some_and(|me| user["id"] == me.id || name.trim_start_matches('@').eq_ignore_ascii_case(&me.username))
    };
    let Some(typed) = string(&message["text"]).or(string(&message["caption"])) else {
        let mut out = words();
        out.lines(&message["rich_message"]["blocks"]);
        let mut mentions = descendants(&message["rich_message"]).filter(|node| is_mention(node));
        let ours = mentions.find(|it| is_us(it["username"].as_str().unwrap_or_default(), &it["user"]));
        let name = ours.and_then(|mention| string(&mention["text"]));
        let text = out.finish();
        return (
            name.map_or_else(|| text.clone(), |name| text.replacen(name, "", 1).trim().to_owned()),
            ours.is_some(),
        );
    };
    let units: Vec<u16> = typed.encode_utf16().collect();
    let (mut text, mut copied, mut mentions_us) = (String::new(), 0, false);
    for entity in entities(message) {
        let number = |name: &str| entity[name].as_u64().and_then(|it| usize::try_from(it).ok()).unwrap_or(usize::MAX);
        let (start, end) = (number("offset"), number("offset").saturating_add(number("length")));
        let (Some(before), Some(within)) = (units.get(copied..start), units.get(start..end)) else { continue };
        let within = String::from_utf16_lossy(within);
        let shown = match (entity["type"].as_str(), string(&entity["url"])) {
            (Some("mention"), _) if is_us(&within, &Value::Null) => None,
            (Some("text_mention"), _) if is_us("", &entity["user"]) => None,
            (_, Some(url)) => Some(format!("{within} ({url})")),
            _ => continue,
        };
        mentions_us |= shown.is_none();
        text += &(String::from_utf16_lossy(before) + &shown.unwrap_or_default());
        copied = end;
    }
    text += &String::from_utf16_lossy(&units[copied..]);
    (text.trim().to_owned(), mentions_us)
}

/// Each mention of someone who has no user name, as the text shows it, with that person.
pub fn mentioned(message: &Value) -> Vec<(String, &Value)> {
    let typed = string(&message["text"]).or(string(&message["caption"])).unwrap_or_default();
    let shown = |entity: &Value| {
        let number = |name: &str| usize::try_from(entity[name].as_u64()?).ok();
        let units = Vec::from_iter(typed.encode_utf16().skip(number("offset")?).take(number("length")?));
        Some(String::from_utf16_lossy(&units))
    };
    let mentions =
        entities(message).filter(|entity| entity["type"] == "text_mention" && entity["user"]["is_bot"] != true);
    mentions.take(5).filter_map(|entity| Some((shown(entity)?, &entity["user"]))).collect()
}

pub fn begins_with_a_mention(message: &Value) -> bool {
    entities(message).any(|entity| is_mention(entity) && entity["offset"] == 0)
}

fn entities(message: &Value) -> impl Iterator<Item = &Value> {
    items(&message["entities"]).iter().chain(items(&message["caption_entities"]))
}

fn is_mention(node: &Value) -> bool {
    node["type"] == "mention" || node["type"] == "text_mention"
}

/// What is sent in place of text. One of an unknown kind gives whatever text it has.
pub fn card(message: &Value) -> String {
    let mut out = words();
    let objects = message.as_object().into_iter().flatten().filter(|(_, value)| value.is_object());
    let is_only_a_card = message["text"].is_null() && message["caption"].is_null();
    for (kind, it) in objects.filter(|(kind, _)| is_only_a_card && !ENVELOPE.split(' ').any(|known| known == *kind)) {
        match kind.as_str() {
            // A venue repeats its location for older bots.
            "location" if message["venue"].is_object() => {}
            "location" => out.field(&"Location".into(), &coordinates(it)),
            "venue" => listed(&mut out, "Venue: ", &[&it["title"], &it["address"], &coordinates(&it["location"])]),
            "contact" => listed(&mut out, "Contact: ", &[&name(it).into(), &it["phone_number"]]),
            "sticker" => listed(&mut out, "Sticker: ", &[&it["emoji"]]),
            "dice" => listed(&mut out, "Dice: ", &[&it["emoji"], &it["value"]]),
            "story" => listed(&mut out, "A story that bots cannot read, by ", &[&name(&it["chat"]).into()]),
            "poll" => poll(&mut out, it),
            "checklist" => checklist(&mut out, it),
            _ => {
                let mut inner = words();
                inner.unknown(it);
                if let Some(text) = Some(inner.finish()).filter(|text| !text.is_empty()) {
                    out.field(&kind.replace('_', " ").into(), &text.into());
                }
            }
        }
    }
    out.finish()
}

/// Of a person, a contact or a chat.
pub fn name(whose: &Value) -> String {
    let parts = ["title", "first_name", "last_name"].into_iter().filter_map(|part| string(&whose[part]));
    Some(Vec::from_iter(parts).join(" ")).filter(|name| !name.is_empty()).unwrap_or("someone".into())
}

fn coordinates(location: &Value) -> Value {
    format!("{}, {}", location["latitude"], location["longitude"]).into()
}

fn listed(out: &mut Words, lead: &str, parts: &[&Value]) {
    out.lead(lead);
    for (index, part) in parts.iter().enumerate() {
        out.push(if index > 0 { ", " } else { "" });
        out.read(part);
    }
}

fn poll(out: &mut Words, poll: &Value) {
    out.field(&"Poll".into(), &poll["question"]);
    out.line(&poll["description"]);
    for option in items(&poll["options"]) {
        out.lead("- ");
        out.read(&option["text"]);
        out.push(&option["voter_count"].as_u64().map(|votes| format!(" (votes: {votes})")).unwrap_or_default());
    }
    out.line(&poll["explanation"]);
}

fn checklist(out: &mut Words, list: &Value) {
    out.field(&"Checklist".into(), &list["title"]);
    for task in items(&list["tasks"]) {
        out.lead(if task["completion_date"].as_u64().is_some_and(|date| date > 0) { "- [x] " } else { "- [ ] " });
        out.line(&task["text"]);
    }
}

/// A block of a rich message, or a run of text in one.
fn block(out: &mut Words, node: &Value) -> bool {
    match node["type"].as_str().unwrap_or_default() {
        "url" => out.link(&node["text"], &node["url"]),
        "email_address" => out.link(&node["text"], &node["email_address"]),
        "phone_number" => out.link(&node["text"], &node["phone_number"]),
        "custom_emoji" => out.read(&node["alternative_text"]),
        "mathematical_expression" => out.read(&node["expression"]),
        "anchor" => {}
        kind @ ("superscript" | "subscript" | "pre") => {
            let (open, close) = match kind {
                "superscript" => ("^(", ")"),
                "subscript" => ("_(", ")"),
                _ => ("```\n", "\n```"),
            };
            out.push(open);
            out.read(&node["text"]);
            out.push(close);
        }
        "list" => {
            for item in items(&node["items"]) {
                let tick = if item["is_checked"] == true { "[x] " } else { "[ ] " };
                let tick = if item["has_checkbox"] == true { tick } else { "" };
                out.lead(&format!("{} {tick}", string(&item["label"]).unwrap_or("-")));
                out.lines(&item["blocks"]);
            }
        }
        "table" => {
            out.line(&node["caption"]);
            out.table(&node["cells"]);
        }
        "map" => {
            out.field(&"Map".into(), &coordinates(&node["location"]));
            out.line(&node["caption"]);
        }
        _ if ["text", "blocks", "caption"].iter().any(|part| node.get(part).is_some()) => {
            out.read(&node["summary"]);
            out.read(&node["text"]);
            if node["blocks"].is_array() {
                out.end_line();
                out.lines(&node["blocks"]);
            }
            ["caption", "credit"].iter().filter_map(|part| node.get(part)).for_each(|part| out.line(part));
        }
        // A file's title and name come with the file.
        _ => return node.get("file_id").is_some(),
    }
    true
}
