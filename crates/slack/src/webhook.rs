//! Events, slash commands and button presses over HTTP, all at one address.

use std::net::SocketAddr;

use axum::http::{HeaderMap, StatusCode};
use baton_bot_core::ports::adapter::{Intake, Rejected};
use baton_bot_wire::feed::Arrival;
use baton_bot_wire::http;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use slack_morphism::signature_verifier::SlackEventSignatureVerifier as Verifier;

use crate::receive::{Arrivals, offer};

pub async fn run(listen: SocketAddr, secret: &SecretString, intake: &dyn Intake, arrivals: &Arrivals) -> Rejected {
    arrivals.send(Arrival::Gap).await.ok();
    let verifier = Verifier::new(&secret.expose_secret().into());
    let arrivals = arrivals.clone();
    let hook = axum::routing::post(|headers: HeaderMap, body: String| async move {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let signature = header(Verifier::SLACK_SIGNED_HASH_HEADER);
        let time = header(Verifier::SLACK_SIGNED_TIMESTAMP);
        // This also refuses a request that is more than five minutes old.
        verifier.verify(signature, &body, time).map_err(|_| StatusCode::UNAUTHORIZED)?;
        let payload = payload(&body).ok_or(StatusCode::BAD_REQUEST)?;
        if payload["type"] == "url_verification" {
            return Ok(payload["challenge"].as_str().unwrap_or_default().to_owned());
        }
        let stored = offer(&arrivals, payload).await.await;
        stored.map(|()| String::new()).map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
    });
    http::serve(listen, hook, intake).await
}

/// An event is JSON, a command is a form, and a press is JSON within a form.
fn payload(body: &str) -> Option<Value> {
    if body.trim_start().starts_with('{') {
        return serde_json::from_str(body).ok();
    }
    let form: Value = url::form_urlencoded::parse(body.as_bytes()).collect();
    match form["payload"].as_str() {
        Some(json) => serde_json::from_str(json).ok(),
        None => Some(form),
    }
}
