//! Redis as it is run: behind a login and TLS, shared, full, restarted.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::*;
use crate::{Risk, Tls, Topology};

/// As `docs/storage.md` gives it.
const ACL: &str = "~baton:* &baton:* +@all -@dangerous +info +role";

async fn refusal(options: RedisOptions) -> StoreError {
    open(&on(options)).await.err().expect("a refusal")
}

#[tokio::test]
async fn a_user_with_few_rights_can_do_everything() {
    assert!(include_str!("../../../../docs/storage.md").contains(ACL));
    let server = RedisServer::with_config(&format!("requirepass other\nuser bot on >s3cr@t {ACL}"), &[]);
    let with = |login: &str| RedisOptions::new(server.url().replace("//", &format!("//{login}")));
    for wrong in ["", "bot:wr0ng@", ":wr0ng@"] {
        let error = refusal(with(wrong)).await;
        assert!(matches!(&error, StoreError::Broken(cause) if !cause.contains("wr0ng")), "{error}");
    }
    let elsewhere = RedisOptions { prefix: "other".into(), ..with("bot:s3cr%40t@") };
    assert!(matches!(refusal(elsewhere).await, StoreError::Broken(_)));
    open(&on(with(":other@"))).await.unwrap();

    let p = Pair::open(on(with("bot:s3cr%40t@")), ()).await;
    conformance::history_starts_at_the_snapshot(&p).await;
    conformance::only_other_processes_are_notified(&p).await;
    assert!(p.store.risks().await.unwrap().contains(&Risk::NoPersistence));
}

#[tokio::test]
async fn both_ends_of_tls_are_checked() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, pem: String| {
        std::fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name)
    };
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    let ca = file("ca", authority.pem());
    let certificate = file("certificate", certificate.pem());
    let key = file("key", key.serialize_pem());
    let config = format!(
        "port 0\ntls-port {{port}}\ntls-ca-cert-file {ca:?}\ntls-cert-file {certificate:?}\ntls-key-file {key:?}"
    );
    let server = RedisServer::with_config(&config, &[]);

    let with = |tls| RedisOptions { tls, ..RedisOptions::new(server.url().replace("redis:", "rediss:")) };
    let tls = Tls { ca: Some(ca), identity: Some((certificate, key)) };
    assert!(refusal(with(Tls { ca: None, ..tls.clone() })).await.to_string().contains("certificate"));
    refusal(with(Tls { identity: None, ..tls.clone() })).await;
    conformance::only_other_processes_are_notified(&Pair::open(on(with(tls)), ()).await).await;
}

#[tokio::test]
async fn prefixes_keep_bots_apart() {
    let server = RedisServer::start();
    let under = |prefix: &str| RedisOptions { prefix: prefix.into(), ..server.options() };
    let first = Pair::open(on(under("a")), ()).await;
    let second = Pair::open(on(under("b")), ()).await;
    first.post(&actor(1), "m").await;
    assert_eq!((first.due().await.actors.len(), second.due().await.actors.len()), (1, 0));
    assert_eq!(server.ask("KEYS [^ab]*"), "*0");
    assert!(refusal(under("{a}")).await.to_string().contains("braces"));
}

#[tokio::test]
async fn wrong_options_are_refused_without_their_password() {
    let server = RedisServer::start();
    for options in [
        RedisOptions::new("http://:s3cret@127.0.0.1"),
        RedisOptions { more_nodes: vec!["no-port".into()], ..server.options() },
        RedisOptions { topology: Topology::Sentinel { master: "m".into(), password: None }, ..server.options() },
    ] {
        let shown = format!("{options:?} {:?}", refusal(options.clone()).await);
        assert!(shown.contains("Broken") && !shown.contains("s3cret"), "{shown}");
    }
}

#[tokio::test]
async fn a_redis_that_may_lose_data_is_refused_unless_that_is_allowed() {
    for (config, mend) in [
        ("", "CONFIG SET appendonly yes"),
        ("appendonly yes\nmaxmemory 1gb\nmaxmemory-policy allkeys-lru", "CONFIG SET maxmemory-policy noeviction"),
        ("appendonly yes\nmaxmemory 1gb\nmaxmemory-policy volatile-lru", "CONFIG SET maxmemory-policy noeviction"),
    ] {
        let server = RedisServer::with_config(config, &[]);
        let refusal = serve(&on(server.options())).await.err().expect("a refusal").to_string();
        assert!(refusal.contains(&format!("`redis-cli {mend}`")) && refusal.contains("allow_data_loss"), "{refusal}");
        serve(&on(RedisOptions { allow_data_loss: true, ..server.options() })).await.unwrap();
        assert_eq!(server.ask(mend), "+OK");
        serve(&on(server.options())).await.unwrap();
    }
}

