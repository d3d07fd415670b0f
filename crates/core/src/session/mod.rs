//! A session: one agent's conversation. A chat, a child and the receiver of a handoff are all this.
//!
//! Inputs and replies only record what happened. [`Actor::advance`] then looks at the state and starts whatever comes
//! next, so recovery after a crash needs no code of its own.

mod briefing;
mod calls;
mod child;
mod delegate;
mod delivery;
mod directives;
mod events;
mod fold;
mod handoff;
mod hearing;
mod inputs;
mod output_schema;
mod prompt;
mod state;
mod takeover;
mod toolbox;
mod turn;
mod window;

pub use events::Event;
pub use inputs::{Directive, Input, Opening, Rehoming, Report, Role};
pub use prompt::Audience;
pub use state::{Phase, Session};
pub(crate) use takeover::takeover_names;

use crate::access::Access;
use crate::actor::{Actor, Step};
use crate::effect::{Hint, Reply};
use crate::ids::{ActorId, EffectId, Queue, SpaceId};
use crate::job::JobResult;
use crate::place::{self, SessionUpdate};
use crate::settings::Settings;
use crate::time::Time;

impl Actor for Session {
    type Input = Input;
    type Event = Event;

    fn new(id: &ActorId) -> Self {
        Session { id: id.session().unwrap_or_default(), ..Session::default() }
    }

    fn apply(&mut self, event: &Event) {
        self.fold(event.clone());
    }

    fn receive(step: &mut Step<'_, Self>, input: Input) {
        match input {
            Input::Open(opening) => step.open(opening),
            Input::Erase => step.forget_everything(),
            input if !step.opened => step.refuse(input),
            Input::Say { from, said, new_in_thread } => step.hear(from, said, new_in_thread),
            Input::Directive { by, directive } => step.obey(by, directive),
            Input::Shelve => step.shelve(),
            Input::Rehome(rehoming) => step.emit(Event::Rehomed(rehoming)),
            Input::Answered { call, answer } => step.answered(call, answer),
            Input::Decided { call, refusal } => step.decided(call, refusal),
            Input::Started { children, answers } => step.children_started(children, answers),
            Input::Report(report) => step.take_report(report),
            Input::BatchEnded { call, wake } => step.batch_ended(call, wake),
            Input::Steer { text, people, typed, place } => step.steer(&text, people, typed, &place),
            Input::Go => step.go(),
            Input::Halt { ending, why } => step.halt(ending, why),
            Input::WrapUp { why } => step.wrap_up(why),
            Input::Reopen { text, by, batch } => step.reopen(&text, by, batch),
            Input::Unanswered { brief, by, why } => step.send_went_unanswered(brief, by, &why),
            Input::AgentActs(activity) => step.report_progress(&activity),
            Input::AgentAsks { request, what } => step.agent_asks(request, what),
        }
    }

    fn reply(step: &mut Step<'_, Self>, effect: EffectId, reply: Reply) {
        match reply {
            reply if step.briefing_of(effect).is_some() => step.continue_briefing(effect, reply),
            Reply::Model { result, took, draft } if step.thinking() == Some(effect) => {
                step.thought(result, took, draft)
            }
            Reply::Tool { output, took } => step.tool_ended(effect, output, took),
            Reply::Job(JobResult::Text(result)) => step.chore_call_ended(effect, result),
            Reply::Job(JobResult::Prepared(prepared)) => step.prepared(effect, prepared),
            Reply::Job(JobResult::Gathered(gathered)) => step.gathered(effect, gathered),
            Reply::Job(JobResult::Closed(changes)) => step.worktree_closed(changes),
            _ => {}
        }
    }

    fn advance(step: &mut Step<'_, Self>) {
        if !step.opened {
            return;
        }
        step.run_calls();
        step.begin_takeover();
        step.begin_turn();
        step.take_next_step();
        if step.expires(step.cx.settings).is_some_and(|at| at <= step.cx.now) {
            step.expire();
        }
    }

    fn wake_at(&self, now: Time, settings: &Settings) -> Option<Time> {
        let held_back = self.waiting.iter().map(|waiting| waiting.not_before).filter(|at| *at > now);
        held_back.chain(self.question_deadline()).chain(self.expires(settings)).min()
    }

    fn queue_name(&self) -> Queue {
        if self.opened { self.home.adapter.queue_name() } else { self.id.actor().first_queue() }
    }

    fn space(&self, _: &Access) -> Option<SpaceId> {
        self.opened.then(|| self.space.clone())
    }
}

impl Session {
    fn expires(&self, settings: &Settings) -> Option<Time> {
        let idle = self.turn.is_none() && self.running.is_empty() && self.briefings.is_empty();
        let stores_something = !self.context.is_empty() || !self.waiting.is_empty();
        settings.limits.session_lifetime.filter(|_| idle && stores_something).map(|lifetime| self.touched + lifetime)
    }
}

impl Step<'_, Session> {
    fn note(&mut self, note: SessionUpdate) {
        let (home, session) = (self.home.clone(), self.id().clone());
        self.tell_place(&home, place::Input::From { session, note });
    }

    /// A chat may still be bound to this session, so it stays open, and empty.
    fn expire(&mut self) {
        let opening = self.child.is_none().then(|| Opening {
            home: self.home.clone(),
            group: self.group,
            space: self.space.clone(),
            agent: self.agent.clone(),
            backend: self.backend,
            role: Role::Chat,
            brief: None,
        });
        self.forget_everything();
        opening.into_iter().for_each(|opening| self.open(opening));
    }

    fn forget_everything(&mut self) {
        let gathering = self.waiting.iter().filter_map(|waiting| waiting.gathering);
        let under_way: Vec<_> = gathering.chain(self.briefings.iter().map(|briefing| briefing.effect)).collect();
        under_way.into_iter().for_each(|effect| self.cancel(effect));
        self.abandon_turn("The session was erased.");
        self.hint(Hint::Release(self.id().clone()));
        self.erase();
    }
}
