//! Asks models and outside agents.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::actor::Context;
use baton_bot_core::effect::{Envelope, Reply};
use baton_bot_core::ids::{ModelName, SessionId};
use baton_bot_core::ports::agents::Host;
use baton_bot_core::ports::models::{self, Failure, ModelError, Request, Watcher};
use baton_bot_core::ports::workspaces::Workspace;
use baton_bot_core::session::{Audience, Input, Session};
use baton_bot_core::time;
use baton_bot_core::transcript::{Assistant, CallId, Message};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::Services;
use crate::shared::{Shared, lock};
use crate::streaming::Stream;

/// A brief can be made without any model, so none is waited for long.
const BRIEF_PATIENCE: Duration = Duration::from_secs(180);
/// Past 20, Anthropic refuses large ones.
const MAX_IMAGES: usize = 10;
const MAX_IMAGE_BYTES: u64 = 5_000_000;

pub(crate) fn think(shared: Arc<Shared>, session: &Session, cx: &Context<'_>) -> impl Future<Output = Reply> + use<> {
    let (mut request, workspace) = (session.request(cx), session.workspace());
    let stream = Stream::new(shared.clone(), session.id().clone(), session.audience());
    async move {
        let services = shared.services();
        load_images(&services, &workspace, &mut request).await;
        stream.follow(services.models.complete(&request, &stream)).await
    }
}

/// The latest ones, for a model that sees. Others stay placeholders.
async fn load_images(services: &Services, workspace: &Workspace, request: &mut Request) {
    if !services.settings.models.get(&request.model).is_some_and(|model| model.sees_images) {
        return;
    }
    let mut latest = Vec::new();
    for message in request.messages.iter_mut().rev() {
        if let Message::User { images, .. } = message {
            latest.extend(images);
        }
    }
    latest.truncate(MAX_IMAGES);
    for image in latest {
        image.bytes =
            services.workspaces.read(workspace, &image.path, MAX_IMAGE_BYTES).await.ok().flatten().unwrap_or_default();
    }
}

pub(crate) async fn consult(shared: Arc<Shared>, model: ModelName, system: String, text: String) -> Reply {
    let (services, stream) = (shared.services(), Stream::new(shared, SessionId::default(), Audience::Nobody));
    let messages = vec![Message::user(text)];
    let request =
        Request { model, system, tools: Vec::new(), messages, cache_key: String::new(), urgent: true, impatient: true };
    let answer = tokio::time::timeout(BRIEF_PATIENCE, services.models.complete(&request, &stream));
    stream.follow(async { answer.await.unwrap_or_else(|_| Err(unavailable("it took too long".into()))) }).await
}

fn unavailable(cause: String) -> ModelError {
    ModelError { kind: Failure::Unavailable, cause }
}

pub(crate) fn prompt(
    shared: Arc<Shared>,
    session: &Session,
    cx: &Context<'_>,
    cut_off: bool,
) -> impl Future<Output = Reply> + use<> {
    let (prompt, patience) =
        (session.prompt(cx), cx.settings.budgets.child.time.unwrap_or(Duration::from_secs(86_400)));
    let host = AgentHost {
        stream: Stream::new(shared.clone(), prompt.session.clone(), session.audience()),
        session: prompt.session.clone(),
        shared,
    };
    async move {
        let (services, deadline) = (host.shared.services(), Instant::now() + patience);
        let turn = async {
            if cut_off {
                return Err("Baton restarted during its turn, which may have had effects and is not repeated".into());
            }
            match tokio::time::timeout_at(deadline, services.agents.prompt(&prompt, &host)).await {
                Ok(answer) => answer.map_err(|error| error.0),
                Err(_) => Err(format!("it reached the time limit of {}", time::spoken(patience))),
            }
        };
        let reply =
            |text| models::Reply { message: Assistant { text, ..Assistant::default() }, ..models::Reply::default() };
        host.stream.follow(async { turn.await.map(reply).map_err(unavailable) }).await
    }
}

/// Passes what an outside agent says and asks on to its session.
struct AgentHost {
    shared: Arc<Shared>,
    session: SessionId,
    stream: Stream,
}

impl AgentHost {
    fn letter(&self, input: Input) -> Envelope {
        Envelope::Session(self.session.clone(), self.shared.services().redactor.all(input))
    }
}

#[async_trait]
impl Host for AgentHost {
    fn text(&self, more: &str) {
        self.stream.text(more);
    }

    fn activity(&self, line: &str) {
        let (shared, letter) = (self.shared.clone(), self.letter(Input::AgentActs(line.into())));
        self.shared.spawn(async move { drop(shared.tell(&letter).await) });
    }

    async fn permit(&self, what: &str) -> bool {
        let (request, (answer, answered)) = (CallId(self.shared.token().0), oneshot::channel());
        {
            let mut permits = lock(&self.shared.permits);
            permits.retain(|_, waiting| !waiting.is_closed());
            permits.insert(request, answer);
        }
        let letter = self.letter(Input::AgentAsks { request, what: what.into() });
        self.shared.persist(|| self.shared.tell(&letter)).await.is_ok() && answered.await.unwrap_or(false)
    }
}
