//! Starting, and doing nothing.

use std::time::Duration;

use anyhow::Result;
use tokio::time::sleep;

use crate::figures::{percentile, show, show_beside_floor};
use crate::process::Process;
use crate::relay::Relay;
use crate::scale::flood;
use crate::site::Site;
use crate::stand_ins::Chat;

const STARTS: usize = 9;

/// The share of a core in per cent, and the megabytes that are resident.
async fn at_rest(process: &Process) -> Result<(f64, f64)> {
    sleep(Duration::from_secs(2)).await;
    let before = process.processor_time()?;
    let length = Duration::from_secs(10);
    sleep(length).await;
    let share = process.processor_time()?.saturating_sub(before).div_duration_f64(length);
    Ok((share * 100.0, process.resident_bytes()? / 1e6))
}

async fn start_time(start: impl AsyncFn() -> Result<Duration>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..STARTS {
        times.push(start().await?);
        sleep(Duration::from_millis(100)).await;
    }
    Ok(percentile(&times, 50))
}

pub async fn with_sessions(site: &Site, sessions: i64) -> Result<()> {
    let start_floor = start_time(async || Ok(Relay::start().await?.took)).await?;
    let (processor_floor, memory_floor) = at_rest(&Relay::start().await?.process).await?;

    let (bot, _) = site.start().await?;
    flood(&site.stand_ins, (0..sessions).map(|nth| Chat::Topic(2 + nth))).await?;
    sleep(Duration::from_secs(2)).await;
    drop(bot);

    let took = start_time(async || Ok(site.start().await?.1)).await?;
    show_beside_floor(&format!("{sessions} sessions: start to receiving, p50"), took, start_floor, "ms");
    let (processor, memory) = at_rest(&site.start().await?.0).await?;
    show_beside_floor("  idle, three platforms: processor", processor, processor_floor, "%");
    show_beside_floor("  idle, three platforms: memory", memory, memory_floor, "MB");
    site.traffic().into_iter().for_each(|redis| show("  Redis's memory", redis.memory_bytes / 1e6, "MB"));
    Ok(())
}
