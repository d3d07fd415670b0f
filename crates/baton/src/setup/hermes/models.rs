//! Hermes's ways to name a model and its server.

use baton_bot_models::Provider;
use serde_json::{Value, json};
use url::Url;

use super::Conversion;
use super::home::{Home, take_text};
use super::providers::{self, KNOWN, Known};

/// Providers that Hermes logs in to, with no key that could be carried over.
const LOGINS: [&str; 8] =
    ["nous", "openai-codex", "copilot", "copilot-acp", "qwen-oauth", "xai-oauth", "minimax-oauth", "bedrock"];

#[derive(Clone)]
pub struct Server {
    provider: Provider,
    /// `None` is the provider's own.
    base_url: Option<String>,
    key: Option<String>,
}

impl Conversion {
    /// Adds `[models.NAME]` and returns its server, or notes why not. An entry that names no server has `inherited`.
    pub fn model(
        &mut self,
        name: &str,
        entry: &mut Value,
        home: &mut Home,
        inherited: Option<&Server>,
    ) -> Option<Server> {
        if entry.is_string() {
            *entry = json!({"model": entry.take()});
        }
        home.missing.clear();
        let mut id = home.expanded(entry, &["default", "model"])?;
        let server =
            server(entry, home, inherited).map_err(|why| self.leave_out(format!("the model {name}: {why}"))).ok()?;
        for variable in std::mem::take(&mut home.missing) {
            self.leave_out(format!("the key of the model {name}: .env has no {variable}"));
        }
        if server.provider == Provider::Anthropic && server.base_url.is_none() {
            // Hermes takes OpenRouter's spelling for Anthropic too.
            id = id.trim_start_matches("anthropic/").replace('.', "-");
        }
        let table = ["models", name];
        self.set(&table, "provider", server.provider.name());
        self.set(&table, "model", &id);
        if let Some(url) = &server.base_url {
            self.set(&table, "base_url", url);
        }
        if let Some(key) = &server.key {
            let usual = server.provider.key_variables().first().filter(|_| server.base_url.is_none());
            let in_hermes = home.variables.names().find(|name| home.variables.get(name) == Some(key));
            // Under a provider's usual name, it would also be sent to that provider.
            let in_hermes = in_hermes.filter(|name| hosted().all(|it| !it.key_variables().contains(name)));
            self.set_secret(&table, "api_key", usual.copied().or(in_hermes).unwrap_or("MODEL_API_KEY"), key);
        }
        self.carry(entry, "context_length", &table, "context_tokens");
        self.carry(entry, "max_tokens", &table, "max_output_tokens");
        Some(server)
    }
}

