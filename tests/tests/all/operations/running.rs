use baton_bot_tests::{Place, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::http;
use crate::model::script;
use crate::site::{OWNER, Site};

async fn get(url: String) -> (u16, String) {
    let response = http().get(url).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn a_gateway_stores_what_a_worker_answers_and_each_counts_its_part() {
    let site = Site::new().await;
    let gateway = site.start("run --role gateway");
    let at = gateway.expect("probes and metrics are at ").await;
    site.chat.say(OWNER, "anyone there");
    eventually(|| (site.chat.unacknowledged() == 0).then_some(()), || "nothing was stored".into()).await;
    assert_eq!(get(format!("{at}healthz")).await, (200, "ok\n".into()));
    assert_eq!(get(format!("{at}readyz")).await, (200, "ready\n".into()));

    let worker = site.start("run --role worker");
    site.chat.expect(OWNER, "heard:").await;
    let stored = get(format!("{at}metrics")).await.1;
    assert!(stored.contains("\nbaton_events_total 1\n") && stored.contains("\nbaton_commits_total 0\n"), "{stored}");
    let worked = get(worker.expect("probes and metrics are at ").await + "metrics").await.1;
    assert!(worked.contains("\nbaton_events_total 0\n") && worked.contains("_model_requests_total 1\n"), "{worked}");
}

#[tokio::test]
async fn metrics_tell_latency_tokens_cost_and_what_waits() {
    let site = Site::new().await;
    let bot = site.start("run");
    let url = bot.expect("probes and metrics are at ").await + "metrics";
    site.chat.say(OWNER, &script(json!([["read_file", {"path": "none"}], "Looked."])));
    site.chat.expect(OWNER, "Looked.").await;
    for _ in 0..4 {
        site.chat.command(OWNER, "delegate dawdle");
    }
    site.chat.expect(OWNER, "queued").await;
    site.model.request("goal: dawdle", 2).await;
    let metrics = get(url).await.1;
    for line in [
        r#"model_seconds_count{model="main"} 2"#,
        r#"tool_seconds_bucket{tool="read_file",le="+Inf"} 1"#,
        r#"tokens_total{model="main",kind="input"} 40000"#,
        r#"tokens_total{model="main",kind="output"} 2000"#,
        r#"cost_dollars_total{model="main"} 0.1"#,
        r#"queue_depth{queue="calls"} 3"#,
        r#"children_waiting{for="room"} 1"#,
    ] {
        assert!(metrics.contains(&format!("\nbaton_{line}\n")), "no {line} in {metrics}");
    }
    for start in [r#"post_seconds_count{platform="telegram"}"#, r#"commit_seconds_sum{actor="session"}"#] {
        assert!(metrics.contains(start), "no {start} in {metrics}");
    }
}

#[tokio::test]
async fn a_replica_that_cannot_reach_its_platform_is_alive_but_not_ready() {
    let site = Site::new().await;
    (0..50).for_each(|_| site.chat.board().script("getme", 502, json!({ "ok": false })));
    let bot = site.start("run");
    let at = bot.expect("probes and metrics are at ").await;
    site.chat.board().call("getme", 0).await;
    assert_eq!(get(format!("{at}readyz")).await, (503, "telegram is not connected\n".into()));
    assert_eq!(get(format!("{at}healthz")).await.0, 200);
}

#[tokio::test]
async fn a_reload_takes_a_good_config_and_keeps_it_over_a_bad_one() {
    let (site, newcomer) = (Site::new().await, Place::direct(2));
    let bot = site.start("run");
    bot.expect("serving").await;
    site.configure("allow_users = [2002]");
    bot.signal(Signal::HUP);
    bot.expect("reloaded the config").await;

    site.configure("alow_users = []");
    bot.signal(Signal::HUP);
    assert!(bot.expect("the old config stays in force").await.contains("allow_users"));
    site.chat.say(newcomer, "still in?");
    site.chat.expect(newcomer, "heard:").await;
}

#[tokio::test]
async fn the_json_log_follows_a_message_into_its_child() {
    let site = Site::new().await;
    let mut bot = site.start("run --log-format json");
    site.chat.command(OWNER, "delegate count sheep");
    site.chat.expect(OWNER, "heard:").await;
    bot.signal(Signal::TERM);
    assert!(bot.ended().await.success());

    let lines: Vec<Value> = bot.printed().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let children: Value = serde_json::from_str(&site.baton("agents --json", 0).await).unwrap();
    let is_child = |id: &Value| id.as_str().is_some_and(|id| id.ends_with(children[0]["id"].as_str().unwrap()));
    let is_place = |id: &Value| id == "place/telegram/2001";
    assert!(lines.iter().any(|line| line["fields"]["message"] == "event" && is_place(&line["fields"]["to"])));
    assert!(lines.iter().any(|line| is_place(&line["span"]["id"]) && is_child(&line["fields"]["to"])));
    assert!(lines.iter().any(|line| is_child(&line["span"]["id"]) && is_place(&line["fields"]["to"])));
}
