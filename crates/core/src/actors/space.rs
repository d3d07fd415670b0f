//! A space: what outlives the sessions of one direct chat, or of one group and its threads.

use crate::base::ids::EffectId;
use crate::state::space::SpaceEvent;
use crate::step::actor::{Actor, Step};
use crate::types::effect::Reply;
use crate::types::inputs::space::SpaceInput;
use crate::types::job::JobResult;

pub use crate::state::space::{DaySpent, Space, SpaceEvent as Event};
pub use crate::types::brief::BriefEntry;
pub use crate::types::inputs::space::SpaceInput as Input;

impl Actor for Space {
    type Input = SpaceInput;

    fn receive(step: &mut Step<'_, Self>, input: SpaceInput) {
        match input {
            SpaceInput::SetBackend { backend, asker, confirmation } => {
                step.emit(SpaceEvent::BackendSet(backend));
                step.answer(&asker, Ok(confirmation));
            }
            SpaceInput::SetThreadModel(model) => step.emit(SpaceEvent::ThreadModelSet(model)),
            SpaceInput::Orders(change) => {
                step.emit(SpaceEvent::Orders(change));
                step.rewrite_file(None);
            }
            SpaceInput::Note { action, asker, writers } => {
                let answer = step.note(action, &writers);
                step.answer(&asker, answer);
            }
            SpaceInput::CardFollows { number, task, state, owner, was_taken } => {
                step.card_follows(number, task, state, owner, was_taken)
            }
            SpaceInput::Raise(event) => step.raise(event),
            SpaceInput::Await(waiter) => step.add_waiter(waiter),
            SpaceInput::StopWaiting(session) => step.remove_waiter(session),
            SpaceInput::Briefed(entry) => step.emit(SpaceEvent::Briefed(entry)),
            SpaceInput::Spent { route, spent, payer } => step.book_spending(route, spent, payer),
            SpaceInput::Update { latest, asker } => {
                step.emit(SpaceEvent::Updated(latest));
                step.rewrite_file(asker);
            }
            SpaceInput::Forget(session) => step.forget(&session),
            SpaceInput::EraseUntil(asked_at) => step.forget_everything(asked_at),
            SpaceInput::Erase => step.forget_everything(step.cx.now),
        }
    }

    fn reply(step: &mut Step<'_, Self>, effect: EffectId, reply: Reply) {
        match reply {
            Reply::Job(JobResult::StandingRead(on_disk)) if step.file.reading == Some(effect) => {
                step.file_read(on_disk)
            }
            Reply::Job(JobResult::StandingWritten(written)) if step.file.is_writing(effect) => {
                step.file_written(written)
            }
            _ => {}
        }
    }

    fn advance(step: &mut Step<'_, Self>) {
        step.read_stale_file();
        step.confirm_forgetting();
        step.record_spending();
    }
}
