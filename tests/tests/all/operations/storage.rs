//! What the store and the data folder keep apart, and whom they let read.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use baton_bot_store::testing::RedisServer;
use baton_bot_tests::{Place, Telegram, eventually, telegram};
use rustix::process::Signal;
use serde_json::json;

use crate::model::script;
use crate::site::{OWNER, Site};

const OTHER_BOT: &str = "5000002:AAanotheranotheranotheranotheranother";

/// Another bot with the same data folder. Its message ids begin where the first one's do.
async fn beside(site: &Site, token: &str, store: &str) -> Site {
    let other = Site::on(Telegram::start(None).await.with_token(token)).await;
    other.configure(store);
    fs::create_dir_all(site.home.path().join("data")).unwrap();
    std::os::unix::fs::symlink(site.home.path().join("data"), other.home.path().join("data")).unwrap();
    other
}

#[tokio::test]
async fn two_bots_on_one_store_each_hear_and_answer_their_own_chats() {
    let redis = RedisServer::start();
    for store in [String::new(), format!("[store]\nurl = '{}'\n", redis.url())] {
        let first = Site::new().await;
        first.configure(&store);
        let second = beside(&first, OTHER_BOT, &store).await;
        let _bots = [first.start("run"), second.start("run")];
        for (site, word) in [(&first, "apples"), (&second, "pears")] {
            site.chat.command(OWNER, &format!("delegate count {word}"));
            site.chat.expect(OWNER, &format!("heard: Your goal: count {word}")).await;
            site.chat.say(OWNER, &format!("more {word}"));
            site.chat.expect(OWNER, &format!("more {word}")).await;
        }
        for (site, theirs) in [(&first, "pears"), (&second, "apples")] {
            assert!(site.model.asked(theirs).is_empty());
            assert!(site.chat.posts(OWNER).iter().all(|post| !post.text.contains(theirs)));
        }
    }
}

#[tokio::test]
async fn a_new_bot_is_heard_at_once_and_a_new_token_keeps_its_bots_work() {
    let old = Site::new().await;
    let mut bot = old.start("run");
    old.chat.command(OWNER, &format!("delegate work {}", script(json!([{"held": "Carried on."}]))));
    old.chat.say(OWNER, "!notes remember the vet is on Elm Street");
    old.chat.expect(OWNER, "Elm Street").await;
    old.model.request("Your goal: work", 0).await;
    bot.signal(Signal::TERM);
    bot.ended().await;

    let new = beside(&old, OTHER_BOT, "").await;
    let mut bot = new.start("run");
    new.chat.command(OWNER, "notes");
    new.chat.expect(OWNER, "Elm Street").await;
    assert!(bot.expect("has chats of its own").await.contains("5000001"));
    bot.signal(Signal::TERM);
    bot.ended().await;

    let renewed = beside(&old, &telegram::TOKEN.replace("standin", "renewed"), "").await;
    let _bot = renewed.start("run");
    renewed.model.release();
    renewed.chat.expect(OWNER, "Carried on.").await;
}

fn assert_private(path: &Path) {
    // The store's log comes and goes.
    let Ok(about) = path.metadata() else { return };
    assert_eq!(about.permissions().mode() & 0o077, 0, "{} is open to others", path.display());
    fs::read_dir(path).into_iter().flatten().for_each(|entry| assert_private(&entry.unwrap().path()));
}

