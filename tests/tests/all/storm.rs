//! Replicas of the real binary that are stopped and killed while they work.

use std::fs;
use std::time::{Duration, Instant};

use baton_bot_core::ports::adapter::REPEAT_MARK;
use baton_bot_store::testing::RedisServer;
use baton_bot_tests::{Discord, Place, Platform, ReservedPort, Slack, eventually, program};
use rustix::process::Signal;
use serde_json::json;
use tokio::time::sleep;

use crate::model::script;
use crate::site::{OWNER, Process, Site};

/// On each platform.
const PEOPLE: u32 = 10;
const BETWEEN_CHILDREN: Duration = Duration::from_millis(100);
const BETWEEN_KILLS: Duration = Duration::from_secs(3);
/// The old primary takes this long to step down, and a little longer to follow the new one.
const BETWEEN_PLANNED_FAIL_OVERS: Duration = Duration::from_secs(20);
const LEASE_SECONDS: u64 = 5;
/// A result that is not there after so long without any other is lost.
const PATIENCE: Duration = Duration::from_secs(60);

#[tokio::test]
async fn sigterm_hands_work_over_without_waiting_for_the_lease() {
    let site = Site::new().await;
    let redis = RedisServer::start();
    site.configure(&format!("[store]\nurl = '{}'\nlease_seconds = 3600\n", redis.url()));
    let mut first = site.start("run");
    site.chat.command(OWNER, &format!("delegate work {}", script(json!([{"held": "Handed over."}]))));
    site.model.request("Your goal: work", 0).await;
    let second = site.start("run");
    second.expect("serving").await;

    first.signal(Signal::TERM);
    assert!(first.ended().await.success());
    site.model.request("Your goal: work", 1).await;
    site.model.release();
    site.chat.expect(OWNER, "Handed over.").await;
    site.chat.say(OWNER, "who polls now?");
    site.chat.expect(OWNER, "heard:").await;
}

fn children() -> usize {
    std::env::var("BATON_STORM_CHILDREN").map_or(1_000, |count| count.parse().unwrap())
}

/// How long the model's provider answers nothing but 503.
fn outage() -> Duration {
    Duration::from_secs(std::env::var("BATON_STORM_OUTAGE_SECONDS").map_or(180, |seconds| seconds.parse().unwrap()))
}

#[derive(Clone, Copy, PartialEq)]
enum FailOver {
    /// The primary is killed halfway through, and writes wait for a replica.
    Crash,
    /// `SENTINEL FAILOVER`, again and again, with Baton's default settings.
    Planned,
}

/// A primary, two replicas and a sentinel.
struct Redis {
    primary: RedisServer,
    _replicas: [RedisServer; 2],
    sentinel: RedisServer,
    fail_over: FailOver,
    next_planned: Instant,
}

impl Redis {
    async fn start(fail_over: FailOver) -> Redis {
        let config = "appendonly yes\nrepl-diskless-sync-delay 0";
        let primary = RedisServer::with_config(config, &[]);
        let follow = format!("{config}\nreplicaof 127.0.0.1 {}", primary.port());
        let replicas = [(); 2].map(|()| RedisServer::with_config(&follow, &[]));
        let in_step = || (primary.ask("INFO replication").matches("state=online").count() == 2).then_some(());
        eventually(in_step, || "the replicas did not catch up".into()).await;
        let watch = format!(
            "sentinel monitor main 127.0.0.1 {} 1\nsentinel down-after-milliseconds main 2000\n\
             sentinel failover-timeout main 5000",
            primary.port()
        );
        let sentinel = RedisServer::with_config(&watch, &["--sentinel"]);
        let known = || sentinel.ask("SENTINEL REPLICAS main").matches("master-link-status\r\n$2\r\nok").count();
        eventually(|| (known() == 2).then_some(()), || "the sentinel did not find the replicas".into()).await;
        Redis { primary, _replicas: replicas, sentinel, fail_over, next_planned: Instant::now() }
    }

    fn config(&self) -> String {
        let url = self.sentinel.url();
        let wait = if self.fail_over == FailOver::Crash { "wait_replicas = 1\n" } else { "" };
        format!("[store]\nurl = '{url}'\nsentinel_master = 'main'\nlease_seconds = {LEASE_SECONDS}\n{wait}")
    }

    fn suffer(&mut self, children_started: usize) {
        match self.fail_over {
            FailOver::Crash if children_started == children() / 2 => self.primary.kill(),
            FailOver::Planned
                if children_started >= children() / 10
                    && self.next_planned <= Instant::now()
                    && self.sentinel.ask("SENTINEL FAILOVER main").starts_with("+OK") =>
            {
                self.next_planned = Instant::now() + BETWEEN_PLANNED_FAIL_OVERS;
            }
            _ => {}
        }
    }

