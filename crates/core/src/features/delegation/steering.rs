//! A child's goal grows: by a steer, by the answer to its question, or by a follow-up to its result.

use crate::base::ids::{BatchId, PlaceId};
use crate::state::session::events::SessionEvent;
use crate::state::session::{CallState, Session, Waiting, Wakes};
use crate::step::actor::Step;
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;

pub(crate) struct Addition {
    pub text: String,
    pub people: Vec<Requester>,
    /// A person wrote it, not the parent's model.
    pub typed: bool,
    pub material: Material,
}

impl Step<'_, Session> {
    pub(crate) fn steer(&mut self, addition: Addition, place: &PlaceId) {
        let Some(number) = self.child.as_ref().map(|child| child.assignment.number.clone()) else { return };
        let most = self.cx.settings.limits.queued_messages;
        let obstacle = match self.is_unfinished_child() {
            false => Some(format!("had already finished. `/agents steer {number} --reopen …` continues it")),
            true => (self.waiting.len() >= most).then(|| format!("already has {most} messages waiting")),
        };
        if let Some(obstacle) = obstacle {
            return self.post(place, Post::failure(format!("That steer did not land: {number} {obstacle}.")));
        }
        self.log(format!("steer: {}", addition.text));
        let question = self.call_in(|state| matches!(state, CallState::Asking { .. }));
        if let Some(call) = &question {
            self.end_call(call.id, Ok("It has been answered: see the next message.".into()));
        }
        self.break_off_wait();
        let label = match (question, addition.typed) {
            (Some(_), true) => "The person's answer",
            (Some(_), false) => "The answer, from the agent that started you",
            (None, true) => "An addition to your goal, from the person",
            (None, false) => "An addition to your goal, from the agent that started you",
        };
        self.add_to_goal(label, addition);
    }

    pub(crate) fn reopen(&mut self, addition: Addition, batch: BatchId) {
        self.emit(SessionEvent::Reopened(batch));
        self.note_beginning();
        self.log(format!("reopened: {}", addition.text));
        self.trace(Provenance::of_person(&addition.text));
        self.add_to_goal("A follow-up to your result, from the person", addition);
    }

    fn add_to_goal(&mut self, label: &str, Addition { text, people, typed, material }: Addition) {
        let author = people.first().cloned().unwrap_or_default();
        let mut parts = self.frame_messages(&material, &author);
        parts.extend(typed.then(|| self.cx.heading(&author, self.cx.now)));
        parts.push(format!("[{label}] {text}"));
        // Whoever adds to the work, it still has no more rights than those who asked for it.
        let first = self.child.iter().flat_map(|child| child.assignment.people.clone());
        let waiting = Waiting {
            text: parts.join("\n"),
            people: first.chain(people).collect(),
            typed: self.typed_by(&author, &text).filter(|_| typed),
            wakes: Wakes::Yes,
            ..Waiting::default()
        };
        self.queue_with(waiting, material);
    }
}
