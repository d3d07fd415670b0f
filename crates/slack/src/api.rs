//! The Web API, through slack-morphism. Its models fail on any field of a shape that they do not expect, so answers that
//! hold messages or files are read into our own few fields.

use std::time::Duration;

use baton_bot_core::ports::adapter::{Rejected, SendError};
use baton_bot_wire::retry::Setback;
use baton_bot_wire::{http, rejected};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use slack_morphism::api::{SlackApiAppsConnectionOpenRequest, SlackApiChatPostMessageRequest};
use slack_morphism::{SlackApiToken, SlackClient, SlackClientSession, SlackTeamId, SlackTs};
use tokio::sync::OnceCell;

use crate::Options;
use crate::connector::Connector;

pub struct Api {
    client: SlackClient<Connector>,
    /// For what the SDK cannot do: bounded downloads, and reading headers.
    plain: reqwest::Client,
    origin: String,
    bot_token: SlackApiToken,
    me: OnceCell<Me>,
}

#[derive(Debug)]
pub enum Error {
    /// Slack's own error code.
    Said(String),
    /// The call worked, and its answer could not be read.
    Unreadable,
    Other(SendError),
}

pub struct Me {
    pub user_id: String,
    pub user: String,
    pub team: String,
    pub team_id: SlackTeamId,
    /// The workspace's address.
    pub url: String,
    pub bot_id: Option<String>,
}

/// All that is read of the answer to a post. The rest repeats the message.
#[derive(Deserialize)]
pub struct Posted {
    pub ts: SlackTs,
}

impl Api {
    pub fn new(options: &Options) -> Self {
        let origin = http::origin(options.api_url.as_deref(), "https://slack.com");
        let plain = http::client();
        let client = SlackClient::new(Connector::new(plain.clone(), &origin));
        Api { client, plain, origin, bot_token: sdk_token(&options.bot_token), me: OnceCell::new() }
    }

    /// The SDK's methods, as the bot.
    pub fn session(&self) -> SlackClientSession<'_, Connector> {
        self.client.open_session(&self.bot_token)
    }

    pub async fn me(&self) -> Result<&Me, Error> {
        let ask = async || {
            let me = self.session().auth_test().await?;
            let (bot_id, url) = (me.bot_id.map(|id| id.0), me.url.0.to_string());
            Ok(Me {
                user_id: me.user_id.0,
                user: me.user.unwrap_or_default(),
                team: me.team,
                team_id: me.team_id,
                url,
                bot_id,
            })
        };
        self.me.get_or_try_init(ask).await
    }

    /// For the methods whose answers the lenient reader takes.
    pub async fn get<T>(&self, method: &str, params: &[(&str, Option<&str>)]) -> Result<T, Error>
    where
        T: DeserializeOwned + Send,
    {
        Ok(self.session().http_session_api.http_get(method, &params.to_vec(), None).await?)
    }

    pub async fn post<T>(&self, method: &str, request: &(impl Serialize + Send + Sync)) -> Result<T, Error>
    where
        T: DeserializeOwned + Send,
    {
        Ok(self.session().http_session_api.http_post(method, request, None).await?)
    }

    /// Its text stays as it is: the SDK's request has no field to turn `mrkdwn` off.
    pub async fn post_message(&self, request: &SlackApiChatPostMessageRequest) -> Result<SlackTs, Error> {
        #[derive(Serialize)]
        struct Verbatim<'a> {
            #[serde(flatten)]
            request: &'a SlackApiChatPostMessageRequest,
            mrkdwn: bool,
        }
        let request = Verbatim { request, mrkdwn: false };
        Ok(self.post::<Posted>("chat.postMessage", &request).await?.ts)
    }

    /// The address of a new socket. It holds a ticket, so it is a secret.
    pub async fn socket_url(&self, app_token: &SecretString) -> Result<String, Error> {
        let token = sdk_token(app_token);
        let request = SlackApiAppsConnectionOpenRequest::new();
        Ok(self.client.open_session(&token).apps_connections_open(&request).await?.url.0.into())
    }

    /// The bot token's scopes, if Slack names them.
    pub async fn scopes(&self) -> Option<String> {
        let request = self.plain.post(format!("{}/api/auth.test", self.origin));
        let response = request.bearer_auth(&self.bot_token.token_value.0).send().await.ok()?;
        Some(response.headers().get("x-oauth-scopes")?.to_str().ok()?.to_owned())
    }

    /// A file can live anywhere, and our token goes only to Slack.
    pub async fn download(&self, url: &str, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        let url = Url::parse(url).map_err(|_| SendError::Refused("Slack did not say where the file is".into()))?;
        if !self.is_slacks(&url) {
            return Err(SendError::Refused("the file is kept outside Slack".into()));
        }
        http::download(self.plain.get(url).bearer_auth(&self.bot_token.token_value.0), max_bytes).await
    }

    /// Tells only the sender of a command, even where the bot is no member. Nothing waits for it.
    pub fn respond(&self, response_url: &str, text: &str) {
        if let Some(url) = Url::parse(response_url).ok().filter(|url| self.is_slacks(url)) {
            tokio::spawn(self.plain.post(url).json(&serde_json::json!({ "text": text })).send());
        }
    }

    fn is_slacks(&self, url: &Url) -> bool {
        let on_slack = url.scheme() == "https" && url.domain().is_some_and(|host| host.ends_with(".slack.com"));
        on_slack || Url::parse(&self.origin).is_ok_and(|ours| ours.origin() == url.origin())
    }
}

fn sdk_token(token: &SecretString) -> SlackApiToken {
    SlackApiToken::new(token.expose_secret().into())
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
            Error::Unreadable => return SendError::Unknown("Slack's answer cannot be read".into()),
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
