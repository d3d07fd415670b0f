//! Pull requests. Gitea's API follows GitHub's in all that is used here, other than how a list is narrowed.

use baton_bot_core::ports::workspaces::DiskError;
use baton_bot_core::text;
use reqwest::header::ACCEPT;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::{Failure, Forge, ForgeKind, web};

const PAGES: u32 = 100;

pub struct PullRequest<'a> {
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

#[derive(Deserialize)]
struct Opened {
    number: u64,
    html_url: String,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    r#ref: String,
    repo: Option<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

/// Opens it, or updates the one that is open for its branch. Returns its address.
pub async fn put(forge: &Forge, request: &PullRequest<'_>) -> Result<String, DiskError> {
    let PullRequest { head, base, title, body } = request;
    // A redirect would carry the token to wherever it points.
    let client = web::build(Client::builder().redirect(Policy::none())).await.map_err(unreachable)?;
    let pulls = format!("{}/repos/{}/pulls", forge.api(), forge.repository);
    let request = match find_open(forge, &client, &pulls, head).await? {
        // Someone may have improved its title.
        Some(number) => client.patch(format!("{pulls}/{number}")).json(&json!({ "body": body })),
        None => client.post(&pulls).json(&json!({ "head": head, "base": base, "title": title, "body": body })),
    };
    let opened: Opened = ask(forge, request).await?;
    let address = Url::parse(&opened.html_url).ok().filter(|url| url.scheme().starts_with("http"));
    address.map(String::from).ok_or_else(|| DiskError::Failed("the forge gave its pull request no address".into()))
}

async fn find_open(forge: &Forge, client: &Client, pulls: &str, branch: &str) -> Result<Option<u64>, DiskError> {
    let owner = forge.repository.split('/').next().unwrap_or_default();
    let narrowing = match forge.kind {
        ForgeKind::GitHub => ("head", format!("{owner}:{branch}")),
        ForgeKind::Gitea => ("limit", "50".into()),
    };
    let is_ours = |open: &&Opened| {
        let repository = open.head.repo.as_ref();
        open.head.r#ref == branch && repository.is_some_and(|it| it.full_name.eq_ignore_ascii_case(&forge.repository))
    };
    for page in 1..=PAGES {
        let query = [("state", "open".into()), ("page", page.to_string()), narrowing.clone()];
        let open: Vec<Opened> = ask(forge, client.get(pulls).query(&query)).await?;
        let found = open.iter().find(is_ours);
        if found.is_some() || open.is_empty() {
            return Ok(found.map(|found| found.number));
        }
    }
    Ok(None)
}

async fn ask<T: DeserializeOwned>(forge: &Forge, request: RequestBuilder) -> Result<T, DiskError> {
    let request = match forge.kind {
        ForgeKind::GitHub => {
            request.header(ACCEPT, "application/vnd.github+json").header("X-GitHub-Api-Version", "2022-11-28")
        }
        ForgeKind::Gitea => request,
    };
    let response = request.bearer_auth(&forge.token.0).send().await.map_err(unreachable)?;
    let status = response.status();
    let answer: Value = response.json().await.unwrap_or_default();
    if !status.is_success() {
        let said = [&answer["message"], &answer["errors"][0]["message"]].map(Value::as_str).into_iter().flatten();
        let said: String = said.map(|words| format!(": {}", text::line(words, 200))).collect();
        return Err(DiskError::Failed(format!("its branch is pushed, but the forge's API answered {status}{said}")));
    }
    serde_json::from_value(answer)
        .map_err(|_| DiskError::Failed("the forge's answer cannot be read: see `api_url`".into()))
}

fn unreachable(error: impl Into<Failure>) -> DiskError {
    let why = error.into().0;
    DiskError::Failed(format!("the forge's API is out of reach, as {}", why.split(". ").next().unwrap_or_default()))
}

impl Forge {
    pub fn api(&self) -> String {
        self.api_url.clone().unwrap_or_else(|| match self.kind {
            ForgeKind::GitHub if self.url == "https://github.com" => "https://api.github.com".into(),
            ForgeKind::GitHub => format!("{}/api/v3", self.url),
            ForgeKind::Gitea => format!("{}/api/v1", self.url),
        })
    }
}
