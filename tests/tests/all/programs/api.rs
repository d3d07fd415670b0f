use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use baton_bot_store::testing::RedisServer;
use baton_bot_tests::{Discord, Place, program};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Receiver, STANDARD_KEY, Served, TEAM, TOKEN, http, ok, refused, send, sign};
use crate::model::script;
use crate::site::{OWNER, Site};

#[tokio::test]
async fn a_key_gives_one_task_on_any_replica_and_through_a_kill() {
    let (mut served, redis) = (Served::new().await, RedisServer::start());
    let store = format!("[store]\nurl = '{}'\n", redis.url());
    let mut worker = served.start(&store).await;
    let body = json!({"goal": format!("look {}", script(json!([{"held": "Found it."}])))});
    let keyed =
        |served: &Served, body: &Value| served.post("/v1/tasks", body.clone()).header("Idempotency-Key", "run-7");
    let (first, second) = tokio::join!(ok(keyed(&served, &body)), ok(keyed(&served, &body)));
    assert_eq!((&first["id"], &first["state"]), (&second["id"], &json!("running")));
    worker.signal(Signal::KILL);
    worker.ended().await;
    let _worker = served.run().await;

    // This one drives nothing, so it learns of every answer from the store.
    let _first_port = std::mem::replace(&mut served.port, baton_bot_tests::ReservedPort::any());
    served.site.configure(&(served.config() + &store));
    let gateway = served.site.start("run --role gateway");
    gateway.expect("the API is at").await;
    assert_eq!(ok(keyed(&served, &body)).await["id"], first["id"]);
    assert_eq!(refused(keyed(&served, &json!({"goal": "other"}))).await, (422, "Idempotency-Key".into()));
    assert_eq!(refused(served.post("/v1/tasks", json!({"goal": "x", "route": "none"}))).await, (422, "route".into()));
    let path = format!("/v1/tasks/{}", first["id"].as_str().unwrap());
    let waiting = tokio::spawn(ok(served.get(&format!("{path}?wait=600"))));
    assert_eq!(ok(served.get(&format!("{path}?wait=1"))).await["state"], "running");
    served.site.model.release();
    let ended = tokio::time::timeout(std::time::Duration::from_secs(120), waiting).await.unwrap().unwrap();
    assert_eq!((&ended["state"], &ended["result"]), (&json!("done"), &json!("Found it.")));
    assert_eq!(served.tasks().await.len(), 1);
}

#[tokio::test]
async fn a_task_pings_its_owner_in_a_group_that_has_never_spoken() {
    for site in [Site::new().await, Site::on(Discord::start(None).await).await, Served::new().await.site] {
        let served = Served::at(site);
        let _bot = served.start("").await;
        served.delegate(&format!("look {}", script(json!(["Found it."])))).await;
        let chat = &served.site.chat;
        assert_eq!(chat.expect(TEAM, "Found it.").await.pings, [chat.user_id(OWNER.user)]);
        assert_eq!(chat.board().violations(), [""; 0]);
    }
}

#[tokio::test]
async fn bad_requests_get_problems_that_name_the_field() {
    let (served, receiver) = (Served::new().await, Receiver::start(|_| String::new()).await);
    let _bot = served.start("").await;
    let task = |body| served.post("/v1/tasks", body);
    for (request, status, field) in [
        (http().get(served.url("/v1/tasks")), 401, "Authorization"),
        (http().post(served.url("/mcp")).bearer_auth("wrong"), 401, "Authorization"),
        (task(json!({})), 422, "goal"),
        (task(json!({"goal": " "})), 422, "goal"),
        (task(json!({"goal": 5})), 422, "goal"),
        (task(json!({"gaol": "x"})), 422, "gaol"),
        (task(json!({"goal": "x", "chat": served.chat(OWNER)})), 403, "chat"),
        (task(json!({"goal": "x", "check": "make"})), 422, "check"),
        (task(json!({"goal": "x", "output_schema": {"type": 5}})), 422, "output_schema"),
        (task(json!({"goal": "x", "callback": receiver.url})), 422, "callback"),
        (task(json!({"goal": "x"})).header("Idempotency-Key", ""), 422, "Idempotency-Key"),
        (task(json!([])), 400, ""),
        (task(json!({"goal": "x".repeat(1_000_000)})), 413, ""),
        (served.get("/v1/tasks?state=asleep"), 422, "state"),
        (served.get("/v1/tasks?after=x"), 422, "after"),
        (served.get("/v1/tasks/none"), 404, "id"),
        (served.get("/v1/events"), 405, ""),
        (served.get("/v2"), 404, ""),
        (served.post("/v1/events", json!({"name": "two words"})), 422, "name"),
        (served.post("/v1/briefs", json!({"text": "# Go", "target": "nobody"})), 422, "target"),
    ] {
        let shown = format!("{request:?}");
        assert_eq!(refused(request).await, (status, field.into()), "{shown}");
    }
    assert_eq!(served.tasks().await.len(), 0);
    assert_eq!(served.site.chat.posts(TEAM).len(), 0);
}