#[tokio::test]
async fn nothing_in_a_data_folder_that_was_open_is_left_open() {
    let site = Site::new().await;
    let data = site.home.path().join("data");
    for folder in [&data, &data.join("delegation")] {
        fs::create_dir(folder).unwrap();
        fs::set_permissions(folder, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let _bot = site.start("run");
    site.chat.command(OWNER, "delegate count sheep");
    site.chat.expect(OWNER, "heard:").await;
    let batch = || fs::read_dir(data.join("delegation/live")).ok()?.flatten().find(|entry| entry.path().is_dir());
    let has_log_and_manifest = || (fs::read_dir(batch()?.path()).ok()?.count() == 2).then_some(());
    eventually(has_log_and_manifest, || "the child has no log".into()).await;
    assert_private(&data);
}

#[tokio::test]
async fn a_redis_that_could_lose_data_is_refused_unless_the_config_allows_it() {
    let site = Site::new().await;
    let redis = RedisServer::with_config("maxmemory 100mb\nmaxmemory-policy allkeys-lru", &[]);
    let store = format!("[store]\nurl = '{}'\n", redis.url());
    site.configure(&store);
    for command in ["run", "doctor"] {
        let refusal = site.baton(command, 1).await;
        assert!(refusal.contains("`redis-cli CONFIG SET maxmemory-policy noeviction`"), "{refusal}");
        assert!(refusal.contains("`redis-cli CONFIG SET appendonly yes`"), "{refusal}");
    }
    site.configure(&format!("{store}allow_data_loss = true\n"));
    let _bot = site.start("run");
    site.chat.say(OWNER, "hello");
    site.chat.expect(OWNER, "heard:").await;
}

#[tokio::test]
async fn an_endless_line_to_import_is_refused_by_the_name_of_its_file() {
    let site = Site::new().await;
    let mut import = site.command(&baton_bot_tests::program::baton(), "import");
    import.stdin(fs::File::open("/dev/zero").unwrap());
    let mut import = site.spawn(import);
    assert_eq!(import.ended().await.code(), Some(1));
    assert!(import.printed().contains("/dev/zero: line 1: this is not what"), "{}", import.printed());
}

fn files_holding(words: &str, path: &Path) -> Vec<PathBuf> {
    let within =
        fs::read_dir(path).into_iter().flatten().flat_map(|entry| files_holding(words, &entry.unwrap().path()));
    let holds = fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(words));
    within.chain(holds.then(|| path.to_owned())).collect()
}

#[tokio::test]
async fn an_erased_session_is_in_no_file_by_the_time_that_the_chat_is_told() {
    let site = Site::new().await;
    site.configure("[profiles.default]\ntools = ['shell']\napproval = 'never'\n");
    let _bot = site.start("run");
    site.chat.say(OWNER, &script(json!([["shell", {"command": "seq -f PAYROLL%g 9000"}], "Listed."])));
    site.chat.expect(OWNER, "Listed.").await;
    site.chat.send_file(OWNER, "pay.txt", b"PAYROLL");
    site.chat.expect(OWNER, "inbox/pay.txt").await;
    let data = site.home.path().join("data");
    assert!(files_holding("PAYROLL", &data).len() > 1);
    site.chat.command(OWNER, "forget");
    site.chat.expect(OWNER, "/approve 1").await;
    site.chat.command(OWNER, "approve 1");
    site.chat.expect(OWNER, "Erased").await;
    assert_eq!(files_holding("PAYROLL", &data), [] as [PathBuf; 0]);
}

#[tokio::test]
async fn a_replica_with_a_disk_of_its_own_erases_its_part_when_it_next_runs() {
    for forget in ["forget", "forget space"] {
        let site = Site::new().await;
        let redis = RedisServer::start();
        let tools = "[profiles.default]\ntools = ['shell']\napproval = 'never'\n";
        site.configure(&format!("[store]\nurl = '{}'\n{tools}", redis.url()));
        let mut first = site.start("run");
        site.chat.send_file(OWNER, "pay.txt", b"PAYROLL");
        site.chat.expect(OWNER, "inbox/pay.txt").await;
        let steps = script(json!([["shell", {"command": "seq -f PAYROLL%g 9000"}], "Listed."]));
        site.chat.command(OWNER, &format!("delegate list {steps}"));
        site.chat.expect(OWNER, "Listed.").await;
        first.signal(Signal::TERM);
        first.ended().await;

        let (data, away) = (site.home.path().join("data"), site.home.path().join("away"));
        fs::rename(&data, &away).unwrap();
        let mut second = site.start("run");
        site.chat.command(OWNER, forget);
        site.chat.expect(OWNER, "/approve 1").await;
        site.chat.command(OWNER, "approve 1");
        site.chat.expect(OWNER, "Erased").await;
        second.signal(Signal::TERM);
        second.ended().await;

        fs::remove_dir_all(&data).unwrap();
        fs::rename(&away, &data).unwrap();
        assert!(files_holding("PAYROLL", &data).len() >= 3, "an attachment, a long result and a log");
        let _first = site.start("run");
        let left = || files_holding("PAYROLL", &data);
        eventually(|| left().is_empty().then_some(()), || format!("after /{forget}: {:?}", left())).await;
    }
}

#[tokio::test]
async fn forget_works_while_redis_is_full_and_children_wait_for_room() {
    let site = Site::new().await;
    let redis = RedisServer::start();
    site.configure(&format!("allow_users = [2002]\n[store]\nurl = '{}'\n", redis.url()));
    let _bot = site.start("run");
    site.chat.say(OWNER, "my cat is MAVIS");
    site.chat.expect(OWNER, "heard:").await;
    redis.ask("CONFIG SET maxmemory 1");
    site.chat.say(OWNER, "is anyone there");
    site.chat.expect(OWNER, "store is full").await;
    let other = Place::direct(2);
    site.chat.command(other, "delegate count sheep");
    site.chat.expect(other, "Children wait").await;
    site.chat.command(OWNER, "forget");
    site.chat.expect(OWNER, "/approve 1").await;
    site.chat.command(OWNER, "approve 1");
    site.chat.expect(OWNER, "Erased").await;
    assert!(!site.baton("export", 0).await.contains("MAVIS"));
    redis.ask("CONFIG SET maxmemory 0");
    site.chat.expect(other, "heard: Your goal: count sheep").await;
}

#[tokio::test]
async fn a_backup_of_a_running_bot_and_the_file_of_a_stopped_one_can_each_be_restored() {
    let site = Site::new().await;
    let mut bot = site.start("run");
    site.chat.say(OWNER, "!notes remember the vet is on Elm Street");
    site.chat.expect(OWNER, "Elm Street").await;
    site.baton("backup copy.db", 0).await;
    assert!(site.baton("backup copy.db", 1).await.contains("exists"));
    bot.signal(Signal::TERM);
    bot.ended().await;
    for file in ["copy.db", "data/baton.db"] {
        let restored = Site::new().await;
        fs::create_dir(restored.home.path().join("data")).unwrap();
        fs::copy(site.home.path().join(file), restored.home.path().join("data/baton.db")).unwrap();
        assert!(restored.baton("export", 0).await.contains("Elm Street"), "{file}");
    }
}

#[tokio::test]
async fn doctor_fails_on_a_full_redis_and_a_cluster_is_not_taken_for_one_server() {
    let site = Site::new().await;
    let redis = RedisServer::start();
    site.configure(&format!("[store]\nurl = '{}'\n", redis.url()));
    let report = site.baton("doctor", 0).await;
    for fact in ["it has version ", "it takes a write", "MB of memory free", "the disk of `data_dir` has"] {
        assert!(report.contains(fact), "{report}");
    }
    redis.ask("SETRANGE ballast 95000000 x");
    redis.ask("CONFIG SET maxmemory 106000000");
    assert!(site.baton("doctor", 0).await.contains("of 106 MB of memory free\n           Fix:"));
    for limit in [90_000_000, 1] {
        redis.ask(&format!("CONFIG SET maxmemory {limit}"));
        assert!(site.baton("doctor", 1).await.contains("memory to spare"));
    }

    let shard = RedisServer::with_config("appendonly yes\ncluster-enabled yes\ncluster-port {spare}", &[]);
    shard.ask("CLUSTER ADDSLOTSRANGE 0 16383");
    eventually(|| shard.ask("CLUSTER INFO").contains("cluster_state:ok").then_some(()), || "no cluster".into()).await;
    site.configure(&format!("[store]\nurl = '{}'\nallow_data_loss = true\n", shard.url()));
    assert!(site.baton("run", 1).await.contains("set `cluster = true`"));
}
