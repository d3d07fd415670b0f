//! A tiny model from Hugging Face, for when Ollama's own library is out of reach.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Client;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;

use super::ollama::Ollama;
use super::progress;
use crate::config::Environment;

pub const NAME: &str = "baton-smollm2";
/// It tends not to stop by itself.
pub const MAX_OUTPUT_TOKENS: u64 = 400;
pub const WARNING: &str = "SmolLM2-135M is a tiny model, only good for trying Baton out. Its answers are poor and it \
    calls no tools, so use `/delegate` and `/handoff` yourself. For a better model, run `baton init`, set a key such as \
    `ANTHROPIC_API_KEY`, or have Ollama pull a larger model, and start again.";

const REPOSITORY: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const FILES: [&str; 5] =
    ["config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
const CHATML: &str =
    "{{- range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n";

/// Ollama lists it with a tag.
pub fn is_named(id: &str) -> bool {
    id.trim_end_matches(":latest") == NAME
}

pub async fn import(ollama: &Ollama, environment: &Environment, data_dir: &Path) -> Result<()> {
    let hub = environment.get("HF_ENDPOINT").unwrap_or("https://huggingface.co").trim_end_matches('/');
    let http =
        Client::builder().connect_timeout(Duration::from_secs(20)).read_timeout(Duration::from_secs(300)).build()?;
    let scratch = tempfile::NamedTempFile::with_prefix_in("download-", data_dir)?;
    let mut digests = BTreeMap::new();
    for name in FILES {
        let url = format!("{hub}/{REPOSITORY}/resolve/main/{name}");
        let digest =
            download(&http, &url, name, scratch.path()).await.with_context(|| format!("could not download {name}"))?;
        ollama.upload(&digest, scratch.path()).await?;
        digests.insert(name, digest);
    }
    let parameters = json!({"stop": ["<|im_start|>", "<|im_end|>"], "temperature": 0.2});
    ollama.create(&json!({"model": NAME, "files": digests, "template": CHATML, "parameters": parameters})).await
}

/// Returns the digest that Ollama files it under.
async fn download(http: &Client, url: &str, label: &str, to: &Path) -> Result<String> {
    let mut response = http.get(url).send().await?.error_for_status()?;
    let bar = progress::bar(label);
    bar.set_length(response.content_length().unwrap_or_default());
    let mut file = tokio::fs::File::create(to).await?;
    let mut hash = Sha256::new();
    while let Some(chunk) = response.chunk().await? {
        hash.update(&chunk);
        file.write_all(&chunk).await?;
        bar.inc(chunk.len() as u64);
    }
    file.flush().await?;
    Ok(format!("sha256:{:x}", hash.finalize()))
}
