//! From Slack's payloads, by socket or by webhook, to the intake.

use async_trait::async_trait;
use baton_bot_core::ids::{ChatId, PlaceId};
use baton_bot_core::ports::adapter::{Body, Incoming, Intake, Rejected, SendError};
use baton_bot_wire::feed::{self, Arrival, Feed};
use baton_bot_wire::retry::patiently;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::api::bad_bot_token;
use crate::message::Message;
use crate::{Delivery, Slack, socket, webhook};

pub struct Event {
    /// The same JSON, whichever way it came.
    payload: Value,
    stored: oneshot::Sender<()>,
}

pub type Arrivals = mpsc::Sender<Arrival<Event>>;

/// Queues a payload. The receiver hears when it may be acknowledged.
pub async fn offer(arrivals: &Arrivals, payload: Value) -> oneshot::Receiver<()> {
    let (stored, receipt) = oneshot::channel();
    // If nothing takes events any more, the receipt says so.
    arrivals.send(Arrival::Event(Event { payload, stored })).await.ok();
    receipt
}

pub async fn run(slack: &Slack, intake: &dyn Intake) -> Result<(), Rejected> {
    patiently("reach Slack", || slack.api.me()).await.map_err(|error| bad_bot_token(&error.classify().to_string()))?;
    let (sender, arrivals) = feed::queue();
    let listening = async {
        match &slack.options.delivery {
            Delivery::Socket { app_token } => socket::run(&slack.api, app_token, intake, &sender).await,
            Delivery::Webhook { listen, signing_secret } => {
                webhook::run(*listen, signing_secret, intake, &sender).await
            }
        }
    };
    let receiver = Receiver(slack);
    tokio::select! {
        rejected = listening => Err(rejected),
        () = feed::take(&slack.options.id, &receiver, intake, arrivals) => Ok(()),
    }
}

struct Receiver<'a>(&'a Slack);

impl Receiver<'_> {
    async fn command(&self, payload: &Value) -> Option<Incoming> {
        let text = |name: &str| payload[name].as_str();
        let arguments = self.0.as_typed(text("text").unwrap_or_default(), self.0.api.me().await.ok()?).await;
        let line = format!("{} {arguments}", text("command")?.trim_start_matches('/'));
        self.order(payload, text("channel_id")?, &Message::default(), text("user_id")?, line.trim_end()).await
    }

    async fn press(&self, payload: &Value) -> Option<Incoming> {
        let text = |pointer: &str| payload.pointer(pointer)?.as_str();
        let under = Message(payload["message"].clone());
        self.order(payload, text("/channel/id")?, &under, text("/user/id")?, text("/actions/0/value")?).await
    }

    async fn order(&self, payload: &Value, chat: &str, beside: &Message, user: &str, line: &str) -> Option<Incoming> {
        let key = format!("command-{}", payload["trigger_id"].as_str()?);
        let body = Body::Command { line: line.to_owned(), quote: None, attachments: Vec::new() };
        Some(self.0.incoming(key, &ChatId::new(chat), beside, user, async { body }).await)
    }
}

#[async_trait]
impl Feed for Receiver<'_> {
    type Event = Event;

    async fn read(&self, Event { payload, .. }: &Event) -> Result<Option<Incoming>, SendError> {
        let event = &payload["event"];
        match payload["type"].as_str() {
            Some("event_callback") if event["type"] == "message" || event["type"] == "app_mention" => {
                self.0.live(event).await
            }
            Some("block_actions") => Ok(self.press(payload).await),
            Some(_) => Ok(None),
            None => Ok(self.command(payload).await),
        }
    }

    async fn acknowledge(&self, event: Event) {
        // Its connection may be gone. Slack then sends it again, and the intake drops the repeat.
        event.stored.send(()).ok();
    }

    async fn missed(&self, place: &PlaceId, after: &str) -> Result<Vec<Incoming>, SendError> {
        let mut events = Vec::new();
        for message in self.0.since(place, after).await? {
            events.extend(self.0.event(&place.chat, &message).await?);
        }
        Ok(events)
    }
}
