//! The Web API, through slack-morphism's client. Answers are read into our own few fields, since one block that its
//! models do not know would fail a whole page of history, or a post that worked.

use std::time::Duration;

use baton_bot_core::ports::adapter::{Rejected, SendError};
use baton_bot_wire::retry::Setback;
use baton_bot_wire::{http, rejected};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use slack_morphism::errors::SlackClientError;
use slack_morphism::{ClientResult, SlackApiToken, SlackClient};
use tokio::sync::OnceCell;

use crate::Options;
use crate::connector::Connector;

pub struct Api {
    client: SlackClient<Connector>,
    /// For what the SDK cannot do: bounded downloads, and reading headers.
    plain: reqwest::Client,
    origin: String,
    bot_token: SecretString,
    me: OnceCell<Me>,
}

#[derive(Debug)]
pub enum Error {
    /// Slack's own error code.
    Said(String),
    Other(SendError),
}

#[derive(Deserialize)]
pub struct Me {
    pub user_id: String,
    pub user: String,
    pub team: String,
    pub bot_id: Option<String>,
}

impl Api {
    pub fn new(options: &Options) -> Self {
        let origin = http::origin(options.api_url.as_deref(), "https://slack.com");
        let plain = http::client();
        let client = SlackClient::new(Connector::new(plain.clone(), &origin));
        Api { client, plain, origin, bot_token: options.bot_token.clone(), me: OnceCell::new() }
    }

    pub async fn me(&self) -> Result<&Me, Error> {
        self.me.get_or_try_init(|| self.post("auth.test", json!({}))).await
    }

    pub async fn get<T>(&self, method: &str, params: &[(&str, Option<&str>)]) -> Result<T, Error>
    where
        T: DeserializeOwned + Send,
    {
        let (token, params) = (sdk_token(&self.bot_token), params.to_vec());
        answer(self.client.open_session(&token).http_session_api.http_get(method, &params, None)).await
    }

    pub async fn post<T: DeserializeOwned + Send>(&self, method: &str, body: Value) -> Result<T, Error> {
        self.post_as(&self.bot_token, method, body).await
    }

    /// The address of a new socket. It holds a ticket, so it is a secret.
    pub async fn socket_url(&self, app_token: &SecretString) -> Result<String, Error> {
        #[derive(Deserialize)]
        struct Opened {
            url: String,
        }
        Ok(self.post_as::<Opened>(app_token, "apps.connections.open", json!({})).await?.url)
    }

    async fn post_as<T>(&self, token: &SecretString, method: &str, mut body: Value) -> Result<T, Error>
    where
        T: DeserializeOwned + Send,
    {
        body.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        answer(self.client.open_session(&sdk_token(token)).http_session_api.http_post(method, &body, None)).await
    }

    /// The bot token's scopes, if Slack names them.
    pub async fn scopes(&self) -> Option<String> {
        let request = self.plain.post(format!("{}/api/auth.test", self.origin));
        let response = request.bearer_auth(self.bot_token.expose_secret()).send().await.ok()?;
        Some(response.headers().get("x-oauth-scopes")?.to_str().ok()?.to_owned())
    }

    pub async fn upload(&self, url: &str, bytes: Vec<u8>) -> Result<(), SendError> {
        let request = self.plain.post(url).body(bytes).timeout(http::TRANSFER_WITHIN);
        let status = request.send().await.map_err(http::transport_error)?.status();
        if status.is_success() { Ok(()) } else { Err(http::status_error(status, "for the upload")) }
    }

    /// A file can live anywhere, and our token goes only to Slack.
    pub async fn download(&self, url: &str, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        let is_slacks = |url: &Url| {
            let on_slack = url.scheme() == "https" && url.domain().is_some_and(|host| host.ends_with(".slack.com"));
            on_slack || Url::parse(&self.origin).is_ok_and(|ours| ours.origin() == url.origin())
        };
        let url = Url::parse(url).map_err(|_| SendError::Refused("Slack did not say where the file is".into()))?;
        if !is_slacks(&url) {
            return Err(SendError::Refused("the file is kept outside Slack".into()));
        }
        http::download(self.plain.get(url).bearer_auth(self.bot_token.expose_secret()), max_bytes).await
    }
}

fn sdk_token(token: &SecretString) -> SlackApiToken {
    SlackApiToken::new(token.expose_secret().into())
}

async fn answer<T>(call: impl Future<Output = ClientResult<T>>) -> Result<T, Error> {
    call.await.map_err(|error| match error {
        SlackClientError::ApiError(error) => Error::Said(error.code),
        other => Error::Other(crate::connector::send_error(other)),
    })
}

pub fn bad_bot_token(why: &str) -> Rejected {
    rejected(
        format!("Slack rejected the bot token: {why}"),
        "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page to `bot_token`.",
    )
}

pub fn bad_app_token(why: &str) -> Rejected {
    rejected(
        format!("Slack rejected the app token: {why}"),
        "Turn on Socket Mode, make an App-Level Token (xapp-…) with `connections:write` under Basic Information, and \
         put it in `app_token`.",
    )
}

impl Error {
    pub fn is_any(&self, codes: &[&str]) -> bool {
        matches!(self, Error::Said(code) if codes.contains(&code.as_str()))
    }

    fn is_bad_token(&self) -> bool {
        self.is_any(&["invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"])
    }

    pub fn classify(&self) -> SendError {
        let code = match self {
            Error::Said(code) => code.clone(),
            Error::Other(error) => return error.clone(),
        };
        match code.as_str() {
            "ratelimited" | "rate_limited" => SendError::RateLimited(Duration::from_secs(5)),
            "internal_error" | "fatal_error" => SendError::Unknown(code),
            "service_unavailable" | "request_timeout" | "team_added_to_org" => SendError::Failed(code),
            "thread_not_found" | "cannot_reply_to_message" | "restricted_action_thread_locked" => {
                SendError::ThreadClosed
            }
            // A message must outlast a token that is being replaced.
            _ if self.is_bad_token() => SendError::Failed(code),
            _ => SendError::Refused(code),
        }
    }
}

impl From<Error> for SendError {
    fn from(error: Error) -> Self {
        error.classify()
    }
}

impl Setback for Error {
    fn passing(&self) -> Option<SendError> {
        self.classify().passing().filter(|_| !self.is_bad_token())
    }
}
