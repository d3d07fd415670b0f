//! Calls the REST API with serenity's routes and requests. Its `Http` is not used to send them: that either waits out
//! rate limits and ignores `api_url`, or drops how long a limit lasts.

use std::num::NonZeroU64;
use std::time::Duration;

use baton_bot_core::ids::PlaceId;
use baton_bot_core::ports::adapter::{File, Rejected, SendError};
use baton_bot_wire::retry::Setback;
use baton_bot_wire::{Cache, http, rejected};
use reqwest::{Client, Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serenity::all::{ChannelId, CreateAttachment, MessageId};
use serenity::http::{LightMethod, Multipart, MultipartUpload, RatelimitingBucket, Request, Route};
use tokio::time::Instant;

use crate::Options;
use crate::message::Message;

pub struct Api {
    pub client: Client,
    origin: String,
    authorization: SecretString,
    /// When each spent limit opens again. Asking sooner would count towards a ban of our address.
    spent: Cache<Limit, Instant>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Limit {
    Global,
    Route(reqwest::Method, RatelimitingBucket),
}

#[derive(Debug)]
pub enum Error {
    /// Discord's own refusal.
    Said {
        status: StatusCode,
        code: u32,
        message: String,
    },
    Other(SendError),
}

/// Anything of which only the id is needed.
#[derive(Deserialize)]
pub struct Identified {
    pub id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    code: u32,
    message: String,
    retry_after: Option<f64>,
    global: bool,
}

impl Api {
    pub fn new(options: &Options) -> Self {
        Api {
            client: http::client(),
            origin: http::origin(options.api_url.as_deref(), "https://discord.com"),
            authorization: format!("Bot {}", options.token.expose_secret()).into(),
            spent: Cache::default(),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, route: Route<'_>) -> Result<T, Error> {
        self.perform(Request::new(route, LightMethod::Get), http::ANSWER_WITHIN).await
    }

    pub async fn send<T>(&self, method: LightMethod, route: Route<'_>, body: &impl Serialize) -> Result<T, Error>
    where
        T: DeserializeOwned,
    {
        let body = Some(json!(body)).filter(|body| !body.is_null()).map(|body| body.to_string().into_bytes());
        self.perform(Request::new(route, method).body(body), http::ANSWER_WITHIN).await
    }

    /// A call whose answer does not matter.
    pub async fn act(&self, method: LightMethod, route: Route<'_>, body: &impl Serialize) -> Result<(), Error> {
        self.send::<IgnoredAny>(method, route, body).await.map(drop)
    }

    pub async fn upload(&self, route: Route<'_>, body: &impl Serialize, file: &File) -> Result<Identified, Error> {
        let mut body = json!(body);
        body["attachments"] = json!([{ "id": 0, "filename": file.name }]);
        let upload = MultipartUpload::Attachments(vec![CreateAttachment::bytes(file.bytes.clone(), &file.name)]);
        let form = Multipart { upload, fields: Vec::new(), payload_json: Some(body.to_string()) };
        self.perform(Request::new(route, LightMethod::Post).multipart(Some(form)), http::TRANSFER_WITHIN).await
    }

    /// Up to `limit` messages, oldest first: the latest, or those `before`, `after` or `around` one.
    pub async fn history(
        &self,
        channel_id: ChannelId,
        anchor: Option<(&'static str, MessageId)>,
        limit: usize,
    ) -> Result<Vec<Message>, Error> {
        let mut params = vec![("limit", limit.clamp(1, PAGE).to_string())];
        params.extend(anchor.map(|(side, id)| (side, id.to_string())));
        let request = Request::new(Route::ChannelMessages { channel_id }, LightMethod::Get).params(Some(params));
        let mut messages: Vec<Message> = self.perform(request, http::ANSWER_WITHIN).await?;
        messages.sort_by_key(|message| message.id);
        Ok(messages)
    }

    /// `None` for one that is gone, or never was.
    pub async fn message(&self, channel_id: ChannelId, id: MessageId) -> Result<Option<Message>, Error> {
        Ok(self.history(channel_id, Some(("around", id)), 1).await?.into_iter().find(|near| near.id == id))
    }

    async fn perform<T: DeserializeOwned>(&self, request: Request<'_>, within: Duration) -> Result<T, Error> {
        let limit = Limit::Route(request.method_ref().reqwest_method(), request.route_ref().ratelimiting_bucket());
        let is_exempt = matches!(request.route_ref(), Route::InteractionResponse { .. });
        let opens = self.spent.get(&limit).max(self.spent.get(&Limit::Global)).filter(|_| !is_exempt);
        if let Some(wait) = opens.and_then(|opens| opens.checked_duration_since(Instant::now())) {
            return Err(Error::Other(SendError::RateLimited(wait)));
        }

        let unsendable = |_| Error::Other(SendError::Refused("`token` or `api_url` cannot go in a request".into()));
        let broken = |error| Error::Other(http::transport_error(error));
        let request = request.build(&self.client, self.authorization.expose_secret(), Some(&self.origin));
        let response = request.map_err(unsendable)?.timeout(within).send().await.map_err(broken)?;
        let status = response.status();
        let retry_after = number(&response, "retry-after");
        if number(&response, "x-ratelimit-remaining") == Some(0.0) {
            self.close(limit.clone(), number(&response, "x-ratelimit-reset-after"));
        }
        let body = response.bytes().await.map_err(broken)?;
        if status.is_success() {
            let unreadable = |_| Error::Other(http::status_error(status, "with an answer that is not Discord's"));
            return serde_json::from_slice(if body.is_empty() { b"null" } else { &body }).map_err(unreadable);
        }
        let Refusal { code, message, retry_after: seconds, global } = serde_json::from_slice(&body).unwrap_or_default();
        if status == StatusCode::TOO_MANY_REQUESTS {
            let wait = self.close(if global { Limit::Global } else { limit }, seconds.or(retry_after));
            return Err(Error::Other(SendError::RateLimited(wait)));
        }
        Err(Error::Said { status, code, message })
    }

    fn close(&self, limit: Limit, seconds: Option<f64>) -> Duration {
        let wait = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.min(86_400.0)).ok());
        let wait = wait.unwrap_or(Duration::from_secs(1));
        self.spent.insert(limit, Instant::now() + wait);
        wait
    }
}

/// The most messages that one call returns.
pub const PAGE: usize = 100;

fn number(response: &Response, header: &str) -> Option<f64> {
    response.headers().get(header)?.to_str().ok()?.parse().ok()
}

pub fn snowflake<T: From<NonZeroU64>>(id: &str) -> Result<T, SendError> {
    id.parse::<NonZeroU64>().map(T::from).map_err(|_| SendError::Refused(format!("{id} is not a Discord id")))
}

/// A thread is a channel of its own.
pub fn channel_of(place: &PlaceId) -> Result<ChannelId, SendError> {
    snowflake(place.thread.as_ref().map_or(place.chat.as_str(), |thread| thread.as_str()))
}

pub fn bad_token() -> Rejected {
    rejected(
        "Discord rejected the bot token",
        "In the Developer Portal, open the application's Bot page, press Reset Token, and put the new one in `token`.",
    )
}

impl Error {
    pub fn has_code(&self, codes: &[u32]) -> bool {
        matches!(self, Error::Said { code, .. } if codes.contains(code))
    }

    pub fn is_bad_token(&self) -> bool {
        matches!(self, Error::Said { status: StatusCode::UNAUTHORIZED, .. })
    }

    pub fn classify(&self) -> SendError {
        match self {
            Error::Said { status, message, .. } => http::status_error(*status, message),
            Error::Other(error) => error.clone(),
        }
    }

    /// Why receiving cannot begin, for an error that is not passing.
    pub fn rejection(&self) -> Rejected {
        match self.is_bad_token() {
            true => bad_token(),
            false => rejected(format!("Discord cannot be used: {}", self.classify()), "Check `token` and `api_url`."),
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
