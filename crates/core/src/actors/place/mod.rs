//! A place: who may speak here, which session hears them, the roster of children, and the ordered outbox.

mod intake;
mod quarantine;

use crate::base::ids::{EffectId, Queue, SessionId, SpaceId};
use crate::base::text;
use crate::base::time::Time;
use crate::state::access::Access;
use crate::state::place::PlaceEvent;
use crate::step::actor::{Actor, Step};
use crate::types::effect::{Delivery, Reply};
use crate::types::inputs::access::{AccessInput, DeadLetter, Resend};
use crate::types::inputs::place::PlaceInput;
use crate::types::job::JobResult;
use crate::types::post::{Enclosure, Kind, Post, Preview};
use crate::types::search::Reader;
use crate::types::settings::Settings;

pub use crate::state::place::{Place, PlaceEvent as Event};
pub use crate::types::handoff::Binding;
pub use crate::types::inputs::place::{PlaceInput as Input, SessionUpdate};
pub use crate::types::roster::{Child, ChildState, Roster, RosterChange};

const MAX_DEAD_LETTER_BYTES: usize = 8_000;

impl Actor for Place {
    type Input = PlaceInput;

    fn receive(step: &mut Step<'_, Self>, input: PlaceInput) {
        if step.is_from_forgotten(&input) {
            return;
        }
        if let Some(elsewhere) = step.forwarding_address(&input) {
            return step.tell_place(&elsewhere, input);
        }
        match input {
            PlaceInput::Incoming(event) => step.take_in(event),
            PlaceInput::Relayed(event) => step.take_relayed(event),
            PlaceInput::Begin(purpose) => step.begin_thread(purpose),
            PlaceInput::Post(post) => step.send(post),
            PlaceInput::Program(request) => step.take_request(request),
            PlaceInput::Receipt(address, answer) => step.give_receipt(&address, answer),
            PlaceInput::From { session, note } => step.take_update(session, note),
            PlaceInput::Mirror { thread, child } => step.emit(PlaceEvent::Mirrored { thread, child }),
            PlaceInput::Unmirror(session) => step.emit(PlaceEvent::Unmirrored(session)),
            PlaceInput::CardPosted { batch, message } => step.card_posted(batch, message),
            PlaceInput::RequestPosted(number, message) => step.request_posted(&step.here.clone(), number, message),
            PlaceInput::Redeemed { ticket, by } => step.redeemed(ticket, by),
            PlaceInput::Release { ticket, to, by } => step.release(&ticket.session, ticket.owner, &to, by),
            PlaceInput::Arrive(arrival) => {
                step.arrive(arrival);
                step.report_zones();
            }
            PlaceInput::SetAside(session) => step.session_set_aside(&session),
            PlaceInput::Restored(session) => step.session_restored(&session),
            PlaceInput::ZoneChanged => step.zone_changed(),
            PlaceInput::Forget(session) => step.forget(&session),
            PlaceInput::EraseUntil(asked_at) => step.forget_everything(asked_at),
            PlaceInput::Erase => step.forget_everything(step.cx.now),
        }
    }

    fn reply(step: &mut Step<'_, Self>, _: EffectId, reply: Reply) {
        match reply {
            Reply::Posted { kind, author, outcome } => step.posted(kind, author, outcome),
            Reply::Job(JobResult::Thread { opened, purpose }) => step.thread_opened(opened, purpose),
            Reply::Job(JobResult::Brief { found, resumption }) => step.brief_found(found, resumption),
            Reply::Job(JobResult::Session { found, by }) => step.session_found(found, by),
            Reply::Job(JobResult::Sessions { found, search }) => step.sessions_listed(found, search),
            Reply::Job(JobResult::Task { found, action, by }) => step.task_found(found, action, by),
            Reply::Job(JobResult::Recalled { found, reader: Reader::Person(by), .. }) => step.recalled_for(&by, found),
            Reply::Job(JobResult::Board { found, request }) => step.board_read(found, &request),
            Reply::Job(JobResult::Erased { result, confirm_in }) => step.erased(result, confirm_in),
            _ => {}
        }
    }

    fn advance(step: &mut Step<'_, Self>) {
        step.follow_presence();
        step.expire_requests();
        step.lapse_offers();
        step.run_schedules();
        step.drop_old_receipts();
        step.end_hook_periods();
        step.stop_children_of_strangers();
        step.start_queued();
        step.refresh_cards();
        step.expire();
        step.record_waiting();
    }

