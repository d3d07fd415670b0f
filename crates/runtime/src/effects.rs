//! Carries out one actor's committed effects: letters in order, posts in order, and the rest side by side.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use baton_bot_core::actor::Context;
use baton_bot_core::effect::{Effect, Envelope, Hint, Reply};
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::ports::store::{DedupKey, PendingInput};
use baton_bot_core::ports::tools::{ToolJob, ToolOutput};
use baton_bot_core::post::Post;
use baton_bot_core::session::Session;
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;
use tracing::Instrument;

use crate::leases::Lease;
use crate::outbox::Outbox;
use crate::shared::{Shared, lock};
use crate::{jobs, thinking};

const CUT_OFF: &str = "Baton restarted while this call was running, so it was cut off. It may have had all, some or none \
of its effect. Check before you repeat it.";

pub(crate) struct Effects {
    shared: Arc<Shared>,
    actor: ActorId,
    lease: Arc<Lease>,
    letters: Vec<Queued<Envelope>>,
    posts: VecDeque<Queued<Post>>,
    questions: Vec<Queued<Question>>,
    errands: Vec<Errand>,
    running: BTreeMap<EffectId, (Kind, AbortHandle)>,
    tasks: JoinSet<Finished>,
    finished: Vec<Finished>,
}

struct Queued<T> {
    id: EffectId,
    effect: T,
    /// An earlier holder may have begun it.
    in_doubt: bool,
}

/// Made from the session's state when it is asked.
enum Question {
    ForModel,
    ForAgent,
}

/// Work that ends in a reply. It does nothing until it is run.
struct Errand {
    id: EffectId,
    kind: Kind,
    work: BoxFuture<'static, Reply>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Letters,
    Post,
    /// Whoever holds the actor next can simply do it again.
    Repeatable,
    Unrepeatable,
}

/// A task carries out one effect that has a reply, or a run of letters.
struct Finished {
    effects: Vec<EffectId>,
    reply: Option<Reply>,
}

impl Effects {
    pub fn new(shared: Arc<Shared>, actor: ActorId, lease: Arc<Lease>) -> Self {
        let (letters, posts, questions, errands, running, tasks, finished) = Default::default();
        Effects { shared, actor, lease, letters, posts, questions, errands, running, tasks, finished }
    }

    /// Takes up what an earlier holder recorded.
    pub fn inherit(&mut self, id: EffectId, effect: Effect) {
        // A post begins only when the one before it is committed as done, so only the first can be in doubt.
        let in_doubt = !matches!(effect, Effect::Post(_)) || self.posts.is_empty();
        self.queue(Queued { id, effect, in_doubt });
    }

    pub fn add(&mut self, id: EffectId, effect: Effect) {
        self.queue(Queued { id, effect, in_doubt: false });
    }

    fn queue(&mut self, Queued { id, effect, in_doubt }: Queued<Effect>) {
        let shared = self.shared.clone();
        let mut errand = |kind, work| self.errands.push(Errand { id, kind, work });
        match effect {
            Effect::Letter(effect) => self.letters.push(Queued { id, effect, in_doubt }),
            Effect::Post(effect) => self.posts.push_back(Queued { id, effect, in_doubt }),
            Effect::Think => self.questions.push(Queued { id, effect: Question::ForModel, in_doubt }),
            Effect::Prompt => self.questions.push(Queued { id, effect: Question::ForAgent, in_doubt }),
            Effect::Consult { model, system, text } => {
                errand(Kind::Repeatable, thinking::consult(shared, model, system, text).boxed())
            }
            Effect::Tool { job, repeatable: true } => errand(Kind::Repeatable, use_tool(shared, job, false).boxed()),
            Effect::Tool { job, .. } => errand(Kind::Unrepeatable, use_tool(shared, job, in_doubt).boxed()),
            Effect::Chore(chore) => errand(Kind::Repeatable, jobs::run(shared, id, chore).map(Reply::Job).boxed()),
        }
    }

    pub fn cancel(&mut self, id: EffectId) {
        self.questions.retain(|question| question.id != id);
        self.errands.retain(|errand| errand.id != id);
        if let Some((_, task)) = self.running.remove(&id) {
            task.abort();
        }
    }

    pub fn is_empty(&self) -> bool {
        let waits = !(self.letters.is_empty() && self.posts.is_empty() && self.errands.is_empty());
        !waits && !self.has_questions() && self.running.is_empty()
    }

    /// Handing the actor over now would leave a send or a tool in doubt.
    pub fn worth_waiting_for(&self) -> bool {
        !self.posts.is_empty() || self.is_running(Kind::Post) || self.is_running(Kind::Unrepeatable)
    }

    fn is_running(&self, wanted: Kind) -> bool {
        self.running.values().any(|(kind, _)| *kind == wanted)
    }

    /// Starts all but the questions. Call only after the commit that recorded them.
    pub fn start(&mut self) {
        if !self.is_running(Kind::Post)
            && let Some(Queued { id, effect: post, in_doubt }) = self.posts.pop_front()
        {
            let outbox = Outbox {
                shared: self.shared.clone(),
                lease: self.lease.clone(),
                place: self.actor.place().unwrap_or_default(),
            };
            self.run(Errand { id, kind: Kind::Post, work: outbox.deliver(id, post, in_doubt).boxed() });
        }
        self.start_letters();
        std::mem::take(&mut self.errands).into_iter().for_each(|errand| self.run(errand));
    }

