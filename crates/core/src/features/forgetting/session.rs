//! A session erases itself, and leaves a tombstone with no words in it.

use std::collections::BTreeSet;

use crate::base::ids::PlaceId;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Background, Session, Tombstone};
use crate::step::actor::Step;
use crate::types::effect::Hint;
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::inputs::session::SessionInput;
use crate::types::inputs::space::SpaceInput;
use crate::types::post::Post;
use crate::types::task::{Ending, Outcome};

impl Session {
    /// For good, and its places and spaces hold nothing of it either.
    pub fn is_erased(&self) -> bool {
        self.is_closed() && self.tombstone.as_ref().is_some_and(|tombstone| tombstone.unanswered == 0)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.tombstone.as_ref().is_some_and(|tombstone| !tombstone.stays_open)
    }
}

impl Step<'_, Session> {
    pub(crate) fn forget_everything(&mut self) {
        if self.is_closed() {
            return;
        }
        let homes = self.former_homes.iter().chain(self.opened.then_some(&self.home)).cloned();
        let homes = Vec::from_iter(homes.chain([self.id().birthplace()]));
        self.drop_work();
        self.close(&homes, 0);
    }

    pub(super) fn drop_work(&mut self) {
        let gathering = self.waiting.iter().filter_map(|waiting| waiting.gathering);
        let preparing = if let Background::Reading(effect) = self.background { Some(effect) } else { None };
        let briefing = self.briefings.iter().map(|briefing| briefing.effect);
        Vec::from_iter(gathering.chain(preparing).chain(briefing)).into_iter().for_each(|effect| self.cancel(effect));
        self.abandon_turn("The session was erased.");
        self.hint(Hint::Release(self.id().clone()));
    }

    /// A chat's session speaks for its children, which live where it does.
    fn close(&mut self, homes: &[PlaceId], unanswered: usize) {
        let session = self.id().clone();
        let homes = homes.iter().filter(|_| !session.is_child());
        // A channel lists the children of its threads.
        let places = BTreeSet::from_iter(homes.flat_map(|home| [home.clone(), home.channel()]));
        let spaces = BTreeSet::from_iter(places.iter().map(|place| self.cx.access.origin(place).space()));
        places.iter().for_each(|place| self.tell_place(place, PlaceInput::Forget(session.clone())));
        spaces.iter().for_each(|space| self.tell_space(space, SpaceInput::Forget(session.clone())));
        let unanswered = unanswered + places.len() + spaces.len();
        self.erase();
        self.unlist();
        self.emit(SessionEvent::Erased(Tombstone { at: self.cx.now, unanswered, ..Tombstone::default() }));
    }

    /// The session was erased or has expired, and whoever counts on it must still hear something.
    pub(crate) fn refuse(&mut self, input: SessionInput) {
        const GONE: &str = "That session is no longer stored.";
        match input {
            SessionInput::Forgotten => self.emit(SessionEvent::Forgotten),
            // It was moving when it was erased, so its new home has yet to hear.
            SessionInput::Rehome(to) if self.is_closed() => {
                self.close(&[to.home], self.tombstone.as_ref().map_or(0, |tombstone| tombstone.unanswered))
            }
            SessionInput::Report(report) => {
                report.owed.into_iter().for_each(|(_, place, post)| self.post(&place, post))
            }
            SessionInput::Reopen { .. } | SessionInput::Revive(_) => {
                let place = if let SessionInput::Reopen { by, .. } = input { by.place } else { self.id().birthplace() };
                let update = SessionUpdate::Ended(Outcome::new(Ending::Failed, GONE));
                self.tell_place(&place, PlaceInput::From { session: self.id().clone(), note: update });
            }
            SessionInput::Review { by, .. } => self.post(&by.place, Post::failure(GONE)),
            SessionInput::Commission { address, .. } => self.answer_program(&address, Err(GONE.to_owned().into())),
            SessionInput::Diff(asker) => self.answer(&asker, Err(GONE.into())),
            SessionInput::Say { from: by, .. } | SessionInput::Directive { by, .. } => {
                self.post(&by.place, Post::failure(format!("{GONE} `/new` starts another.")));
            }
            _ => {}
        }
    }
}
