//! Follows what the sentinels say of the primary.
//!
//! In a planned fail-over the old primary takes writes for ten seconds more, and then drops them. So calls wait from
//! when a sentinel begins a fail-over until it has promoted a replica, and then go there. A call that was under way is
//! made again there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{ConnectionInfo, ErrorKind, Msg, PushInfo, RedisConnectionInfo, RedisError, RedisResult};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::dial::{Address, Connector, Pushes, RESPONSE_TIMEOUT, moved};

/// It comes about 0.1 s before a replica is promoted.
const FAIL_OVER_BEGINS: &str = "+try-failover";
/// After each of these we ask again at once.
const EVENTS: [&str; 3] = [FAIL_OVER_BEGINS, "+promoted-slave", "+switch-master"];
const POLL: Duration = Duration::from_secs(2);

/// The sentinels of one primary, as the config names them.
#[derive(Clone)]
pub struct Group {
    pub connector: Connector,
    pub nodes: Vec<ConnectionInfo>,
    pub master: String,
    pub password: Option<String>,
}

/// What one sentinel says.
#[derive(Default)]
struct Report {
    /// Rises with each fail-over.
    epoch: u64,
    /// `None`: it is being replaced.
    primary: Option<Address>,
    /// Only the sentinel that leads a fail-over announces it in time, so we follow them all.
    peers: Vec<Address>,
}

/// By the address of each sentinel that answers.
type Reports = BTreeMap<String, Report>;

pub struct Sentinels {
    group: Group,
    reports: watch::Receiver<Reports>,
    _follower: JoinSet<()>,
}

impl Sentinels {
    pub fn follow(group: Group) -> Self {
        let (sender, reports) = watch::channel(Reports::new());
        let mut follower = JoinSet::new();
        follower.spawn(group.clone().follow_all(sender));
        Sentinels { group, reports, _follower: follower }
    }

    /// The primary, once no fail-over is choosing it. `None`: no sentinel answers.
    pub async fn primary(&self) -> RedisResult<Option<Address>> {
        let mut reports = self.reports.clone();
        let is_settled = |reports: &Reports| latest(reports).all(|report| report.primary.is_some());
        match timeout(RESPONSE_TIMEOUT, reports.wait_for(is_settled)).await {
            Ok(Ok(reports)) => Ok(named_primary(&reports).cloned()),
            _ => Err((ErrorKind::Client, "Sentinel is replacing the primary").into()),
        }
    }