#[tokio::test]
async fn a_token_ends_with_a_reload_or_its_person_and_reaches_no_prompt() {
    let served = Served::new().await;
    let (chat, member) = (&served.site.chat, Place::group(1, 2));
    let config = format!("allow_chats = ['{}']\n{}", chat.address(TEAM).0, served.config());
    let config = config.replace(&served.user(), &format!("slack:{}", chat.user_id(member.user)));
    served.site.configure(&config);
    let bot = served.run().await;
    chat.board().ready().await;
    chat.command(OWNER, "delegate dawdle in private");
    chat.mention(TEAM, "!delegate dawdle in public");
    served.site.model.request("dawdle in private", 0).await;
    served.site.model.request("dawdle in public", 0).await;
    let [public] = &served.tasks().await[..] else { panic!("it sees a direct chat") };
    let stop = format!("/v1/tasks/{}/stop", public["id"].as_str().unwrap());
    assert_eq!(refused(served.post(&stop, json!({}))).await.0, 403);
    served.delegate(&format!("repeat {TOKEN}")).await;
    assert!(!served.site.model.request("Your goal: repeat", 0).await.to_string().contains(TOKEN));

    served.site.configure(&config.replace(TOKEN, "a-new-token-that-is-long"));
    bot.signal(Signal::HUP);
    bot.expect("reloaded the config").await;
    assert_eq!(refused(served.get("/v1/tasks")).await.0, 401);
    let renewed = || http().get(served.url("/v1/tasks")).bearer_auth("a-new-token-that-is-long");
    ok(renewed()).await;
    served.site.baton(&format!("users revoke slack:{}", chat.user_id(member.user)), 0).await;
    // The access list takes its inputs in order, so it has the revocation once it has answered this.
    chat.say(Place::direct(9), "hello");
    chat.expect(Place::direct(9), "baton pair").await;
    assert_eq!(refused(renewed()).await.0, 403);
}

#[tokio::test]
async fn a_store_that_is_away_gives_503_and_too_many_requests_429() {
    let (served, mut redis) = (Served::new().await, RedisServer::start());
    let config = served.config().replace("[api]", "[api]\nrequests_per_second = 2");
    served.site.configure(&format!("{config}[store]\nurl = '{}'\n", redis.url()));
    let _bot = served.run().await;
    let statuses = futures::future::join_all((0..30).map(async |_| send(served.get("/v1/tasks")).await.0)).await;
    assert!(statuses.contains(&200) && statuses.contains(&429), "{statuses:?}");
    redis.kill();
    let start = async || loop {
        match send(served.post("/v1/tasks", json!({"goal": "dawdle"})).header("Idempotency-Key", "k")).await.0 {
            429 => tokio::time::sleep(std::time::Duration::from_millis(500)).await,
            status => break status,
        }
    };
    assert_eq!(start().await, 503);
    redis.restart();
    while start().await != 200 {}
    served.site.model.request("Your goal: dawdle", 0).await;
    assert_eq!(served.site.baton("agents", 0).await.matches("dawdle").count(), 1);
}

