//! `[web]`: who searches, and what may be fetched.

use std::sync::Arc;

use baton_bot_core::ids::ModelName;
use baton_bot_models::ProviderSearch;
use baton_bot_tools::{Search, Secret, WebOptions};
use secrecy::ExposeSecret;
use url::Url;

use super::kinds::{choice, list, name_of, secret, text, url};
use super::models::Models;
use super::profiles::Profiles;
use super::table::Table;

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Provider,
    Searxng,
    Brave,
    Tavily,
    None,
}

const ENGINES: [(&str, Engine); 5] = [
    ("provider", Engine::Provider),
    ("searxng", Engine::Searxng),
    ("brave", Engine::Brave),
    ("tavily", Engine::Tavily),
    ("none", Engine::None),
];

/// Where the provider searches, it also gives each profile its searcher.
pub fn read(table: &Table, names: &[ModelName], models: &Models, profiles: &mut Profiles) -> WebOptions {
    let engine = table.key("search", choice("search engine", ENGINES), "who searches");
    let model = table
        .key("model", name_of("model", names), "the model whose provider searches")
        .default_is("each profile's own, if its provider has a search");
    let url = table.key("url", url(), "an engine's address. SearXNG needs one");
    let api_key = table.key("api_key", secret(), "its key. Brave and Tavily need one");
    let allow_hosts = table.key("allow_hosts", list(text()), "may be fetched although they are not public").or_empty();

    if url.is_present() || api_key.is_present() {
        engine.report_if_missing();
    }
    let engine = engine.or(Engine::Provider);
    let chosen = model.get();
    if chosen.is_some() && engine != Engine::Provider {
        model.problem("is only for `search = \"provider\"`");
    } else if chosen.as_ref().and_then(|name| models.get(name)).is_some_and(|model| !model.provider.has_search()) {
        model.problem("must be a model of Anthropic, OpenAI, Gemini or OpenRouter");
    }
    for (profile, tools) in profiles.tools.iter_mut().filter(|_| engine == Engine::Provider) {
        // Unless the operator says so, a query goes to no provider that the conversation does not go to.
        let name = chosen.as_ref().unwrap_or(&profiles.settings[profile].model);
        if let Some(options) = models.get(name).filter(|model| chosen.is_some() || model.can_search()) {
            tools.searcher = Some(Arc::new(ProviderSearch::new(name.clone(), options.clone())));
        }
    }
    let base = |url: Url| url.as_str().trim_end_matches('/').to_owned();
    let api_key = || api_key.needed().map(|key| Secret(key.expose_secret().to_owned()));
    let search = match engine {
        Engine::Provider | Engine::None => None,
        Engine::Searxng => url.needed().map(|url| Search::Searxng { url: base(url) }),
        Engine::Brave => api_key().map(|api_key| Search::Brave { api_key, url: url.get().map(base) }),
        Engine::Tavily => api_key().map(|api_key| Search::Tavily { api_key, url: url.get().map(base) }),
    };
    WebOptions { search, allow_hosts }
}
