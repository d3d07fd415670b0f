//! What a space and the access list drop.

use crate::base::ids::{PlaceId, SessionId};
use crate::base::time::Time;
use crate::state::access::Access;
use crate::state::space::{Space, SpaceEvent};
use crate::step::actor::Step;
use crate::types::handoff::Latest;
use crate::types::inputs::session::SessionInput;

impl Space {
    /// When it was last erased as a whole.
    pub fn forgotten(&self) -> Option<Time> {
        self.forgotten
    }
}

impl Step<'_, Space> {
    pub(crate) fn forget(&mut self, session: &SessionId) {
        let mut kept = Space::clone(self);
        kept.briefs.retain(|brief| brief.session.family() != session.family());
        kept.occurrences.waiters.retain(|waiter| waiter.session.family() != session.family());
        kept.words.retain(|(from, _)| from != session);
        kept.projects.retain(|(from, _)| from != session);
        let has_lost_lines = kept.words.len() < self.words.len() || kept.projects.len() < self.projects.len();
        let in_file = kept.latest.session == *session || has_lost_lines;
        if kept.latest.session == *session {
            kept.latest = Latest::default();
        }
        kept.forgetting.push(session.clone());
        self.erase();
        self.emit(SpaceEvent::Kept(kept));
        if in_file {
            self.rewrite_file(None);
        }
    }

    /// Not before the standing file has been written without their words.
    pub(crate) fn confirm_forgetting(&mut self) {
        if !self.forgetting.is_empty() && self.file.is_settled() {
            self.forgetting.clone().iter().for_each(|session| self.tell_session(session, SessionInput::Forgotten));
            self.emit(SpaceEvent::Confirmed);
        }
    }

    pub(crate) fn forget_everything(&mut self, asked_at: Time) {
        Vec::from_iter(self.file.effects()).into_iter().for_each(|effect| self.cancel(effect));
        let kept = Space {
            // Or erasing a space would reset its daily budget.
            spending: self.spending.clone(),
            last_day: self.last_day.clone(),
            forgetting: self.forgetting.clone(),
            forgotten: Some(self.cx.now.max(asked_at)),
            ..Space::default()
        };
        self.erase();
        self.emit(SpaceEvent::Kept(kept));
    }
}

impl Step<'_, Access> {
    pub(crate) fn forget(&mut self, chat: &PlaceId) {
        let mut kept = Access::clone(self);
        kept.dead_letters.retain(|letter| letter.place.channel() != *chat);
        self.erase();
        kept.shortest_journal(self.cx.now).for_each(|event| self.emit(event));
    }
}
