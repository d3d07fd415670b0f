//! What the binary stored at format 1, in the middle of its work. Every later version must carry on from it.

use baton_bot_core::record::FORMAT;
use baton_bot_store::testing::RedisServer;
use baton_bot_store::{Options, export, import, open};
use baton_bot_tests::{Place, eventually};
use rustix::process::Signal;
use serde_json::json;

use crate::model::script;
use crate::site::{OWNER, Site};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1.jsonl");
const GUEST: Place = Place::direct(2);
/// Nothing in the fixture may expire, however old it gets.
const CONFIG: &str = "[profiles.default]\ntools = ['files', 'shell']\n\
                      [limits]\napproval_minutes = 50_000_000\nsession_days = 'unlimited'\n";

fn sqlite(site: &Site) -> Options {
    Options::Sqlite(site.home.path().join("data/baton.db"))
}

#[tokio::test]
#[ignore = "writes the fixture of a new format: scripts/record-format runs it"]
async fn record() {
    let site = Site::new().await;
    site.configure(CONFIG);
    let chat = &*site.chat;
    let mut bot = site.start("run");
    chat.say(GUEST, "hello");
    let offer = chat.expect(GUEST, "baton pair").await.text;
    let write = json!(["write_file", {"path": "cat.txt", "content": "Mavis"}]);
    let order = json!(["notebook", {"action": "order", "text": "Never feed her twice"}]);
    for (typed, answer) in [
        (format!("!pair {}", offer.rsplit(' ').next().unwrap()), "is let in"),
        ("!delegate weigh her".into(), "heard: Your goal: weigh her"),
        (format!("My cat is Mavis. Never feed her twice. {}", script(json!([write, order, "Noted."]))), "Noted."),
        ("!notes remember the vet is on Elm Street".into(), "Elm Street"),
        ("!schedule at 2099-01-01 09:00 book the vet".into(), "2099"),
        ("!handoff purpose=\"mind the cat\"".into(), "HANDOFF.md"),
    ] {
        chat.say(OWNER, &typed);
        chat.expect(OWNER, answer).await;
    }
    let unfinished = json!({"goal": "find her", "context": script(json!([write, {"held": "Under the bed."}]))});
    let steps = json!([["delegate_task", unfinished], ["shell", {"command": "echo purr"}], "The command has run."]);
    chat.say(OWNER, &script(steps));
    chat.expect(OWNER, "/approve 1").await;
    site.model.request("Your goal: find her", 1).await;

    chat.expect(GUEST, "You have been let in").await;
    (0..100).for_each(|_| chat.board().script("sendmessage", 502, json!({"ok": false})));
    chat.say(GUEST, &script(json!(["This one was held up."])));
    let was_tried = || chat.board().calls("sendmessage").into_iter().find(|call| call.to_string().contains("held up"));
    eventually(was_tried, || "the post was never tried".into()).await;
    bot.signal(Signal::KILL);
    bot.ended().await;
    let fixture = format!("{}/fixtures/format-{FORMAT}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let fixture = tokio::fs::File::create_new(fixture).await.expect("a fixture is never written twice");
    export(&*open(&sqlite(&site)).await.unwrap(), fixture).await.unwrap();
}

async fn carries_on(site: &Site, store: &Options) {
    import(&*open(store).await.unwrap(), std::fs::read(FIXTURE).unwrap().as_slice()).await.unwrap();
    let chat = &*site.chat;
    // The stand-in numbers its events from the start again, and the store knows the first ones.
    (0..20).for_each(|_| drop(chat.say(Place::group(1, 9), "not for the bot")));
    let _bot = site.start("run");
    site.model.release();
    chat.expect(GUEST, "This one was held up.").await;
    assert!(chat.expect(OWNER, "Under the bed.").await.text.contains("2 · find her"));
    assert_eq!(site.model.asked("Your goal: find her").len(), 1, "its first step is not taken again");

    for (place, typed, answer) in [
        (OWNER, "!approve 1", "The command has run."),
        (OWNER, "!agents", "weigh her"),
        (OWNER, "!agents log 1", "heard: Your goal: weigh her"),
        (OWNER, "!notes", "Elm Street"),
        (OWNER, "!orders", "Never feed her twice"),
        (OWNER, "!schedule", "book the vet"),
        (OWNER, "!resume", "mind the cat"),
        (GUEST, "am I still let in", "heard: am I still let in"),
    ] {
        chat.say(place, typed);
        chat.expect(place, answer).await;
    }
    let history = site.model.request("My cat is Mavis", 0).await.to_string();
    assert!(["cat.txt", "Noted.", "weigh her"].iter().all(|words| history.contains(words)), "{history}");

    let listed = chat.expect(OWNER, "mind the cat").await.text;
    let brief = listed.lines().find(|line| line.contains("mind the cat")).unwrap().split_once("/resume ").unwrap().1;
    chat.say(OWNER, &format!("!resume {}", brief.split(' ').next().unwrap()));
    site.model.request("# Handoff: mind the cat", 0).await;
}

#[tokio::test]
async fn format_1_carries_on_in_sqlite() {
    let site = Site::new().await;
    site.configure(CONFIG);
    carries_on(&site, &sqlite(&site)).await;
}

#[tokio::test]
async fn format_1_carries_on_in_redis() {
    let site = Site::new().await;
    let redis = RedisServer::start();
    site.configure(&format!("{CONFIG}[store]\nurl = '{}'\n", redis.url()));
    carries_on(&site, &Options::Redis(Box::new(redis.options()))).await;
}
