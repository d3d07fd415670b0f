//! Against real servers, which `scripts/test --all` obtains.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use super::*;
use crate::{Approval, McpServer};

pub fn listed(servers: Value) -> BTreeMap<String, McpServer> {
    let read = McpServer::from_json(&servers.to_string(), "".as_ref(), &|_, value| Ok(value.into())).unwrap();
    read.into_iter().map(|(name, server)| (name, server.unwrap())).collect()
}

async fn bench(servers: Value, timeout: u64) -> Bench {
    let mcp = listed(servers);
    let b = Bench::with(|_, profile| (profile.mcp, profile.timeout) = (mcp, Duration::from_secs(timeout)));
    let warnings = b.tools.offer(&ProfileName::initial()).await.warnings;
    assert!(!warnings.iter().any(|warning| warning.contains("MCP")), "run `scripts/test --all`: {warnings:?}");
    b
}

#[tokio::test]
#[ignore = "needs an MCP server: scripts/test --all runs it"]
async fn a_server_on_stdio_is_used_restarted_and_timed_out() {
    let start = "echo $$ > pid; exec mcp-server-everything";
    let env = json!({ "MODE": "fast-and-loose", "API_KEY": "0123456789" });
    let b = bench(json!({ "all": { "command": "sh", "args": ["-c", start], "env": env } }), 10).await;
    assert!(b.ok("mcp_all_get-sum", json!({ "a": 20, "b": 22 })).await.contains("42"));
    b.fails("mcp_all_get-sum", json!({ "a": "x" }), "").await;
    let seen = b.ok("mcp_all_get-env", json!({})).await;
    assert!(seen.contains("fast-and-loose") && !seen.contains("0123456789") && !seen.contains("CARGO_MANIFEST_DIR"));

    let first = b.get("data/mcp/pid");
    let pid = rustix::process::Pid::from_raw(first.trim().parse().unwrap()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    until("a restart", async || !b.call("mcp_all_echo", json!({ "message": "hi" })).await.failed).await;
    let second = b.get("data/mcp/pid");
    assert_ne!(second, first);

    b.fails("mcp_all_trigger-long-running-operation", json!({ "duration": 600 }), "no answer within 10 s").await;
    assert!(b.ok("mcp_all_echo", json!({ "message": "again" })).await.contains("again"));
    assert_ne!(b.get("data/mcp/pid"), second);
}

#[tokio::test]
#[ignore = "needs an MCP server: scripts/test --all runs it"]
async fn a_server_over_http_is_used_across_its_restart() {
    let reserved = baton_bot_tests::ReservedPort::any();
    let port = reserved.number();
    let start = async || {
        let mut command = tokio::process::Command::new("mcp-server-everything");
        command.arg("streamableHttp").env("PORT", port.to_string()).kill_on_drop(true);
        let server = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("run `scripts/test --all`");
        until("the server", async || tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
        server
    };
    let mut server = start().await;
    let url = format!("http://127.0.0.1:{port}/mcp?key=0123456789");
    let b = bench(json!({ "web": { "type": "http", "url": url, "headers": { "X-Team": "a" } } }), 60).await;
    let echo = async || b.call("mcp_web_echo", json!({ "message": "hi" })).await;
    assert_eq!(echo().await, ToolOutput::success("Echo: hi"));

    server.kill().await.unwrap();
    for _lost_then_refused in 0..2 {
        let output = echo().await;
        assert!(output.failed && !output.text.contains("0123456789"), "{output:?}");
    }
    let _server = start().await;
    assert_eq!(echo().await, ToolOutput::success("Echo: hi"));
}

#[tokio::test]
#[ignore = "needs an MCP server: scripts/test --all runs it"]
async fn the_git_servers_tools_get_names_that_every_provider_accepts() {
    let b = bench(json!({ "a long name, with odd marks ✓": { "command": "mcp-server-git" } }), 60).await;
    b.sh("git init -q && touch new.txt").await;
    let mut tools = b.tools.offer(&ProfileName::initial()).await.tools;
    tools.retain(|tool| tool.name.starts_with("mcp_"));
    let accepted = regex_lite::Regex::new("^[a-zA-Z0-9_-]{1,64}$").unwrap();
    assert!(tools.iter().all(|tool| accepted.is_match(&tool.name) && tool.trusted_only));
    let named = |part| tools.iter().find(|tool| tool.name.contains(part)).unwrap();
    assert!(named("git_status").read_only && !named("git_commit").read_only);
    assert!(!named("git_status").needs_approval && named("git_commit").needs_approval);
    assert!(b.ok(&named("git_status").name, json!({ "repo_path": b.path("work") })).await.contains("new.txt"));
}

#[tokio::test]
async fn a_server_that_cannot_start_is_a_warning() {
    let b = Bench::with(|_, profile| profile.mcp = listed(json!({ "gone": { "command": "/no/such/program" } })));
    let offer = b.tools.offer(&ProfileName::initial()).await;
    assert!(offer.warnings.last().unwrap().contains("/no/such/program could not be started"), "{offer:?}");
    assert_eq!(offer.missing_servers, 1);
}

#[tokio::test]
async fn a_tool_that_is_not_read_only_follows_the_profiles_approval_unless_it_is_allowed() {
    use axum::http::StatusCode;
    use axum::response::IntoResponse;
    let answer = async |axum::Json(request): axum::Json<Value>| {
        let tool = |name, hints| json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": hints });
        let result = match request["method"].as_str().unwrap() {
            "initialize" => json!({
                "protocolVersion": "2025-06-18",
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "db", "version": "1" },
            }),
            "tools/list" => json!({ "tools": [
                tool("add", json!({})),
                tool("both", json!({ "readOnlyHint": true, "destructiveHint": true })),
                tool("drop", json!({ "destructiveHint": true })),
                tool("look", json!({ "readOnlyHint": true })),
                tool("plain", json!({})),
            ] }),
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        axum::Json(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })).into_response()
    };
    let port = serve(axum::Router::new().route("/", axum::routing::post(answer))).await;
    let server = json!({ "url": format!("http://127.0.0.1:{port}/"), "alwaysAllow": ["add", "ad"] });
    let mcp = listed(json!({ "db": server }));
    let changing = ["mcp_db_both", "mcp_db_drop", "mcp_db_plain"];
    for (approval, expected) in
        [(Approval::Ask, &changing[..]), (Approval::Sandboxed, &changing), (Approval::Never, &[])]
    {
        let b = Bench::with(|_, profile| {
            *profile = ProfileOptions { mcp: mcp.clone(), approval, ..ProfileOptions::default() };
        });
        let offer = b.tools.offer(&ProfileName::initial()).await;
        let asking = Vec::from_iter(offer.tools.iter().filter(|tool| tool.needs_approval).map(|tool| &*tool.name));
        assert_eq!(asking, expected);
        assert_eq!(offer.warnings, ["MCP server db: it has no tool ad to allow"]);
    }
}
