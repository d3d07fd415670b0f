//! The words of blocks and attachments, as `mrkdwn`.

use baton_bot_wire::words::{Words, items, string};
use serde_json::Value;

use crate::markup::escape;

pub fn words() -> Words {
    Words::new(element)
}

/// Blocks are shown in place of `text`. An app's `text` may add to them, and rich text says all that it does.
pub fn body(out: &mut Words, text: &Value, blocks: &[&Value]) {
    let mut shown = words();
    blocks.iter().for_each(|block| shown.line(block));
    let shown = shown.finish();
    let is_replaced = !shown.is_empty() && blocks.iter().any(|block| is_rich_text(block));
    if !is_replaced && string(text).is_some_and(|text| shown.is_empty() || !letters(&shown).contains(&letters(text))) {
        out.line(text);
    }
    out.line(&shown.into());
}

/// Apps repeat their blocks in `text` with other markup and spacing.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

pub fn is_rich_text(block: &Value) -> bool {
    block["type"] == "rich_text"
}

/// An alert, a link's preview, a pasted table or a shared message.
pub fn attachment(attachment: &Value) -> String {
    let mut out = words();
    let shared = || items(&attachment["message_blocks"]).iter().map(|it| &it["message"]);
    heading_and_body(&mut out, attachment, shared().flat_map(|message| items(&message["blocks"])));
    for inner in shared().chain([attachment]).flat_map(|message| items(&message["attachments"])) {
        heading_and_body(&mut out, inner, std::iter::empty());
    }
    if string(&attachment["footer"]).is_some() && !is_message(attachment) {
        out.line(&attachment["footer"]);
    }
    let mut text = out.finish();
    if text.is_empty() {
        let mut out = words();
        out.line(&attachment["fallback"]);
        out.unknown(attachment);
        text = out.finish();
    }
    text
}

pub fn is_message(attachment: &Value) -> bool {
    attachment["is_share"] == true || attachment["is_msg_unfurl"] == true
}

fn heading_and_body<'a>(out: &mut Words, attachment: &'a Value, more_blocks: impl Iterator<Item = &'a Value>) {
    out.line(&attachment["pretext"]);
    if !is_message(attachment) {
        out.line(&attachment["author_name"]);
    }
    out.link(&attachment["title"], &attachment["title_link"]);
    body(out, &attachment["text"], &Vec::from_iter(more_blocks.chain(items(&attachment["blocks"]))));
    items(&attachment["fields"]).iter().for_each(|field| out.field(&field["title"], &field["value"]));
    if string(&attachment["image_url"]).is_some() {
        image(out, &Value::Null, &attachment["image_url"]);
    }
    out.lines(&attachment["actions"]);
}

fn element(out: &mut Words, node: &Value) -> bool {
    let field = |name: &str| node[name].as_str().unwrap_or_default();
    match field("type") {
        "mrkdwn" => out.read(&node["text"]),
        "plain_text" => out.push(&field("text").replace('<', "&lt;")),
        "text" | "raw_text" | "markdown" => out.push(&escape(field("text"))),
        "raw_number" => out.read(if string(&node["text"]).is_some() { &node["text"] } else { &node["value"] }),
        "user" | "canvas_user_mention" => out.push(&format!("<@{}>", field("user_id"))),
        "channel" => out.push(&format!("<#{}>", field("channel_id"))),
        "usergroup" => out.push(&format!("@{}", field("usergroup_id"))),
        "broadcast" => out.push(&format!("@{}", field("range"))),
        "emoji" => out.push(&format!(":{}:", field("name"))),
        "color" => out.read(&node["value"]),
        "date" => out.read(if string(&node["fallback"]).is_some() { &node["fallback"] } else { &node["timestamp"] }),
        "rich_text" | "context" | "actions" => out.lines(&node["elements"]),
        "rich_text_section" => out.read(&node["elements"]),
        "rich_text_quote" => {
            out.lead("&gt; ");
            out.read(&node["elements"]);
        }
        "rich_text_preformatted" => {
            out.push("```\n");
            out.read(&node["elements"]);
            out.push("\n```");
        }
        "rich_text_list" => list(out, node),
        "section" => {
            out.line(&node["text"]);
            out.lines(&node["fields"]);
            // A picture beside a section is an icon.
            if node["accessory"]["type"] != "image" {
                out.line(&node["accessory"]);
            }
        }
        "table" | "data_table" => {
            out.line(&node["caption"]);
            out.table(&node["rows"]);
        }
        "image" => image(out, &node["alt_text"], &node["image_url"]),
        "video" => {
            out.link(&node["title"], &node["video_url"]);
            out.line(&node["description"]);
        }
        // Links, buttons that are links, and mentions of messages, canvases and work objects.
        _ if string(&node["url"]).is_some() && node.get("title").is_none() => out.link(&node["text"], &node["url"]),
        "button" | "overflow" | "feedback_buttons" | "icon_button" => {}
        kind if kind.ends_with("select") => {}
        _ => return false,
    }
    true
}

fn list(out: &mut Words, list: &Value) {
    let indent = "  ".repeat(list["indent"].as_u64().map_or(0, |levels| levels.min(8) as usize));
    let before = list["offset"].as_u64().unwrap_or_default();
    for (number, item) in (1..).zip(items(&list["elements"])) {
        let mark = if list["style"] == "ordered" { format!("{}.", before.saturating_add(number)) } else { "-".into() };
        out.lead(&format!("{indent}{mark} "));
        out.line(item);
    }
}

/// It lives outside Slack, so it is named and not fetched.
fn image(out: &mut Words, description: &Value, address: &Value) {
    out.lead("Image: ");
    out.link(description, address);
    out.end_line();
}