    fn promotions(&self) -> usize {
        fs::read_to_string(self.sentinel.folder().join("redis.log")).unwrap().matches("+promoted-slave").count()
    }
}

/// Three replicas. Every other victim is restarted at once, and the rest only when their leases have lapsed.
struct Fleet<'a> {
    site: &'a Site,
    /// Each with the port of its API.
    running: Vec<(Process, u16)>,
    restarts: Vec<(Instant, u16)>,
    kills: usize,
    last_kill: Instant,
    dice: fastrand::Rng,
}

impl Fleet<'_> {
    async fn suffer(&mut self) {
        if self.last_kill.elapsed() > BETWEEN_KILLS {
            let (mut victim, port) = self.running.swap_remove(self.dice.usize(..self.running.len()));
            victim.signal(Signal::KILL);
            victim.ended().await;
            self.kills += 1;
            self.last_kill = Instant::now();
            let downtime = if self.kills.is_multiple_of(2) { 0 } else { LEASE_SECONDS * 1_000 + 500 };
            self.restarts.push((Instant::now() + Duration::from_millis(downtime), port));
        }
        let due = self.restarts.extract_if(.., |(at, _)| *at <= Instant::now());
        self.running.extend(due.map(|(_, port)| start_replica(self.site, port)));
    }
}

fn start_replica(site: &Site, port: u16) -> (Process, u16) {
    let mut command = site.command(&program::baton(), "run");
    command.env("API_PORT", port.to_string());
    (site.spawn(command), port)
}

/// Starts a child that waits for an event, and raises that. Each request goes round the replicas until it is done.
async fn delegate_by_api(ports: [u16; 3], person: u32, child: usize, goal: String) {
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    for (path, body) in [("tasks", json!({ "goal": goal })), ("events", json!({"name": format!("go-{child}")}))] {
        for port in ports.iter().cycle().skip(child % 3) {
            let request = http
                .post(format!("http://127.0.0.1:{port}/v1/{path}"))
                .bearer_auth(format!("storm-token-of-{person:02}"));
            let response = request.header("Idempotency-Key", format!("{path}-{child}")).json(&body).send().await;
            if response.is_ok_and(|response| response.status() == 200) {
                break;
            }
            sleep(Duration::from_millis(200)).await;
        }
    }
}

/// For each child, how many copies of its result people see: unmarked, and marked as possible repeats.
fn copies(chats: &[&dyn Platform]) -> Vec<(usize, usize)> {
    let mut copies = vec![(0, 0); children()];
    for post in chats.iter().flat_map(|chat| chat.board().posts()) {
        if let Some((_, child)) = post.text.rsplit_once("Finished number ") {
            let (unmarked, marked) = &mut copies[child.trim().parse::<usize>().unwrap()];
            *if post.text.contains(REPEAT_MARK) { marked } else { unmarked } += 1;
        }
    }
    copies
}

fn configure(site: &Site, chats: &[&dyn Platform], redis: &Redis) {
    let let_in = |chat: &dyn Platform| {
        format!("allow_users = {:?}\n", (1..=PEOPLE).map(|user| chat.user_id(user)).collect::<Vec<_>>())
    };
    let others: String = chats[1..].iter().map(|chat| chat.config() + &let_in(*chat)).collect();
    let token = |person: u32| {
        let (user, chat) = (chats[0].user_id(person), chats[0].address(Place::direct(person)).0);
        format!(
            "p{person} = {{ token = 'storm-token-of-{person:02}', user = 'telegram:{user}', chats = ['telegram:{chat}'] }}\n"
        )
    };
    let api = format!(
        "[api]\nlisten = '127.0.0.1:${{API_PORT:-0}}'\n[api.tokens]\n{}",
        String::from_iter((1..=PEOPLE).map(token))
    );
    site.configure(&(let_in(chats[0]) + &others + &api + &redis.config()));
    edit_config(site, "[delegation]", "[delegation]\nmax_concurrent_children = 50");
}

/// Each replica takes the change when it is next started, as in a rolling deploy.
fn edit_config(site: &Site, old: &str, new: &str) {
    let file = site.home.path().join("baton.toml");
    let draft = file.with_extension("new");
    fs::write(&draft, fs::read_to_string(&file).unwrap().replace(old, new)).unwrap();
    fs::rename(draft, file).unwrap();
}

