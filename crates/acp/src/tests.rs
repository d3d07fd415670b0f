//! Against a real agent, Claude Code, which `scripts/test --all` obtains. Its model is a stand-in on loopback.

use std::time::Duration;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use baton_bot_core::ids::SpaceId;
use baton_bot_core::ports::agents::AgentNews;
use baton_bot_core::transcript::ToolCall;
use baton_bot_tools::{Options, ProfileOptions, Secret};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::Notify;

use super::*;

/// Runs the command after `RUN ` in the latest prompt, waits for ever on `HANG`, and else repeats the `WORD-`s so far.
async fn model(State(hanging): State<Arc<Notify>>, Json(request): Json<Value>) -> impl axum::response::IntoResponse {
    let (history, is_the_agent) = (request["messages"].to_string(), request["tools"].to_string().contains("\"Bash\""));
    // The agent adds notes of its own after the prompt.
    let new = request["messages"].as_array().unwrap().iter().rev().take_while(|message| message["role"] != "assistant");
    let blocks = new.map(|message| &message["content"]);
    let blocks =
        blocks.flat_map(|content| content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice).iter().rev());
    let mut texts = blocks.filter_map(|block| block["text"].as_str().or(block.as_str())).filter(|_| is_the_agent);
    let latest = texts.find(|text| text.contains("WORD-") || text.contains("RUN ")).unwrap_or_default().trim();
    if latest.ends_with("HANG") {
        hanging.notify_one();
        std::future::pending::<()>().await;
    }
    let say = |text: &str| (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }));
    let (blocks, stop_reason) = match latest.split_once("RUN ") {
        Some((_, command)) => {
            let call =
                json!({ "type": "tool_use", "id": format!("call_{}", history.len()), "name": "Bash", "input": {} });
            let input =
                json!({ "type": "input_json_delta", "partial_json": json!({ "command": command }).to_string() });
            (vec![say("One moment."), (call, input)], "tool_use")
        }
        None => (vec![say(&history.split("WORD-").skip(1).map(|rest| &rest[..1]).collect::<String>())], "end_turn"),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = json!({ "id": format!("m{}", history.len()), "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.push(json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }));
    events.push(json!({ "type": "message_stop" }));
    let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    ([("content-type", "text/event-stream")], events.iter().map(frame).collect::<String>())
}

struct Bench {
    agents: OutsideAgents,
    hanging: Arc<Notify>,
    folder: TempDir,
    seen: Mutex<Vec<String>>,
    memory: Mutex<Option<String>>,
}

/// Allows whatever does not say `forbidden`.
#[async_trait]
impl Host for Bench {
    fn text(&self, more: &str) {
        self.seen.lock().unwrap().push(format!("text: {more}"));
    }

    fn activity(&self, line: &str) {
        self.seen.lock().unwrap().push(format!("activity: {line}"));
    }

    async fn tell(&self, news: AgentNews) {
        self.seen.lock().unwrap().push(format!("news: {news:?}"));
        if let AgentNews::Remembers(id) = news {
            *self.memory.lock().unwrap() = Some(id);
        }
    }

    async fn permit(&self, what: &str) -> bool {
        self.seen.lock().unwrap().push(format!("permit: {what}"));
        !what.contains("forbidden")
    }

    async fn call(&self, call: ToolCall) -> Result<String, String> {
        panic!("it is offered no tools, and calls {call:?}")
    }
}

impl Bench {
    async fn running(script: &str) -> Bench {
        let (folder, hanging) = (tempfile::tempdir().unwrap(), Arc::new(Notify::new()));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = &*format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new().route("/v1/messages", post(model)).with_state(hanging.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        let env = [
            ("HOME", folder.path().to_str().unwrap()),
            ("TMPDIR", folder.path().to_str().unwrap()),
            ("ANTHROPIC_BASE_URL", url),
            ("ANTHROPIC_API_KEY", "not-a-real-key"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            // Whatever else it asks for goes to the stand-in too, and is refused.
            ("HTTPS_PROXY", url),
            ("HTTP_PROXY", url),
            ("NO_PROXY", "127.0.0.1"),
        ];
        let env = env.map(|(name, value)| (name.into(), Secret(value.into()))).into();
        let program = Program { command: "sh".into(), args: vec!["-c".into(), script.into()], env };
        let profile = ProfileOptions { workspace: Some(folder.path().join("work")), ..ProfileOptions::default() };
        let toolbox = Toolbox::new(Options {
            data_dir: folder.path().join("data"),
            profiles: [(ProfileName::initial(), profile)].into(),
            launcher: Some(baton_bot_tests::program::example("agent_launcher")),
            ..Options::default()
        });
        let agents = OutsideAgents::new(
            Arc::new(toolbox.unwrap()),
            [(ProfileName::initial(), AgentOptions { program, mode: None })].into(),
        );
        Bench { agents, hanging, folder, seen: Mutex::default(), memory: Mutex::default() }
    }

    async fn claude() -> Bench {
        Bench::running("echo $$ > pid; exec claude-agent-acp").await
    }

    async fn prompt(&self, text: &str) -> Result<String, AgentError> {
        let workspace =
            Workspace { space: SpaceId::new("chat_1"), profile: ProfileName::initial(), ..Workspace::default() };
        let (session, memory) = (SessionId::new("chat/s"), self.memory.lock().unwrap().clone());
        let prompt =
            Prompt { session, workspace, briefing: "WORD-b".into(), text: text.into(), memory, ..Prompt::default() };
        let reply = tokio::time::timeout(Duration::from_secs(240), self.agents.prompt(&prompt, self)).await;
        reply.expect("an end to the turn").map(|reply| reply.message.text)
    }

    fn saw(&self, kind: &str, part: &str) -> bool {
        self.seen.lock().unwrap().iter().any(|line| line.starts_with(kind) && line.contains(part))
    }

    /// Whether the signal reached the agent.
    fn signal(&self, signal: &str) -> bool {
        let mut kill = std::process::Command::new("sh");
        kill.args(["-c", &format!("kill -{signal} $(cat work/pid)")]).current_dir(self.folder.path());
        kill.output().unwrap().status.success()
    }
}

#[tokio::test]
#[ignore = "needs an ACP agent: scripts/test --all runs it"]
async fn an_agent_is_briefed_once_and_asks_before_it_acts() {
    let b = Bench::claude().await;
    assert_eq!(b.prompt("WORD-1").await.unwrap(), "b1");
    assert_eq!(b.prompt("WORD-2 RUN touch allowed").await.unwrap(), "b12");
    assert!(b.saw("permit", "touch allowed") && b.saw("activity", "touch allowed"), "{:?}", b.seen);
    assert!(b.saw("text", "One moment."));
    assert!(b.folder.path().join("work/allowed").exists());

    let _ = b.prompt("RUN touch forbidden").await;
    assert!(b.saw("permit", "touch forbidden") && !b.folder.path().join("work/forbidden").exists());

    b.agents.release(&SessionId::new("chat/s")).await;
    for waited in 0.. {
        assert!(waited < 3000, "the agent outlived its session");
        if !b.signal("0") {
            break;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[tokio::test]
#[ignore = "needs an ACP agent: scripts/test --all runs it"]
async fn a_cancelled_turn_leaves_the_agent_and_a_new_process_loads_its_memory() {
    let b = Bench::claude().await;
    tokio::select! {
        outcome = b.prompt("WORD-1 HANG") => panic!("{outcome:?}"),
        () = b.hanging.notified() => {}
    }
    assert_eq!(b.prompt("WORD-2").await.unwrap(), "b12");

    let crash = async {
        b.hanging.notified().await;
        assert!(b.signal("9"));
    };
    let (outcome, ()) = tokio::join!(b.prompt("WORD-3 HANG"), crash);
    assert!(outcome.unwrap_err().0.contains("exited before it had finished"));
    let remembered = b.prompt("WORD-4").await.unwrap();
    assert!(remembered.starts_with("b12") && remembered.ends_with('4'), "{remembered}");
}

#[tokio::test]
async fn an_agent_that_cannot_start_says_why_without_its_key() {
    let b = Bench::running("echo \"bad key $ANTHROPIC_API_KEY\" >&2").await;
    let cause = b.prompt("hello").await.unwrap_err().0;
    assert!(cause.ends_with("(bad key [secret withheld])"), "{cause}");
}
