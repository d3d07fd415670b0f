//! One thing at a time, on a bot that is otherwise at rest.

use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::time::sleep;

use crate::figures::{milliseconds, percentile, show, show_beside_floor, show_spread};
use crate::process::Process;
use crate::relay::Relay;
use crate::scale::{TEAM, start_teams};
use crate::site::Site;
use crate::stand_ins::{Chat, StandIns};

const SAMPLES: i64 = 300;
/// Between samples, so that each meets a bot that has finished tidying up after the last.
const BREATH: Duration = Duration::from_millis(5);
const STRETCH: u32 = 200;

async fn sample(mut once: impl AsyncFnMut(i64) -> Result<Duration>) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    for person in 1..=SAMPLES {
        times.push(once(person).await?);
        sleep(BREATH).await;
    }
    Ok(times)
}

/// With the milliseconds of processor time that each took.
async fn turn_times(stand_ins: &StandIns, process: &Process) -> Result<(Vec<Duration>, f64)> {
    let before = process.processor_time()?;
    let times = sample(async |person| stand_ins.turn(Chat::Direct(person)).await).await?;
    Ok((times, milliseconds(process.processor_time()?.saturating_sub(before)) / SAMPLES as f64))
}

async fn result_times(stand_ins: &StandIns, start: impl Fn(i64) -> String) -> Result<Vec<Duration>> {
    let timed = sample(async |person| {
        let chat = Chat::Direct(person);
        let goal = format!("solo{person}-0");
        stand_ins.say(chat, &start(person));
        stand_ins.until("a child", |desk| desk.held.contains_key(&goal)).await?;
        sleep(BREATH * 2).await;
        stand_ins.time(chat, "finished", || drop(stand_ins.desk().held.remove(&goal))).await
    });
    timed.await
}

async fn agents_times(stand_ins: &StandIns) -> Result<Vec<Duration>> {
    let ask = async |chat| stand_ins.time(chat, "children", || stand_ins.say(chat, "/agents")).await;
    sample(async |person| ask(Chat::Direct(1000 + person)).await).await
}

pub async fn one_at_a_time(site: &Site) -> Result<()> {
    let relay = Relay::start().await?;
    let (turn_floor, processor_floor) = turn_times(&relay.stand_ins, &relay.process).await?;
    let result_floor = result_times(&relay.stand_ins, |person| format!("[]\nYour goal: solo{person}-0")).await?;
    let agents_floor = agents_times(&relay.stand_ins).await?;
    drop(relay);

    let (bot, _) = site.start().await?;
    let stand_ins = &site.stand_ins;
    sleep(Duration::from_secs(1)).await;
    for name in ["first message to answer", "later message to answer"] {
        let before = site.traffic();
        let (times, processor) = turn_times(stand_ins, &bot).await?;
        show_spread(name, &times, &turn_floor);
        show_beside_floor("  processor time for each", processor, processor_floor, "ms");
        site.show_traffic_since(before, SAMPLES as f64);
    }
    show("memory after those turns", bot.resident_bytes()? / 1e6, "MB");
    let results = result_times(stand_ins, |person| format!("team 1 solo{person}")).await?;
    show_spread("child's last token to result", &results, &result_floor);
    start_teams(stand_ins, 1000 / TEAM).await?;
    show_spread("/agents beside 1,000 children", &agents_times(stand_ins).await?, &agents_floor);
    stand_ins.turn(Chat::Direct(999)).await?;
    show("a parent's first request", stand_ins.desk().last_request.len() as f64 / 4.0, "tokens");
    show("a child's first request", stand_ins.desk().last_child_request.len() as f64 / 4.0, "tokens");
    Ok(())
}

/// The tools and then the messages of the latest request.
fn prefix(stand_ins: &StandIns) -> Result<Vec<serde_json::Value>> {
    let request: serde_json::Value = serde_json::from_slice(&stand_ins.desk().last_request)?;
    let messages = request["messages"].as_array().into_iter().flatten().cloned();
    Ok([request["tools"].clone()].into_iter().chain(messages).collect())
}

/// The window is small, so that it has been full, and shrunk, well before turn 200.
pub async fn long_session(site: &Site) -> Result<()> {
    let (_bot, _) = site.start().await?;
    let stand_ins = &site.stand_ins;
    let chat = Chat::Direct(1);
    stand_ins.time(chat, "small", || stand_ins.say(chat, "/model small")).await?;
    let mut previous = Vec::new();
    let mut extended = 0.0;
    let mut changed = 0.0;
    let mut shrunk = 0;
    for first in (0..=2000).step_by(STRETCH as usize) {
        let before = site.traffic();
        let mut times = Vec::new();
        for _ in 0..STRETCH {
            times.push(stand_ins.turn(chat).await?);
            let latest = prefix(stand_ins)?;
            match latest.len() < previous.len() {
                true => shrunk += 1,
                false if latest.starts_with(&previous) => extended += 1.0,
                false => changed += 1.0,
            }
            previous = latest;
            sleep(BREATH / 2).await;
        }
        if [200, 2000].contains(&first) {
            show(&format!("{STRETCH} turns from turn {first}, p50"), percentile(&times, 50), "ms");
            site.show_traffic_since(before, STRETCH.into());
        }
    }
    ensure!(shrunk > 10, "the window should have filled often");
    show("requests that extend the last, between compactions", extended / (extended + changed) * 100.0, "%");
    Ok(())
}
