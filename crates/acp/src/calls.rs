//! An agent's tool call, as a person reads it and as the journal keeps it.

use std::path::Path;

use agent_client_protocol::v1::schema::{ContentBlock, Diff, ToolCall, ToolCallContent, ToolCallStatus, ToolKind};
use baton_bot_core::ports::agents::{Deed, DeedKind};
use baton_bot_core::text;
use serde_json::Value;

const FAILURE_BYTES: usize = 700;
const MOST_PATHS: usize = 40;

fn diffs(call: &ToolCall) -> impl Iterator<Item = &Diff> {
    call.content.iter().filter_map(|content| if let ToolCallContent::Diff(diff) = content { Some(diff) } else { None })
}

fn texts(call: &ToolCall) -> impl Iterator<Item = &str> {
    call.content.iter().filter_map(|content| match content {
        ToolCallContent::Content(inner) if let ContentBlock::Text(words) = &inner.content => Some(words.text.as_str()),
        _ => None,
    })
}

/// The title may be a summary, so an edit's diff follows it, or the call's whole input, or failing that its content.
pub fn describe(call: &ToolCall) -> String {
    let changes = Vec::from_iter(diffs(call).map(unified));
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let details = match &call.raw_input {
        _ if call.kind == ToolKind::Edit && !changes.is_empty() => changes,
        Some(Value::Object(input)) => input.iter().map(|(name, value)| format!("{name}: {}", plain(value))).collect(),
        Some(input) => vec![plain(input)],
        None => texts(call).map(str::to_owned).chain(changes).collect(),
    };
    format!("{}\n{}", call.title, details.join("\n")).trim_end().into()
}

/// One hunk, from the first line that differs to the last.
fn unified(diff: &Diff) -> String {
    let old = Vec::from_iter(diff.old_text.as_deref().unwrap_or_default().lines());
    let new = Vec::from_iter(diff.new_text.lines());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let marked = |mark: char, lines: &[&str]| -> String {
        lines[start..lines.len() - end].iter().map(|line| format!("\n{mark}{line}")).collect()
    };
    format!("--- {0}\n+++ {0}{1}{2}", diff.path.display(), marked('-', &old), marked('+', &new))
}

/// What a call that has ended did, with paths as seen from `folder`.
pub fn deeds(call: &ToolCall, folder: &Path) -> Vec<Deed> {
    let failure = (call.status == ToolCallStatus::Failed)
        .then(|| text::end(&Vec::from_iter(texts(call)).join("\n"), FAILURE_BYTES).to_owned());
    let deed = |kind, subject: &str| Deed { kind, subject: text::line(subject, 300), failure: failure.clone() };
    let kind = match call.kind {
        ToolKind::Think | ToolKind::SwitchMode => return Vec::new(),
        ToolKind::Read | ToolKind::Search | ToolKind::Fetch => DeedKind::Read,
        ToolKind::Edit | ToolKind::Delete | ToolKind::Move => DeedKind::Edit,
        _ => DeedKind::Run,
    };
    let paths = call.locations.iter().map(|place| &place.path).chain(diffs(call).map(|diff| &diff.path));
    let mut paths = Vec::from_iter(paths.map(|path| path.strip_prefix(folder).unwrap_or(path)).take(MOST_PATHS));
    paths.dedup();
    if kind == DeedKind::Run || paths.is_empty() {
        let command = call.raw_input.as_ref().and_then(|input| input["command"].as_str());
        return vec![deed(kind, command.unwrap_or(&call.title))];
    }
    paths.iter().map(|path| deed(kind, &path.to_string_lossy())).collect()
}

#[test]
fn an_edit_is_shown_as_a_diff_and_kept_by_its_path() {
    let call = serde_json::json!({
        "toolCallId": "t", "title": "Edit a.txt", "kind": "edit", "status": "completed", "rawInput": {"all": "of it"},
        "content": [{"type": "diff", "path": "/work/a.txt", "oldText": "a\nb\nc\n", "newText": "a\nB\nB\nc\n"}],
    });
    let mut call: ToolCall = serde_json::from_value(call).unwrap();
    assert_eq!(describe(&call), "Edit a.txt\n--- /work/a.txt\n+++ /work/a.txt\n-b\n+B\n+B");
    assert_eq!(
        deeds(&call, Path::new("/work")),
        [Deed { kind: DeedKind::Edit, subject: "a.txt".into(), failure: None }]
    );
    call.kind = ToolKind::Execute;
    assert_eq!(describe(&call), "Edit a.txt\nall: of it");
}
