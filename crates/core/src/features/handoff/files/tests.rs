use serde_json::{Value, json};

use super::writing::write;
use super::*;
use crate::base::time::Time;
use crate::types::transcript::{Assistant, CallId, Message, ToolCall, ToolResult};

fn read(text: &str) -> Result<Conversation, String> {
    let mut reader = SessionReader::default();
    text.split('\n').for_each(|line| reader.feed(line.as_bytes()));
    reader.finish()
}

fn brief_of(lines: impl IntoIterator<Item = Value>) -> String {
    read(&String::from_iter(lines.into_iter().map(|line| format!("{line}\r\n")))).unwrap().brief("").text
}

fn claude(kind: &str, id: &str, parent: Option<&str>, content: Value) -> Value {
    json!({"type": kind, "uuid": id, "parentUuid": parent, "message": {"content": content}})
}

#[test]
fn only_the_last_branch_is_read_with_each_result_under_its_call() {
    let call = |id: &str| json!([{"type": "tool_use", "id": id, "name": "Read", "input": id}]);
    let result = |id: &str| json!([{"type": "tool_result", "tool_use_id": id, "content": format!("of {id}")}]);
    let text = brief_of([
        claude("user", "1", None, json!("Why?")),
        claude("assistant", "2", Some("1"), json!("A dead end.")),
        json!({"type": "attachment", "uuid": "3", "parentUuid": "1", "message": {"content": "bookkeeping"}}),
        claude("assistant", "4", Some("3"), call("a")),
        claude("assistant", "5", Some("4"), call("b")),
        claude("user", "6", Some("4"), result("a")),
        claude("user", "7", Some("5"), result("b")),
        json!({"type": "system", "uuid": "8", "parentUuid": null, "logicalParentUuid": "7"}),
        claude(
            "assistant",
            "9",
            Some("8"),
            json!([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "So."}]),
        ),
        json!({"type": "user", "uuid": "10", "isSidechain": true, "message": {"content": "A helper's."}}),
        json!(["unknown"]),
    ]);
    assert_eq!(text, "# A Claude Code session\n\nPerson: Why?\n\n→ Read a\n← of a\n\n→ Read b\n← of b\n\nAgent: So.");
}

#[test]
fn codex_is_read_without_its_own_prompts_and_what_was_rolled_back() {
    let item = |role: &str, text: &str| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"text": text}]}});
    let text = brief_of([
        item("developer", "Rules."),
        item("user", "<environment_context>sh</environment_context>"),
        item("user", "Why?"),
        item("assistant", "So."),
        item("user", "A slip."),
        item("assistant", "Oh."),
        json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}),
    ]);
    assert_eq!(text, "# A Codex session\n\nPerson: Why?\n\nAgent: So.");
}

#[test]
fn a_long_session_keeps_what_people_wrote_and_counts_the_rest() {
    let text = brief_of((0..3_000).map(|nth: usize| {
        let (kind, words) =
            if nth == 5 { ("user", "Never touch billing.".into()) } else { ("assistant", "x".repeat(99)) };
        claude(kind, &nth.to_string(), Some(&nth.saturating_sub(1).to_string()), json!(words))
    }));
    assert!(text.contains("Never touch billing.") && text.contains("are left out") && text.len() < 40_000);
}

#[test]
fn what_is_no_session_is_refused_with_the_cause() {
    assert!(read("# Notes").err().unwrap().contains("not JSON Lines"));
    assert!(read("{\"level\": \"info\"}").err().unwrap().contains("no message"));
}

#[test]
fn a_written_session_reads_back_masked_and_knows_its_task() {
    let key = format!("sk-ant-api03-{}", "a1B2c3D4".repeat(8));
    let says = |text: &str, calls| Message::Assistant(Assistant { text: text.into(), calls, reasoning: None });
    let messages = [
        Message::user(format!("Use {key}")),
        says("", vec![ToolCall { id: CallId(1), name: "shell".into(), arguments: "not JSON".into() }]),
        Message::Tool(ToolResult { call: CallId(1), text: "FOUND".into(), failed: false, image: None }),
        Message::user(format!("{PULL_MARK} task1234 ticket]")),
        says("Understood.", Vec::new()),
        Message::user("LATER"),
    ];
    for agent in [CodingAgent::ClaudeCode, CodingAgent::Codex] {
        let file = write(&messages, &Destination { agent, seed: "s", folder: "/a", hold: None }, Time(0));
        assert!(!file.text.contains(&key));
        let mut read = read(&file.text).unwrap();
        assert_eq!((read.agent, read.folder.as_deref()), (agent, Some("/a")));
        assert!(read.brief("").text.contains("not JSON\"}\n← FOUND"));
        assert_eq!(read.pulled_from().map(|(task, ticket)| format!("{task} {ticket}")).unwrap(), "task1234 ticket");
        read.keep_since_pull();
        assert!(read.brief("").text.ends_with("session\n\nPerson: LATER"));
    }
}
