//! The floor: a bare relay that makes the same HTTP calls and stores nothing. It runs as a process of its own.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::process::Process;
use crate::stand_ins::{StandIns, TOKEN};

/// One that is receiving from stand-ins of its own.
pub struct Relay {
    pub process: Process,
    pub stand_ins: StandIns,
    /// From its start to its first poll.
    pub took: Duration,
}

impl Relay {
    pub async fn start() -> Result<Relay> {
        let stand_ins = StandIns::start().await?;
        let mut command = Command::new(std::env::current_exe()?);
        let (process, took) = stand_ins.time_first_poll(command.args(["relay", &stand_ins.url])).await?;
        Ok(Relay { process, stand_ins, took })
    }
}

pub async fn run(url: &str) -> Result<()> {
    let client = reqwest::Client::builder().no_proxy().build()?;
    let mut offset = 0;
    loop {
        let poll = client.post(format!("{url}/bot{TOKEN}/getUpdates")).json(&json!({"offset": offset}));
        for update in poll.send().await?.json::<Value>().await?["result"].as_array().into_iter().flatten() {
            offset = update["update_id"].as_i64().unwrap_or_default() + 1;
            tokio::spawn(answer(client.clone(), url.to_owned(), update["message"].clone()));
        }
    }
}

/// It does what Baton would for a chat, a child or a command.
async fn answer(client: reqwest::Client, url: String, message: Value) -> Result<()> {
    let mut text = "children".to_owned();
    if message["text"] != "/agents" {
        let request = json!({"model": "m", "stream": true, "messages": [{"role": "user", "content": message["text"]}]});
        let stream = client.post(format!("{url}/v1/chat/completions")).json(&request).send().await?.text().await?;
        let chunk: Value =
            serde_json::from_str(stream.lines().next().unwrap_or_default().trim_start_matches("data: "))?;
        text = chunk["choices"][0]["delta"]["content"].as_str().unwrap_or_default().to_owned();
    }
    let post = json!({"chat_id": message["chat"]["id"], "text": text});
    client.post(format!("{url}/bot{TOKEN}/sendMessage")).json(&post).send().await?.bytes().await?;
    Ok(())
}
