//! Manages an Ollama server and its models.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use baton_bot_models::{ModelOptions, Provider};
use reqwest::{Client, Response};
use serde_json::{Value, json};
use url::Url;

use super::{PROBE_TIMEOUT, progress};
use crate::config::Environment;

const USUAL_PORT: u16 = 11434;
/// Checking a large download is the longest silence.
const STALL_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Ollama {
    http: Client,
    root: Url,
}

impl Ollama {
    pub fn new(http: Client, environment: &Environment) -> Result<Self> {
        let root = address(environment.get("OLLAMA_HOST").unwrap_or("127.0.0.1"));
        Ok(Ollama { http, root: root.context("OLLAMA_HOST must be like 127.0.0.1:11434")? })
    }

    pub async fn is_up(&self) -> bool {
        self.installed().await.is_ok()
    }

    /// The server outlives this process, since other runs of Baton may come to rely on it.
    pub async fn start(&self, program: &Path, log: &Path) -> Result<()> {
        let output = crate::data_dir::private_file().write(true).truncate(true).open(log)?;
        let mut command = tokio::process::Command::new(program);
        command.arg("serve").env("OLLAMA_HOST", self.root.origin().ascii_serialization());
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        // Out of reach of Ctrl+C.
        command.process_group(0);
        let mut server = command.spawn().with_context(|| format!("could not start {}", program.display()))?;
        let process = server.id().unwrap_or_default();
        for _ in 0..300 {
            if self.is_up().await {
                eprintln!("Started Ollama (process {process}). It keeps running after Baton ends.");
                return Ok(());
            }
            if server.try_wait()?.is_some() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        let _ = server.start_kill();
        bail!("Ollama did not start: see {}", log.display())
    }

    /// Newest first, without those that run in Ollama's cloud.
    pub async fn installed(&self) -> Result<Vec<String>> {
        let tags: Value =
            self.http.get(self.root.join("api/tags")?).timeout(PROBE_TIMEOUT).send().await?.json().await?;
        let models = tags["models"].as_array().context("the server is not Ollama")?.iter();
        Ok(models
            .filter(|model| model["remote_host"].is_null())
            .filter_map(|model| Some(model["name"].as_str()?.into()))
            .collect())
    }

    pub async fn calls_tools(&self, name: &str) -> bool {
        self.show(name).await.is_ok_and(|shown| can(&shown, "tools"))
    }

    pub async fn options(&self, name: &str) -> Result<ModelOptions> {
        let shown = self.show(name).await?;
        let mut options = ModelOptions::new(Provider::Ollama, name, self.root.clone());
        let facts = &shown["model_info"];
        let window =
            facts[format!("{}.context_length", facts["general.architecture"].as_str().unwrap_or_default())].as_u64();
        options.info.context_tokens = options.info.context_tokens.min(window.unwrap_or(u64::MAX));
        options.info.sees_images = can(&shown, "vision");
        // Ollama would queue the rest itself, with a person's turn behind every child's.
        options.max_concurrent = Some(2);
        Ok(options)
    }

    pub async fn pull(&self, name: &str) -> Result<()> {
        self.follow(name, self.post("api/pull", &json!({"model": name})).await?).await
    }

    pub async fn upload(&self, digest: &str, file: &Path) -> Result<()> {
        let upload =
            self.http.post(self.root.join(&format!("api/blobs/{digest}"))?).body(tokio::fs::File::open(file).await?);
        upload.timeout(STALL_TIMEOUT).send().await?.error_for_status()?;
        Ok(())
    }

    pub async fn create(&self, recipe: &Value) -> Result<()> {
        self.follow("importing", self.post("api/create", recipe).await?).await
    }

    async fn show(&self, name: &str) -> Result<Value> {
        Ok(self.post("api/show", &json!({"model": name})).await?.error_for_status()?.json().await?)
    }

    async fn post(&self, path: &str, body: &Value) -> Result<Response> {
        let sent = self.http.post(self.root.join(path)?).json(body).send();
        Ok(tokio::time::timeout(STALL_TIMEOUT, sent).await.context("Ollama does not answer")??)
    }

    /// Shows a stream of progress lines until the one that says `success`.
    async fn follow(&self, label: &str, mut response: Response) -> Result<()> {
        let bar = progress::bar(label);
        let mut unread = Vec::new();
        while let Some(chunk) = tokio::time::timeout(STALL_TIMEOUT, response.chunk()).await.context("it stalled")?? {
            unread.extend_from_slice(&chunk);
            let mut lines = serde_json::Deserializer::from_slice(&unread).into_iter::<Value>();
            while let Some(Ok(line)) = lines.next() {
                if let Some(error) = line["error"].as_str() {
                    bail!("{error}");
                }
                if line["status"] == "success" {
                    return Ok(());
                }
                if let (Some(total), Some(completed)) = (line["total"].as_u64(), line["completed"].as_u64()) {
                    bar.set_length(total);
                    bar.set_position(completed);
                }
            }
            let read = lines.byte_offset();
            unread.drain(..read);
        }
        bail!("Ollama broke off ({})", response.status())
    }
}

fn can(shown: &Value, capability: &str) -> bool {
    shown["capabilities"].as_array().is_some_and(|all| all.iter().any(|one| one == capability))
}

/// Reads `OLLAMA_HOST` as Ollama does: scheme, host and port may each be left out.
fn address(written: &str) -> Option<Url> {
    if written.contains("://") {
        return written.parse().ok();
    }
    let host = if written.starts_with(':') { "127.0.0.1" } else { "" };
    let mut url: Url = format!("http://{host}{written}").parse().ok()?;
    url.set_port(url.port().or(Some(USUAL_PORT))).ok()?;
    Some(url)
}
