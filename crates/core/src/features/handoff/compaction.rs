//! When the window is full, a brief takes the place of older messages.

use crate::state::session::briefing::Destination;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Wakes};
use crate::step::actor::Step;
use crate::types::brief::COMPACTION;

/// The most reports that wait unread while nobody talks.
const MAX_UNREAD: usize = 50;

impl Step<'_, Session> {
    pub(crate) fn compact(&mut self) {
        self.begin_briefing(COMPACTION.into(), Destination::Window, Vec::new(), None);
    }

    /// Results pile up in a session that only collects them, as from a schedule.
    pub(crate) fn has_backlog(&self) -> bool {
        self.waiting.len() > MAX_UNREAD
            && self.waiting.iter().all(|waiting| waiting.wakes == Wakes::No)
            && !self.is_compacting()
    }

    pub(crate) fn file_backlog(&mut self, room: usize) {
        self.emit(SessionEvent::Read(self.waiting.len()));
        if self.needs_compacting(room) {
            self.compact();
        }
    }
}
