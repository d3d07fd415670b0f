//! One actor's committed effects: envelopes in order, posts in order, and the rest side by side.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::actor::Context;
use baton_bot_core::effect::{Effect, Envelope, Reply};
use baton_bot_core::ids::{ActorId, EffectId};
use baton_bot_core::job::Job;
use baton_bot_core::ports::tools::ToolJob;
use baton_bot_core::post::Post;
use baton_bot_core::session::Session;
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::task::{AbortHandle, JoinSet};
use tracing::Instrument;

use super::agent::OutsideAgents;
use super::envelopes::Envelopes;
use super::jobs::{self, Jobs};
use super::model;
use super::model::ModelRequests;
use super::outbox::{Outbox, Sending};
use super::tool::ToolCalls;
use crate::lease::local::Lease;
use crate::util::services::ServicesHandle;

/// How long delivered envelopes wait to be marked as done. Their answer often comes sooner, and shares the commit.
const LINGER: Duration = Duration::from_millis(50);
const QUICK_READ: Duration = Duration::from_millis(100);

/// What carries out each kind of effect.
pub(crate) struct Executors {
    pub envelopes: Envelopes,
    pub outbox: Arc<Outbox>,
    pub models: Arc<ModelRequests>,
    pub agents: Arc<OutsideAgents>,
    pub tools: Arc<ToolCalls>,
    pub jobs: Arc<Jobs>,
    /// For the secrets to mask in every reply.
    pub services: ServicesHandle,
}

pub(crate) struct EffectQueue {
    executors: Arc<Executors>,
    actor: ActorId,
    lease: Arc<Lease>,
    envelopes: Vec<(EffectId, Envelope)>,
    envelopes_in_doubt: bool,
    posts: VecDeque<Queued<Post>>,
    requests: Vec<Queued<Request>>,
    ready: Vec<EffectTask>,
    running: BTreeMap<EffectId, (Kind, AbortHandle)>,
    tasks: JoinSet<Finished>,
    finished: Vec<Finished>,
    /// What it has added to the metrics of queue depth.
    counted_posts: usize,
    counted_calls: usize,
}

struct Queued<T> {
    id: EffectId,
    effect: T,
    /// An earlier holder may have begun it.
    in_doubt: bool,
}

/// An effect whose content or audience is projected from the session's state.
#[expect(clippy::enum_variant_names, reason = "each reads as a request to something")]
enum Request {
    ToModel,
    ToAgent,
    ToTool { job: Box<ToolJob>, repeatable: bool },
}

/// Work that ends in a reply. It does nothing until it is run.
struct EffectTask {
    id: EffectId,
    kind: Kind,
    work: BoxFuture<'static, Reply>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Envelopes,
    Post,
    /// Whoever holds the actor next can simply do it again.
    Repeatable,
    Unrepeatable,
}

/// A task carries out one effect that has a reply, or a run of envelopes.
struct Finished {
    effects: Vec<EffectId>,
    reply: Option<Reply>,
}

impl EffectQueue {
    pub fn new(executors: Arc<Executors>, actor: ActorId, lease: Arc<Lease>) -> Self {
        EffectQueue {
            executors,
            actor,
            lease,
            envelopes: Vec::new(),
            envelopes_in_doubt: false,
            posts: VecDeque::new(),
            requests: Vec::new(),
            ready: Vec::new(),
            running: BTreeMap::new(),
            tasks: JoinSet::new(),
            finished: Vec::new(),
            counted_posts: 0,
            counted_calls: 0,
        }
    }

    /// Takes up what an earlier holder recorded.
    pub fn inherit(&mut self, id: EffectId, effect: Effect) {
        // A post begins only when the post before it is committed as done, so only the first can be in doubt.
        let in_doubt = !matches!(effect, Effect::Post(_)) || self.posts.is_empty();
        self.push(Queued { id, effect, in_doubt });
    }

    pub fn add(&mut self, id: EffectId, effect: Effect) {
        self.push(Queued { id, effect, in_doubt: false });
    }