#[tokio::test]
async fn a_task_is_steered_stopped_and_reopened_and_each_result_is_called_back() {
    let (served, receiver) = (Served::new().await, Receiver::start(|_| String::new()).await);
    let _bot = served.start("[web]\nallow_hosts = ['127.0.0.1']").await;
    let goal = format!("work {}", script(json!([{"held": "Went on."}])));
    let task = ok(served.post("/v1/tasks", json!({"goal": goal, "callback": format!("{}/back", receiver.url)}))).await;
    let act = |verb: &str, body| served.post(&format!("/v1/tasks/{}/{verb}", task["id"].as_str().unwrap()), body);
    served.site.model.request("Your goal: work", 0).await;
    assert_eq!(refused(act("accept", json!({}))).await.0, 409);
    assert_eq!(ok(act("stop", json!({}))).await["state"], "stopped");
    let call = receiver.first("POST /back").await;
    let header = |name: &str| call.headers[name].to_str().unwrap();
    let signed = format!("{}.{}.{}", header("webhook-id"), header("webhook-timestamp"), call.body);
    assert_eq!(header("webhook-signature"), format!("v1,{}", STANDARD.encode(sign(STANDARD_KEY, &signed))));
    assert_eq!(serde_json::from_str::<Value>(&call.body).unwrap()["data"]["state"], "stopped");

    assert_eq!(refused(act("steer", json!({"text": "go on"}))).await.0, 409);
    served.site.model.release();
    ok(act("steer", json!({"text": "go on", "reopen": true}))).await;
    let again =
        baton_bot_tests::eventually(|| receiver.all("POST").into_iter().nth(1), || "no second call".into()).await;
    assert!(again.body.contains("Went on.") && again.headers["webhook-id"] != call.headers["webhook-id"]);
}

#[tokio::test]
async fn messages_briefs_notes_questions_and_search_reach_the_chat() {
    let served = Served::new().await;
    let _bot = served.start("").await;
    let chat = &served.site.chat;
    chat.board().ready().await;
    for _ in 0..2 {
        ok(served.post("/v1/messages", json!({"text": "Deployed <!channel>"})).header("Idempotency-Key", "m")).await;
    }
    assert_eq!(chat.expect(TEAM, "Deployed").await.pings, [""; 0]);

    ok(served.post("/v1/notes", json!({"action": "card", "text": "Rotate the keys"}))).await;
    ok(served.post("/v1/notes", json!({"action": "remember", "text": "Staging is in Frankfurt"}))).await;
    ok(served.post("/v1/notes", json!({"action": "card", "number": 1, "state": "blocked"}))).await;
    assert_eq!(refused(served.post("/v1/notes", json!({"action": "remove", "number": 9}))).await.0, 409);
    let notes = ok(served.get("/v1/notes")).await;
    assert_eq!(notes["cards"], json!([{"number": 1, "state": "blocked", "text": "Rotate the keys", "task": null}]));
    assert!(
        ok(served.get("/v1/search?query=staging")).await["hits"][0]["text"].as_str().unwrap().contains("Frankfurt")
    );

    let brief = "# Handoff: mend the cart\n\nThe total is off by one.";
    ok(served.post("/v1/briefs", json!({ "text": brief }))).await;
    chat.expect(TEAM, "mend the cart").await;
    let sent = ok(served.post("/v1/briefs", json!({"text": brief, "target": "default"}))).await;
    assert_eq!(sent["task"]["goal"], "mend the cart");
    served.site.model.request("The total is off by one.", 0).await;

    let question = ok(served.post("/v1/questions", json!({"question": "Which region?"}))).await;
    chat.expect(TEAM, "Which region?").await;
    let path = format!("/v1/questions/{}", question["id"].as_str().unwrap());
    assert_eq!(ok(served.get(&path)).await, question);
    assert_eq!(chat.posts(TEAM).iter().filter(|post| post.text.contains("Deployed")).count(), 1);
}

#[tokio::test]
async fn the_command_line_works_on_the_store_and_over_the_api() {
    let served = Served::new().await;
    let _bot = served.start("").await;
    for is_remote in [false, true] {
        let baton = async |words: &str, status: i32| {
            let mut command = served.site.command(&program::baton(), words);
            if is_remote {
                command.env("BATON_CONFIG", "none.toml").env("BATON_URL", served.url("")).env("BATON_TOKEN", TOKEN);
            }
            let output = command.output().await.unwrap();
            assert_eq!(output.status.code(), Some(status), "{words}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        assert_eq!(baton(&format!("delegate {} --wait", script(json!(["All green."]))), 0).await, "All green.\n");
        baton(&format!("delegate {} --wait", script(json!(["", "", "", ""]))), 4).await;
        baton("delegate x --route none", 1).await;
        let id = baton("delegate dawdle --key k", 0).await;
        assert_eq!(baton("delegate dawdle --key k", 0).await, id);
        assert!(baton("agents --state running", 0).await.contains(id.trim()));
        assert!(baton("agents --json", 0).await.contains(r#""result": "All green.""#));
        baton(&format!("send remote={is_remote}"), 0).await;
        served.site.chat.expect(TEAM, &format!("remote={is_remote}")).await;
    }
}
