//! One bug goes from hand to hand through the real binary.

use std::fs;

use baton_bot_tests::{Platform, Slack};
use rustix::process::Signal;
use serde_json::json;

use crate::model::script;
use crate::site::{OWNER, Site};

const ORDER: &str = "NEVER deploy on Friday";
const FINDING: &str = "expected 200, got 302";

#[tokio::test]
async fn a_file_and_an_order_reach_each_receiver_across_platforms_and_a_kill() {
    let (site, slack) = (Site::new().await, Slack::start(None).await);
    let slack: &dyn Platform = &slack;
    let (phone, model) = (&*site.chat, &site.model);
    let models =
        ["deep", "other"].map(|name| format!("[models.{name}]\nbase_url = '{}'\nmodel = '{name}-id'\n", model.url));
    site.configure(&format!(
        "{}[profiles.default]\nmodel = 'main'\n[profiles.dev2]\nmodel = 'other'\n{}admins = ['{}']\n",
        models.concat(),
        slack.config(),
        slack.user_id(OWNER.user),
    ));
    let mut bot = site.start("run");
    slack.board().ready().await;
    let note = json!(["write_file", {"path": "bug.md", "content": FINDING}]);
    phone.say(
        OWNER,
        &format!("{ORDER} {}", script(json!([["notebook", {"action": "order", "text": ORDER}], note, "Noted."]))),
    );
    phone.expect(OWNER, "Noted.").await;

    phone.command(OWNER, "handoff slack");
    let offer = phone.expect(OWNER, "/resume ").await.text;
    let code = offer.split_once("/resume ").unwrap().1.get(..16).unwrap();
    slack.say(OWNER, &format!("!resume {code}"));
    slack.expect(OWNER, "goes on here").await;

    slack.say(OWNER, "!handoff deep");
    assert!(model.request("deep-id", 0).await.to_string().contains(ORDER));
    slack.expect(OWNER, "heard:").await;
    slack.say(OWNER, &script(json!([["read_file", {"path": "bug.md"}], "Read by the strong one."])));
    slack.expect(OWNER, "Read by the strong one.").await;
    let request = model.asked("deep-id").pop().unwrap();
    assert!(request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap().contains(FINDING));

    bot.signal(Signal::KILL);
    bot.ended().await;
    slack.board().disconnect();
    let _bot = site.start("run");
    slack.board().ready().await;
    slack.say(OWNER, "!handoff back");
    slack.expect(OWNER, "Back with").await;
    slack.say(OWNER, "who is there?");
    let request = model.request("who is there?", 0).await;
    assert_eq!(request["model"], "m");
    assert!(request.to_string().contains("Read by the strong one."));

    slack.say(OWNER, "!handoff mend the login target=dev2");
    let request = model.request("other-id", 0).await.to_string();
    assert!([ORDER, "bug.md", "mend the login"].iter().all(|words| request.contains(words)), "{request}");
    slack.expect(OWNER, "✅ 1").await;
}

#[tokio::test]
async fn a_route_to_a_raw_model_id_adds_a_model_and_leaves_the_default() {
    let site = Site::new().await;
    site.baton("delegation config add quick --description Short --model vendor/tiny-7b", 0).await;
    assert!(fs::read_to_string(site.home.path().join("baton.toml")).unwrap().contains("[models.quick]"));
    let _bot = site.start("run");
    site.chat.command(OWNER, "delegate route=quick count sheep");
    assert_eq!(site.model.request("Your goal: count sheep", 0).await["model"], "vendor/tiny-7b");
    site.chat.say(OWNER, "who is there?");
    assert_eq!(site.model.request("who is there?", 0).await["model"], "m");
}
