//! What each search engine is asked, and what it answers.

use reqwest::header::ACCEPT;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Failure, Search};

const RESULTS: usize = 8;
const SNIPPET_BYTES: usize = 500;

/// SearXNG and Tavily answer with `results`; Brave nests the same under `web`.
#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    results: Vec<Hit>,
    web: Option<Box<Answer>>,
    /// Of SearXNG's engines, each that failed: its name, and why.
    #[serde(default)]
    unresponsive_engines: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
struct Hit {
    title: Option<String>,
    url: Option<String>,
    #[serde(alias = "description")]
    content: Option<String>,
}

pub fn request(client: &Client, engine: &Search, query: &str) -> RequestBuilder {
    let at = |base: &str, path: &str| format!("{}{path}", base.trim_end_matches('/'));
    let request = match engine {
        Search::Searxng { url } => client.get(at(url, "/search")).query(&[("q", query), ("format", "json")]),
        Search::Brave { api_key, url } => client
            .get(at(url.as_deref().unwrap_or("https://api.search.brave.com"), "/res/v1/web/search"))
            .query(&[("q", query), ("count", &RESULTS.to_string()), ("text_decorations", "false")])
            .header("X-Subscription-Token", &api_key.0),
        Search::Tavily { api_key, url } => client
            .post(at(url.as_deref().unwrap_or("https://api.tavily.com"), "/search"))
            .bearer_auth(&api_key.0)
            .json(&json!({ "query": query, "max_results": RESULTS })),
    };
    request.header(ACCEPT, "application/json")
}

pub fn check_access(engine: &Search, status: StatusCode) -> Result<(), Failure> {
    let fix = match (engine, status.as_u16()) {
        (Search::Searxng { .. }, 403) => "add `json` to `search.formats` in SearXNG's settings.yml",
        (Search::Brave { .. } | Search::Tavily { .. }, 401 | 403) => "check `api_key` under `[web]`",
        _ => return Ok(()),
    };
    Err(Failure(format!("the search engine answered {status}. Whoever runs this bot has to {fix}")))
}

pub fn results(body: &[u8]) -> Result<String, Failure> {
    let answer: Answer = serde_json::from_slice(body)
        .map_err(|_| Failure("the engine's answer cannot be read. Fetch a page that you know instead".into()))?;
    let entry = |hit: Hit| {
        let snippet = hit.content.unwrap_or_default();
        let snippet = &snippet[..snippet.floor_char_boundary(SNIPPET_BYTES)];
        Some(format!("{}\n{}\n{snippet}", hit.title.unwrap_or_default(), hit.url?))
    };
    let hits = answer.web.map_or(answer.results, |web| web.results);
    let entries: Vec<_> = hits.into_iter().filter_map(entry).take(RESULTS).collect();
    if entries.is_empty() && !answer.unresponsive_engines.is_empty() {
        let named = |engine: &Vec<Value>| Vec::from_iter(engine.iter().filter_map(Value::as_str)).join(": ");
        let failed = Vec::from_iter(answer.unresponsive_engines.iter().take(RESULTS).map(named)).join("; ");
        return Err(Failure(format!(
            "the search's engines failed ({failed}), so there may well be results. Try later, or fetch a page that you know"
        )));
    }
    Ok(if entries.is_empty() { "No results. Try fewer or other words".into() } else { entries.join("\n\n") })
}