    pub fn has_questions(&self) -> bool {
        !self.questions.is_empty()
    }

    pub fn ask(&mut self, session: &Session, cx: &Context<'_>) {
        for Queued { id, effect: question, in_doubt } in std::mem::take(&mut self.questions) {
            let shared = self.shared.clone();
            let (kind, work) = match question {
                Question::ForModel => (Kind::Repeatable, thinking::think(shared, session, cx).boxed()),
                Question::ForAgent => (Kind::Unrepeatable, thinking::prompt(shared, session, cx, in_doubt).boxed()),
            };
            self.run(Errand { id, kind, work });
        }
    }

    fn run(&mut self, Errand { id, kind, work }: Errand) {
        let (shared, lease) = (self.shared.clone(), self.lease.clone());
        self.spawn(id, kind, async move {
            lease.confirmed().await;
            let reply = work.await;
            Finished { effects: vec![id], reply: Some(shared.services().redactor.all(reply)) }
        });
    }

    fn spawn(&mut self, id: EffectId, kind: Kind, task: impl Future<Output = Finished> + Send + 'static) {
        self.running.insert(id, (kind, self.tasks.spawn(task.in_current_span())));
    }

    fn start_letters(&mut self) {
        let Some(first) = self.letters.first().map(|letter| letter.id).filter(|_| !self.is_running(Kind::Letters))
        else {
            return;
        };
        let (shared, sender, letters) = (self.shared.clone(), self.actor.clone(), std::mem::take(&mut self.letters));
        self.spawn(first, Kind::Letters, async move {
            deliver(&shared, &sender, &letters).await;
            Finished { effects: letters.iter().map(|letter| letter.id).collect(), reply: None }
        });
    }

    /// Waits until there is something to commit. Safe to cancel.
    pub async fn progress(&mut self) {
        loop {
            match self.tasks.join_next().await {
                Some(Ok(finished)) if finished.effects.first().is_some_and(|id| self.running.remove(id).is_some()) => {
                    let replied = finished.reply.is_some();
                    self.finished.push(finished);
                    self.start_letters();
                    // Repeating a letter is harmless, so marking it done can wait for the next commit.
                    if replied || self.running.is_empty() {
                        return;
                    }
                }
                // The effect stays recorded, so the next tenure meets it as it would after a crash.
                Some(Err(error)) if error.is_panic() => self.lease.give_up(),
                Some(_) => {}
                None => return std::future::pending().await,
            }
        }
    }

    /// The effects to mark as done, and their replies.
    pub fn take_finished(&mut self) -> (Vec<EffectId>, Vec<(EffectId, Reply)>) {
        let done = self.finished.iter().flat_map(|finished| finished.effects.clone()).collect();
        let replies =
            self.finished.drain(..).filter_map(|finished| Some((*finished.effects.first()?, finished.reply?)));
        (done, replies.collect())
    }
}

async fn deliver(shared: &Arc<Shared>, sender: &ActorId, letters: &[Queued<Envelope>]) {
    let mut runs: Vec<(ActorId, Vec<PendingInput>)> = Vec::new();
    for Queued { id: number, effect: letter, .. } in letters {
        let (to, input) = letter.seal();
        let parcel = PendingInput { once: DedupKey::Sequence { sender: sender.clone(), number: *number }, input };
        // Neighbours with one receiver travel together, so that it takes them in one step.
        match runs.last_mut().filter(|(receiver, _)| *receiver == to) {
            Some((_, parcels)) => parcels.push(parcel),
            None => runs.push((to, vec![parcel])),
        }
    }
    for (to, parcels) in runs {
        tracing::debug!(%to, "letter");
        while let Err(error) = shared.deliver(&to, &parcels).await {
            tracing::error!(%to, "a letter cannot be stored: {error}");
            tokio::time::sleep(shared.lease).await;
        }
    }
}

async fn use_tool(shared: Arc<Shared>, job: ToolJob, cut_off: bool) -> Reply {
    let began = Instant::now();
    shared.counters.tool_calls.add();
    let output = if cut_off { ToolOutput::failure(CUT_OFF) } else { shared.services().tools.run(&job).await };
    Reply::Tool { output, took: began.elapsed() }
}

impl Shared {
    pub fn take_hint(self: &Arc<Self>, hint: Hint) {
        match hint {
            Hint::Card { place, message, post } => self.cards.show(self, place, message, post),
            Hint::Manifest { batch, json } => self.logs.manifest(batch, json),
            Hint::Log { batch, session, line } => self.logs.append(&batch, &session, format!("{line}\n")),
            Hint::Permit { request, granted } => {
                let _ = lock(&self.permits).remove(&request).map(|waiting| waiting.send(granted));
            }
            Hint::Release(session) => {
                let services = self.services();
                self.spawn(async move {
                    futures::join!(services.tools.release(&session), services.agents.release(&session));
                });
            }
        }
    }
}
