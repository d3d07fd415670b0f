use baton_bot_tests::telegram::TOKEN;
use serde_json::{Value, json};

use super::browser::Browser;
use super::http;
use crate::site::{OWNER, Site};

const RUN: &str = "run --dashboard 127.0.0.1:0";
const ANNOUNCED: &str = "The dashboard is at ";
const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[tokio::test]
#[ignore = "needs a browser: scripts/test --all runs it"]
async fn a_browser_watches_steers_and_stops_children_and_reads_briefs() {
    let site = Site::new().await;
    let bot = site.start(RUN);
    let (link, mut page) = (bot.expect(ANNOUNCED).await, Browser::start().await);
    page.visit(link.split_once('#').unwrap().0).await;
    page.expect("#problem", "Open the address that `baton run` printed").await;
    page.visit(&link).await;
    page.expect("#list", "No children yet").await;
    assert_eq!(page.evaluate("location.hash").await, "");

    site.chat.command(OWNER, &format!("delegate describe {MARKUP}"));
    site.chat.expect(OWNER, "heard:").await;
    site.chat.command(OWNER, "delegate dawdle over the slow build");
    page.click(".row", MARKUP).await;
    page.expect("#text", &format!("heard: Your goal: describe {MARKUP}")).await;
    assert_eq!(page.evaluate("document.images.length").await, 0);
    assert_eq!(page.evaluate("try { document.body.innerHTML = '<b>' } catch (e) { e.name }").await, "TypeError");

    page.click(".row", "dawdle").await;
    page.type_in("#steering", &format!("look at the linker, with {TOKEN}")).await;
    page.click("#steer", "Steer").await;
    page.expect("#text", "steer: look at the linker, with [secret withheld]").await;
    page.photograph("dashboard-agents").await;
    page.click("#stop", "Stop").await;
    site.chat.expect(OWNER, "The operator stopped it").await;
    page.expect(".row .badge", "stopped").await;

    site.chat.say(OWNER, "plan the trip");
    site.chat.expect(OWNER, "plan the trip").await;
    page.click("nav button", "Sessions").await;
    page.click(".row", "current").await;
    page.expect("#text", "plan the trip").await;

    site.chat.command(OWNER, "handoff purpose=\"book the train\"");
    site.chat.expect(OWNER, "HANDOFF.md").await;
    site.chat.command(OWNER, "handoff purpose=\"find a hotel\" target=default");
    site.chat.expect(OWNER, "find a hotel").await;
    page.click("nav button", "Handoffs").await;
    page.expect(".row", "main → profile default").await;
    page.click(".row", "book the train").await;
    page.expect("#text", "Next Steps").await;
    page.photograph("dashboard-handoffs").await;

    page.click("nav button", "Cost").await;
    page.expect("td", "$0.05").await;
    page.photograph("dashboard-cost").await;

    let blocked = json!({ "ok": false, "error_code": 403, "description": "Forbidden: bot was blocked by the user" });
    (0..5).for_each(|_| site.chat.board().script("sendmessage", 403, blocked.clone()));
    site.chat.command(OWNER, "help");
    page.click("nav button", "Dead letters").await;
    page.click(".row", "blocked").await;
    page.expect("#text", "/delegate").await;
}

#[tokio::test]
async fn the_dashboard_refuses_strangers_other_sites_and_bad_requests() {
    let site = Site::new().await;
    assert!(site.baton("run --dashboard 0.0.0.0:0", 1).await.contains("only on loopback"));
    let bot = site.start(RUN);
    let link = bot.expect(ANNOUNCED).await;
    let (at, token) = link.split_once("#token=").unwrap();
    let status = async |request: reqwest::RequestBuilder| request.send().await.unwrap().status().as_u16();
    let places = || http().get(format!("{at}api/places"));
    assert_eq!(status(places().bearer_auth(token)).await, 200);
    assert_eq!(status(places()).await, 401);
    assert_eq!(status(places().bearer_auth(&token[1..])).await, 401);
    assert_eq!(status(places().bearer_auth(token).header("host", "rebound.example")).await, 403);

    site.chat.command(OWNER, "delegate count sheep");
    site.chat.expect(OWNER, "heard:").await;
    let children: Value = serde_json::from_str(&site.baton("agents --json", 0).await).unwrap();
    let steer = |id: &Value, text: &str| {
        let body = json!({ "place": "telegram/2001", "id": id, "text": text });
        http().post(format!("{at}api/steer")).bearer_auth(token).json(&body)
    };
    let finished = &children[0]["id"];
    assert_eq!(status(steer(finished, "more").header("origin", "http://other.example")).await, 403);
    assert_eq!(status(steer(finished, "more")).await, 409);
    assert_eq!(status(steer(finished, " ")).await, 400);
    assert_eq!(status(steer(&json!("../../baton"), "more")).await, 404);
    assert_eq!(status(steer(finished, &"x".repeat(65_000))).await, 413);
}