#[tokio::test]
async fn a_redis_that_is_safe_enough_or_hides_its_settings_is_served() {
    for config in [
        "appendonly yes\nmaxmemory-policy allkeys-lru",
        "rename-command INFO \"\"",
        "user default on nopass ~* &* +@all -info",
    ] {
        let server = RedisServer::with_config(config, &[]);
        assert_eq!(serve(&on(server.options())).await.err(), None, "{config}");
    }
    let primary = RedisServer::with_config("", &[]);
    let _replica = RedisServer::with_config(&format!("replicaof 127.0.0.1 {}", primary.port()), &[]);
    until("a replica to make it safe", async || serve(&on(primary.options())).await.is_ok()).await;
}

#[tokio::test]
async fn a_full_redis_takes_writes_from_a_reserve_and_says_so() {
    let primary = RedisServer::with_config("repl-diskless-sync-delay 0", &[]);
    let _replica = RedisServer::with_config(&format!("replicaof 127.0.0.1 {}", primary.port()), &[]);
    until("the replica to catch up", async || primary.ask("INFO replication").contains("state=online")).await;
    for wait_for_replicas in [0, 1] {
        primary.ask("CONFIG SET maxmemory 0");
        let a = &actor(wait_for_replicas as usize);
        let p = Pair::open(on(RedisOptions { wait_for_replicas, ..primary.options() }), ()).await;
        p.post(a, "before").await;
        assert!(!p.store.is_full());
        primary.ask("CONFIG SET maxmemory 1");
        p.post(a, "after").await;
        p.hold(a).await;
        p.store.commit(&Commit { consumed: 1, erase: true, ..blank(a) }).await.unwrap();
        p.store.set_bookmark(&baton_bot_core::ids::AdapterId::new("bot"), "offset", Some("7")).await.unwrap();
        assert_eq!(p.store.dump(a).await.unwrap().inbox, ["after"]);
        assert!(p.store.is_full());
    }
}

#[tokio::test]
async fn a_full_redis_with_no_reserve_left_takes_no_part_of_a_commit() {
    let server = RedisServer::start();
    let a = &actor(1);
    let p = Pair::open(on(server.options()), ()).await;
    p.post(a, "m").await;
    p.hold(a).await;
    let before = p.store.dump(a).await.unwrap();
    server.ask("SETRANGE ballast 20000000 x");
    server.ask("CONFIG SET maxmemory 1");
    let refused = p.store.commit(&Commit { consumed: 1, events: &texts(["e"]), ..blank(a) }).await;
    assert!(matches!(refused, Err(StoreError::Unavailable(_))), "{refused:?}");
    assert_eq!(p.store.dump(a).await.unwrap(), before);
}

#[tokio::test]
async fn work_goes_on_after_a_restart_with_no_scripts() {
    let mut server = RedisServer::start();
    let p = Pair::open(on(server.options()), ()).await;
    assert_eq!(p.other.notified().await, None);
    p.post(&actor(1), "before").await;
    server.ask("SCRIPT FLUSH");
    p.post(&actor(1), "flushed").await;
    server.kill();
    for _lost_then_refused in 0..2 {
        assert!(matches!(p.store.append(&actor(1), &key("k"), "after").await, Err(StoreError::Unavailable(_))));
    }
    server.restart();
    p.post(&actor(1), "after").await;
    assert_eq!(p.store.dump(&actor(1)).await.unwrap().inbox, ["before", "flushed", "after"]);
    until("the listener to subscribe again", async || p.other.notified().await.is_none()).await;
    p.post(&actor(2), "m").await;
    assert_eq!(p.other.notified().await, Some(actor(2)));
}

#[tokio::test]
async fn a_write_that_no_replica_has_is_not_confirmed_even_when_repeated() {
    let server = RedisServer::start();
    let store = open(&on(RedisOptions { wait_for_replicas: 1, ..server.options() })).await.unwrap();
    for _repeat in 0..2 {
        let error = store.append(&actor(1), &key("k"), "m").await.unwrap_err();
        assert!(matches!(&error, StoreError::Unavailable(cause) if cause.contains("too few replicas")), "{error}");
    }
}
