//! A child's side of a change of owner. In a group, one whose owner is shut out stands still until it has another.

use std::time::Duration;

use crate::base::text;
use crate::base::time::Time;
use crate::state::session::events::SessionEvent;
use crate::state::session::tracking::TaskChange;
use crate::state::session::{CallState, Session, Waiting};
use crate::step::actor::Step;
use crate::step::rights::AccessLevel;
use crate::types::person::Requester;
use crate::types::task::Ending;
use crate::types::task_record::Offer;

/// How often it looks whether its owner has been let in again.
const LOOK_AGAIN: Duration = Duration::from_secs(60);
/// Its place ends an offer, unless that has been erased there.
const GRACE: Duration = Duration::from_secs(3600);

pub(super) const OWNER_GONE: &str = "The person who asked is no longer let in.";

impl Session {
    pub(crate) fn next_look_at_owner(&self, now: Time) -> Option<Time> {
        let tracking = self.tracking()?;
        let lapse = tracking.offer.as_ref().map(|offer| offer.expires + GRACE);
        tracking.ownerless.map(|_| now + LOOK_AGAIN).into_iter().chain(lapse).min()
    }
}

impl Step<'_, Session> {
    pub(crate) fn offered(&mut self, offer: Option<Offer>) {
        self.emit(SessionEvent::Task(TaskChange::Offered(offer)));
    }

    pub(crate) fn taken_by(&mut self, by: Requester) {
        let name = text::line(&by.person.name, 60);
        if self.owner().is_none_or(|owner| owner.user() == by.user()) {
            return;
        }
        self.emit(SessionEvent::Taken { by, at: self.cx.now });
        self.log(format!("taken by {name}"));
        if self.turn.is_some() {
            self.queue(Waiting { text: format!("[You now work for {name}.]"), ..Waiting::default() });
        }
        if let Some(call) = self.call_in(|state| matches!(state, CallState::Asking { .. })) {
            self.remind_of_question(&call);
        }
    }

    pub(crate) fn check_owner(&mut self) {
        let now = self.cx.now;
        let Some(tracking) = self.tracking() else { return };
        let ownerless = tracking.ownerless;
        let lapses = tracking.offer.as_ref().map(|offer| offer.expires + GRACE);
        if lapses.is_some_and(|at| at <= now) {
            self.offered(None);
        }
        let is_shut_out = self.group
            && self.is_unfinished_child()
            && self.owner().is_some_and(|owner| self.cx.access_level(owner) == AccessLevel::Stranger);
        match (ownerless, is_shut_out) {
            (None, true) => self.stand_still(),
            (Some(_), false) => self.emit(SessionEvent::Task(TaskChange::Ownerless(None))),
            (Some(since), true) if lapses.is_none() && since + Offer::LIFETIME + GRACE <= now => {
                self.halt(Ending::Stopped, OWNER_GONE.into())
            }
            _ => {}
        }
    }

    /// It still waits for its own children, which stand still too.
    fn stand_still(&mut self) {
        self.emit(SessionEvent::Task(TaskChange::Ownerless(Some(self.cx.now))));
        // The request for its check stands.
        if self.held_answer().is_none() {
            self.emit(SessionEvent::Task(TaskChange::Asked(None)));
        }
        self.log("waiting for a new owner".into());
        self.cancel_request();
        self.abandon_calls_in(|state| !matches!(state, CallState::Pending(_)), "Your task was paused.");
    }
}
