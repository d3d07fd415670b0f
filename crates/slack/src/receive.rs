//! From Slack's payloads, by socket or by webhook, to the intake.

use async_trait::async_trait;
use baton_bot_core::ids::PlaceId;
use baton_bot_core::ports::adapter::{Incoming, Intake, Rejected, SendError};
use baton_bot_wire::feed::{self, Arrival, Feed};
use baton_bot_wire::retry::patiently;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::api::bad_bot_token;
use crate::home::Homes;
use crate::{Delivery, Slack, budget, socket, webhook};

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
    let (homes, drawing) = Homes::new(slack, intake);
    let receiver = Receiver(slack, homes);
    tokio::select! {
        rejected = listening => Err(rejected),
        () = drawing => Ok(()),
        () = feed::take(&slack.options.id, &receiver, intake, arrivals) => Ok(()),
    }
}

struct Receiver<'a>(&'a Slack, Homes);

#[async_trait]
impl Feed for Receiver<'_> {
    type Event = Event;

    async fn read(&self, Event { payload, .. }: &Event) -> Result<Option<Incoming>, SendError> {
        let event = &payload["event"];
        match payload["type"].as_str() {
            Some("event_callback") if event["type"] == "message" || event["type"] == "app_mention" => {
                self.0.live(event).await
            }
            Some("event_callback") if event["type"] == "app_home_opened" && event["tab"] == "home" => {
                self.1.opened(event["user"].as_str().unwrap_or_default());
                Ok(None)
            }
            Some("block_actions") if payload["view"]["type"] == "home" => {
                self.1.pressed(payload["user"]["id"].as_str().unwrap_or_default());
                self.0.press_at_home(payload).await
            }
            Some("block_actions") => Ok(self.0.press(payload).await),
            Some("message_action") => Ok(self.0.shortcut(payload).await),
            Some("view_submission") => Ok(self.0.submission(payload).await),
            Some(_) => Ok(None),
            None => Ok(self.0.command(payload).await),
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

    fn take_spare_read(&self, place: &PlaceId) -> Result<(), SendError> {
        self.0.budget.take(if place.thread.is_some() { budget::THREAD_READS } else { budget::CHANNEL_READS })
    }
}