    /// As [`Self::primary`], but asks the configured sentinels in turn if none has answered yet.
    pub async fn find_primary(&self) -> RedisResult<Address> {
        if let Some(primary) = self.primary().await? {
            return Ok(primary);
        }
        let mut failure = no_primary();
        for sentinel in &self.group.nodes {
            let asked = async { self.group.named_by(&mut self.group.connect(sentinel, None).await?).await };
            match asked.await {
                Ok(primary) => return Ok(primary),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// Returns when the sentinels name another primary.
    pub async fn replaced(&self, primary: &Address) {
        let names_another = |reports: &Reports| named_primary(reports).is_some_and(|named| named != primary);
        drop(self.reports.clone().wait_for(names_another).await);
    }
}

fn latest(reports: &Reports) -> impl Iterator<Item = &Report> {
    let epoch = reports.values().map(|report| report.epoch).max();
    reports.values().filter(move |report| Some(report.epoch) == epoch)
}

fn named_primary(reports: &Reports) -> Option<&Address> {
    latest(reports).find_map(|report| report.primary.as_ref())
}

pub fn no_primary() -> RedisError {
    (ErrorKind::MasterNameNotFoundBySentinel, "no sentinel knows a primary of that name").into()
}

impl Group {
    async fn follow_all(self, reports: watch::Sender<Reports>) {
        let mut followers = JoinSet::new();
        let mut followed = BTreeSet::new();
        let mut changes = reports.subscribe();
        loop {
            let peers = Vec::from_iter(reports.borrow().values().flat_map(|report| report.peers.clone()));
            let peers = peers.iter().map(|peer| moved(&self.nodes[0], peer));
            for sentinel in self.nodes.iter().cloned().chain(peers) {
                if followed.insert(sentinel.addr().to_string()) {
                    followers.spawn(self.clone().follow_until_lost(sentinel, reports.clone()));
                }
            }
            tokio::select! {
                _ = changes.changed() => {}
                Some(Ok(name)) = followers.join_next() => drop(followed.remove(&name)),
            }
        }
    }

    /// Returns the sentinel's address when it is time to try it again.
    async fn follow_until_lost(self, sentinel: ConnectionInfo, reports: watch::Sender<Reports>) -> String {
        let name = sentinel.addr().to_string();
        if let Err(error) = self.follow(&sentinel, &reports).await {
            tracing::debug!(%error, sentinel = name, "not following a sentinel");
        }
        reports.send_if_modified(|reports| reports.remove(&name).is_some());
        sleep(POLL).await;
        name
    }

    async fn follow(&self, sentinel: &ConnectionInfo, reports: &watch::Sender<Reports>) -> RedisResult<()> {
        let name = sentinel.addr().to_string();
        let (sender, mut events) = mpsc::unbounded_channel();
        let hear = {
            let group = self.clone();
            let name = name.clone();
            let reports = reports.clone();
            // It runs as the socket is read, and so before any caller sees a later answer of the old primary.
            move |push| {
                if group.begins_fail_over(push) {
                    reports.send_modify(|reports| reports.entry(name.clone()).or_default().primary = None);
                }
                sender.send(())
            }
        };
        let mut connection = self.connect(sentinel, Some(Arc::new(hear))).await?;
        for event in EVENTS {
            connection.subscribe(event).await?;
        }
        loop {
            let report = self.ask(&mut connection).await?;
            // Otherwise the report may be older than an event.
            if events.is_empty() {
                reports.send_modify(|reports| drop(reports.insert(name.clone(), report)));
            }
            if let Ok(None) = timeout(POLL, events.recv()).await {
                return Ok(());
            }
        }
    }

    /// Such an event reads `master NAME HOST PORT`.
    fn begins_fail_over(&self, push: PushInfo) -> bool {
        Msg::from_push_info(push).is_some_and(|event| {
            let subject = event.get_payload_bytes().split(|byte| *byte == b' ').nth(1);
            event.get_channel_name() == FAIL_OVER_BEGINS && subject == Some(self.master.as_bytes())
        })
    }

    async fn connect(&self, sentinel: &ConnectionInfo, pushes: Pushes) -> RedisResult<MultiplexedConnection> {
        let login = self.password.iter().fold(RedisConnectionInfo::default(), RedisConnectionInfo::set_password);
        self.connector.connect(sentinel.clone().set_redis_settings(login), pushes).await
    }

    async fn named_by(&self, sentinel: &mut MultiplexedConnection) -> RedisResult<Address> {
        let named: Option<Address> = self.question("GET-MASTER-ADDR-BY-NAME").query_async(sentinel).await?;
        named.ok_or_else(no_primary)
    }

    async fn ask(&self, sentinel: &mut MultiplexedConnection) -> RedisResult<Report> {
        type Fields = BTreeMap<String, String>;
        let mut questions = redis::pipe();
        for subject in ["MASTER", "GET-MASTER-ADDR-BY-NAME", "SENTINELS"] {
            questions.add_command(self.question(subject));
        }
        let (watched, named, peers): (Fields, Address, Vec<Fields>) = questions.query_async(sentinel).await?;
        let address = |fields: &Fields| Some((fields.get("ip")?.clone(), fields.get("port")?.parse().ok()?));
        // From the promotion on, it names the new primary while it still watches the old one.
        let is_failing_over = watched.get("flags").is_some_and(|flags| flags.contains("failover_in_progress"));
        let is_being_replaced = is_failing_over && address(&watched).as_ref() == Some(&named);
        Ok(Report {
            epoch: watched.get("config-epoch").and_then(|epoch| epoch.parse().ok()).unwrap_or_default(),
            primary: (!is_being_replaced).then_some(named),
            peers: peers.iter().filter_map(address).collect(),
        })
    }

    fn question(&self, subject: &str) -> redis::Cmd {
        let mut command = redis::cmd("SENTINEL");
        command.arg(subject).arg(&self.master);
        command
    }
}
