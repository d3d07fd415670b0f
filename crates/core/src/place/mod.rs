//! A place: who may speak here, which session hears them, the roster of children, and the ordered outbox.

mod agents;
mod commands;
mod delegation;
mod display;
mod forgetting;
mod inputs;
mod intake;
mod moving;
mod requests;
mod roster;
mod schedule;
mod sessions;
mod state;

use std::time::Duration;

pub use inputs::{Input, Resumption, Sending, SessionUpdate, SpawnRequest, ThreadPurpose};
pub use roster::{Child, ChildState, Roster};
pub use schedule::{ScheduleAction, When};
pub use state::{Event, Place};

use crate::access::{self, Access, DeadLetter};
use crate::actor::{Actor, Step};
use crate::delegation::{Ending, Outcome};
use crate::effect::{Delivery, Reply};
use crate::ids::{ActorId, EffectId, Queue, SessionId, SpaceId};
use crate::job::JobResult;
use crate::post::{Kind, Post};
use crate::settings::Settings;
use crate::text;
use crate::time::Time;

/// While children run: how often their cards are brought up to date, and their requesters' rights are checked.
const TICK: Duration = Duration::from_secs(15);
const MAX_DEAD_LETTER_BYTES: usize = 8_000;

impl Actor for Place {
    type Input = Input;
    type Event = Event;

    fn new(id: &ActorId) -> Self {
        Place { here: id.place().unwrap_or_default(), ..Place::default() }
    }

    fn apply(&mut self, event: &Event) {
        self.fold(event.clone());
    }

    fn receive(step: &mut Step<'_, Self>, input: Input) {
        if let Some(elsewhere) = step.forwarding_address(&input) {
            return step.tell_place(&elsewhere, input);
        }
        match input {
            Input::Incoming(event) => step.take_in(event),
            Input::Relayed(event) => step.take_relayed(event),
            Input::Begin(errand) => step.begin_thread(errand),
            Input::Post(post) => step.send(post),
            Input::From { session, note } => step.take_note(session, note),
            Input::Mirror { thread, child } => step.emit(Event::Mirrored { thread, child }),
            Input::CardPosted { batch, message } => step.card_posted(batch, message),
            Input::Redeemed { ticket, by } => step.redeemed(ticket, by),
            Input::Release { ticket, to, by } => step.release(&ticket, &to, by),
            Input::Arrive(arrival) => step.arrive(arrival),
            Input::SetAside(session) => step.session_set_aside(&session),
            Input::Restored(_) => {}
            Input::Erase => step.forget_everything(),
        }
    }

    fn reply(step: &mut Step<'_, Self>, _: EffectId, reply: Reply) {
        match reply {
            Reply::Posted { kind, author, outcome } => step.posted(kind, author, outcome),
            Reply::Job(JobResult::Thread { opened, errand }) => step.thread_opened(opened, errand),
            Reply::Job(JobResult::Brief { found, errand }) => step.brief_found(found, errand),
            Reply::Job(JobResult::Erased { result, confirm_in }) => step.erased(result, confirm_in),
            _ => {}
        }
    }

    fn advance(step: &mut Step<'_, Self>) {
        step.expire_requests();
        step.run_schedules();
        step.stop_children_of_strangers();
        for batch in step.roster.open_batches() {
            step.refresh_card(&batch);
        }
        if step.expires(step.cx.settings).is_some_and(|at| at <= step.cx.now) {
            step.start_afresh();
        }
    }

    fn wake_at(&self, now: Time, settings: &Settings) -> Option<Time> {
        let requests = self.requests.iter().map(|request| request.expires);
        let schedules = self.schedules.iter().map(|schedule| schedule.next);
        let tick = self.roster.unfinished().next().map(|_| now + TICK);
        requests.chain(schedules).chain(tick).chain(self.expires(settings)).min()
    }

    fn queue_name(&self) -> Queue {
        self.here.adapter.queue_name()
    }

    fn space(&self, access: &Access) -> Option<SpaceId> {
        Some(access.origin(&self.here).space())
    }
}

impl Step<'_, Place> {
    fn space_id(&self) -> SpaceId {
        self.cx.access.origin(&self.here).space()
    }

    fn send(&mut self, post: Post) {
        self.post(&self.here.clone(), post);
    }

    fn take_note(&mut self, session: SessionId, note: SessionUpdate) {
        match note {
            SessionUpdate::Post(post) => self.send(post),
            SessionUpdate::Delegate(commission) => self.start_batch(commission),
            SessionUpdate::Progress { activity, spent } => self.child_progressed(&session, activity, spent),
            SessionUpdate::Ended(outcome) => self.child_ended(&session, outcome),
            SessionUpdate::Agents { action, people, asker } => self.manage(action, &people, &asker),
            SessionUpdate::Schedule { action, people, asker } => self.schedule(action, people, &asker),
            SessionUpdate::Ask { call, what, owner, place } => self.ask_for_call(session, call, what, owner, &place),
            SessionUpdate::Withdraw => self.withdraw_requests(&session),
            SessionUpdate::Send(sending) => self.send_brief(sending),
        }
    }

    fn posted(&mut self, kind: Kind, author: Option<SessionId>, outcome: Delivery) {
        match outcome {
            Delivery::Sent { messages, moved_to } => {
                if let (Kind::Card(batch), Some(message)) = (kind, messages.first().cloned()) {
                    self.card_posted(batch, message);
                }
                if let Some(author) = author {
                    self.emit(Event::Authored { messages, author });
                }
                moved_to.into_iter().for_each(|chat| self.follow_chat(chat));
            }
            Delivery::Dead { post, .. } if post.private_to.is_some() => {
                self.send(Post::failure(
                    "I could not write to you directly. Open a direct chat with me, and try again.",
                ));
            }
            Delivery::Dead { post, why } => {
                let text = text::clip(&post.text, MAX_DEAD_LETTER_BYTES).into_owned();
                self.tell_access(access::Input::Undeliverable(DeadLetter {
                    place: self.here.clone(),
                    why,
                    text,
                    at: self.cx.now,
                }));
            }
        }
    }

    fn session_set_aside(&mut self, session: &SessionId) {
        let why = "Its stored record cannot be used, so it has been set aside. The log has the cause.";
        if self.roster.by_session(session).is_some() {
            return self.child_ended(session, Outcome::new(Ending::Failed, why));
        }
        self.send(Post::failure(format!(
            "Session `{}` has a problem. {why} Your next message starts a new one.",
            session.short()
        )));
        self.emit(Event::Dropped(session.clone()));
    }
}