    fn push(&mut self, Queued { id, effect, in_doubt }: Queued<Effect>) {
        let Executors { models, jobs, .. } = &*self.executors;
        let mut make_ready = |kind, work| self.ready.push(EffectTask { id, kind, work });
        match effect {
            Effect::Letter(envelope) => {
                self.envelopes.push((id, envelope));
                self.envelopes_in_doubt |= in_doubt;
            }
            Effect::Post(effect) => self.posts.push_back(Queued { id, effect, in_doubt }),
            Effect::Think => self.requests.push(Queued { id, effect: Request::ToModel, in_doubt }),
            Effect::Prompt => self.requests.push(Queued { id, effect: Request::ToAgent, in_doubt }),
            Effect::Consult { model, system, text, patient } => {
                make_ready(Kind::Repeatable, models.clone().consult(model, system, text, patient).boxed())
            }
            Effect::Tool { job, repeatable } => {
                self.requests.push(Queued { id, effect: Request::ToTool { job: Box::new(job), repeatable }, in_doubt })
            }
            Effect::Chore(job) => make_ready(
                Kind::Repeatable,
                jobs::run(jobs.clone(), self.actor.clone(), self.lease.clone(), id, job).map(Reply::Job).boxed(),
            ),
        }
    }

    /// A session's first files are read before its commit, which saves it another. On a slow disk the effect stands.
    pub async fn try_quick_read(&mut self, effects: &[(EffectId, Effect)]) -> Option<(EffectId, Reply)> {
        let (id, job) = effects.iter().find_map(|(id, effect)| match effect {
            Effect::Chore(job @ Job::Prepare { workspace, .. }) if workspace.worktree.is_none() => Some((*id, job)),
            _ => None,
        })?;
        let reading = jobs::run(self.executors.jobs.clone(), self.actor.clone(), self.lease.clone(), id, job.clone());
        let result = tokio::time::timeout(QUICK_READ, reading.boxed()).await.ok()?;
        Some((id, self.executors.services.current().redactor.all(Reply::Job(result)).ok()?))
    }

