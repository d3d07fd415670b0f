//! How a step reaches other actors, and people.

use crate::base::ids::{PlaceId, SessionId, SpaceId};
use crate::state::State;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::types::effect::{Effect, Envelope};
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::place::PlaceInput;
use crate::types::inputs::session::SessionInput;
use crate::types::inputs::space::SpaceInput;
use crate::types::post::Post;
use crate::types::program::Refusal;
use crate::types::reply_to::ReturnAddress;
use crate::types::reply_to::{Answer, ReplyTo};

/// How a request that was not refused is answered.
pub(crate) enum Response {
    Text(String),
    /// The answer comes in another message, or from another actor.
    Deferred,
}

impl<A: State> Step<'_, A> {
    /// For the runtime, which answers for an input that the actor cannot take.
    pub fn send_envelope(&mut self, envelope: Envelope) {
        self.effect(Effect::Letter(envelope));
    }

    pub(crate) fn tell_place(&mut self, place: &PlaceId, input: PlaceInput) {
        self.effect(Effect::Letter(Envelope::Place(place.clone(), input)));
    }

    pub(crate) fn tell_session(&mut self, session: &SessionId, input: SessionInput) {
        self.effect(Effect::Letter(Envelope::Session(session.clone(), input)));
    }

    pub(crate) fn tell_space(&mut self, space: &SpaceId, input: SpaceInput) {
        self.effect(Effect::Letter(Envelope::Space(space.clone(), input)));
    }

    pub(crate) fn tell_access(&mut self, input: AccessInput) {
        self.effect(Effect::Letter(Envelope::Access(input)));
    }

    pub(crate) fn post(&mut self, place: &PlaceId, mut post: Post) {
        // A bot that is pinged may answer.
        post.mention.take_if(|person| self.cx.is_listed_bot(&person.id));
        if *self.id == place.actor() {
            self.effect(Effect::Post(post));
        } else {
            self.tell_place(place, PlaceInput::Post(post));
        }
    }

    pub(crate) fn answer(&mut self, asker: &ReplyTo, answer: Answer) {
        match asker {
            ReplyTo::Person(place) => self.post(place, answer.map_or_else(Post::failure, Post::notice)),
            ReplyTo::Call(session, call) => self.tell_session(session, SessionInput::Answered { call: *call, answer }),
            ReplyTo::Program(address) => self.answer_program(address, answer.map_err(Refusal::from)),
        }
    }

    pub(crate) fn answer_program(&mut self, address: &ReturnAddress, answer: Result<String, Refusal>) {
        self.tell_place(&address.place, PlaceInput::Receipt(address.clone(), answer));
    }

    pub(crate) fn respond(&mut self, asker: &ReplyTo, response: Result<Response, String>) {
        match response {
            Ok(Response::Text(text)) => self.answer(asker, Ok(text)),
            Ok(Response::Deferred) => {}
            Err(refusal) => self.answer(asker, Err(refusal)),
        }
    }
}

impl Step<'_, Place> {
    pub(crate) fn space_id(&self) -> SpaceId {
        self.cx.access.origin(&self.here).space()
    }

    pub(crate) fn send(&mut self, post: Post) {
        self.post(&self.here.clone(), post);
    }
}