    fn wake_at(&self, now: Time, settings: &Settings) -> Option<Time> {
        let requests = self.requests.iter().map(|request| request.reminder.unwrap_or(request.expires));

        requests
            .chain(self.next_run())
            .chain(self.roster.next_tick(now))
            .chain(self.programs.next_due())
            .chain(self.expiry(now, settings).map(|expiry| expiry.at))
            .min()
    }

    fn queue_name(&self) -> Queue {
        self.here.adapter.queue_name()
    }

    fn space(&self, access: &Access) -> Option<SpaceId> {
        Some(access.origin(&self.here).space())
    }
}

impl Step<'_, Place> {
    fn take_update(&mut self, session: SessionId, update: SessionUpdate) {
        if matches!(update, SessionUpdate::Progress { .. } | SessionUpdate::Ended(_)) {
            self.child_restored(&session);
        }
        match update {
            SessionUpdate::Post(post) => self.send(post),
            SessionUpdate::Delegate(spawn) => self.start_batch(spawn),
            SessionUpdate::Progress { activity, spent, model } => {
                self.child_progressed(&session, activity, spent, model)
            }
            SessionUpdate::Waits(wait) => self.child_waits(&session, wait),
            SessionUpdate::Act { action, by, is_unseen } => self.act_from_elsewhere(&session, action, by, is_unseen),
            SessionUpdate::Paused(notice) => self.child_paused(&session, notice),
            SessionUpdate::Ended(outcome) => self.child_ended(&session, outcome),
            SessionUpdate::Agents { action, people, asker } => self.manage(action, &people, &asker),
            SessionUpdate::Schedule { action, people, asker } => self.schedule(action, people, &asker),
            SessionUpdate::Ask { call, what, owner, place, may_attach } => {
                self.ask_for_call(session, call, what, owner, &place, may_attach)
            }
            SessionUpdate::BriefChild { number, text, provenance, people, asker } => {
                self.brief_child(&number, text, provenance, people, &asker)
            }
            SessionUpdate::Withdraw => self.withdraw_requests(&session),
            SessionUpdate::Send(sending) => self.send_brief(sending),
            SessionUpdate::HandOver(offer) => self.offer_all(offer),
        }
    }

    fn posted(&mut self, kind: Kind, author: Option<SessionId>, outcome: Delivery) {
        match outcome {
            Delivery::Sent { messages, moved_to } => {
                match (kind, messages.as_slice()) {
                    (Kind::Card(batch), [first, ..]) => self.card_posted(batch, first.clone()),
                    // The last has the buttons.
                    (Kind::Request(asked_in, number), [.., last]) => self.request_posted(
                        &asked_in,
                        number,
                        Preview { place: self.here.clone(), message: last.clone() },
                    ),
                    _ => {}
                }
                if let Some(author) = author {
                    self.emit(PlaceEvent::Authored { messages, author });
                }
                moved_to.into_iter().for_each(|chat| self.follow_chat(chat));
            }
            Delivery::Dead { post, .. } if self.is_closed_now() => self.pass_on_unseen(post),
            Delivery::Dead { post, .. } if post.private_to.is_some() && post.kind == Kind::Notice => {
                self.send(Post::failure(
                    "I could not write to you directly. Open a direct chat with me, and try again.",
                ));
            }
            Delivery::Dead { post, .. } if post.mention.is_some() && post.kind != Kind::Notice => {
                let private_to = post.mention.as_ref().map(|person| person.id.clone());
                let text = format!("I cannot write where you asked for this.\n\n{}", post.text);
                self.send(Post { private_to, text, file: post.file, ..Post::new(post.kind, "") });
            }
            Delivery::Dead { post, why } => {
                let text = text::clip(&post.text, MAX_DEAD_LETTER_BYTES).into_owned();
                // Every process reads the access list, so a long attachment is not kept.
                let is_small = |file: &Enclosure| !matches!(file, Enclosure::Text { text, .. } if text.len() > MAX_DEAD_LETTER_BYTES);
                let rest = Post { text: String::new(), replaces: None, file: post.file.filter(is_small), ..post };
                self.tell_access(AccessInput::Undeliverable(DeadLetter {
                    again: Some(Resend::Post(rest)),
                    place: self.here.clone(),
                    why,
                    text,
                    at: self.cx.now,
                }));
            }
        }
    }
}
