//! The files in `deploy/` agree with the program.

use std::fs;

use baton_bot_core::settings::Limits;
use baton_bot_store::testing::RedisServer;
use baton_bot_tests::{program, telegram};
use rustix::process::Signal;

use super::http;
use crate::site::{OWNER, Site};

const CONFIG: &str = include_str!("../../../../deploy/kubernetes/baton.toml");
const BOT: &str = include_str!("../../../../deploy/kubernetes/baton.yaml");
const REDIS: &str = include_str!("../../../../deploy/kubernetes/redis.yaml");
const COMPOSE: &str = include_str!("../../../../deploy/compose.yaml");
const UNIT: &str = include_str!("../../../../deploy/baton.service");

/// What stands after each `start`, up to the next `end`.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split_once(end).unwrap().0).collect()
}

#[test]
fn every_supervisor_waits_longer_than_a_shutdown_takes() {
    // As `docs/operations.md` asks.
    let needed = Limits::default().shutdown.as_secs() + 5;
    assert!(!CONFIG.contains("shutdown_seconds"));
    for (file, start, end) in [
        (BOT, "terminationGracePeriodSeconds: ", "\n"),
        (COMPOSE, "stop_grace_period: ", "s"),
        (UNIT, "\nTimeoutStopSec=", "\n"),
    ] {
        let seconds: u64 = between(file, start, end)[0].parse().unwrap();
        assert!(seconds >= needed, "{start}{seconds} is less than {needed}");
    }
}

/// Only the addresses are changed, to those of stand-ins.
#[tokio::test]
async fn the_kubernetes_files_start_with_the_variables_that_their_instructions_name() {
    let secret = [
        ("REDIS_PASSWORD", "rT5k2mQ9xL0vB7nW"),
        ("ANTHROPIC_API_KEY", "pZ8c4hJ1sD6fG3yK"),
        ("TELEGRAM_BOT_TOKEN", telegram::TOKEN),
    ];
    assert_eq!(between(CONFIG, "${", "}"), secret.map(|(name, _)| name));
    assert_eq!(between(REDIS, "name: baton, key: ", " }"), [secret[0].0]);
    let redis_settings = between(REDIS, "[redis-server, --", "]")[0].replace(", --", "\n").replace(',', "");
    let redis = RedisServer::with_config(&format!("{redis_settings}\nrequirepass {}", secret[0].1), &[]);

    let site = Site::new().await;
    let stand_in = site.chat.config();
    let api_url = stand_in.lines().find(|line| line.starts_with("api_url")).unwrap();
    let listen = format!("0.0.0.0:{}", between(BOT, "containerPort: ", " }")[0]);
    let mut config = CONFIG.to_owned();
    for (there, here) in [
        ("@redis:6379", format!("@127.0.0.1:{}", redis.port())),
        (&listen, "127.0.0.1:0".into()),
        ("[models.main]", format!("[models.main]\nbase_url = '{}'", site.model.url)),
        ("[telegram]", format!("[telegram]\n{api_url}")),
    ] {
        assert!(config.contains(there), "{there}");
        config = config.replace(there, &here);
    }
    let home = site.home.path();
    let mounts = between(BOT, "mountPath: /", " }");
    assert!(mounts[0].starts_with("etc/baton,") && mounts[1] == "var/lib/baton", "{mounts:?}");
    fs::create_dir_all(home.join("etc/baton")).unwrap();
    fs::write(home.join("etc/baton/baton.toml"), config).unwrap();
    fs::remove_file(home.join("baton.toml")).unwrap();

    let mut command = site.command(&program::baton(), &between(BOT, "args: [", "]")[0].replace(',', ""));
    command.env_remove("BATON_CONFIG").envs(secret);
    command.env("XDG_CONFIG_HOME", home.join("etc")).env("XDG_DATA_HOME", home.join("var/lib"));
    let mut bot = site.spawn(command);
    let at = bot.expect("probes and metrics are at ").await;
    site.chat.say(OWNER, &bot.expect("send this code to the bot in a direct chat: ").await);
    site.chat.expect(OWNER, "admin").await;
    for probe in between(BOT, "path: /", ",") {
        let url = format!("{}{probe}", at.split('"').next().unwrap());
        assert_eq!(http().get(url).send().await.unwrap().status(), 200, "{probe}");
    }
    assert!(home.join("var/lib/baton").is_dir());
    bot.signal(Signal::TERM);
    assert!(bot.ended().await.success());
}
