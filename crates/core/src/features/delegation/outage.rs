//! A child whose model and fallbacks are away waits for them, on a stored timer and off its time budget.

use std::time::Duration;

use crate::base::ids::SessionId;
use crate::base::{text, time};
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::events::SessionEvent;
use crate::state::session::{Outage, Session};
use crate::step::actor::Step;
use crate::types::inputs::place::SessionUpdate;
use crate::types::model::{Failure, ModelError};
use crate::types::post::Post;
use crate::types::roster::RosterChange;
use crate::types::task::Ending;

/// Between two tries: this, and up to as much again, so that children do not all come back at once.
const PAUSE: Duration = Duration::from_secs(10);
/// Whoever can mend a key or an account may be asleep.
const FOR_A_PERSON: Duration = Duration::from_secs(86_400);

impl Step<'_, Session> {
    pub(crate) fn wait_or_fail(&mut self, error: &ModelError) {
        // A child's failure reaches its parent's model, which is shown routes and never models.
        let cause = text::line(error.cause.trim_end_matches('.'), 400);
        let passes = error.passes() || self.own_failure.as_ref().is_some_and(|own| own.passes);
        if !passes || self.cx.is_one_shot(&self.home) {
            let worker =
                if self.agent.is_outside(self.cx.settings) { "agent did not finish" } else { "model did not answer" };
            return self.halt(Ending::Failed, format!("Its {worker}: {cause}."));
        }
        let needs_person = error.kind == Failure::Account;
        let patience = self.cx.settings.limits.outage.max(if needs_person { FOR_A_PERSON } else { Duration::ZERO });
        let since = self.outage().map_or(self.cx.now, |outage| outage.since);
        if since + patience <= self.cx.now {
            let why = format!("Its model did not answer for {}: {cause}.", time::spoken(patience));
            return self.halt(Ending::Failed, why);
        }
        if self.outage().is_none() {
            self.log(format!("waiting for its model: {cause}"));
            let until = if needs_person { "once that is mended" } else { "when it is back" };
            let notice = format!(
                "⏸ A model does not answer: {}. Children wait for up to {}, and go on by themselves {until}.",
                text::inline(&cause, 400),
                time::spoken(patience)
            );
            self.update_home(SessionUpdate::Paused(notice));
        }
        self.leave_fallback();
        let jitter = PAUSE * u32::from_str_radix(&self.random(1), 36).unwrap_or_default() / 36;
        self.emit(SessionEvent::Awaiting(Outage { since, next_try: self.cx.now + PAUSE + jitter }));
    }
}

impl Step<'_, Place> {
    /// Of all children that wait at the same time, only the first is announced.
    pub(crate) fn child_paused(&mut self, session: &SessionId, notice: String) {
        let Some(child) = self.roster.by_session(session).filter(|child| child.is_unfinished()) else { return };
        let thread = self.roster.batch(&child.batch).and_then(|batch| batch.thread.clone());
        if !self.roster.unfinished().any(|child| child.paused) {
            self.post(&thread.unwrap_or_else(|| self.here.clone()), Post::notice(notice));
        }
        self.emit(PlaceEvent::Roster(RosterChange::Paused(session.clone())));
        self.mirror(session);
    }
}
