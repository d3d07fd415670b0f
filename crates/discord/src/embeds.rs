//! The words of embeds, components and polls.

use baton_bot_wire::words::{Words, items, string};
use serde_json::Value;

const BUTTON: u64 = 2;
const TEXT_DISPLAY: u64 = 10;

pub fn words() -> Words {
    Words::new(component)
}

pub fn embed(out: &mut Words, embed: &Value) {
    out.line(&embed["author"]["name"]);
    out.link(&embed["title"], &embed["url"]);
    out.line(&embed["description"]);
    items(&embed["fields"]).iter().for_each(|field| out.field(&field["name"], &field["value"]));
    out.lines(&embed["components"]);
    out.line(&embed["footer"]["text"]);
}

pub fn poll(out: &mut Words, poll: &Value) {
    if !poll.is_object() {
        return;
    }
    out.field(&"Poll".into(), &poll["question"]["text"]);
    for answer in items(&poll["answers"]) {
        out.lead("- ");
        out.read(&answer["poll_media"]["text"]);
        let tally = items(&poll["results"]["answer_counts"]).iter().find(|tally| tally["id"] == answer["answer_id"]);
        out.push(&tally.map(|tally| format!(" (votes: {})", tally["count"])).unwrap_or_default());
    }
    out.end_line();
}

fn component(out: &mut Words, node: &Value) -> bool {
    match node["type"].as_u64() {
        Some(TEXT_DISPLAY) => out.line(&node["content"]),
        Some(BUTTON) if string(&node["url"]).is_some() => out.link(&node["label"], &node["url"]),
        // Other buttons, menus and inputs.
        _ if string(&node["custom_id"]).is_some() => {}
        _ if node["components"].is_array() => {
            out.lines(&node["components"]);
            out.line(&node["accessory"]);
        }
        _ => return false,
    }
    true
}
