//! Fetching pages, and asking a search engine.

mod guard;
mod html;
mod search;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ports::tools::ToolOutput;
use encoding_rs::{Encoding, UTF_8};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, ClientBuilder, RequestBuilder, Response};
use tokio::sync::OnceCell;
use url::Url;

use self::guard::Guard;
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, Search, WebOptions, off_thread};

const TIMEOUT: Duration = Duration::from_secs(30);
const BODY_BYTES: usize = 3_000_000;
const REDIRECTS: usize = 10;

pub struct Web {
    guard: Guard,
    engine: Option<Search>,
    pages: OnceCell<Client>,
    /// Unguarded, as the operator chose the engine's address.
    searches: OnceCell<Client>,
}

arguments! {
    pub struct WebFetch {
        url: String,
    }
}

impl Tool for WebFetch {
    const NAME: &str = "web_fetch";
    const DESCRIPTION: &str = "Read a web page.";
    const READ_ONLY: bool = true;
    const SHOWS_PAGES: bool = true;
    const FETCHES: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Web)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        call.toolbox.web.fetch(&self.url).await.map(ToolOutput::success)
    }
}

arguments! {
    pub struct WebSearch {
        query: String,
    }
}

impl Tool for WebSearch {
    const NAME: &str = "web_search";
    const DESCRIPTION: &str = "Search the web.";
    const READ_ONLY: bool = true;
    const SHOWS_PAGES: bool = true;

    fn is_offered(profile: &ProfileOptions, web: &WebOptions) -> bool {
        profile.groups.contains(&Group::Web) && web.search.is_some()
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        call.toolbox.web.search(&self.query).await.map(ToolOutput::success)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
        Failure(format!("the request failed: {}", cause.unwrap_or(&error)))
    }
}

impl Web {
    pub fn new(options: &WebOptions) -> Self {
        let guard = Guard::new(&options.allow_hosts);
        let engine = options.search.clone();
        Web { guard, engine, pages: OnceCell::new(), searches: OnceCell::new() }
    }

    async fn fetch(&self, url: &str) -> Result<String, Failure> {
        let url = Url::parse(url).map_err(|error| Failure(format!("that is not a whole URL: {error}")))?;
        self.guard.admit(&url)?;
        let client = self.pages.get_or_try_init(|| build(guarded(self.guard.clone()))).await?;
        let mut response = send(client.get(url).header(ACCEPT, "text/markdown, text/html;q=0.9, */*;q=0.5")).await?;
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.unwrap_or("text/plain").to_lowercase();
        if !["text/", "json", "xml", "javascript", "yaml"].iter().any(|textual| kind.contains(textual)) {
            return Err(Failure(format!("that is {kind}, not text")));
        }
        let body = body(&mut response).await?;
        let url = response.url().clone();
        let to_text = move || {
            let (text, _, _) = encoding(&kind, &body).decode(&body);
            let text = if kind.contains("html") { html::readable(&text, &url) } else { text.into_owned() };
            let cut = if body.len() >= BODY_BYTES { "\n[The rest of the page was not fetched]" } else { "" };
            Ok(format!("{url}\n\n{text}{cut}"))
        };
        Ok(off_thread(to_text).await?)
    }

    async fn search(&self, query: &str) -> Result<String, Failure> {
        let engine = self.engine.as_ref().ok_or_else(|| Failure("no search engine is set up".into()))?;
        // A redirect would carry the key to wherever it points.
        let client = self.searches.get_or_try_init(|| build(Client::builder().redirect(Policy::none()))).await?;
        search::results(&body(&mut send(search::request(client, engine, query)).await?).await?)
    }
}

fn guarded(guard: Guard) -> ClientBuilder {
    let resolver = Arc::new(guard.clone());
    let follow = move |attempt: Attempt<'_>| match guard.admit(attempt.url()) {
        Ok(()) if attempt.previous().len() <= REDIRECTS => attempt.follow(),
        Ok(()) => attempt.error("too many redirects"),
        Err(refusal) => attempt.error(refusal),
    };
    // A proxy would resolve names itself, past the guard.
    Client::builder().no_proxy().dns_resolver(resolver).redirect(Policy::custom(follow))
}

/// Off the thread, because it reads the system's certificates.
async fn build(builder: ClientBuilder) -> Result<Client, Failure> {
    let builder = builder.timeout(TIMEOUT).user_agent(concat!("Baton/", env!("CARGO_PKG_VERSION")));
    Ok(off_thread(move || Ok(builder.build())).await??)
}

async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.send().await?;
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(Failure(format!("the server answered {}", response.status())))
    }
}

async fn body(response: &mut Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while body.len() < BODY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    Ok(body)
}

/// The one that the header names, or else the top of the page.
fn encoding(content_type: &str, body: &[u8]) -> &'static Encoding {
    let named_in = |text: &str| {
        let label = text.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
        Encoding::for_label(label.split(['"', '\'', ';', ' ', '/', '>']).next()?.as_bytes())
    };
    let top = || String::from_utf8_lossy(&body[..body.len().min(1024)]).to_lowercase();
    named_in(content_type).or_else(|| content_type.contains("html").then(|| named_in(&top()))?).unwrap_or(UTF_8)
}
