//! A place drops one session's family, or all that it holds, and takes nothing more from those that it dropped.

use crate::base::ids::SessionId;
use crate::base::time::Time;
use crate::state::overheard::Overheard;
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::place::PlaceInput;
use crate::types::inputs::session::SessionInput;
use crate::types::roster::Roster;

/// Beside those of the latest erasure. Their last envelopes have long since come.
const EARLIER_FORGOTTEN: usize = 50;

impl Place {
    /// The chats' sessions that it has dropped lately.
    pub fn forgotten(&self) -> &[SessionId] {
        &self.forgotten
    }

    pub fn has_forgotten_all_before(&self, time: Time) -> bool {
        self.forgotten_until >= Some(time)
    }

    /// The session is here, or has left for another place.
    pub fn accounts_for(&self, session: &SessionId) -> bool {
        self.sessions().chain(self.forwards.iter().map(|(moved, _)| moved)).any(|known| known == session)
    }

    /// Children too.
    fn sessions(&self) -> impl Iterator<Item = &SessionId> {
        let bound = self.current.iter().chain(&self.earlier).chain(&self.quarantined).map(|binding| &binding.session);
        let children = self.roster.children.iter().flat_map(|child| [&child.parent, &child.session]);
        bound.chain(&self.guest).chain(children)
    }

    /// It was on its way when its session was erased.
    pub(crate) fn is_from_forgotten(&self, input: &PlaceInput) -> bool {
        let sender = match input {
            PlaceInput::From { session, .. } | PlaceInput::SetAside(session) | PlaceInput::Restored(session) => session,
            PlaceInput::Mirror { child, .. } => &child.session,
            _ => return false,
        };
        self.forgotten.iter().any(|chat| chat.family() == sender.family())
    }

    /// With nothing that anyone wrote. Numbers are never used again, or an old button would press something new.
    pub(super) fn emptied(&self) -> Place {
        Place {
            here: self.here.clone(),
            group: self.group,
            ours: self.ours,
            roster: Roster { last_number: self.roster.last_number, ..Roster::default() },
            last_request: self.last_request,
            last_schedule: self.last_schedule,
            forwards: self.forwards.clone(),
            successor: self.successor.clone(),
            fence: self.latest().or_else(|| self.fence.clone()),
            forgotten: self.forgotten.clone(),
            forgotten_until: self.forgotten_until,
            ..Place::default()
        }
    }
}

impl Step<'_, Place> {
    /// At the request of a session that has erased itself.
    pub(crate) fn forget(&mut self, session: &SessionId) {
        // Each time costs a group its recent talk.
        if !self.forgotten.contains(session) || self.sessions().any(|known| known == session) {
            self.drop_family(session);
        }
        self.tell_session(session, SessionInput::Forgotten);
    }

    pub(super) fn drop_family(&mut self, session: &SessionId) {
        let mut kept = Place::clone(self);
        kept.remove_family(session);
        kept.schedules.iter_mut().for_each(|schedule| schedule.last_result = None);
        kept.overheard = Overheard::default();
        kept.unseen.clear();
        kept.fence = self.latest().or(kept.fence);
        let family = self.sessions().filter(|known| known.family() == session.family());
        self.keep_only(kept, family.chain([session]).cloned().collect());
    }

    pub(crate) fn forget_everything(&mut self, asked_at: Time) {
        if !self.has_forgotten_all_before(asked_at) {
            let kept = Place { forgotten_until: Some(asked_at), ..self.emptied() };
            self.keep_only(kept, self.sessions().cloned().collect());
        }
    }

    /// The erasures go by envelope from here, so that none overtakes the opening of its session.
    fn keep_only(&mut self, mut kept: Place, mut dropped: Vec<SessionId>) {
        dropped.sort();
        dropped.dedup();
        kept.forgotten.drain(..kept.forgotten.len().saturating_sub(EARLIER_FORGOTTEN));
        kept.forgotten.extend(dropped.iter().filter(|session| !session.is_child()).cloned());
        // A receipt can quote what was said.
        self.programs.receipts.clone().iter().for_each(|(id, _)| self.delete_record(id.key()));
        kept.programs.receipts.clear();
        self.erase();
        self.emit(PlaceEvent::Kept(kept));
        self.tell_access(AccessInput::Forget(self.here.channel()));
        dropped.iter().for_each(|session| self.tell_session(session, SessionInput::Erase));
    }
}