    pub fn cancel(&mut self, id: EffectId) {
        self.requests.retain(|request| request.id != id);
        self.ready.retain(|task| task.id != id);
        if let Some((_, task)) = self.running.remove(&id) {
            task.abort();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.envelopes.is_empty()
            && self.posts.is_empty()
            && self.requests.is_empty()
            && self.ready.is_empty()
            && self.running.is_empty()
    }

    /// Dropping the queue would cut nothing off, and lose no reply.
    pub fn is_at_rest(&self) -> bool {
        self.is_empty() && self.finished.iter().all(|finished| finished.reply.is_none())
    }

    /// Handing the actor over now would leave a send in doubt.
    pub fn is_posting(&self) -> bool {
        !self.posts.is_empty() || self.is_running(Kind::Post)
    }

    /// Handing the actor over now would cut a command or an outside agent off.
    pub fn is_running_unrepeatable(&self) -> bool {
        self.is_running(Kind::Unrepeatable)
    }

    /// Were the commit before it lost, nothing would show that the tool or outside agent had run.
    pub fn is_about_to_start_unrepeatable(&self) -> bool {
        self.ready.iter().any(|task| task.kind == Kind::Unrepeatable)
    }

    fn is_running(&self, wanted: Kind) -> bool {
        self.running.values().any(|(kind, _)| *kind == wanted)
    }

    /// Fills in the requests to models and outside agents, from the state that is about to be committed.
    pub fn project_requests(&mut self, session: &Session, cx: &Context<'_>) {
        let Executors { models, agents, tools, .. } = &*self.executors;
        for Queued { id, effect: request, in_doubt } in self.requests.drain(..) {
            let (kind, work) = match request {
                // A chat counts these. A child is never given up for them.
                Request::ToModel if in_doubt && !self.actor.is_child() => {
                    (Kind::Repeatable, model::interrupted().boxed())
                }
                Request::ToTool { job, repeatable } => {
                    let stream = models.streams.open(session.id().clone(), session.audience());
                    let call = tools.clone().run(*job, in_doubt && !repeatable);
                    (if repeatable { Kind::Repeatable } else { Kind::Unrepeatable }, stream.typing_during(call).boxed())
                }
                Request::ToModel => (Kind::Repeatable, models.clone().request(session, cx).boxed()),
                Request::ToAgent => (Kind::Unrepeatable, agents.clone().prompt(session, cx, in_doubt).boxed()),
            };
            self.ready.push(EffectTask { id, kind, work });
        }
    }

    /// Call only after the commit that recorded the effects.
    pub fn start(&mut self) {
        self.start_post();
        self.start_envelopes();
        for task in std::mem::take(&mut self.ready) {
            self.run(task);
        }
        let sending = usize::from(self.is_running(Kind::Post));
        let calls = self.running.len() - sending - usize::from(self.is_running(Kind::Envelopes));
        self.report_depth(self.posts.len() + sending, calls);
    }

    fn report_depth(&mut self, posts: usize, calls: usize) {
        let metrics = &self.executors.outbox.metrics;
        metrics.unsent_posts.replace_share(&mut self.counted_posts, posts);
        metrics.open_calls.replace_share(&mut self.counted_calls, calls);
    }

    fn start_post(&mut self) {
        if self.is_running(Kind::Post) {
            return;
        }
        let Some(Queued { id, effect: post, in_doubt }) = self.posts.pop_front() else { return };
        let sending = Sending {
            outbox: self.executors.outbox.clone(),
            lease: self.lease.clone(),
            place: self.actor.place().unwrap_or_default(),
        };
        self.run(EffectTask { id, kind: Kind::Post, work: sending.deliver(id, post, in_doubt).boxed() });
    }

    fn start_envelopes(&mut self) {
        if self.is_running(Kind::Envelopes) {
            return;
        }
        let Some(&(first, _)) = self.envelopes.first() else { return };
        let executors = self.executors.clone();
        let sender = self.actor.clone();
        let envelopes = std::mem::take(&mut self.envelopes);
        let in_doubt = std::mem::take(&mut self.envelopes_in_doubt);
        self.spawn(first, Kind::Envelopes, async move {
            executors.envelopes.deliver(&sender, &envelopes, in_doubt).await;
            Finished { effects: envelopes.iter().map(|(id, _)| *id).collect(), reply: None }
        });
    }

    fn run(&mut self, EffectTask { id, kind, work }: EffectTask) {
        let services = self.executors.services.clone();
        let lease = self.lease.clone();
        self.spawn(id, kind, async move {
            lease.confirmed().await;
            let reply = work.await;
            match services.current().redactor.all(reply) {
                Ok(reply) => Finished { effects: vec![id], reply: Some(reply) },
                Err(error) => {
                    // The effect stays recorded, as it does after a panic.
                    tracing::error!("a reply is withheld: {error}");
                    lease.give_up();
                    std::future::pending().await
                }
            }
        });
    }

    fn spawn(&mut self, id: EffectId, kind: Kind, task: impl Future<Output = Finished> + Send + 'static) {
        self.running.insert(id, (kind, self.tasks.spawn(task.in_current_span())));
    }

    /// Waits until there is something to commit. Safe to cancel.
    pub async fn progress(&mut self) {
        loop {
            match self.tasks.join_next().await {
                Some(Ok(finished)) if finished.effects.first().is_some_and(|id| self.running.remove(id).is_some()) => {
                    let replied = finished.reply.is_some();
                    self.finished.push(finished);
                    self.start_envelopes();
                    // Repeating an envelope is harmless, so marking it done can wait for the next commit.
                    if replied {
                        return;
                    }
                    if self.running.is_empty() {
                        return tokio::time::sleep(LINGER).await;
                    }
                }
                // The effect stays recorded, so the next activation meets it as it would after a crash.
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

impl Drop for EffectQueue {
    fn drop(&mut self) {
        self.report_depth(0, 0);
    }
}
