//! The app's Home tab, which shows a person's own page.

use std::time::Duration;

use baton_bot_core::ids::{PlaceId, UserId};
use baton_bot_core::ports::adapter::{Adapter, Intake, Panel, SendError};
use futures::StreamExt;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::Slack;
use crate::outgoing::actions;

/// What a button does has happened by then.
const AFTER_A_PRESS: Duration = Duration::from_secs(2);
const MOST_WAITING: usize = 64;
const MOST_AT_ONCE: usize = 8;
const MOST_BLOCKS: usize = 100;

/// Whose tab to draw, and after how long.
type Visit = (String, Duration);

/// Draws tabs beside the feed, so that no message waits for one. With too many waiting, one stays as it was.
pub struct Homes(mpsc::Sender<Visit>);

impl Homes {
    pub fn new<'a>(slack: &'a Slack, intake: &'a dyn Intake) -> (Homes, impl Future<Output = ()> + Send + 'a) {
        let (sender, mut visits) = mpsc::channel::<Visit>(MOST_WAITING);
        let visits = futures::stream::poll_fn(move |cx| visits.poll_recv(cx));
        let drawing = visits.for_each_concurrent(MOST_AT_ONCE, move |(user, delay)| async move {
            tokio::time::sleep(delay).await;
            if let Err(error) = slack.publish(&user, intake).await {
                tracing::warn!(%error, "could not draw a Home tab");
            }
        });
        (Homes(sender), drawing)
    }

    pub fn opened(&self, user: &str) {
        self.0.try_send((user.into(), Duration::ZERO)).ok();
    }

    pub fn pressed(&self, user: &str) {
        self.0.try_send((user.into(), AFTER_A_PRESS)).ok();
    }
}

impl Slack {
    pub(crate) async fn direct_chat_of(&self, user: &str) -> Result<PlaceId, SendError> {
        self.open_direct(&UserId { realm: self.options.id.platform(), id: user.into() }).await
    }

    async fn publish(&self, user: &str, intake: &dyn Intake) -> Result<(), SendError> {
        let panels = intake.home(self.person(user).await, self.direct_chat_of(user).await?).await;
        let blocks = Vec::from_iter(panels.iter().flat_map(|panel| self.blocks_of(panel)).take(MOST_BLOCKS));
        let request = json!({ "user_id": user, "view": { "type": "home", "blocks": blocks } });
        self.api.post::<IgnoredAny>("views.publish", &request).await?;
        Ok(())
    }

    fn blocks_of(&self, panel: &Panel) -> Vec<Value> {
        let elements =
            self.render_first(&panel.text, 1).pop().and_then(|part| serde_json::from_str::<Value>(&part.markup).ok());
        let text = elements.map(|elements| json!({ "type": "rich_text", "elements": elements }));
        text.into_iter().chain((!panel.buttons.is_empty()).then(|| json!(actions(&panel.buttons)))).collect()
    }
}
