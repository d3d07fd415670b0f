//! Carries slack-morphism's requests over the HTTP client that every adapter uses.

use std::time::Duration;

use baton_bot_core::ports::adapter::SendError;
use baton_bot_wire::http;
use futures::FutureExt;
use futures::future::BoxFuture;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use slack_morphism::errors::{SlackClientApiError, SlackClientError, SlackClientSystemError};
use slack_morphism::multipart_form::FileMultipartData;
use slack_morphism::{
    ClientResult, SlackClientApiCallContext as Context, SlackClientHttpConnector, SlackClientId, SlackClientSecret,
};

use crate::api::Error;

type Answer<'a, T> = BoxFuture<'a, ClientResult<T>>;

pub struct Connector {
    client: Client,
    api_url: String,
}

/// What every answer of the Web API says about itself.
#[derive(Deserialize)]
struct Envelope {
    ok: bool,
    error: Option<String>,
}

/// Slack did what was asked, and its answer does not fit the type that was to hold it.
#[derive(Debug, thiserror::Error)]
#[error("the answer cannot be read")]
struct Unreadable;

impl Connector {
    pub fn new(client: Client, origin: &str) -> Self {
        Connector { client, api_url: format!("{origin}/api") }
    }
}

impl SlackClientHttpConnector for Connector {
    fn create_method_uri_path(&self, method: &str) -> ClientResult<Url> {
        Ok(format!("{}/{method}", self.api_url).parse()?)
    }

    fn http_get_uri<'a, T>(&'a self, url: Url, context: Context<'a>) -> Answer<'a, T>
    where
        T: DeserializeOwned + Send + 'a,
    {
        send(self.client.get(url), &context)
    }

    fn http_post_uri<'a, B, T>(&'a self, url: Url, body: &'a B, context: Context<'a>) -> Answer<'a, T>
    where
        B: Serialize + Send + Sync,
        T: DeserializeOwned + Send + 'a,
    {
        send(self.client.post(url).header(CONTENT_TYPE, "application/json; charset=utf-8").json(body), &context)
    }

    fn http_get_with_client_secret<'a, T>(&'a self, _: Url, _: &SlackClientId, _: &SlackClientSecret) -> Answer<'a, T>
    where
        T: DeserializeOwned + Send + 'a,
    {
        unsupported("OAuth")
    }

    fn http_post_uri_multipart_form<'a, 'p, T, P, S>(
        &'a self,
        _: Url,
        _: Option<FileMultipartData<'p>>,
        _: &'p P,
        _: Context<'a>,
    ) -> Answer<'a, T>
    where
        T: DeserializeOwned + Send + 'a,
        S: 'p,
    {
        unsupported("multipart forms")
    }

    /// The address holds its own ticket, so the token stays here.
    fn http_post_uri_binary<'a, T>(
        &'a self,
        url: Url,
        media_type: String,
        bytes: &'a [u8],
        _: Context<'a>,
    ) -> Answer<'a, T>
    where
        T: DeserializeOwned + Send + 'a,
    {
        let request = self.client.post(url).header(CONTENT_TYPE, media_type).body(bytes.to_vec());
        async move {
            body_of(request.timeout(http::TRANSFER_WITHIN)).await.map_err(sdk_error)?;
            // The answer is plain text, and the SDK's type for it has no fields.
            parse(b"{}")
        }
        .boxed()
    }
}

fn send<'a, T: DeserializeOwned + Send + 'a>(mut request: RequestBuilder, context: &Context<'_>) -> Answer<'a, T> {
    if let Some(token) = context.token {
        request = request.bearer_auth(&token.token_value.0);
    }
    async move {
        let body = body_of(request).await.map_err(sdk_error)?;
        match serde_json::from_slice(&body) {
            Ok(Envelope { ok: true, .. }) => parse(&body),
            Ok(Envelope { error: Some(code), .. }) => Err(SlackClientError::ApiError(SlackClientApiError::new(code))),
            _ => Err(sdk_error(SendError::Unknown("an answer that is not Slack's".into()))),
        }
    }
    .boxed()
}

/// serde's own error is dropped, since it could quote the answer.
fn parse<T: DeserializeOwned>(body: &[u8]) -> ClientResult<T> {
    serde_json::from_slice(body).map_err(|_| sdk_error(Unreadable))
}

async fn body_of(request: RequestBuilder) -> Result<Vec<u8>, SendError> {
    let response = request.send().await.map_err(http::transport_error)?;
    let wait = response.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    match (response.status(), wait) {
        (status, _) if status.is_success() => Ok(response.bytes().await.map_err(http::transport_error)?.into()),
        (StatusCode::TOO_MANY_REQUESTS, Some(seconds)) => Err(SendError::RateLimited(Duration::from_secs(seconds))),
        (status, _) => Err(http::status_error(status, "")),
    }
}

fn unsupported<'a, T: Send + 'a>(what: &str) -> Answer<'a, T> {
    futures::future::err(sdk_error(SendError::Refused(format!("Baton does not use {what}")))).boxed()
}

/// Our error rides through the SDK as a cause, since it says whether the request may have had its effect.
fn sdk_error(error: impl std::error::Error + Send + Sync + 'static) -> SlackClientError {
    SlackClientError::SystemError(SlackClientSystemError::new().with_cause(Box::new(error)))
}

/// Takes back out what [`sdk_error`] put in. Any other error is the SDK's own, from before the request left.
impl From<SlackClientError> for Error {
    fn from(error: SlackClientError) -> Self {
        let cause = match &error {
            SlackClientError::ApiError(said) => return Error::Said(said.code.clone()),
            SlackClientError::SystemError(system) => system.cause.as_deref(),
            _ => None,
        };
        match cause {
            Some(cause) if cause.is::<Unreadable>() => Error::Unreadable,
            Some(cause) if let Some(ours) = cause.downcast_ref::<SendError>() => Error::Other(ours.clone()),
            _ => Error::Other(SendError::Refused(error.to_string())),
        }
    }
}
