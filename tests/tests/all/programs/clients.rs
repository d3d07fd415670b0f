//! Other people's programs as clients, and the manual's examples as they stand.

use std::fs;
use std::path::PathBuf;

use baton_bot_tests::{ReservedPort, program};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Received, Receiver, SECRET, Served, TEAM, TOKEN, http, ok};
use crate::model::script;

const MANUAL: &str = include_str!("../../../../docs/api.md");

/// The manual's fenced block that holds these words.
fn example(words: &str) -> &'static str {
    MANUAL.split("```").skip(1).step_by(2).find(|block| block.contains(words)).unwrap().split_once('\n').unwrap().1
}

impl Served {
    fn client(&self, program: &str, words: &[&str]) -> Command {
        let path = format!("{}:{}", program::baton().parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command
            .args(words)
            .current_dir(&self.site.home)
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.site.home.path());
        command.env("BATON_URL", self.url("")).env("BATON_TOKEN", TOKEN).stdin(std::process::Stdio::null());
        command
    }
}

async fn output(mut command: Command) -> String {
    let output = command.output().await.unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{command:?}\n{out}\n{errors}");
    out
}

#[tokio::test]
async fn mcp_tools_have_the_tokens_rights() {
    let served = Served::new().await;
    let _bot = served.start("").await;
    let call = async |name: &str, arguments: Value| {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
        ok(served.post("/mcp", body).header("accept", "application/json, text/event-stream")).await["result"].take()
    };
    let task = call("delegate", json!({"goal": script(json!(["Found it."]))})).await;
    let ended = call("get_task", json!({"id": task["structuredContent"]["id"], "wait": 60})).await;
    assert_eq!(ended["structuredContent"]["result"], "Found it.");
    let refused = call("delegate", json!({"goal": "x", "chat": "slack:C9"})).await;
    assert!(refused["isError"] == true && refused.to_string().contains("This token reaches only"), "{refused}");
}

#[tokio::test]
#[ignore = "needs curl: scripts/test --all obtains it"]
async fn the_manuals_curl_and_actions_examples_work() {
    let served = Served::new().await;
    let _bot = served.start("").await;
    let task: Value = serde_json::from_str(&output(served.client("sh", &["-ec", example("curl ")])).await).unwrap();
    assert!(task["number"] == "1", "{task}");

    fs::write(served.site.home.path().join("test.log"), format!("1 failed {}", script(json!(["A typo."])))).unwrap();
    let step = example("if: failure()").split_once("run: |").unwrap().1;
    let mut command = served.client("bash", &["-ec", step]);
    command.env("GITHUB_RUN_ID", "7").env("GITHUB_RUN_ATTEMPT", "1").env("GITHUB_STEP_SUMMARY", "summary");
    output(command).await;
    assert_eq!(fs::read_to_string(served.site.home.path().join("summary")).unwrap(), "A typo.\n");
}

#[tokio::test]
#[ignore = "needs Alertmanager: scripts/test --all obtains it"]
async fn alertmanager_with_the_manuals_config_starts_a_task_and_resolves_it() {
    let (served, port) = (Served::new().await, ReservedPort::any());
    let _bot = served.start(&served.hook("alertmanager", "goal = 'dawdle'")).await;
    let home = served.site.home.path();
    let config =
        example("webhook_configs").replace("http://baton:7781/hooks/alerts", &served.url("/hooks/alertmanager"));
    let config =
        config.replace("/etc/alertmanager/", "").replace("route:", "route:\n  group_wait: 0s\n  group_interval: 1s");
    fs::write(home.join("alertmanager.yml"), config).unwrap();
    fs::write(home.join("baton-secret"), SECRET).unwrap();
    let listen = format!("--web.listen-address={}", port.address());
    let flags = ["--config.file=alertmanager.yml", "--storage.path=alerts", "--cluster.listen-address=", &listen];
    let alertmanager = served.site.spawn(served.client(&std::env::var("BATON_TEST_ALERTMANAGER").unwrap(), &flags));
    alertmanager.expect("Listening on").await;

    let mut alert = json!({"labels": {"alertname": "DiskFull"}, "annotations": {"summary": "db-1 is at 98%"}, "startsAt": "2020-01-01T00:00:00Z"});
    let raise = |alert: &Value| http().post(format!("http://{}/api/v2/alerts", port.address())).json(&[alert]).send();
    raise(&alert).await.unwrap().error_for_status().unwrap();
    served.site.model.request("annotations.summary: db-1 is at 98%", 0).await;
    alert["endsAt"] = jiff::Timestamp::now().to_string().into();
    raise(&alert).await.unwrap().error_for_status().unwrap();
    served.site.chat.expect(TEAM, "resolved · DiskFull").await;
    assert_eq!(served.tasks().await.len(), 1);
}

#[tokio::test]
#[ignore = "needs GitHub's payloads: scripts/test --all obtains them"]
async fn every_payload_that_github_publishes_is_taken() {
    let file = PathBuf::from(std::env::var("BATON_TEST_GITHUB_PAYLOADS").unwrap());
    let events: Vec<Value> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let served = Served::new().await;
    let when = "when = ['event=issues|workflow_run|pull_request_review_comment', 'action=opened|completed|created']";
    let _bot = served.start(&served.hook("github", &format!("goal = 'Look'\nlimit = 100\n{when}"))).await;
    let (mut sent, mut stored) = (0, 0);
    for event in &events {
        for payload in event["examples"].as_array().unwrap() {
            sent += 1;
            let request = served.as_github(event["name"].as_str().unwrap(), &sent.to_string(), payload.to_string());
            stored += ok(request).await["stored"].as_u64().unwrap();
        }
    }
    assert!(sent > 300 && stored > 3, "{stored} of {sent}");
    for field in ["issue.title: Spelling error", "workflow_run.conclusion: ", "comment.diff_hunk: @@"] {
        let prompt = served.site.model.request(field, 0).await["messages"][1].to_string();
        assert!(prompt.len() < 3_000, "{prompt}");
    }
}