fn server(entry: &mut Value, home: &mut Home, inherited: Option<&Server>) -> Result<Server, String> {
    let name = take_text(entry, &["provider"]).map(|name| name.to_lowercase()).filter(|name| name != "auto");
    let mut listed = name.as_ref().map(|name| listed_provider(home, name)).unwrap_or_default();
    let [url, listed_url] = [&mut *entry, &mut listed].map(|from| home.expanded(from, &["base_url", "url", "api"]));
    let [key, listed_key] = [&mut *entry, &mut listed].map(|from| {
        let variable = take_text(from, &["key_env", "api_key_env"]).and_then(|name| home.needed(&name));
        home.expanded(from, &["api_key"]).or(variable)
    });
    let [mode, listed_mode] = [entry, &mut listed].map(|from| take_text(from, &["api_mode", "transport"]));
    let url = listed_url.or(url);
    let key = key.or(listed_key);

    let named = match name.as_deref() {
        Some(login) if LOGINS.contains(&login) => return Err(format!("Baton cannot log in to {login}")),
        Some("openai-api") => Some(Provider::OpenAi),
        Some("google" | "google-gemini" | "google-ai-studio") => Some(Provider::Gemini),
        Some("claude") => Some(Provider::Anthropic),
        name => hosted().find(|provider| Some(provider.name()) == name),
    };
    if let Some(inherited) = inherited.filter(|_| name.is_none() && url.is_none()) {
        return Ok(Server { key: key.or(inherited.key.clone()), ..inherited.clone() });
    }
    let url = url.or_else(|| match name.as_deref() {
        None | Some("custom") => home.variable("OPENAI_BASE_URL"),
        _ => None,
    });
    let origin = url.as_ref().map(|url| Url::parse(url).map_err(|_| "its base_url is no address")).transpose()?;
    let at_url =
        hosted().find(|provider| provider.usual_url().map(|url| url.origin()) == origin.as_ref().map(Url::origin));
    let anthropic = mode.or(listed_mode).is_some_and(|mode| mode == "anthropic_messages");
    let has_key = |variables: &[&str]| variables.iter().any(|key| home.variables.get(key).is_some());
    let known = match &name {
        Some(name) if listed.is_null() => providers::named(name),
        _ if url.is_some() => {
            KNOWN.iter().find(|known| Some(known.url) == url.as_deref().map(|url| url.trim_end_matches('/')))
        }
        None if !hosted().any(|it| has_key(it.key_variables())) => KNOWN.iter().find(|it| has_key(it.key_variables)),
        _ => None,
    };
    let keyed = hosted().find(|provider| has_key(provider.key_variables()));
    if let Some(known) = known {
        return known_server(known, url.filter(|_| at_url.is_none()), key, anthropic, home);
    }
    if origin.is_some() && at_url.is_none() {
        // Hermes's setup writes these two together.
        let paired = home.variables.get("OPENAI_BASE_URL") == url.as_deref();
        let key = key.or_else(|| paired.then(|| home.variable("OPENAI_API_KEY")).flatten());
        let variables = named.map(Provider::key_variables).unwrap_or_default();
        let key = key.or_else(|| variables.iter().find_map(|name| home.variable(name)));
        home.missing.extend(variables.first().filter(|_| key.is_none()).map(|name| name.to_string()));
        let provider = named.unwrap_or(if anthropic { Provider::Anthropic } else { Provider::Compatible });
        return Ok(Server { provider, base_url: url, key });
    }
    // The example config keeps OpenRouter's address whatever the provider, so a name goes first.
    let provider = match (named, name) {
        (Some(provider), _) => provider,
        (None, Some(name)) if at_url.is_none() || (!name.starts_with("custom") && listed.is_null()) => {
            return Err(format!("Baton does not know {name}. Add it as \"openai-compatible\", with a base_url"));
        }
        _ => at_url.or(keyed).ok_or("it names no provider, and .env has no key")?,
    };
    let key = key.or_else(|| provider.key_variables().iter().find_map(|name| home.variable(name)));
    let key = key.ok_or_else(|| format!(".env has no {}", provider.key_variables().join(" or ")))?;
    Ok(Server { provider, base_url: None, key: Some(key) })
}

fn known_server(
    known: &Known,
    url: Option<String>,
    key: Option<String>,
    anthropic: bool,
    home: &mut Home,
) -> Result<Server, String> {
    let url = url.or_else(|| home.variable(known.url_variable)).unwrap_or(known.url.into());
    let address =
        Url::parse(&url).map_err(|_| format!("it has no base_url, and .env has no {}", known.url_variable))?;
    let key = key.or_else(|| known.key_variables.iter().find_map(|name| home.variable(name)));
    if key.is_none() && address.scheme() == "https" {
        return Err(format!(".env has no {}", known.key_variables.join(" or ")));
    }
    let anthropic = anthropic || address.path().trim_end_matches('/').ends_with("/anthropic");
    Ok(Server {
        provider: if anthropic { Provider::Anthropic } else { Provider::Compatible },
        base_url: Some(url),
        key,
    })
}

/// In the order in which Hermes looks for their keys.
fn hosted() -> impl Iterator<Item = Provider> {
    [Provider::OpenRouter, Provider::OpenAi, Provider::Anthropic, Provider::Gemini].into_iter()
}

/// An entry of `providers`, or of the older `custom_providers`. Several models may use one, so it stays in place.
fn listed_provider(home: &Home, name: &str) -> Value {
    let name = name.trim_start_matches("custom:");
    let older = home.config["custom_providers"].as_array().into_iter().flatten();
    let older = older.filter_map(|entry| Some((entry["name"].as_str()?, entry)));
    let newer = home.config["providers"].as_object().into_iter().flatten().map(|(name, entry)| (name.as_str(), entry));
    let found =
        newer.chain(older).find(|(listed, _)| listed.to_lowercase().replace(' ', "-") == name.replace(' ', "-"));
    found.map(|(_, entry)| entry.clone()).unwrap_or_default()
}
