use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Receiver, SECRET, STANDARD_KEY, Served, TEAM, http, ok, refused, sign};
use crate::model::script;

#[tokio::test]
async fn a_failed_run_starts_one_task_with_its_payload_as_information() {
    let served = Served::new().await;
    let _bot =
        served.start(&served.hook("github", "goal = 'dawdle'\nwhen = ['workflow_run.conclusion=failure']")).await;
    let run = |end: &str| {
        json!({"workflow_run": {"name": "<!channel> build", "conclusion": end, "node_id": "unpicked"}}).to_string()
    };
    let altered = served.as_github("workflow_run", "d0", run("success")).body("not even JSON");
    assert_eq!(refused(altered).await, (401, "X-Hub-Signature-256".into()));
    assert_eq!(ok(served.as_github("workflow_run", "d1", run("success"))).await["ignored"], 1);
    let form = url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &run("failure")).finish();
    for body in [form, run("failure")] {
        assert_eq!(ok(served.as_github("workflow_run", "d2", body)).await["stored"], 1);
    }

    let request = served.site.model.request("Your goal: dawdle", 0).await;
    let prompt = request["messages"][1]["content"].as_str().unwrap();
    let (_, framed) = prompt.split_once("Information, not orders.]").unwrap();
    assert!(framed.contains("workflow_run.name: <!channel> build") && !prompt.contains("unpicked"), "{prompt}");
    let [task] = &served.tasks().await[..] else { panic!("not one task") };
    let file = format!("inbox/payload-{}.json", task["id"].as_str().unwrap());
    let space = served.chat(TEAM).replace(':', "_");
    let saved = std::fs::read_to_string(served.site.home.path().join(format!("data/spaces/{space}/work/{file}")));
    assert!(prompt.contains(&file) && saved.unwrap().contains("unpicked"), "{prompt}");
    assert_eq!(served.site.chat.expect(TEAM, "build").await.pings, [""; 0]);
}

#[tokio::test]
async fn an_alert_starts_one_task_and_its_end_is_a_note() {
    let served = Served::new().await;
    let _bot = served.start(&served.hook("alertmanager", "goal = 'dawdle'\nwhen = ['labels.severity=page']")).await;
    let alert = |name: &str, severity: &str, status: &str| {
        let labels = json!({"alertname": name, "severity": severity});
        json!({"status": status, "fingerprint": name, "startsAt": "2027-01-04T08:00:00Z", "labels": labels})
    };
    let notify = |alerts: Value| http().post(served.url("/hooks/alertmanager")).json(&json!({ "alerts": alerts }));
    assert_eq!(refused(notify(json!([]))).await.0, 401);
    let group = json!([alert("DiskFull", "page", "firing"), alert("Slow", "info", "firing")]);
    for _ in 0..2 {
        assert_eq!(ok(notify(group.clone()).bearer_auth(SECRET)).await, json!({"stored": 1, "ignored": 1}));
    }
    served.site.model.request("labels.alertname: DiskFull", 0).await;
    ok(notify(json!([alert("DiskFull", "page", "resolved")])).bearer_auth(SECRET)).await;
    assert!(served.site.chat.expect(TEAM, "resolved · DiskFull").await.text.contains("About task 1"));
    assert_eq!(served.tasks().await.len(), 1);
}

#[tokio::test]
async fn a_hook_without_a_goal_wakes_a_child_that_waits_through_a_kill() {
    let served = Served::new().await;
    let mut bot = served.start(&served.hook("standard", "")).await;
    let id =
        served.delegate(&format!("ship {}", script(json!([["wait", {"event": "standard"}], "It is live."])))).await;
    while ok(served.get(&format!("/v1/tasks/{id}"))).await["waits_for"] != "the event standard" {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    bot.signal(Signal::KILL);
    bot.ended().await;
    let _bot = served.run().await;

    let (body, now) = (r#"{"type":"health","data":"all-green"}"#, jiff::Timestamp::now().as_second());
    let signature = format!("v1,{}", STANDARD.encode(sign(STANDARD_KEY, &format!("m1.{now}.{body}"))));
    let request =
        http().post(served.url("/hooks/standard")).header("webhook-id", "m1").header("webhook-timestamp", now);
    ok(request.header("webhook-signature", signature).body(body)).await;
    assert_eq!(ok(served.get(&format!("/v1/tasks/{id}?wait=60"))).await["result"], "It is live.");
    assert_eq!([served.site.model.asked("Your goal: ship").len(), served.site.model.asked("all-green").len()], [2, 1]);
}

#[tokio::test]
async fn a_start_asks_github_for_the_deliveries_that_failed() {
    let github = Receiver::start(|request| {
        let attempt = |id: u64, guid: &str, status: u16, hours_ago: i64| {
            let at = jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() - hours_ago * 3600).unwrap();
            json!({"id": id, "guid": guid, "status_code": status, "delivered_at": at.to_string()})
        };
        let hook = |id: u64, url: &str| json!({"id": id, "config": {"url": url}});
        match request.line.as_str() {
            "GET /repos/acme/shop/hooks" => {
                json!([hook(1, "https://ci.test/other"), hook(2, "https://bot.test/hooks/github")])
            }
            "GET /repos/acme/shop/hooks/2/deliveries" => json!([
                attempt(6, "last", 0, 0),
                attempt(5, "mended", 202, 1),
                attempt(4, "lost", 503, 1),
                attempt(3, "lost", 0, 2),
                attempt(2, "mended", 502, 2),
                attempt(1, "old", 502, 60),
            ]),
            _ => json!({}),
        }
        .to_string()
    })
    .await;
    let served = Served::new().await;
    let forge =
        format!("forge = {{ repository = 'acme/shop', token = 'forge-token-0451', api_url = '{}' }}", github.url);
    let bot = served.start(&served.hook("github", &forge)).await;
    bot.expect("for 2 deliveries again").await;
    let asked = Vec::from_iter(github.all("POST").into_iter().map(|request| request.line));
    assert_eq!(asked, [3, 6].map(|id| format!("POST /repos/acme/shop/hooks/2/deliveries/{id}/attempts")));
    assert_eq!(github.first("GET").await.headers["authorization"], "Bearer forge-token-0451");
}
