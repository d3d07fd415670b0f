//! Hears, on a connection of its own, what other processes append and release.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::ActorId;
use redis::{Msg, PushKind, RedisResult};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::dial::Dialer;
use crate::notifications::Notifier;

const REDIAL: Duration = Duration::from_secs(1);
/// After this long a silence, subscribing again shows whether the connection still lives.
const SILENCE: Duration = Duration::from_secs(30);

pub struct Listener {
    pub dialer: Dialer,
    pub channel: String,
    /// Begins our own messages. All processes' are equally long.
    pub process: String,
    pub notifier: Notifier,
}

impl Listener {
    pub async fn run(self) {
        loop {
            if let Err(error) = self.listen().await {
                tracing::debug!(%error, "not subscribed to Redis, so only sweeps find other processes' work");
            }
            sleep(REDIAL).await;
        }
    }

    async fn listen(&self) -> RedisResult<()> {
        let (sender, mut pushes) = mpsc::unbounded_channel();
        let mut connection = self.dialer.dial(Some(Arc::new(sender))).await?;
        connection.subscribe(&self.channel).await?;
        // Anything may have happened while we were not listening.
        self.notifier.notify(None);
        loop {
            let heard = tokio::select! {
                heard = timeout(SILENCE, pushes.recv()) => heard,
                () = self.dialer.replaced(&connection) => return Ok(()),
            };
            match heard {
                Ok(Some(push)) if push.kind != PushKind::Disconnection => self.hear(Msg::from_push_info(push)),
                Ok(_) => return Ok(()),
                Err(_) => connection.subscribe(&self.channel).await?,
            }
        }
    }

    fn hear(&self, message: Option<Msg>) {
        let text = message.as_ref().and_then(|message| str::from_utf8(message.get_payload_bytes()).ok());
        if let Some((process, actor)) = text.and_then(|text| text.split_at_checked(self.process.len()))
            && process != self.process
        {
            self.notifier.notify(Some(ActorId::new(actor)));
        }
    }
}
