//! A session: one agent's conversation. A chat, a child and the receiver of a handoff are all this.
//!
//! Inputs and replies are handled as they come. [`Actor::advance`] then looks at the state and starts the turn's next
//! step or call, so a turn needs no code of its own to go on after a crash.

mod prompt;
mod run;
mod tools;

use crate::base::ids::{EffectId, Queue, SpaceId};
use crate::base::time::Time;
use crate::features::delegation::check::CHECK_CALL;
use crate::features::delegation::steering::Addition;
use crate::state::access::Access;
use crate::state::session::events::SessionEvent;
use crate::step::actor::{Actor, Step};
use crate::types::effect::Reply;
use crate::types::inputs::session::{Directive, Opening, SessionInput};
use crate::types::job::JobResult;
use crate::types::person::Requester;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::Settings;
use crate::types::task::{Ending, Task};

pub use self::prompt::Audience;
pub use crate::state::session::events::SessionEvent as Event;
pub use crate::state::session::{Phase, Session};
pub use crate::types::inputs::session::{Role, SessionInput as Input};

impl Actor for Session {
    type Input = SessionInput;

    fn receive(step: &mut Step<'_, Self>, input: SessionInput) {
        match input {
            SessionInput::Open(_) if step.is_closed() => {}
            SessionInput::Open(opening) => step.open(opening),
            SessionInput::Erase => step.forget_everything(),
            input if !step.opened => step.refuse(input),
            SessionInput::Forgotten => {}
            SessionInput::Say { from, said, occasion } => step.hear(from, said, occasion),
            SessionInput::Edited { from, said, written, is_overheard } => {
                step.hear_edit(&from, said, written, is_overheard)
            }
            SessionInput::Directive { by, directive } => step.obey(by, directive),
            SessionInput::Shelve => step.shelve(),
            SessionInput::ShelveFor(by) => step.shelve_for(&by),
            SessionInput::Rehome(rehoming) => step.rehome(rehoming),
            SessionInput::Answered { call, answer } => step.answered(call, answer),
            SessionInput::Decided { call, refusal } => {
                step.decided(call, refusal.clone());
                if call == CHECK_CALL {
                    step.check_decided(refusal);
                }
            }
            SessionInput::AllowTask(by) => step.allow_task(by),
            SessionInput::Offered(offer) => step.offered(offer),
            SessionInput::TakenBy(owner) => step.taken_by(owner),
            SessionInput::CheckOwner => step.check_owner(),
            SessionInput::Started { children, answers } => step.children_started(children, answers),
            SessionInput::Report(report) => step.take_report(report),
            SessionInput::BatchEnded { call, wake } => step.batch_ended(call, wake),
            SessionInput::Steer { text, people, typed, material, place, provenance } => {
                step.trace(provenance);
                step.steer(Addition { text, people, typed, material }, &place);
            }
            SessionInput::Revive(batch) => {
                step.emit(SessionEvent::Revived(batch));
                step.note_beginning();
            }
            SessionInput::Diff(asker) => step.fetch_diff(asker),
            SessionInput::Review { by, decision } => step.review_change(by, decision),
            SessionInput::Reviewed { number, branch, fate } => step.child_reviewed(&number, branch, &fate),
            SessionInput::Go => step.go(),
            SessionInput::Halt { ending, why } => step.halt(ending, why),
            SessionInput::WrapUp { why } => step.wrap_up(why),
            SessionInput::Reopen { text, by, batch, material, successor } => {
                step.reopen(Addition { text, people: vec![by.clone()], typed: true, material }, batch);
                successor.into_iter().for_each(|agent| step.pass_by_hand(agent, &by));
            }
            SessionInput::Unanswered { brief, by, why } => step.send_went_unanswered(brief, by, &why),
            SessionInput::Commission { task, by, address } => step.take_commission(task, by, address),
            SessionInput::Woken { call, number, event } => step.woken(call, number, event),
            SessionInput::Feedback(feedback) => step.take_feedback(&feedback),
            SessionInput::Pushed(pushed) => step.offer_push(pushed),
            SessionInput::Held(hold) => step.held(hold),
            SessionInput::HandedBack { text, commit } => step.handed_back(&text, commit),
            SessionInput::AgentActs(activity) => step.report_progress(&activity),
            SessionInput::AgentTells(news) => step.agent_tells(news),
            SessionInput::AgentEnds(request) => step.permit(request, true),
            SessionInput::AgentCalls(call) => step.agent_calls(&call),
            SessionInput::AgentAsks { request, what } => step.agent_asks(request, what),
        }
    }

