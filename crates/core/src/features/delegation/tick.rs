//! While children run, their place wakes now and then: to move their cards' clocks, and to check their owners' rights.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::base::time::Time;
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::roster::{Child, Roster, RosterChange};
use crate::types::task_record::Wait;

const TICK: Duration = Duration::from_secs(15);
/// While all of them wait for a person, which may take all night. It is a multiple of [`TICK`].
const SLOW_TICK: Duration = Duration::from_secs(600);
/// A commit that comes this soon after a tick is taken for the tick's.
const LATENESS: Duration = Duration::from_secs(1);

impl Roster {
    /// Ticks count from the oldest child, so chats do not all wake at once.
    fn since_tick(&self, now: Time, period: Duration) -> Option<Duration> {
        let age = now.since(self.unfinished().map(|child| child.since).min()?);
        Some(Duration::from_millis((age.as_millis() % period.as_millis()) as u64))
    }

    pub(crate) fn next_tick(&self, now: Time) -> Option<Time> {
        // A parent only waits for its children.
        let parents = BTreeSet::from_iter(self.unfinished().map(|child| &child.parent));
        let period = |child: &Child| match child.waits {
            None => Some(TICK),
            Some(Wait::Event { .. }) => None,
            Some(_) => Some(SLOW_TICK),
        };
        let period = self.unfinished().filter(|child| !parents.contains(&child.session)).filter_map(period).min()?;
        Some(now + (period - self.since_tick(now, period)?))
    }
}

impl Step<'_, Place> {
    /// All on a tick, and between ticks those whose children have news.
    pub(crate) fn refresh_cards(&mut self) {
        let roster = &self.roster;
        let is_tick = roster.since_tick(self.cx.now, TICK).is_some_and(|since| since < LATENESS)
            && roster.unfinished().any(|child| self.cx.now.since(child.since) >= TICK);
        let changed = self.emitted().iter().flat_map(|event| match event {
            PlaceEvent::Roster(RosterChange::Added { children, .. }) => children.first().map(|child| &child.session),
            PlaceEvent::Roster(
                RosterChange::State { session, .. }
                | RosterChange::Progressed { session, .. }
                | RosterChange::Paused(session)
                | RosterChange::Waits(session, _),
            ) => Some(session),
            _ => None,
        });
        let tops = changed.filter_map(|session| roster.by_number(&roster.by_session(session)?.number.top()));
        let changed = BTreeSet::from_iter(tops.map(|top| &top.batch));
        let open = roster.unfinished().map(|child| &child.batch).filter(|batch| is_tick || changed.contains(batch));
        for batch in BTreeSet::from_iter(open.cloned()) {
            self.refresh_card(&batch);
        }
    }
}
