//! A config, a store and the stand-ins, on which any number of `baton run` can be started.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use baton_bot_store::testing::RedisServer;
use baton_bot_store::{ManagedStore, Options};
use baton_bot_tests::{Discord, Platform, Slack};

use crate::figures::show;
use crate::process::Process;
use crate::stand_ins::{FORUM, StandIns, TOKEN, WEBHOOK_SECRET};

/// Direct chats with ids below this are let in.
const PEOPLE: i64 = 1_500;

pub struct Site {
    pub stand_ins: StandIns,
    redis: Option<RedisServer>,
    /// It ends in the table `[telegram]`.
    config: String,
    home: tempfile::TempDir,
}

/// Redis's own counters since it started.
#[derive(Clone, Copy)]
pub struct Traffic {
    pub commands: f64,
    calls: f64,
    bytes: f64,
    processor_seconds: f64,
    pub memory_bytes: f64,
}

impl Site {
    pub async fn new(with_redis: bool) -> Result<Site> {
        let stand_ins = StandIns::start().await?;
        let home = tempfile::tempdir()?;
        let redis = with_redis.then(RedisServer::start);
        let store = redis.as_ref().map(|redis| format!("[store]\nurl = '{}'", redis.url())).unwrap_or_default();
        let url = &stand_ins.url;
        let people = Vec::from_iter(1..PEOPLE);
        let others = Discord::start(None).await.config() + &Slack::start(None).await.config();
        let config = format!(
            "data_dir = 'data'\n{store}\n{others}
            [models.main]\nbase_url = '{url}/v1'\nmodel = 'm'\napi_key = 'bench-key'\ncontext_tokens = 128000
            [models.small]\nbase_url = '{url}/v1'\nmodel = 'm'\ncontext_tokens = 6000
            [delegation]\nmax_concurrent_children = 50\ngateway_mode = 'post'
            [budgets.space_day]\nsteps = 'unlimited'\ntokens = 'unlimited'
            [limits]\nmessages_per_minute = 100000000
            [telegram]\ntoken = '{TOKEN}'\napi_url = '{url}'\nsends_per_second = 1000000\nrequire_mention = false
            allow_users = {people:?}\nallow_chats = [{FORUM}]"
        );
        Ok(Site { stand_ins, redis, config, home })
    }

    fn baton_run(&self, more_config: &str) -> Result<Command> {
        std::fs::write(self.home.path().join("baton.toml"), format!("{}\n{more_config}", self.config))?;
        let binary = std::env::var("BATON_BENCH_BINARY").unwrap_or(env!("CARGO_BIN_EXE_baton").into());
        let mut command = Command::new(std::fs::canonicalize(binary)?);
        command.args(["--config", "baton.toml", "run"]).current_dir(&self.home);
        Ok(command)
    }

    /// The only replica, with how long it took to begin receiving.
    pub async fn start(&self) -> Result<(Process, Duration)> {
        self.stand_ins.time_first_poll(&mut self.baton_run("")?).await
    }

    /// The only replica, with the address of its probes.
    pub async fn start_with_probes(&self) -> Result<(Process, SocketAddr)> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut command = self.baton_run(&format!("[http]\nlisten = '{address}'"))?;
        Ok((self.stand_ins.time_first_poll(&mut command).await?.0, address))
    }

    /// The only replica, with the address of its API. The token `token-N` reaches the direct chat of person `N`.
    pub async fn start_with_api(&self, tokens: usize) -> Result<(Process, String)> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let token = |n| format!("t{n} = {{ token = 'token-{n}', user = 'telegram:{n}', chats = ['telegram:{n}'] }}\n");
        let config =
            format!("[api]\nlisten = '{address}'\n[api.tokens]\n{}", String::from_iter((1..=tokens).map(token)));
        let (bot, _) = self.stand_ins.time_first_poll(&mut self.baton_run(&config)?).await?;
        self.stand_ins.until("the API", |_| TcpStream::connect(address).is_ok()).await?;
        Ok((bot, format!("http://{address}/v1")))
    }

    /// Writes a file into the workspace of a direct chat.
    pub fn put(&self, person: i64, name: &str, text: &str) -> Result<()> {
        let folder = self.home.path().join(format!("data/spaces/telegram_{person}/work"));
        std::fs::create_dir_all(&folder)?;
        Ok(std::fs::write(folder.join(name), text)?)
    }

    /// One more replica, which gets its share of the updates.
    pub async fn start_with_webhook(&self) -> Result<Process> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let webhook = format!(
            "webhook_url = 'https://bench.test/'\nwebhook_listen = '{address}'\nwebhook_secret = '{WEBHOOK_SECRET}'"
        );
        let bot = Process::start(&mut self.baton_run(&webhook)?)?;
        self.stand_ins.until("a webhook", |_| TcpStream::connect(address).is_ok()).await?;
        self.stand_ins.desk().webhooks.push(format!("http://{address}"));
        Ok(bot)
    }

    pub async fn store(&self) -> Result<Arc<dyn ManagedStore>> {
        let file = || Options::Sqlite(self.home.path().join("data/baton.db"));
        let options = self.redis.as_ref().map_or_else(file, |redis| Options::Redis(Box::new(redis.options())));
        Ok(baton_bot_store::open(&options).await?)
    }

    /// `None` with SQLite.
    pub fn traffic(&self) -> Option<Traffic> {
        let info = self.redis.as_ref()?.ask("INFO all");
        let number = |key: &str| {
            let digits = info.split(key).nth(1).and_then(|rest| rest.split([',', '\r']).next());
            digits.and_then(|digits| digits.parse::<f64>().ok()).unwrap_or_default()
        };
        Some(Traffic {
            commands: number("total_commands_processed:"),
            calls: number("cmdstat_evalsha:calls="),
            bytes: number("total_net_input_bytes:") + number("total_net_output_bytes:"),
            processor_seconds: number("used_cpu_sys:") + number("used_cpu_user:"),
            memory_bytes: number("used_memory:"),
        })
    }

    pub fn show_traffic_since(&self, before: Option<Traffic>, turns: f64) {
        let Some((before, now)) = before.zip(self.traffic()) else { return };
        show("  store calls for each", (now.calls - before.calls) / turns, "");
        show("  store traffic for each", (now.bytes - before.bytes) / turns / 1e3, "kB");
        show(
            "  Redis's processor time for each",
            (now.processor_seconds - before.processor_seconds) * 1e3 / turns,
            "ms",
        );
    }
}
