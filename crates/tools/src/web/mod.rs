//! Fetching pages, and asking a search engine.

mod body;
pub mod guard;
pub mod html;
mod search;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ports::tools::ToolOutput;
use reqwest::header::{ACCEPT, ACCEPT_ENCODING};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, ClientBuilder, Response};
use tokio::sync::OnceCell;
use url::Url;

use self::body::Body;
use self::guard::Guard;
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, Search, WebOptions, off_thread};

const TIMEOUT: Duration = Duration::from_secs(30);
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
    const DESCRIPTION: &str = "Read a URL.";
    const READ_ONLY: bool = true;
    const SHOWS_PAGES: bool = true;
    const FETCHES: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Web)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let response = call.toolbox.web.get(&self.url).await?;
        body::text(call.toolbox, response).await.map(ToolOutput::success)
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
        profile.groups.contains(&Group::Web) && (web.search.is_some() || profile.searcher.is_some())
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        if self.query.trim().is_empty() {
            return Err(Failure("`query` is empty. Call again with the words to search for".into()));
        }
        call.toolbox.web.search(call.profile, &self.query).await
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
        Failure(format!("the request failed: {}. Check the address, or try another source", cause.unwrap_or(&error)))
    }
}

impl Web {
    pub fn new(options: &WebOptions) -> Self {
        let guard = Guard::new(&options.allow_hosts);
        let engine = options.search.clone();
        Web { guard, engine, pages: OnceCell::new(), searches: OnceCell::new() }
    }

    async fn get(&self, url: &str) -> Result<Response, Failure> {
        let url = Url::parse(url).map_err(|error| {
            Failure(format!("that is not a whole URL: {error}. Begin it with https://, or for a file use read_file"))
        })?;
        self.guard.admit(&url)?;
        let client = self.pages.get_or_try_init(|| build(guarded(self.guard.clone()))).await?;
        let request = client.get(url).header(ACCEPT, "text/markdown, text/html;q=0.9, */*;q=0.5");
        successful(request.header(ACCEPT_ENCODING, "gzip").send().await?)
    }

    pub(crate) async fn search(&self, profile: &ProfileOptions, query: &str) -> Result<ToolOutput, Failure> {
        if let Some(searcher) = &profile.searcher {
            let failed = |error| Failure(format!("the search failed: {error}. Fetch a page that you know instead"));
            let (found, cost) = searcher.search(query).await.map_err(failed)?;
            return Ok(ToolOutput { cost, ..ToolOutput::success(found) });
        }
        let engine = self.engine.as_ref().ok_or_else(|| Failure("no search engine is set up".into()))?;
        // A redirect would carry the key to wherever it points.
        let client = self.searches.get_or_try_init(|| build(Client::builder().redirect(Policy::none()))).await?;
        let response = search::request(client, engine, query).send().await?;
        search::check_access(engine, response.status())?;
        search::results(&Body::of(&mut successful(response)?).await?.bytes).map(ToolOutput::success)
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
pub async fn build(builder: ClientBuilder) -> Result<Client, Failure> {
    let builder = builder.timeout(TIMEOUT).user_agent(concat!("Baton/", env!("CARGO_PKG_VERSION")));
    Ok(off_thread(move || Ok(builder.build())).await??)
}

fn successful(response: Response) -> Result<Response, Failure> {
    let advice = match response.status().as_u16() {
        200..300 => return Ok(response),
        404 | 410 => "Check the address, or try the site's front page",
        408 | 429 | 500.. => "Try once more later, or try another source",
        _ => "It would answer the same again, so try another source",
    };
    Err(Failure(format!("the server answered {}. {advice}", response.status())))
}