fn posts_with(chats: &[&dyn Platform], words: &str) -> usize {
    chats.iter().flat_map(|chat| chat.board().posts()).filter(|post| post.text.contains(words)).count()
}

#[tokio::test]
#[ignore = "takes five minutes: docs/reliability.md has its command"]
async fn children_report_once_through_kills_and_a_killed_primary() {
    storm(FailOver::Crash).await;
}

#[tokio::test]
#[ignore = "takes five minutes: docs/reliability.md has its command"]
async fn children_report_once_through_kills_and_planned_fail_overs() {
    storm(FailOver::Planned).await;
}

async fn storm(fail_over: FailOver) {
    // Two storms at once would starve each other of processor time.
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _turn = TURN.lock().await;
    let site = Site::new().await;
    let discord = Discord::start(None).await;
    let slack = Slack::start(None).await;
    let chats = [&*site.chat, &discord, &slack];
    let mut redis = Redis::start(fail_over).await;
    configure(&site, &chats, &redis);
    let reserved = [(); 3].map(|()| ReservedPort::any());
    let ports = reserved.each_ref().map(ReservedPort::number);
    let running = Vec::from(ports.map(|port| start_replica(&site, port)));
    // Discord is caught up with only in chats that the bot has seen.
    for chat in chats {
        chat.board().ready().await;
        for place in (1..=PEOPLE).map(Place::direct) {
            chat.say(place, "hello");
            chat.expect(place, "heard:").await;
        }
    }

    let began = Instant::now();
    let dice = fastrand::Rng::with_seed(1);
    let mut fleet = Fleet { site: &site, running, restarts: Vec::new(), kills: 0, last_kill: began, dice };
    for (child, person) in (0..children()).zip((1..=PEOPLE).flat_map(|person| [person; 3]).cycle()) {
        let write = json!(["write_file", {"path": format!("child-{child}"), "content": "halfway"}]);
        let last = json!({"slow": format!("Finished number {child}")});
        if child.is_multiple_of(9) {
            let steps = json!([["wait", {"event": format!("go-{child}")}], last]);
            tokio::spawn(delegate_by_api(ports, person, child, format!("work {}", script(steps))));
        } else {
            let steps = json!([{"slow": write}, last]);
            chats[child % 3].say(Place::direct(person), &format!("!delegate work {}", script(steps)));
        }
        if child == children() / 20 {
            site.model.go_away(outage());
        }
        if child == children() / 4 {
            edit_config(&site, "[models.main]", "[models.renamed]");
        }
        redis.suffer(child);
        fleet.suffer().await;
        sleep(BETWEEN_CHILDREN).await;
    }
    let mut lost = children();
    let mut last_arrival = Instant::now();
    let model_is_back = site.model.outage().ends.unwrap();
    while lost > 0 && last_arrival.max(model_is_back).elapsed() < PATIENCE {
        fleet.suffer().await;
        sleep(Duration::from_millis(500)).await;
        let missing = copies(&chats).into_iter().filter(|copies| *copies == (0, 0)).count();
        if missing < lost {
            last_arrival = Instant::now();
        }
        lost = missing;
    }
    // A repeat comes only when the lease of whoever sent the first copy has lapsed.
    sleep(Duration::from_secs(LEASE_SECONDS * 3)).await;

    let copies = copies(&chats);
    let unmarked: usize = copies.iter().map(|(unmarked, _)| unmarked.saturating_sub(1)).sum();
    let marked: usize = copies.iter().map(|(_, marked)| marked).sum();
    let seconds = (last_arrival - began).as_secs();
    let requests = site.model.asked("Your goal: work").len();
    let refused = site.model.outage().refused;
    let failed = posts_with(&chats, " · failed");
    let renamed = posts_with(&chats, "no longer in the config");
    println!(
        "{} children in {seconds} s, {} kills, {} fail-overs: {lost} results lost, {unmarked} unmarked repeats, \
         {marked} marked as possible repeats, {failed} children failed, {requests} model requests for {} steps, \
         {refused} more during the outage, {renamed} posts tell of the model's new name",
        children(),
        fleet.kills,
        redis.promotions(),
        children() * 2
    );
    assert!(redis.promotions() > 0, "no replica was promoted");
    assert!(refused > 0 && renamed > 0, "no child met the outage, or the new name");
    assert_eq!(failed, 0, "children failed");
    let wrong: Vec<_> = (0..).zip(copies).filter(|(_, copies)| *copies == (0, 0) || copies.0 > 1).collect();
    let quarantined = site.baton("quarantine", 0).await;
    assert!(wrong.is_empty(), "children, with their unmarked and marked copies: {wrong:?}\n{quarantined}");
}
