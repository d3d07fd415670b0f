//! A platform as one process sees it: down, rate limited, or silent about a message that it took.

use std::sync::Arc;

use async_trait::async_trait;
use baton_bot_core::ids::{AdapterId, MessageId, PlaceId, ThreadId, UserId};
use baton_bot_core::ports::adapter::{
    Adapter, Attachment, Capabilities, History, Intake, Outgoing, Part, Rejected, SendError, Span,
};

use super::Sabotage;
use super::process::Process;
use super::world::{lasts, prolong};

const ODDS: u64 = 200;

pub struct FaultyAdapter {
    pub process: Arc<Process>,
    pub inner: Arc<dyn Adapter>,
}

impl FaultyAdapter {
    /// It lands at once or never. One that hangs in the network for a whole lease is outside the promise.
    async fn call<T>(
        &self,
        what: &str,
        message: &Outgoing<'_>,
        call: impl Future<Output = Result<T, SendError>>,
    ) -> Result<T, SendError> {
        let (world, place) = (&self.process.world, message.place);
        let attempt = async {
            world.require_no_secret(&message.text.plain, "a chat");
            if message.text.plain.contains('⏰') {
                world.require_due(&message.text.plain);
            }
            if world.strikes(ODDS) {
                world.fault("platforms", "platform outage".into());
                prolong(&mut world.facts().platforms_away_until, world.span(500..15_000));
            }
            if lasts(world.facts().platforms_away_until) {
                world.stir();
                return Err(SendError::Failed("502".into()));
            }
            if world.strikes(ODDS / 2) {
                world.fault(place, "rate limit".into());
                return Err(SendError::RateLimited(world.span(100..15_000)));
            }
            if world.strikes(ODDS / 2) {
                world.fault(place, format!("lost {what}"));
                return Err(SendError::Unknown("the line dropped".into()));
            }
            let answer = call.await;
            if !message.provisional {
                let doubt = if message.in_doubt { ", in doubt" } else { "" };
                world.note(format_args!("posted in {place}{doubt}: {:.160}", message.text.plain.replace('\n', " ")));
            }
            if world.strikes(ODDS / 4) {
                world.fault(place, format!("lost reply to {what}"));
                return Err(SendError::Unknown("the line dropped".into()));
            }
            answer
        };
        self.process.call(what, ODDS, attempt).await
    }
}

#[async_trait]
impl Adapter for FaultyAdapter {
    fn id(&self) -> &AdapterId {
        self.inner.id()
    }

    fn capabilities(&self) -> Capabilities {
        self.inner.capabilities()
    }

    async fn receive(&self, intake: Arc<dyn Intake>) -> Result<(), Rejected> {
        self.inner.receive(intake).await
    }

    fn render(&self, markdown: &str) -> Vec<Part> {
        self.inner.render(markdown)
    }

    async fn send(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        let loses_threads = self.process.world.sabotage == Some(Sabotage::Threads);
        let place = &if loses_threads { message.place.channel() } else { message.place.clone() };
        self.call("send", message, self.inner.send(&Outgoing { place, ..*message })).await
    }

    async fn edit(&self, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
        self.call("edit", message, self.inner.edit(id, message)).await
    }

    async fn direct_place(&self, user: &UserId) -> Result<PlaceId, SendError> {
        self.inner.direct_place(user).await
    }

    /// A thread has the id of the message that it is under.
    async fn open_thread(&self, chat: &PlaceId, under: Option<&MessageId>, title: &str) -> Result<PlaceId, SendError> {
        let opening = async {
            let opened = self.inner.open_thread(chat, under, title).await?;
            let thread = under.map(|message| ThreadId::new(message.as_str())).or(opened.thread);
            let opened = PlaceId { thread, ..opened };
            self.process.world.facts().opened_thread = Some(opened.clone());
            Ok(opened)
        };
        self.process.call("opening a thread", ODDS / 4, opening).await
    }

    async fn history(&self, place: &PlaceId, span: &Span) -> Result<History, SendError> {
        self.process.call("reading a chat", ODDS, self.inner.history(place, span)).await
    }

    async fn download(&self, attachment: &Attachment, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        self.process.call("download", ODDS / 4, self.inner.download(attachment, max_bytes)).await
    }
}
