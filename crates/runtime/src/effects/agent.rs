//! Runs an outside agent's turn, and passes what the agent says and asks on to its session.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::actor::Context;
use baton_bot_core::effect::{Answer, Envelope, Reply};
use baton_bot_core::ids::SessionId;
use baton_bot_core::ports::agents::{AgentNews, Host, Prompt};
use baton_bot_core::ports::models::{self, ModelError, Watcher};
use baton_bot_core::session::{Input, Session};
use baton_bot_core::spending::Spent;
use baton_bot_core::time;
use baton_bot_core::transcript::{CallId, ToolCall};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::model::{MAX_IMAGE_BYTES, interrupted, unavailable};
use super::streaming::{Stream, Streams};
use crate::mail::Mail;
use crate::util::random::Random;
use crate::util::services::ServicesHandle;
use crate::util::tasks::Tasks;

const LONGEST_TURN: Duration = Duration::from_secs(86_400);
const TICK: Duration = Duration::from_secs(1);
/// The session's answer is a hint, which may be lost.
const READING_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct OutsideAgents {
    pub services: ServicesHandle,
    pub streams: Arc<Streams>,
    pub mail: Arc<Mail>,
    pub random: Arc<Random>,
    pub tasks: Tasks,
    /// The requests that wait for their session's answer.
    pub requests: Mutex<BTreeMap<CallId, oneshot::Sender<Answer>>>,
}

impl OutsideAgents {
    pub fn prompt(
        self: Arc<Self>,
        session: &Session,
        cx: &Context<'_>,
        cut_off: bool,
    ) -> impl Future<Output = Reply> + use<> {
        let mut prompt = session.prompt(cx);
        let time_limit = cx.settings.budgets.child.time.unwrap_or(LONGEST_TURN);
        let stream = self.streams.open(prompt.session.clone(), session.audience());
        let host = AgentHost { agents: self, session: prompt.session.clone(), stream, clock: Mutex::default() };
        async move {
            if cut_off {
                return interrupted().await;
            }
            let services = host.agents.services.current();
            for image in &mut prompt.images {
                let bytes = services.workspaces.read(&prompt.workspace, &image.path, MAX_IMAGE_BYTES).await;
                image.bytes = bytes.ok().flatten().unwrap_or_default();
            }
            let mut reply = host.stream.follow(host.run_turn(&prompt, time_limit)).await;
            if let Reply::Model { took, .. } = &mut reply {
                let clock = host.clock.lock();
                *took = took.saturating_sub(clock.waited + clock.told);
            }
            reply
        }
    }

    pub fn answer(&self, request: CallId, answer: Answer) {
        if let Some(waiting) = self.requests.lock().remove(&request) {
            // The turn may have ended meanwhile.
            let _ = waiting.send(answer);
        }
    }

    fn await_answer(&self, request: CallId) -> oneshot::Receiver<Answer> {
        let (answer, answered) = oneshot::channel();
        let mut requests = self.requests.lock();
        requests.retain(|_, waiting| !waiting.is_closed());
        requests.insert(request, answer);
        answered
    }
}

struct AgentHost {
    agents: Arc<OutsideAgents>,
    session: SessionId,
    stream: Stream,
    clock: Mutex<TurnClock>,
}

/// Waiting for a person is no part of a turn's time.
#[derive(Default)]
struct TurnClock {
    open_requests: usize,
    waited: Duration,
    worked: Duration,
    /// The part of `worked` that the session knows of.
    told: Duration,
}

impl AgentHost {
    async fn run_turn(&self, prompt: &Prompt, time_limit: Duration) -> Result<models::Reply, ModelError> {
        let services = self.agents.services.current();
        let answer = tokio::select! {
            biased;
            answer = services.agents.prompt(prompt, self) => answer.map_err(|error| error.0),
            () = self.keep_time(time_limit) => Err(format!("it reached the time limit of {}", time::spoken(time_limit))),
        };
        if answer.is_err() {
            self.tell_time().await;
        }
        // A reply does not pass through the inbox, and would overtake the news that is still there.
        drop(timeout(READING_PATIENCE, self.ask(Input::AgentEnds)).await);
        answer.map_err(unavailable)
    }

    async fn keep_time(&self, limit: Duration) {
        loop {
            sleep(TICK).await;
            let mut clock = self.clock.lock();
            if clock.open_requests > 0 {
                clock.waited += TICK;
            } else {
                clock.worked += TICK;
            }
            if clock.worked >= limit {
                return;
            }
        }
    }

    async fn tell_time(&self) {
        let untold = {
            let mut clock = self.clock.lock();
            let worked = clock.worked;
            worked - std::mem::replace(&mut clock.told, worked)
        };
        if !untold.is_zero() {
            self.deliver(Input::AgentTells(AgentNews::Spent(Spent::time(untold)))).await;
        }
    }

    async fn deliver(&self, input: Input) -> bool {
        let key = format!("agent {}", self.agents.random.number());
        self.agents.mail.deliver_once(&self.envelope(input), key).await.is_ok()
    }

    async fn ask(&self, input: impl FnOnce(CallId) -> Input) -> Option<Answer> {
        let request = CallId(self.agents.random.number());
        let answer = self.agents.await_answer(request);
        if self.deliver(input(request)).await { answer.await.ok() } else { None }
    }

    fn masked(&self, text: &str) -> String {
        self.agents.services.current().redactor.text(text).into_owned()
    }

    fn envelope(&self, input: Input) -> Envelope {
        Envelope::Session(self.session.clone(), input)
    }
}

#[async_trait]
impl Host for AgentHost {
    fn text(&self, more: &str) {
        self.stream.text(more);
    }

    fn activity(&self, line: &str) {
        let mail = self.agents.mail.clone();
        let envelope = self.envelope(Input::AgentActs(self.masked(line)));
        self.agents.tasks.spawn(async move { drop(mail.tell(&envelope).await) });
    }

    async fn tell(&self, news: AgentNews) {
        let masked = self.agents.services.current().redactor.all(news).ok();
        if let Some(news) = masked {
            self.tell_time().await;
            self.deliver(Input::AgentTells(news)).await;
        }
    }

    async fn permit(&self, what: &str) -> bool {
        let what = self.masked(what);
        self.clock.lock().open_requests += 1;
        let answer = self.ask(|request| Input::AgentAsks { request, what }).await;
        self.clock.lock().open_requests -= 1;
        matches!(answer, Some(Ok(_)))
    }

    async fn call(&self, call: ToolCall) -> Answer {
        let arguments = self.masked(&call.arguments);
        let asked = self.ask(|id| Input::AgentCalls(ToolCall { id, arguments, ..call }));
        timeout(READING_PATIENCE, asked).await.ok().flatten().unwrap_or_else(|| Err("It took too long.".into()))
    }
}