#[tokio::test]
#[ignore = "needs the standardwebhooks library: scripts/test --all obtains it"]
async fn the_standard_webhooks_library_signs_a_hook_and_verifies_a_callback() {
    let (served, receiver) = (Served::new().await, Receiver::start(|_| String::new()).await);
    let _bot = served.start(&(served.hook("standard", "goal = 'Look'") + "[web]\nallow_hosts = ['127.0.0.1']")).await;
    let python = async |code: &str, given: Value| {
        let code = format!(
            "import sys, json, datetime, standardwebhooks\nhook = standardwebhooks.Webhook('{SECRET}')\n\
             given = json.loads(sys.argv[1])\nprint({code})"
        );
        output(served.client(&std::env::var("BATON_TEST_PYTHON").unwrap(), &["-c", &code, &given.to_string()]))
            .await
            .trim()
            .to_owned()
    };
    let (body, now) = (r#"{"type":"invoice.paid","data":"größer"}"#, jiff::Timestamp::now().as_second());
    let sign = "hook.sign('m1', datetime.datetime.fromtimestamp(given[0], datetime.timezone.utc), given[1])";
    let request =
        http().post(served.url("/hooks/standard")).header("webhook-id", "m1").header("webhook-timestamp", now);
    ok(request.header("webhook-signature", python(sign, json!([now, body])).await).body(body)).await;
    served.site.model.request("invoice.paid", 0).await;

    ok(served.post("/v1/tasks", json!({"goal": script(json!(["Größer."])), "callback": receiver.url}))).await;
    let Received { headers, body, .. } = receiver.first("POST").await;
    let headers = Value::from_iter(headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())));
    assert_eq!(python("hook.verify(*given)['data']['state']", json!([body, headers])).await, "done");
}

#[tokio::test]
#[ignore = "needs the MCP conformance kit: scripts/test --all obtains it"]
async fn the_conformance_kits_server_scenarios_pass() {
    let served = Served::new().await;
    let _bot = served.start("").await;
    // The kit sends no token, so it goes through a proxy that adds one.
    let target = served.url("/mcp");
    let forward = move |method: axum::http::Method, mut headers: axum::http::HeaderMap, body: String| async move {
        headers.remove("host");
        let response =
            http().request(method, target).headers(headers).bearer_auth(TOKEN).body(body).send().await.unwrap();
        (response.status(), response.headers().clone(), response.bytes().await.unwrap())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(forward)).into_future());
    // The others call tools, prompts and resources that only the kit's own server has.
    for scenario in ["server-initialize", "ping", "tools-list"] {
        let report = output(served.client("conformance", &["server", "--url", &url, "--scenario", scenario])).await;
        assert!(report.contains(" 0 failed"), "{report}");
    }
}

/// Anthropic's API, for a model that delegates and then says what it was told.
fn delegating_model(request: &Received) -> String {
    let has_called = request.body.contains("tool_result");
    let (block, delta, stop) = if has_called || !request.body.contains("mcp__baton__delegate") {
        let text = if request.body.contains("started_at") { "Handed over." } else { "Nothing." };
        (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
    } else {
        let input = json!({"goal": script(json!(["Done overnight."]))}).to_string();
        let block = json!({"type": "tool_use", "id": "toolu_1", "name": "mcp__baton__delegate", "input": {}});
        (block, json!({"type": "input_json_delta", "partial_json": input}), "tool_use")
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": format!("msg_{stop}"), "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat()
}

#[tokio::test]
#[ignore = "needs Claude Code: scripts/test --all obtains it"]
async fn claude_code_hands_a_job_over_and_leaves() {
    let (served, anthropic) = (Served::new().await, Receiver::start(delegating_model).await);
    let _bot = served.start("").await;
    let run = |line: &str| {
        let mut command = served.client("sh", &["-ec", line]);
        command.env("ANTHROPIC_BASE_URL", &anthropic.url).env("ANTHROPIC_API_KEY", "none");
        command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        output(command)
    };
    run(example("claude mcp add")).await;
    assert_eq!(run("claude -p 'Hand it over' --allowedTools mcp__baton__delegate").await.trim(), "Handed over.");
    served.site.chat.expect(TEAM, "Done overnight.").await;
}

#[tokio::test]
#[ignore = "needs schemathesis: scripts/test --all obtains it"]
async fn schemathesis_finds_no_server_error_and_no_answer_outside_the_description() {
    let served = Served::new().await;
    let _bot = served.start("").await;
    let mut description = ok(served.get("/v1/openapi.json")).await;
    // Baton would send results to the addresses that it makes up.
    let task =
        description.pointer_mut("/paths/~1v1~1tasks/post/requestBody/content/application~1json/schema/properties");
    task.unwrap().as_object_mut().unwrap().remove("callback").unwrap();
    let text = description.to_string().replace(r#""maximum":600"#, r#""maximum":1"#);
    fs::write(served.site.home.path().join("openapi.json"), text).unwrap();
    let (url, token) = (served.url(""), format!("Authorization: Bearer {TOKEN}"));
    let checks =
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth";
    let words =
        ["run", "openapi.json", "--url", &url, "-H", &token, "--checks", checks, "--max-examples=20", "--seed=1"];
    let mut command = served.client("schemathesis", &words);
    command.args(["--phases=coverage,fuzzing", "--suppress-health-check=all"]);
    println!("{}", output(command).await);
}
