//! One chat gets an input that is made to be costly, while another keeps asking for its status.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::sleep;

use crate::figures::{milliseconds, show};
use crate::site::Site;
use crate::stand_ins::{Chat, StandIns};

const WATCHED_FOR: Duration = Duration::from_secs(5);
const BREATH: Duration = Duration::from_millis(5);
const BYSTANDER: Chat = Chat::Direct(999);

#[derive(Default)]
struct Case {
    name: &'static str,
    /// `None` is any message for the model.
    typed: Option<String>,
    replies: Vec<String>,
    child_replies: Vec<String>,
    file: Option<(&'static str, String)>,
}

fn stream(deltas: impl IntoIterator<Item = Value>) -> String {
    let events = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]}));
    let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
    events.chain([end]).map(|event| format!("data: {event}\n\n")).collect()
}

fn calling(name: &str, all_arguments: impl IntoIterator<Item = Value>) -> Value {
    let call = |(index, arguments): (usize, Value)| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"index": index, "function": function})
    };
    json!({"tool_calls": Vec::from_iter(all_arguments.into_iter().enumerate().map(call))})
}

fn answer(name: &'static str, text: String) -> Case {
    Case { name, replies: vec![stream([json!({"content": text})])], ..Case::default() }
}

fn schema(name: &'static str, schema: Value, answer: String) -> Case {
    let replies = vec![stream([calling("delegate_task", [json!({"goal": "x", "output_schema": schema})])])];
    Case { name, replies, child_replies: vec![stream([json!({"content": answer})])], ..Case::default() }
}

fn search(name: &'static str, pattern: &str, text: String) -> Case {
    let replies = vec![stream([calling("search_files", [json!({"pattern": pattern})])])];
    Case { name, replies, file: Some(("app.log", text)), ..Case::default() }
}

fn cases() -> Vec<Case> {
    let kind = |key: &str| json!({"type": "object", "properties": {"c": {"$ref": "#"}}, "required": [key]});
    let link = |n: u32| json!({"$ref": format!("#/$defs/d{n}")});
    let mut chain = Map::from_iter((0..40).map(|n| (format!("d{n}"), json!({"allOf": [link(n + 1), link(n + 1)]}))));
    chain.insert("d40".into(), json!({"type": "string"}));
    let headings = vec!["h".repeat(150); 100].join("|");
    let thought = |kilobytes: usize| json!({"reasoning_content": "thought ".repeat(kilobytes * 125)});
    let thinking_step = |n: usize| stream([thought(40), calling("read_file", [json!({"path": n.to_string()})])]);
    let writes = (0..100).map(|n| json!({"path": n.to_string(), "content": "x"}));
    let replying = |name, replies| Case { name, replies, ..Case::default() };
    let typing = |name, typed| Case { name, typed: Some(typed), ..Case::default() };
    vec![
        schema(
            "a recursive anyOf",
            json!({"anyOf": [kind("a"), kind("b")]}),
            format!("{}1{}", r#"{"c":"#.repeat(30), "}".repeat(30)),
        ),
        schema("a chain of $ref", json!({"$ref": "#/$defs/d0", "$defs": chain}), "1".into()),
        schema("a schema nested 122 deep", (0..122).fold(json!({}), |inner, _| json!({"items": inner})), "1".into()),
        answer("a wide table", format!("|{headings}|\n|{}\n{}", "-|".repeat(100), "|x|\n".repeat(2500))),
        answer("96 kB of nested images", format!("{}a{}", "![".repeat(16_000), "](u)".repeat(16_000))),
        answer("a line of 400 kB", "{\"id\": 1}, ".repeat(36_000)),
        replying("40 steps with 40 kB of reasoning", (0..40).map(thinking_step).collect()),
        replying("20 MB of reasoning", vec![stream(vec![thought(10); 2_000])]),
        replying("200,000 empty events", vec![stream(vec![json!({}); 200_000])]),
        replying("100 calls", vec![stream([calling("write_file", writes)])]),
        search("a search of a 5 MB log", "FATAL", "an ordinary line\n".repeat(300_000)),
        typing("a cron pattern that never comes", "/schedule cron \"0 0 31 2 *\" x".into()),
        typing("a command of 100 kB", format!("/handoff {}", "a ".repeat(49_000))),
        Case {
            name: "an AGENTS.md of 208 kB",
            file: Some(("AGENTS.md", "Be brief. ".repeat(20_800))),
            ..Case::default()
        },
        search("a slow pattern on one long line", r"(\w+\s*){1,30}\d\b!", "ab cd éf ".repeat(400_000)),
    ]
}

async fn watch(stand_ins: &StandIns, name: &str) -> Result<()> {
    let began = Instant::now();
    let mut slowest = Duration::ZERO;
    while began.elapsed() < WATCHED_FOR {
        slowest = slowest.max(stand_ins.time(BYSTANDER, "Session", || stand_ins.say(BYSTANDER, "/status")).await?);
        sleep(BREATH).await;
    }
    show(&format!("slowest /status beside {name}"), milliseconds(slowest), "ms");
    Ok(())
}

pub async fn beside_another_chat(site: &Site) -> Result<()> {
    let (_bot, probes) = site.start_with_probes().await?;
    let stand_ins = &site.stand_ins;
    stand_ins.turn(BYSTANDER).await?;
    watch(stand_ins, "nothing").await?;
    for (person, case) in (1..).zip(cases()) {
        if let Some((name, text)) = &case.file {
            site.put(person, name, text)?;
        }
        stand_ins.desk().replies = case.replies.into();
        stand_ins.desk().child_replies = case.child_replies.into();
        stand_ins.say(Chat::Direct(person), case.typed.as_deref().unwrap_or("go"));
        watch(stand_ins, case.name).await?;
        ensure!(stand_ins.desk().replies.is_empty(), "{} was not played to its end", case.name);
        let chat = Chat::Direct(person);
        stand_ins.time(chat, "turn", || stand_ins.say(chat, "/stop")).await?;
    }
    let mut unfinished = Vec::new();
    for _ in 0..500 {
        let mut socket = TcpStream::connect(probes).await?;
        socket.write_all(b"POST / HTTP/1.1\r\nHost: baton\r\n").await?;
        unfinished.push(socket);
    }
    watch(stand_ins, "500 unfinished requests").await
}
