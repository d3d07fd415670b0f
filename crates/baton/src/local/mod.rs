//! Finds or sets up a model on this machine, for a start with no model and no key.

mod fallback;
mod install;
mod ollama;
mod progress;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use baton_bot_core::settings::Price;
use baton_bot_models::{ModelOptions, Provider};
use reqwest::Client;
use serde_json::Value;
use url::Url;

use self::ollama::Ollama;
use crate::config::Environment;

/// Small enough for a laptop (3.4 GB), and reliable at calling tools.
pub const DEFAULT_MODEL: &str = "qwen3.5:4b";
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// `may_install` is the answer, given beforehand, to the offer to install Ollama.
pub async fn model(environment: &Environment, data_dir: &Path, may_install: bool) -> Result<ModelOptions> {
    let http = client()?;
    let ollama = Ollama::new(http.clone(), environment)?;
    if !ollama.is_up().await {
        if let Some(options) = llama_cpp(&http, environment).await {
            eprintln!("Using {} on the llama.cpp server at {}.", options.id, options.base_url);
            return Ok(options);
        }
        let program = install::find_or_install(environment, data_dir, may_install).await?;
        ollama.start(&program, &data_dir.join("ollama.log")).await?;
    }
    let name = choose(&ollama, environment, data_dir).await?;
    let mut options = ollama.options(&name).await?;
    eprintln!("Using {name} on Ollama.");
    if let Some(warning) = warning(&options) {
        options.max_output_tokens = Some(fallback::MAX_OUTPUT_TOKENS);
        eprintln!("{warning}");
    }
    Ok(options)
}

/// For the tiny model: what it cannot do, and how to get a better one.
pub fn warning(model: &ModelOptions) -> Option<&'static str> {
    fallback::is_named(&model.id).then_some(fallback::WARNING)
}

/// What [`model`] would find, if it need not start or fetch anything.
pub async fn running(environment: &Environment) -> Result<Option<ModelOptions>> {
    let http = client()?;
    let ollama = Ollama::new(http.clone(), environment)?;
    if !ollama.is_up().await {
        return Ok(llama_cpp(&http, environment).await);
    }
    let Some(name) = at_hand(&ollama, &ollama.installed().await?, environment).await else { return Ok(None) };
    ollama.options(&name).await.map(Some)
}

fn client() -> reqwest::Result<Client> {
    Client::builder().no_proxy().connect_timeout(PROBE_TIMEOUT).build()
}

fn is_among(installed: &[String], name: &str) -> bool {
    installed.iter().any(|have| have == name || *have == format!("{name}:latest"))
}

/// The model that was asked for; if none was, the default or another that calls tools.
async fn at_hand(ollama: &Ollama, installed: &[String], environment: &Environment) -> Option<String> {
    let asked_for = environment.get("BATON_LOCAL_MODEL");
    let wanted = asked_for.unwrap_or(DEFAULT_MODEL);
    if is_among(installed, wanted) {
        return Some(wanted.to_owned());
    }
    for name in installed.iter().filter(|_| asked_for.is_none()) {
        if ollama.calls_tools(name).await {
            return Some(name.clone());
        }
    }
    None
}

/// A model at hand, or else a fetched one: that which was asked for, or the default, or the fall-back.
async fn choose(ollama: &Ollama, environment: &Environment, data_dir: &Path) -> Result<String> {
    let installed = ollama.installed().await?;
    if let Some(name) = at_hand(ollama, &installed, environment).await {
        return Ok(name);
    }
    let wanted = environment.get("BATON_LOCAL_MODEL").unwrap_or(DEFAULT_MODEL);
    if wanted != fallback::NAME {
        eprintln!("Fetching {wanted}, once.");
        match ollama.pull(wanted).await {
            Ok(()) => return Ok(wanted.to_owned()),
            Err(error) => {
                eprintln!("Could not fetch {wanted}: {error:#}\nFalling back to a tiny model from Hugging Face.")
            }
        }
    }
    if !is_among(&installed, fallback::NAME) {
        let imported = fallback::import(ollama, environment, data_dir).await;
        imported.context("no local model could be fetched. Set a provider's key, such as ANTHROPIC_API_KEY")?;
    }
    Ok(fallback::NAME.to_owned())
}

/// Much else listens on port 8080, so only a server that describes itself as llama.cpp does counts.
async fn llama_cpp(http: &Client, environment: &Environment) -> Option<ModelOptions> {
    let root: Url = format!("http://127.0.0.1:{}", environment.get("LLAMA_ARG_PORT").unwrap_or("8080")).parse().ok()?;
    let get = async |path| {
        http.get(root.join(path).ok()?).timeout(PROBE_TIMEOUT).send().await.ok()?.json::<Value>().await.ok()
    };
    let window = get("props").await?["default_generation_settings"]["n_ctx"].as_u64()?;
    let models = get("v1/models").await?;
    let mut options = ModelOptions::new(Provider::Compatible, models["data"][0]["id"].as_str()?, root.join("v1").ok()?);
    options.info.price = Some(Price::default());
    if window > 0 {
        options.info.context_tokens = window;
    }
    Some(options)
}
