//! What each search engine is asked, and what it answers.

use reqwest::header::ACCEPT;
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde_json::json;

use crate::{Failure, Search};

const RESULTS: usize = 8;
const SNIPPET_BYTES: usize = 500;

/// SearXNG and Tavily answer with `results`; Brave nests the same under `web`.
#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    results: Vec<Hit>,
    web: Option<Box<Answer>>,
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
    Ok(if entries.is_empty() { "No results. Try fewer or other words".into() } else { entries.join("\n\n") })
}
