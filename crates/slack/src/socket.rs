//! Socket Mode. slack-morphism's own listener retries a rejected token for ever, and goes on acknowledging in tasks
//! that outlive it, so the socket is read here.

use std::time::Duration;

use baton_bot_core::ports::adapter::{Intake, Rejected, SendError};
use baton_bot_wire::feed::Arrival;
use baton_bot_wire::rejected;
use baton_bot_wire::retry::{Backoff, patiently};
use baton_bot_wire::socket::{Frame, Socket};
use futures::stream::FuturesOrdered;
use futures::{FutureExt, StreamExt};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use crate::api::{Api, bad_app_token};
use crate::receive::{Arrivals, offer};

/// After this much silence we ping, and after as much again the socket is taken for dead.
const SILENCE: Duration = Duration::from_secs(30);

/// When Slack replaces a socket, its own retries bring what came in a pause this short.
const SHORT_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    #[serde(rename = "type")]
    kind: String,
    envelope_id: Option<String>,
    payload: Value,
    reason: String,
}

pub async fn run(api: &Api, app_token: &SecretString, intake: &dyn Intake, arrivals: &Arrivals) -> Rejected {
    let mut backoff = Backoff::default();
    let mut dismissed = None;
    loop {
        let url = match patiently("open a socket to Slack", || api.socket_url(app_token)).await {
            Ok(url) => url,
            Err(error) => return bad_app_token(&error.classify().to_string()),
        };
        let ended = converse(&url, dismissed, intake, arrivals).await;
        dismissed = ended.is_ok().then(Instant::now);
        intake.set_connected(false);
        match ended {
            Ok(reason) if reason == "link_disabled" => {
                return rejected("Socket Mode was turned off for this Slack app", "Turn it on in the app's settings.");
            }
            // Slack replaces every socket after a few hours.
            Ok(_) => tokio::time::sleep(backoff.next_pause()).await,
            Err(why) => backoff.wait_out("stay connected to Slack", &why).await,
        }
    }
}

/// Returns Slack's reason for ending the socket. `dismissed` is when it ended the last one.
async fn converse(
    url: &str,
    dismissed: Option<Instant>,
    intake: &dyn Intake,
    arrivals: &Arrivals,
) -> Result<String, SendError> {
    let mut socket = Socket::open(url).await?;
    let mut waiting = FuturesOrdered::new();
    let mut pinged = false;
    let mut farewell = None;
    loop {
        if let Some(reason) = farewell.take_if(|_| waiting.is_empty()) {
            return Ok(reason);
        }
        let frame = tokio::select! {
            Some(stored) = waiting.next() => {
                if let Ok(id) = stored {
                    socket.say(json!({ "envelope_id": id }).to_string()).await?;
                }
                continue;
            }
            frame = timeout(SILENCE, socket.next()) => frame,
        };
        let was_pinged = std::mem::replace(&mut pinged, frame.is_err());
        match frame {
            Err(_) if was_pinged => return Err(SendError::Failed("Slack stopped answering".into())),
            Err(_) => socket.ping().await?,
            Ok(Frame::Closed(_)) => return Err(SendError::Failed("the socket closed".into())),
            Ok(Frame::Pulse) => {}
            Ok(Frame::Text(text)) => match serde_json::from_str(&text).unwrap_or_default() {
                Envelope { envelope_id: Some(id), payload, .. } => {
                    waiting.push_back(offer(arrivals, payload).await.map(|stored| stored.map(|()| id)));
                }
                Envelope { kind, .. } if kind == "hello" => {
                    intake.set_connected(true);
                    if dismissed.is_none_or(|at| at.elapsed() > SHORT_PAUSE) {
                        arrivals.send(Arrival::Gap).await.ok();
                    }
                }
                Envelope { kind, reason, .. } if kind == "disconnect" => farewell = Some(reason),
                _ => {}
            },
        }
    }
}
