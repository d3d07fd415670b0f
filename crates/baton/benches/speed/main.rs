//! What Baton adds to a model's time, beside a bare relay in the same run. Linux only.
//!
//! `cargo bench -p baton-bot [-- WORD…]` runs the parts and stores that the words name, or all.
//! `BATON_BENCH_BINARY` names another `baton` to measure. `docs/speed.md` has the method.

mod board;
mod figures;
mod hostile;
mod latency;
mod process;
mod programs;
mod relay;
mod rest;
mod scale;
mod search;
mod site;
mod stand_ins;

use anyhow::Result;

use crate::site::Site;

const PARTS: [&str; 12] = [
    "idle",
    "latency",
    "long",
    "hostile",
    "children",
    "throughput",
    "replicas",
    "board",
    "search",
    "api",
    "waits",
    "stored",
];
const STORES: [&str; 2] = ["redis", "sqlite"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    baton_bot::prepare_process();
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let [relay, url] = words.as_slice()
        && relay == "relay"
    {
        return relay::run(url).await;
    }
    let known = [STORES.as_slice(), &PARTS].concat();
    anyhow::ensure!(words.iter().all(|word| known.contains(&word.as_str())), "the words are: {}", known.join(", "));
    let chosen = |all: &[&'static str]| {
        let named: Vec<_> = all.iter().copied().filter(|name| words.iter().any(|word| word == name)).collect();
        if named.is_empty() { all.to_vec() } else { named }
    };
    for store in chosen(&STORES) {
        for part in chosen(&PARTS) {
            println!("{store}, {part}");
            let site = Site::new(store == "redis").await?;
            match part {
                "idle" => rest::with_sessions(&site, 0).await?,
                "latency" => latency::one_at_a_time(&site).await?,
                "long" => latency::long_session(&site).await?,
                "hostile" => hostile::beside_another_chat(&site).await?,
                "search" => search::many_messages(&site).await?,
                "api" => programs::tasks_and_waiting_requests(&site).await?,
                "waits" => programs::waiting_children(&site).await?,
                "children" => scale::children(&site).await?,
                "throughput" => scale::throughput(&site).await?,
                "replicas" => scale::replicas(&site).await?,
                "board" => board::at_two_sizes(store == "redis").await?,
                _ => rest::with_sessions(&site, 100_000).await?,
            }
        }
    }
    Ok(())
}
