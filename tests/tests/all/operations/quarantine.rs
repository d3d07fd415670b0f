use std::time::Duration;

use baton_bot_core::ids::{ActorId, ReplicaId};
use baton_bot_core::ports::store::{Claim, Claimed, Commit, CommitId, FencingToken};
use baton_bot_store::testing::RedisServer;
use baton_bot_store::{Options, open};
use rustix::process::Signal;

use crate::site::{OWNER, Site};

pub const CHAT: &str = "place/telegram/2001";
pub const UNREADABLE: &str = r#"1:{"dropped":5}"#;

pub fn sqlite(site: &Site) -> Options {
    Options::Sqlite(site.home.path().join("data/baton.db"))
}

pub async fn rewrite(store: &Options, actor: &ActorId, change: impl FnOnce(&mut Vec<String>)) {
    let store = open(store).await.unwrap();
    let mut stored = store.dump(actor).await.unwrap();
    change(&mut stored.journal);
    let queues = [stored.lane];
    let replica = ReplicaId::new("editor");
    let claimed = store.claim(&Claim::new(actor, &replica, FencingToken(1), Duration::from_secs(5), &queues)).await;
    assert!(matches!(claimed, Ok(Claimed::Held(_))));
    let releasing = Commit::releasing(actor, FencingToken(1), CommitId(fastrand::u64(..)), &queues[0]);
    store.commit(&Commit { erase: true, events: &stored.journal, wake_at: stored.wake_at, ..releasing }).await.unwrap();
}

async fn is_listed_and_released(site: &Site, store: &Options) {
    assert_eq!(site.baton("quarantine", 0).await, "Nothing is in quarantine.\n");
    rewrite(store, &ActorId::new(CHAT), |journal| journal.push(UNREADABLE.into())).await;
    let bot = site.start("run");
    site.chat.say(OWNER, "are you there");
    site.chat.expect(OWNER, "cannot answer here").await;

    let cause = format!("event 0 of {CHAT}: a record cannot be read: `dropped` should be a string");
    assert!(bot.expect("quarantined until").await.contains(&cause));
    assert_eq!(site.baton("quarantine", 0).await, format!("{CHAT}\n  {cause}\n"));
    assert!(site.baton(&format!("quarantine release {CHAT}"), 1).await.contains(&cause));
    assert!(site.baton("quarantine release place/telegram/7", 1).await.contains("not in quarantine"));

    rewrite(store, &ActorId::new(CHAT), Vec::clear).await;
    site.baton(&format!("quarantine release {CHAT}"), 0).await;
    assert!(site.chat.expect(OWNER, "heard:").await.text.contains("are you there"));
    assert_eq!(site.baton("quarantine", 0).await, "Nothing is in quarantine.\n");
}

#[tokio::test]
async fn a_quarantined_chat_is_listed_and_released_on_sqlite() {
    let site = Site::new().await;
    is_listed_and_released(&site, &sqlite(&site)).await;
}

#[tokio::test]
async fn a_quarantined_chat_is_listed_and_released_on_redis() {
    let site = Site::new().await;
    let redis = RedisServer::start();
    site.configure(&format!("[store]\nurl = '{}'\n", redis.url()));
    is_listed_and_released(&site, &Options::Redis(Box::new(redis.options()))).await;
}

#[tokio::test]
async fn one_newer_record_stops_the_bot_and_the_chat_and_fails_the_doctor() {
    let site = Site::new().await;
    let mut bot = site.start("run");
    bot.expect("serving").await;
    bot.signal(Signal::TERM);
    bot.ended().await;
    rewrite(&sqlite(&site), &ActorId::access(), |journal| journal.push("99:{}".into())).await;
    for command in ["run", "run --role gateway", "chat -q hello", "doctor"] {
        let printed = site.baton(command, 1).await;
        assert!(printed.contains("access/any: a record has format 99, from a newer Baton"), "{command}: {printed}");
    }
}
