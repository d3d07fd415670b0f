//! Makes model requests.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::actor::Context;
use baton_bot_core::effect::Reply;
use baton_bot_core::ids::{ModelName, SessionId};
use baton_bot_core::ports::models::{self, Failure, ModelError, Request};
use baton_bot_core::ports::workspaces::Workspace;
use baton_bot_core::session::{Audience, Session};
use baton_bot_core::spending::Spent;
use baton_bot_core::transcript::Message;
use tokio::time::Instant;

use super::streaming::{Stream, Streams};
use crate::util::services::{Services, ServicesHandle};

/// A brief can be made without any model, so none is waited for long.
const BRIEF_PATIENCE: Duration = Duration::from_secs(180);
/// Past 20, Anthropic refuses large ones.
const MAX_IMAGES: usize = 10;
pub(super) const MAX_IMAGE_BYTES: u64 = 5_000_000;
/// Those of earlier turns are sent again for follow-up questions, within this many bytes and answers.
const EARLIER_IMAGE_BYTES: u64 = 1_500_000;
const EARLIER_ANSWERS: usize = 5;

pub(crate) struct ModelRequests {
    pub services: ServicesHandle,
    pub streams: Arc<Streams>,
}

impl ModelRequests {
    /// The next step of a session's turn.
    pub fn request(self: Arc<Self>, session: &Session, cx: &Context<'_>) -> impl Future<Output = Reply> + use<> {
        let mut request = session.request(cx);
        let workspace = session.workspace();
        let stream = self.streams.open(session.id().clone(), session.audience());
        async move {
            let services = self.services.current();
            load_images(&services, &workspace, &mut request).await;
            stream.follow(self.ask(&services, &request, &stream)).await
        }
    }

    /// A request outside any turn, with no tools.
    pub async fn consult(self: Arc<Self>, model: ModelName, system: String, text: String, patient: bool) -> Reply {
        let services = self.services.current();
        let stream = self.streams.open(SessionId::default(), Audience::Nobody);
        let messages = vec![Message::user(text)];
        let request = Request {
            model,
            system,
            tools: Vec::new(),
            messages,
            cache_key: String::new(),
            urgent: true,
            impatient: !patient,
            after_outage: false,
        };
        let answer = tokio::time::timeout(BRIEF_PATIENCE, self.ask(&services, &request, &stream));
        stream.follow(async { answer.await.unwrap_or_else(|_| Err(unavailable("it took too long".into()))) }).await
    }

    async fn ask(&self, services: &Services, request: &Request, stream: &Stream) -> Result<models::Reply, ModelError> {
        if self.streams.metrics.is_store_full() {
            // What room is left is kept for commands. Like an empty account, this waits for a person.
            let cause = "Baton's store is full, until /forget or more memory makes room".into();
            return Err(ModelError { kind: Failure::Account, cause });
        }
        let began = Instant::now();
        let answer = services.models.complete(request, stream).await;
        let metrics = &self.streams.metrics;
        metrics.model_time.observe(request.model.as_str(), began.elapsed());
        if let Ok(reply) = &answer {
            let price = services.settings.models.get(&request.model).and_then(|model| model.price);
            metrics.spent.change(request.model.as_str(), |spent| *spent += Spent::step(Duration::ZERO, reply, price));
        }
        answer
    }
}

/// In place of a request that an earlier process began.
pub(super) async fn interrupted() -> Reply {
    let error =
        ModelError { kind: Failure::Interrupted, cause: "Baton stopped again and again during this turn".into() };
    Reply::Model { result: Err(error), took: Duration::ZERO, draft: None }
}

pub(crate) fn unavailable(cause: String) -> ModelError {
    ModelError { kind: Failure::Unavailable, cause }
}

/// The latest images, for a model that sees. The others stay placeholders.
async fn load_images(services: &Services, workspace: &Workspace, request: &mut Request) {
    if !services.settings.models.get(&request.model).is_some_and(|model| model.sees_images) {
        return;
    }
    let mut answers_since = 0;
    let mut latest = Vec::new();
    for message in request.messages.iter_mut().rev() {
        match message {
            Message::Assistant(said) if said.calls.is_empty() => answers_since += 1,
            Message::User { images, .. } if answers_since <= EARLIER_ANSWERS => {
                latest.extend(images.iter_mut().rev().map(|image| (image, answers_since > 0)));
            }
            _ => {}
        }
    }
    let mut room = EARLIER_IMAGE_BYTES;
    for (image, is_earlier) in latest.into_iter().take(MAX_IMAGES) {
        let max_bytes = if is_earlier { room } else { MAX_IMAGE_BYTES };
        image.bytes =
            services.workspaces.read(workspace, &image.path, max_bytes).await.ok().flatten().unwrap_or_default();
        room = room.saturating_sub(image.bytes.len() as u64);
    }
}
