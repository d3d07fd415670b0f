//! Tasks through the API, requests that wait for them, and children that wait for an event.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::figures::show;
use crate::process::Process;
use crate::site::Site;
use crate::stand_ins::events;

const CHATS: usize = 250;
const TASKS: usize = 2_500;
const WAITING_REQUESTS: usize = 1_000;
const WAITING_CHILDREN: usize = 10_000;
const AT_ONCE: usize = 100;
/// As long as between two updates of a chat's cards, so that each measure holds one.
const REST: Duration = Duration::from_secs(15);
/// A chat's 40 cards come to say that they wait, one every 4 s.
const CARDS_SETTLE: Duration = Duration::from_secs(200);

#[derive(Clone)]
struct Api {
    client: reqwest::Client,
    url: String,
}

impl Api {
    async fn start(site: &Site) -> Result<(Process, Api)> {
        let (bot, url) = site.start_with_api(CHATS).await?;
        Ok((bot, Api { client: reqwest::Client::builder().no_proxy().build()?, url }))
    }

    async fn send(nth: usize, request: reqwest::RequestBuilder) -> Result<Value> {
        let response = request.bearer_auth(format!("token-{}", nth % CHATS + 1)).send().await?;
        ensure!(response.status() == 200, "the API answered {}", response.status());
        Ok(response.json().await?)
    }

    /// Their ids, in order.
    async fn delegate(&self, count: usize) -> Result<Vec<String>> {
        let start = async |nth: usize| {
            let request = self.client.post(format!("{}/tasks", self.url)).header("Idempotency-Key", nth);
            let task = Api::send(nth, request.json(&json!({"goal": format!("job-{nth}")}))).await?;
            Ok(task["id"].as_str().context("no id")?.to_owned())
        };
        stream::iter(0..count).map(start).buffered(AT_ONCE).try_collect().await
    }

    async fn read(self, nth: usize, id: String, wait: u32) -> Result<Value> {
        Api::send(nth, self.client.get(format!("{}/tasks/{id}?wait={wait}", self.url))).await
    }
}

async fn show_rest(name: &str, site: &Site, bot: &Process) -> Result<()> {
    let (traffic, time) = (site.traffic(), bot.processor_time()?);
    sleep(REST).await;
    show(name, bot.processor_time()?.saturating_sub(time).div_duration_f64(REST) * 100.0, "% of a core");
    if let Some((before, now)) = traffic.zip(site.traffic()) {
        show("  Redis commands a second", (now.commands - before.commands) / REST.as_secs_f64(), "");
    }
    Ok(())
}

pub async fn tasks_and_waiting_requests(site: &Site) -> Result<()> {
    let (bot, api) = Api::start(site).await?;
    let (began, time, traffic) = (Instant::now(), bot.processor_time()?, site.traffic());
    let ids = api.delegate(TASKS).await?;
    show("new tasks a second, over 250 chats", TASKS as f64 / began.elapsed().as_secs_f64(), "");
    show(
        "  processor time for each",
        bot.processor_time()?.saturating_sub(time).as_secs_f64() * 1e3 / TASKS as f64,
        "ms",
    );
    site.show_traffic_since(traffic, TASKS as f64);
    site.stand_ins.until("all children", |desk| desk.held.len() == TASKS).await?;

    sleep(REST).await;
    show_rest("2,500 running tasks", site, &bot).await?;
    let waits = ids.into_iter().enumerate().take(WAITING_REQUESTS);
    let waits = Vec::from_iter(waits.map(|(nth, id)| tokio::spawn(api.clone().read(nth, id, 600))));
    sleep(REST).await;
    show_rest("the same, with 1,000 waiting requests", site, &bot).await?;
    site.stand_ins.desk().held.clear();
    for wait in waits {
        ensure!(wait.await??["state"] == "done", "a wait ended early");
    }
    Ok(())
}

pub async fn waiting_children(site: &Site) -> Result<()> {
    let call = json!({"name": "wait", "arguments": json!({"event": "deployed"}).to_string()});
    let reply = events(json!({"tool_calls": [{"index": 0, "id": "c", "function": call}]})).concat();
    site.stand_ins.desk().child_replies.extend(vec![reply; WAITING_CHILDREN]);
    let (bot, api) = Api::start(site).await?;
    let last = api.delegate(WAITING_CHILDREN).await?.pop().context("no task")?;
    site.stand_ins.until("all children", |desk| desk.child_replies.is_empty()).await?;
    sleep(CARDS_SETTLE).await;
    ensure!(api.read(WAITING_CHILDREN - 1, last, 0).await?["state"] == "waiting", "the last child does not wait");
    show_rest("10,000 children that wait for an event", site, &bot).await
}
