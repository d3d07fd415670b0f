//! Many children, turns and replicas.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;

use crate::figures::{milliseconds, show, show_beside_floor};
use crate::process::Process;
use crate::relay::Relay;
use crate::site::Site;
use crate::stand_ins::{Chat, StandIns};

/// The children of one chat.
pub const TEAM: i64 = 50;
const CHILDREN: i64 = 10_000;
const CHATS: i64 = 1_000;
const ROUNDS: i64 = 5;
const TURNS: f64 = (CHATS * ROUNDS) as f64;
const AT_ONCE: usize = 100;

pub async fn start_teams(stand_ins: &StandIns, teams: i64) -> Result<()> {
    for team in 0..teams {
        let running = stand_ins.desk().held.len() + TEAM as usize;
        stand_ins.say(Chat::Direct(500 + team), &format!("team {TEAM} team{team}"));
        stand_ins.until("a team", |desk| desk.held.len() >= running).await?;
    }
    sleep(Duration::from_secs(1)).await;
    Ok(())
}

/// The kilobytes that each child adds.
async fn weigh(process: &Process, starting: impl Future<Output = Result<()>>) -> Result<f64> {
    let before = process.resident_bytes()?;
    starting.await?;
    Ok((process.resident_bytes()? - before) / 1e3 / CHILDREN as f64)
}

pub async fn children(site: &Site) -> Result<()> {
    let Relay { process: relay, stand_ins: bare, .. } = Relay::start().await?;
    let holding = async {
        (0..CHILDREN).for_each(|child| bare.say(Chat::Direct(1), &format!("[]\nYour goal: {child}")));
        bare.until("all requests", |desk| desk.held.len() == CHILDREN as usize).await
    };
    let floor = weigh(&relay, holding).await?;
    drop(relay);
    bare.desk().held.clear();

    let (bot, _) = site.start().await?;
    site.stand_ins.turn(Chat::Direct(1)).await?;
    let each = weigh(&bot, start_teams(&site.stand_ins, CHILDREN / TEAM)).await?;
    show_beside_floor("memory for each of 10,000 running children", each, floor, "kB");
    Ok(())
}

/// A turn in each chat, with many under way at once.
pub async fn flood(stand_ins: &StandIns, chats: impl Iterator<Item = Chat>) -> Result<()> {
    stream::iter(chats).map(|chat| stand_ins.turn(chat)).buffer_unordered(AT_ONCE).try_for_each(async |_| Ok(())).await
}

async fn round(stand_ins: &StandIns) -> Result<()> {
    flood(stand_ins, (1..=CHATS).map(Chat::Direct)).await
}

/// Turns a second, and the milliseconds of these processes' time that each took.
async fn rate(stand_ins: &StandIns, processes: &[Process]) -> Result<(f64, f64)> {
    let used = || processes.iter().map(Process::processor_time).sum::<Result<Duration>>();
    let began = Instant::now();
    let before = used()?;
    for _ in 0..ROUNDS {
        round(stand_ins).await?;
    }
    Ok((TURNS / began.elapsed().as_secs_f64(), milliseconds(used()?.saturating_sub(before)) / TURNS))
}

pub async fn throughput(site: &Site) -> Result<()> {
    let relay = Relay::start().await?;
    let (floor, processor_floor) = rate(&relay.stand_ins, &[relay.process]).await?;

    let (bot, _) = site.start().await?;
    round(&site.stand_ins).await?;
    let before = site.traffic();
    let (turns, processor) = rate(&site.stand_ins, &[bot]).await?;
    show_beside_floor("turns a second", turns, floor, "");
    show_beside_floor("  processor time for each", processor, processor_floor, "ms");
    site.show_traffic_since(before, TURNS);
    Ok(())
}

/// By webhook, since only one replica may poll. Each message goes to any of them, as through a load balancer.
pub async fn replicas(site: &Site) -> Result<()> {
    for count in [1, 2, 4] {
        let mut bots = Vec::new();
        site.stand_ins.desk().webhooks.clear();
        for _ in 0..count {
            bots.push(site.start_with_webhook().await?);
        }
        round(&site.stand_ins).await?;
        let before = site.traffic();
        let (turns, processor) = rate(&site.stand_ins, &bots).await?;
        show(&format!("turns a second with {count}"), turns, "");
        show("  processor time for each", processor, "ms");
        site.show_traffic_since(before, TURNS);
        sleep(Duration::from_secs(1)).await;
    }
    Ok(())
}