    fn reply(step: &mut Step<'_, Self>, effect: EffectId, reply: Reply) {
        match reply {
            reply if step.briefing_of(effect).is_some() => {
                if let Err(error) = step.continue_briefing(effect, reply, step.room_now(&step.cx)) {
                    step.model_failed(&error, None);
                }
            }
            Reply::Model { result, took, draft } if step.thinking() == Some(effect) => {
                step.model_replied(result, took, draft)
            }
            Reply::Tool { output, took } => step.tool_ended(effect, output, took),
            Reply::Job(JobResult::Recalled { found, request: Some(request), .. }) => {
                step.recalled_for_agent(request, found)
            }
            Reply::Job(JobResult::Recalled { found, .. }) if step.remembering() == Some(effect) => {
                step.passages_found(found.unwrap_or_default().hits)
            }
            Reply::Job(JobResult::Recalled { found, .. }) => step.recalled(effect, found, step.room_now(&step.cx)),
            Reply::Job(JobResult::Picked(picked)) => step.orders_picked(picked),
            Reply::Job(JobResult::Board { found, request }) => step.team_listed(effect, found, &request),
            Reply::Job(JobResult::FileChecked(checked)) => step.file_checked(effect, checked),
            Reply::Job(JobResult::SchemasChecked { answer: None, verdict }) => step.schemas_checked(effect, verdict),
            Reply::Job(JobResult::SchemasChecked { answer: Some(answer), verdict }) => {
                step.answer_checked(effect, answer, verdict)
            }
            Reply::Job(JobResult::Prepared(prepared)) => {
                prepared.start.iter().for_each(|start| step.explain_start(start));
                if let Err(why) = step.prepared(effect, prepared) {
                    step.halt(Ending::Failed, why);
                }
            }
            Reply::Job(JobResult::Gathered(gathered)) => step.gathered(effect, gathered),
            Reply::Job(JobResult::ChatRead(history)) => step.chat_read(effect, history, step.room_now(&step.cx)),
            Reply::Job(JobResult::Carried(carried)) => {
                if let Some(outcome) = step.carried(effect, carried) {
                    step.follow_parent_and_end(outcome);
                }
            }
            Reply::Job(JobResult::Checked(runs)) => step.work_checked(effect, runs),
            Reply::Job(JobResult::Closed(committed)) => step.worktree_closed(committed),
            Reply::Job(JobResult::CalledBack(outcome)) => step.called_back(effect, outcome),
            Reply::Job(JobResult::Settled(settled)) => step.change_settled(settled),
            Reply::Job(JobResult::Diff { patch, change, asker }) => step.show_diff(patch, &change, &asker),
            _ => {}
        }
    }

    fn advance(step: &mut Step<'_, Self>) {
        if !step.opened {
            return step.keep_record();
        }
        step.check_owner();
        step.expire_questions();
        step.expire_wait();
        step.start_calls();
        step.begin_takeover();
        step.begin_turn();
        step.follow_config();
        step.interrupt_agent();
        step.take_next_step();
        step.follow_wait();
        step.call_back_if_due();
        step.expire();
        step.keep_record();
    }

    fn wake_at(&self, now: Time, settings: &Settings) -> Option<Time> {
        let held_back = self.waiting.iter().map(|waiting| waiting.not_before).filter(|at| *at > now);
        let next_try = self.outage().map(|outage| outage.next_try).filter(|at| *at > now);
        held_back
            .chain(next_try)
            .chain(self.question_deadline())
            .chain(self.wait_deadline())
            .chain(self.next_callback())
            .chain(self.next_look_at_owner(now))
            .chain(self.expiry(now, settings).map(|expiry| expiry.at))
            .min()
    }

    fn queue_name(&self) -> Queue {
        if self.opened { self.home.adapter.queue_name() } else { self.id.actor().first_queue() }
    }

    fn space(&self, _: &Access) -> Option<SpaceId> {
        self.opened.then(|| self.space.clone())
    }
}

impl Step<'_, Session> {
    fn open(&mut self, opening: Opening) {
        self.emit(SessionEvent::Opened(opening.clone()));
        if let Role::Child(assignment) = opening.role {
            self.take_assignment(assignment);
        }
        if let Some((brief, people)) = opening.brief {
            self.start_from_brief(&brief, people);
            self.list_in_space(None);
        }
    }

    /// No command waits for the model or for a tool.
    fn obey(&mut self, by: Requester, directive: Directive) {
        let place = by.place.clone();
        let answer = match directive {
            Directive::Delegate { goal, route, check, material, with_recent_turns, card, mut provenance } => {
                let context = if with_recent_turns { self.recent_turns(&mut provenance) } else { String::new() };
                material.messages().for_each(|message| provenance.add(self.provenance_of(message)));
                let card = card.map(|number| (self.space.clone(), number));
                let task = self.plain_task(goal, route, context).map(|task| Task {
                    check,
                    material,
                    card,
                    provenance,
                    ..task
                });
                return self.delegate_for(by, task);
            }
            Directive::RunSchedule(schedule) => return self.run_schedule(schedule),
            Directive::Retry { route, parent } => return self.retry(by, route.as_deref(), parent),
            Directive::Handoff(form) => return self.handoff_command(form, by),
            Directive::SetBackend(backend) => return self.emit(SessionEvent::BackendSet(backend)),
            Directive::AskAgain => return self.ask_again(by),
            Directive::ShowRoutes => return self.post(&place, self.route_menu()),
            Directive::Model(None) => return self.post(&place, self.model_menu()),
            Directive::Model(Some(name)) => {
                self.may_direct_turn(&by, "change the model during this turn").and_then(|()| self.set_model(&name, &by))
            }
            Directive::Back { sent } => return self.go_back(by, &sent),
            Directive::GoOn => return self.go_on(by),
            Directive::HandBack => self.hand_back(by),
            Directive::Stop => self.stop_turn(&by),
            Directive::Status => Ok(self.status(&by, self.room_now(&self.cx))),
            Directive::Orders { remove: None } => Ok(self.list_orders()),
            Directive::Orders { remove: Some(number) } => self.remove_order(number, &by),
            Directive::Log => Ok(self.show_log()),
        };
        self.answer(&ReplyTo::Person(place), answer);
    }
}
