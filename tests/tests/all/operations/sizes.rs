//! Measures what a turn, a child and a tool result cost to keep, for `docs/storage.md`.

use std::fs;
use std::path::Path;

use baton_bot_store::testing::RedisServer;
use baton_bot_tests::eventually;
use rustix::process::Signal;
use serde_json::json;

use crate::model::script;
use crate::site::{OWNER, Site};

const COUNT: usize = 100;
const MESSAGE_BYTES: usize = 500;
const FILE_BYTES: usize = 10_000;

#[derive(Debug, Clone, Copy)]
enum Item {
    Turn,
    Child,
    TurnWithToolResult,
}

fn bytes_under(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| bytes_under(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |about| about.len()),
    }
}

fn keys_memory(redis: &RedisServer) -> u64 {
    let sum = "local sum = 0 for _, key in ipairs(redis.call('KEYS', '*')) do \
               sum = sum + redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 0) end return sum";
    redis.ask(&format!("EVAL \"{sum}\" 0")).trim_start_matches(':').parse().unwrap()
}

/// Adds some to one chat and stops the bot. Returns the bytes then in the store, and in children's logs.
async fn add(site: &Site, redis: Option<&RedisServer>, item: Item, count: usize) -> [u64; 2] {
    let mut bot = site.start("run");
    let words = "word ".repeat(MESSAGE_BYTES / 5);
    let answers = || site.chat.posts(OWNER).iter().filter(|post| post.text.contains("heard:")).count();
    for _ in 0..count {
        let before = answers();
        let read = script(json!([["read_file", {"path": "report"}], "heard: it"]));
        match item {
            Item::Turn => drop(site.chat.say(OWNER, &words)),
            Item::Child => site.chat.command(OWNER, &format!("delegate {words} {}", script(json!(["heard: done"])))),
            Item::TurnWithToolResult => drop(site.chat.say(OWNER, &read)),
        }
        eventually(|| (answers() > before).then_some(()), || bot.printed()).await;
    }
    bot.signal(Signal::TERM);
    bot.ended().await;
    let data = site.home.path().join("data");
    [redis.map_or_else(|| bytes_under(&data.join("baton.db")), keys_memory), bytes_under(&data.join("delegation"))]
}

#[tokio::test]
#[ignore = "a measurement: docs/storage.md has its command"]
async fn what_each_costs_to_keep() {
    for (item, text_bytes) in
        [(Item::Turn, 2 * MESSAGE_BYTES), (Item::Child, MESSAGE_BYTES), (Item::TurnWithToolResult, FILE_BYTES)]
    {
        for redis in [None, Some(RedisServer::start())] {
            let site = Site::new().await;
            let workspace = tempfile::tempdir().unwrap();
            fs::write(workspace.path().join("report"), format!("{}\n", "x".repeat(99)).repeat(FILE_BYTES / 100))
                .unwrap();
            let store = redis.iter().map(|redis| format!("[store]\nurl = '{}'\n", redis.url())).collect::<String>();
            site.configure(&format!(
                "sends_per_second = 1000\n{store}[limits]\nmessages_per_minute = 1000\n[profiles.default]\nworkspace = {:?}\n",
                workspace.path()
            ));
            let before = add(&site, redis.as_ref(), item, 1).await;
            let after = add(&site, redis.as_ref(), item, COUNT).await;
            let [stored, logged] = [0, 1].map(|part| (after[part] - before[part]) as usize / COUNT);
            let name = if redis.is_some() { "Redis" } else { "SQLite" };
            println!("{item:?} on {name}: {stored} bytes in the store, {logged} in logs");
            assert!(stored >= text_bytes, "its text was not kept");
        }
    }
}
