//! Runs an outside agent's turn, and passes what the agent says and asks on to its session.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::actor::Context;
use baton_bot_core::effect::{Envelope, Reply};
use baton_bot_core::ids::SessionId;
use baton_bot_core::ports::agents::{Host, Prompt};
use baton_bot_core::ports::models::{self, Watcher};
use baton_bot_core::session::{Input, Session};
use baton_bot_core::time;
use baton_bot_core::transcript::{Assistant, CallId};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::model::unavailable;
use super::streaming::{Stream, Streams};
use crate::mail::Mail;
use crate::util::random::Random;
use crate::util::services::ServicesHandle;
use crate::util::tasks::Tasks;

const LONGEST_TURN: Duration = Duration::from_secs(86_400);

pub(crate) struct OutsideAgents {
    pub services: ServicesHandle,
    pub streams: Arc<Streams>,
    pub mail: Arc<Mail>,
    pub random: Arc<Random>,
    pub tasks: Tasks,
    /// The requests that wait for a person's answer.
    pub permits: Mutex<BTreeMap<CallId, oneshot::Sender<bool>>>,
}

impl OutsideAgents {
    pub fn prompt(
        self: Arc<Self>,
        session: &Session,
        cx: &Context<'_>,
        cut_off: bool,
    ) -> impl Future<Output = Reply> + use<> {
        let prompt = session.prompt(cx);
        let time_limit = cx.settings.budgets.child.time.unwrap_or(LONGEST_TURN);
        let stream = self.streams.open(prompt.session.clone(), session.audience());
        let host = AgentHost { agents: self, session: prompt.session.clone(), stream };
        async move {
            let answer = async {
                let text = host.run_turn(&prompt, time_limit, cut_off).await.map_err(unavailable)?;
                Ok(models::Reply { message: Assistant { text, ..Assistant::default() }, ..models::Reply::default() })
            };
            host.stream.follow(answer).await
        }
    }

    pub fn answer(&self, request: CallId, granted: bool) {
        if let Some(waiting) = self.permits.lock().remove(&request) {
            // The turn may have ended meanwhile.
            let _ = waiting.send(granted);
        }
    }

    fn await_answer(&self, request: CallId) -> oneshot::Receiver<bool> {
        let (answer, answered) = oneshot::channel();
        let mut permits = self.permits.lock();
        permits.retain(|_, waiting| !waiting.is_closed());
        permits.insert(request, answer);
        answered
    }
}

struct AgentHost {
    agents: Arc<OutsideAgents>,
    session: SessionId,
    stream: Stream,
}

impl AgentHost {
    async fn run_turn(&self, prompt: &Prompt, time_limit: Duration, cut_off: bool) -> Result<String, String> {
        if cut_off {
            return Err("Baton restarted during its turn, which may have had effects and is not repeated".into());
        }
        let services = self.agents.services.current();
        match tokio::time::timeout(time_limit, services.agents.prompt(prompt, self)).await {
            Ok(answer) => answer.map_err(|error| error.0),
            Err(_) => Err(format!("it reached the time limit of {}", time::spoken(time_limit))),
        }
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

    async fn permit(&self, what: &str) -> bool {
        let request = CallId(self.agents.random.number());
        let answer = self.agents.await_answer(request);
        let envelope = self.envelope(Input::AgentAsks { request, what: self.masked(what) });
        let asked = self.agents.mail.deliver_once(&envelope, format!("permit {}", request.0)).await;
        asked.is_ok() && answer.await.unwrap_or(false)
    }
}
