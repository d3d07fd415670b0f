//! How to reach one model.

use std::time::Duration;

use baton_bot_core::settings::{ModelInfo, Price};
use reqwest::header::HeaderMap;
use secrecy::SecretString;
use serde_json::{Map, Value};
use url::{Host, Url};

use crate::catalog;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    OpenRouter,
    Ollama,
    Compatible,
}

impl Provider {
    pub const ALL: [Provider; 6] =
        [Self::OpenAi, Self::Anthropic, Self::Gemini, Self::OpenRouter, Self::Ollama, Self::Compatible];

    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::OpenRouter => "openrouter",
            Self::Ollama => "ollama",
            Self::Compatible => "openai-compatible",
        }
    }

    pub fn usual_url(self) -> Option<Url> {
        let url = match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta",
            Self::OpenRouter => "https://openrouter.ai/api/v1",
            Self::Ollama => "http://127.0.0.1:11434",
            Self::Compatible => return None,
        };
        url.parse().ok()
    }

    pub fn has_search(self) -> bool {
        !matches!(self, Self::Ollama | Self::Compatible)
    }

    /// Where the key for [`Provider::usual_url`] is usually kept.
    pub fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::OpenAi => &["OPENAI_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            Self::OpenRouter => &["OPENROUTER_API_KEY"],
            Self::Ollama | Self::Compatible => &[],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Timeouts {
    pub connect: Duration,
    /// Until the model has written anything. It covers loading the model, reading the prompt and silent reasoning.
    pub first_byte: Duration,
    /// Between two pieces of a reply.
    pub stall: Duration,
}

/// What holds for a model of which neither the config nor its maker says more.
#[derive(Debug, Clone, Copy)]
pub struct Defaults {
    pub context_tokens: u64,
    pub first_byte: Duration,
    pub stall: Duration,
}

impl Defaults {
    pub const HOSTED: Defaults =
        Defaults { context_tokens: 128_000, first_byte: Duration::from_secs(300), stall: Duration::from_secs(180) };
    pub const LOCAL: Defaults =
        Defaults { context_tokens: 16_384, first_byte: Duration::from_secs(900), stall: Duration::from_secs(600) };
    pub const CONNECT: Duration = Duration::from_secs(10);
    /// A model that turns out not to see is asked again without the images.
    pub const SEES_IMAGES: bool = true;
}

#[derive(Debug, Clone)]
pub struct ModelOptions {
    pub provider: Provider,
    /// The provider's own name for the model.
    pub id: String,
    pub base_url: Url,
    pub api_key: Option<SecretString>,
    pub info: ModelInfo,
    /// `None` leaves it to the provider.
    pub max_output_tokens: Option<u64>,
    pub max_concurrent: Option<usize>,
    pub timeouts: Timeouts,
    pub tuning: Tuning,
}

/// What the operator adds to every request.
#[derive(Debug, Clone, Default)]
pub struct Tuning {
    /// In the provider's own word, such as `low`.
    pub reasoning_effort: Option<String>,
    pub temperature: Option<f64>,
    /// Marked sensitive, so that they are never printed.
    pub headers: HeaderMap,
    /// Merged into the request's JSON.
    pub extra_body: Map<String, Value>,
}

impl ModelOptions {
    /// Options with no key, and with the model's published window and price where they are known.
    pub fn new(provider: Provider, id: &str, base_url: Url) -> Self {
        let local = is_loopback(&base_url) || (provider == Provider::Ollama && base_url.scheme() == "http");
        let usual = if local { Defaults::LOCAL } else { Defaults::HOSTED };
        let published = catalog::find(id);
        let info = ModelInfo {
            context_tokens: published.map_or(usual.context_tokens, |model| model.context_tokens),
            sees_images: Defaults::SEES_IMAGES,
            price: match published {
                Some(model) => Some(model.price),
                None if provider == Provider::Ollama && id.ends_with("cloud") => Some(Price::ESTIMATE),
                None if provider == Provider::Ollama && local => Some(Price::default()),
                None => is_public(&base_url).then_some(Price::ESTIMATE),
            },
        };
        let timeouts = Timeouts { connect: Defaults::CONNECT, first_byte: usual.first_byte, stall: usual.stall };
        let id = id.to_owned();
        ModelOptions {
            provider,
            id,
            base_url,
            api_key: None,
            info,
            max_output_tokens: None,
            max_concurrent: None,
            timeouts,
            tuning: Tuning::default(),
        }
    }

    /// Whether it is on the own server of a provider that searches the web. A gateway may not pass that on.
    pub fn can_search(&self) -> bool {
        self.provider.has_search()
            && self.provider.usual_url().is_some_and(|url| url.origin() == self.base_url.origin())
    }

    /// Anthropic needs one, and without one OpenRouter wants credit for the model's longest reply.
    pub(crate) fn output_limit(&self) -> Option<u64> {
        let usual = || catalog::find(&self.id).map_or(16_000, |model| model.output_tokens.min(32_000));
        self.max_output_tokens
            .or_else(|| matches!(self.provider, Provider::Anthropic | Provider::OpenRouter).then(usual))
    }

    /// Names the model on its server. Models that share it share a back-off, and can read each other's reasoning.
    pub(crate) fn identity(&self) -> String {
        format!("{} {}", self.base_url.as_str().trim_end_matches('/'), self.id)
    }

    /// `path` under the base URL. A base that is only a host gets the provider's usual path.
    pub(crate) fn url(&self, path: &str) -> Url {
        let base = match (self.base_url.path().trim_end_matches('/'), self.provider) {
            (base, Provider::Ollama) => base.trim_end_matches("/v1").trim_end_matches("/api"),
            ("", Provider::Gemini) => "/v1beta",
            ("", Provider::OpenRouter) => "/api/v1",
            ("", _) => "/v1",
            (base, Provider::Anthropic) => match base.strip_suffix("/messages") {
                Some(whole) => whole,
                // Its own clients add the version, so gateways publish their addresses without one.
                None => &format!("{}/v1", base.trim_end_matches("/v1")),
            },
            (base, Provider::OpenAi) => base.trim_end_matches("/chat/completions").trim_end_matches("/responses"),
            (base, _) => base.trim_end_matches("/chat/completions"),
        };
        let mut url = self.base_url.clone();
        url.set_path(&format!("{base}/{path}"));
        url
    }
}

/// By how it is written, as the config is read without a network.
fn is_public(url: &Url) -> bool {
    const PRIVATE_ENDINGS: [&str; 8] =
        [".local", ".localhost", ".internal", ".lan", ".home.arpa", ".svc", ".test", ".ts.net"];
    match url.host() {
        Some(Host::Domain(name)) => name.contains('.') && !PRIVATE_ENDINGS.iter().any(|ending| name.ends_with(ending)),
        Some(Host::Ipv4(address)) => {
            let is_carrier_grade = matches!(address.octets(), [100, 64..128, ..]);
            !(address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || address.is_unspecified()
                || is_carrier_grade)
        }
        Some(Host::Ipv6(address)) => {
            !(address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local())
        }
        None => false,
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_works_as_people_write_it() {
        for (provider, base, path, expected) in [
            (Provider::Compatible, "http://h/v1/", "chat/completions", "http://h/v1/chat/completions"),
            (Provider::Compatible, "http://h", "chat/completions", "http://h/v1/chat/completions"),
            (
                Provider::Compatible,
                "http://h/x/chat/completions?v=1",
                "chat/completions",
                "http://h/x/chat/completions?v=1",
            ),
            (Provider::Ollama, "http://h/v1", "api/chat", "http://h/api/chat"),
            (Provider::Anthropic, "https://h/", "messages", "https://h/v1/messages"),
            (Provider::Anthropic, "https://h/anthropic", "messages", "https://h/anthropic/v1/messages"),
            (Provider::Anthropic, "https://h/anthropic/v1/", "messages", "https://h/anthropic/v1/messages"),
            (Provider::Anthropic, "https://h/own/messages", "messages", "https://h/own/messages"),
            (Provider::OpenAi, "https://h/openai/responses?v=1", "responses", "https://h/openai/responses?v=1"),
        ] {
            assert_eq!(ModelOptions::new(provider, "m", base.parse().unwrap()).url(path).as_str(), expected);
        }
    }

    #[test]
    fn only_a_model_on_a_public_host_is_estimated() {
        let price = |provider, id, base: &str| ModelOptions::new(provider, id, base.parse().unwrap()).info.price;
        for base in ["https://api.deepseek.com/v1", "http://203.0.113.9:8000"] {
            assert_eq!(price(Provider::Compatible, "m", base), Some(Price::ESTIMATE), "{base}");
        }
        for base in
            ["http://localhost:8080", "http://10.0.0.5", "http://vllm:8000", "https://gpu.internal", "http://[fd00::1]"]
        {
            assert_eq!(price(Provider::Compatible, "m", base), None, "{base}");
        }
        assert_eq!(price(Provider::Ollama, "m", "http://127.0.0.1:11434"), Some(Price::default()));
        assert_eq!(price(Provider::Ollama, "m:cloud", "http://127.0.0.1:11434"), Some(Price::ESTIMATE));
    }
}
