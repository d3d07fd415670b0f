//! Messages wait for the edge of a step, and then enter the context in order.

use crate::base::time::Time;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Waiting};
use crate::step::actor::Step;
use crate::types::intent::UserMessage;
use crate::types::person::Requester;

impl Session {
    /// How many waiting messages can be read now. They keep their order, so one that is not ready holds up the rest.
    fn readable(&self, now: Time) -> usize {
        match self.waiting.last() {
            Some(last) if last.not_before > now => 0,
            _ => self.waiting.iter().take_while(|waiting| waiting.gathering.is_none()).count(),
        }
    }

    /// More of a message is on its way, and the model would otherwise go on without it.
    pub(crate) fn awaits_rest(&self, now: Time) -> bool {
        self.readable(now) < self.waiting.len()
    }

    /// The waiting messages that can be read now.
    pub(crate) fn ready(&self, now: Time) -> &[Waiting] {
        &self.waiting[..self.readable(now)]
    }
}

impl Step<'_, Session> {
    pub(crate) fn queue(&mut self, waiting: Waiting) {
        self.emit(SessionEvent::Queued(Waiting { at: self.cx.now, ..waiting }));
    }

    pub(crate) fn typed_by(&self, who: &Requester, message: &str) -> Option<UserMessage> {
        UserMessage::typed(message, &who.person, !self.group || self.cx.is_admin(who))
    }

    pub(crate) fn read_waiting(&mut self) {
        let count = self.readable(self.cx.now);
        if count > 0 {
            self.emit(SessionEvent::Read(count));
        }
    }
}
