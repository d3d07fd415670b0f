//! HTTP in both directions, with errors that say whether a request may have had its effect.

use std::error::Error;
use std::net::SocketAddr;
use std::time::Duration;

use baton_bot_core::ports::adapter::{Intake, Rejected, SendError};
use reqwest::{Client, RequestBuilder, StatusCode};

use crate::server::Server;
use crate::{rejected, tls};

pub const CONNECT_WITHIN: Duration = Duration::from_secs(10);
pub const ANSWER_WITHIN: Duration = Duration::from_secs(20);
pub const TRANSFER_WITHIN: Duration = Duration::from_secs(180);

pub fn client() -> Client {
    // Its retries are for HTTP/2 only, yet it would copy every request for them.
    let no_retries = reqwest::retry::never().max_retries_per_request(0);
    let builder = Client::builder().use_preconfigured_tls(tls::config()).referer(false).retry(no_retries);
    builder.connect_timeout(CONNECT_WITHIN).timeout(ANSWER_WITHIN).build().expect("reqwest uses our version of rustls")
}

/// `api_url` without its last slash, or the platform's own address.
pub fn origin(api_url: Option<&str>, usual: &str) -> String {
    api_url.unwrap_or(usual).trim().trim_end_matches('/').to_owned()
}

/// An error with its causes. The address is left out, as it may hold a token.
pub fn transport_error(error: reqwest::Error) -> SendError {
    let error = error.without_url();
    if error.is_builder() {
        SendError::Refused(with_causes(&error))
    } else if error.is_connect() {
        SendError::Failed(with_causes(&error))
    } else {
        SendError::Unknown(with_causes(&error))
    }
}

pub fn with_causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// What a status means where the platform says nothing more exact.
pub fn status_error(status: StatusCode, why: &str) -> SendError {
    // Telegram begins its own words with the status's name.
    let repeats_name = status.canonical_reason().is_some_and(|name| why.starts_with(name));
    let said = if repeats_name { format!("{} {why}", status.as_u16()) } else { format!("{status} {why}") };
    let said = said.trim_end().to_owned();
    match status.as_u16() {
        429 => SendError::RateLimited(Duration::from_secs(5)),
        // A message must outlast a token that is being replaced.
        401 | 408 | 503 => SendError::Failed(said),
        400..500 => SendError::Refused(said),
        // A gateway can fail after the server behind it has done the work.
        _ => SendError::Unknown(said),
    }
}

/// Fails as soon as more than `max_bytes` are announced or have come.
pub async fn download(request: RequestBuilder, max_bytes: u64) -> Result<Vec<u8>, SendError> {
    let mut response = request.timeout(TRANSFER_WITHIN).send().await.map_err(transport_error)?;
    if !response.status().is_success() {
        return Err(status_error(response.status(), ""));
    }
    let allow = |size: u64| match size <= max_bytes {
        true => Ok(()),
        false => Err(SendError::Refused(format!("the file is larger than {max_bytes} bytes"))),
    };
    allow(response.content_length().unwrap_or_default())?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(transport_error)? {
        allow((bytes.len() + chunk.len()) as u64)?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// Serves a webhook at every path, since a reverse proxy may or may not pass its own on.
pub async fn serve(address: SocketAddr, hook: axum::routing::MethodRouter, intake: &dyn Intake) -> Rejected {
    match Server::bind(address).await {
        Ok(server) => {
            intake.set_connected(true);
            match server.serve(axum::Router::new().fallback_service(hook)).await {}
        }
        Err(error) => rejected(
            format!("The webhook cannot listen on {address}: {error}"),
            "Give `webhook_listen` a free local address.",
        ),
    }
}
