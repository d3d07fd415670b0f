use baton_bot_tests::Place;
use rustix::process::Signal;
use serde_json::Value;

use crate::site::{OWNER, Site};

const STRANGER: Place = Place::direct(2);

async fn knock(site: &Site) -> String {
    site.chat.say(STRANGER, "hello");
    let offer = site.chat.expect(STRANGER, "baton pair").await.text;
    offer.rsplit(' ').next().unwrap().to_owned()
}

#[tokio::test]
async fn children_are_listed_and_their_logs_read_by_number_or_id() {
    let (site, other) = (Site::new().await, Place::group(1, OWNER.user));
    assert_eq!(site.baton("agents --json", 0).await, "[]\n");
    let mut bot = site.start("run");
    site.chat.command(OWNER, "delegate count \u{1b}[31m sheep");
    site.chat.command(other, "delegate count goats");
    site.chat.expect(OWNER, "heard:").await;
    site.chat.expect(other, "heard:").await;

    let listed = site.baton("agents", 0).await;
    assert!(listed.contains("telegram/2001\n  1    count [31m sheep\n"), "{listed}");
    let children: Vec<Value> = serde_json::from_str(&site.baton("agents --json", 0).await).unwrap();
    let child = children.iter().find(|child| child["place"] == "telegram/2001").unwrap();
    assert!(child["state"] == "done" && child["tokens"] == 21_000 && child["dollars"] == 0.05, "{child}");

    // By its end it has written all its logs.
    bot.signal(Signal::TERM);
    bot.ended().await;
    let id = child["id"].as_str().unwrap();
    assert!(site.baton("logs 1", 1).await.contains(id), "an unclear number lists the ids");
    assert!(site.baton("logs 7", 1).await.contains("no child 7"));
    assert!(site.baton(&format!("logs {id}"), 0).await.starts_with("goal: count \u{fffd}[31m sheep\nheard:"));

    // As on another machine.
    std::fs::rename(site.home.path().join("data/delegation"), site.home.path().join("elsewhere")).unwrap();
    assert!(site.baton(&format!("logs {id}"), 0).await.contains("assistant: heard: Your goal: count \u{fffd}[31m"));
}

#[tokio::test]
async fn a_followed_log_ends_with_its_child() {
    let site = Site::new().await;
    let _bot = site.start("run");
    site.chat.command(OWNER, "delegate dawdle");
    let live = site.home.path().join("data/delegation/live");
    let files = || Some(std::fs::read_dir(&live).ok()?.flatten().flat_map(|batch| batch.path().read_dir()).flatten());
    let log = || files()?.flatten().find(|file| file.path().extension().is_some_and(|kind| kind == "log"));
    baton_bot_tests::eventually(log, || "no live log".into()).await;

    let mut following = site.start("logs 1 -f");
    following.expect("goal: dawdle").await;
    site.chat.command(OWNER, "agents stop 1");
    assert!(following.ended().await.success());
    assert!(following.printed().ends_with("[stopped] User1 stopped it.\n"), "{}", following.printed());
}

#[tokio::test]
async fn a_stranger_is_paired_once_and_revoking_stops_their_child() {
    let site = Site::new().await;
    let _bot = site.start("run");
    let code = knock(&site).await;
    assert!(site.baton("pair 00000000", 1).await.contains("Nobody is waiting"));
    assert!(site.baton(&format!("pair {}", code.to_uppercase()), 0).await.contains("User2 (telegram:2002) is let in"));
    site.baton(&format!("pair {code}"), 1).await;
    site.chat.expect(STRANGER, "You have been let in").await;
    site.chat.command(STRANGER, "delegate dawdle");
    site.chat.expect(STRANGER, "dawdle").await;

    let users = site.baton("users", 0).await;
    assert!(users.starts_with("telegram:2001 ") && users.ends_with(": User2\n"), "{users}");
    assert!(site.baton("users revoke 2001", 1).await.contains("listed in the config"));
    assert!(site.baton("users revoke 2003", 1).await.contains("not paired"));
    assert!(site.baton("users revoke telegram:2002", 0).await.contains("1 child"));
    site.chat.expect(STRANGER, "The operator stopped it").await;
    assert!(!site.baton("users", 0).await.contains("User2"));
}

#[tokio::test]
async fn pairing_needs_no_running_bot() {
    let site = Site::new().await;
    let mut bot = site.start("run");
    let code = knock(&site).await;
    bot.signal(Signal::TERM);
    assert!(bot.ended().await.success());

    assert!(site.baton(&format!("pair {code}"), 0).await.contains("when the bot next runs"));
    assert!(site.baton("users", 0).await.contains("User2"));
    let _bot = site.start("run");
    site.chat.expect(STRANGER, "You have been let in").await;
    site.chat.say(STRANGER, "am I in");
    site.chat.expect(STRANGER, "heard:").await;
}

#[tokio::test]
async fn completions_need_no_good_config() {
    let site = Site::new().await;
    site.configure("not TOML");
    site.baton("agents", 2).await;
    let script = site.baton("completions bash", 0).await;
    assert!(script.contains("--dashboard") && script.contains("revoke"));
}

#[tokio::test]
async fn doctor_calls_a_secret_weak_by_its_name() {
    let site = Site::new().await;
    site.configure("[profiles.default]\nenv = { PGPASSWORD = 'postgres' }\n");
    let report = site.baton("doctor", 0).await;
    assert!(report.contains("PGPASSWORD is weak") && !report.contains("postgres"), "{report}");
}
