//! GitHub never delivers twice by itself. After a start, Baton asks it to, for the deliveries that failed.

use std::collections::BTreeSet;

use baton_bot_core::ports::store::KEY_LIFETIME;
use baton_bot_core::time::Time;
use baton_bot_tools::Forge;
use baton_bot_wire::http;
use reqwest::header::{ACCEPT, LINK, USER_AGENT};
use reqwest::{Client, Method, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::setup::Api;

const MAX_PAGES: usize = 20;

#[derive(Deserialize)]
struct Webhook {
    id: u64,
    config: Value,
}

#[derive(Deserialize)]
struct Attempt {
    id: u64,
    /// The same for every attempt at one delivery.
    guid: String,
    delivered_at: String,
    status_code: i64,
}

/// Call it once the hooks are served.
pub async fn redeliver(api: &Api) {
    let setup = api.setup.current();
    for hook in &setup.options.hooks {
        let name = &hook.grant.name;
        for forge in &hook.forges {
            let github = GitHub { client: http::client(), forge };
            match github.redeliver(name, api.door.clock.now()).await {
                Ok(0) => {}
                Ok(count) => tracing::info!("hook {name}: asked {} for {count} deliveries again", forge.repository),
                Err(error) => tracing::warn!(
                    "hook {name}: the deliveries that {} could not make stay lost. Its token needs write access to webhooks: {}",
                    forge.repository,
                    http::with_causes(&error.without_url())
                ),
            }
        }
    }
}

struct GitHub<'a> {
    client: Client,
    forge: &'a Forge,
}

impl GitHub<'_> {
    async fn redeliver(&self, name: &str, now: Time) -> reqwest::Result<usize> {
        let hooks = format!("{}/repos/{}/hooks", self.forge.api(), self.forge.repository);
        let is_ours =
            |hook: &Webhook| hook.config["url"].as_str().is_some_and(|url| url.ends_with(&format!("/hooks/{name}")));
        // An older one may have been stored, and its key forgotten.
        let is_recent = |attempt: &Attempt| {
            attempt.delivered_at.parse::<jiff::Timestamp>().is_ok_and(|at| now.since(at.into()) < KEY_LIFETIME)
        };
        let mut count = 0;
        for hook in self.list(&hooks, |_: &Webhook| true).await?.iter().filter(|hook| is_ours(hook)) {
            let deliveries = format!("{hooks}/{}/deliveries", hook.id);
            let attempts = self.list(&deliveries, is_recent).await?;
            // A refusal for its size or its form would only be repeated.
            let is_final = |attempt: &&Attempt| matches!(attempt.status_code, 200..300 | 400 | 413 | 422);
            let mut settled = BTreeSet::from_iter(attempts.iter().filter(is_final).map(|attempt| &attempt.guid));
            for attempt in attempts.iter().rev() {
                if settled.insert(&attempt.guid) {
                    self.send(Method::POST, &format!("{deliveries}/{}/attempts", attempt.id)).await?;
                    count += 1;
                }
            }
        }
        Ok(count)
    }

    /// Up to the first that is not wanted.
    async fn list<T: DeserializeOwned>(
        &self,
        address: &str,
        is_wanted: impl Fn(&T) -> bool,
    ) -> reqwest::Result<Vec<T>> {
        let (mut all, mut query) = (Vec::new(), "per_page=100".to_owned());
        for _ in 0..MAX_PAGES {
            let response = self.send(Method::GET, &format!("{address}?{query}")).await?;
            let next = next_query(&response);
            let page: Vec<T> = response.json().await?;
            let whole = all.len() + page.len();
            all.extend(page.into_iter().take_while(&is_wanted));
            match next.filter(|_| all.len() == whole) {
                Some(next) => query = next,
                None => break,
            }
        }
        Ok(all)
    }

    async fn send(&self, method: Method, address: &str) -> reqwest::Result<Response> {
        let request = self.client.request(method, address).bearer_auth(&self.forge.token.0);
        let request = request.header(ACCEPT, "application/vnd.github+json").header(USER_AGENT, "Baton");
        request.body("").send().await?.error_for_status()
    }
}

/// Only the query is taken, so that the token goes to no other address.
fn next_query(response: &Response) -> Option<String> {
    let next = response.headers().get(LINK)?.to_str().ok()?.split(',').find(|link| link.contains(r#"rel="next""#))?;
    Some(next.split_once('?')?.1.split_once('>')?.0.into())
}
