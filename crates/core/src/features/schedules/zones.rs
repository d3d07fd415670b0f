//! Schedules follow their owners' time zones. The access list knows the zones, and tells each place that uses an old one.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::tz::TimeZone;

use crate::base::ids::UserId;
use crate::base::time::Time;
use crate::state::access::{Access, AccessEvent};
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::inputs::access::{AccessInput, ZoneUse};
use crate::types::inputs::place::PlaceInput;
use crate::types::reply_to::ReplyTo;
use crate::types::schedule::{Schedule, When};
use crate::types::settings::Settings;

/// A place may have named the old zone because its view was stale, so it is told again only once that has passed.
const AGAIN_AFTER: Duration = Duration::from_secs(2);

impl Step<'_, Place> {
    /// Returns whether any schedule has moved to another zone.
    pub(super) fn follow_zones(&mut self) -> bool {
        let is_outdated =
            |schedule: &&Schedule| schedule.zone.as_deref() != self.cx.zone_of(&schedule.owner).iana_name();
        let outdated = Vec::from_iter(self.schedules.iter().filter(is_outdated).cloned());
        for schedule in &outdated {
            let zone = self.cx.zone_of(&schedule.owner);
            let next = schedule.moved_to(&zone, self.cx.now).unwrap_or(schedule.next);
            let zone = zone.iana_name().map(str::to_owned);
            self.emit(PlaceEvent::Scheduled(Schedule { next, zone, ..schedule.clone() }));
        }
        !outdated.is_empty()
    }

    pub(crate) fn report_zones(&mut self) {
        let by_the_clock = self.schedules.iter().filter(|known| !matches!(known.when, When::In(_) | When::Every(_)));
        let used = by_the_clock.map(|Schedule { owner, zone, .. }| ZoneUse {
            place: self.here.clone(),
            user: owner.user().clone(),
            platform_zone: owner.zone.as_deref().map(str::to_owned),
            zone: zone.clone(),
        });
        BTreeSet::from_iter(used).into_iter().for_each(|used| self.tell_access(AccessInput::UsesZone(used)));
    }

    pub(crate) fn zone_changed(&mut self) {
        self.follow_zones();
        self.report_zones();
    }
}

impl Access {
    /// Each use of a zone that is no longer its person's, with when its place is to be told.
    fn outdated_zones(&self, settings: &Settings) -> impl Iterator<Item = (&ZoneUse, Time)> {
        let is_outdated = move |ZoneUse { user, platform_zone, zone, .. }: &ZoneUse| {
            zone.as_deref() != self.zone_of(user, platform_zone.as_deref(), settings).iana_name()
        };
        self.zone_uses
            .iter()
            .filter(move |(used, _)| is_outdated(used))
            .map(|(used, since)| (used, *since + AGAIN_AFTER))
    }

    pub(crate) fn next_zone_change(&self, settings: &Settings) -> Option<Time> {
        self.outdated_zones(settings).map(|(_, at)| at).min()
    }
}

impl Step<'_, Access> {
    pub(crate) fn set_zone(&mut self, user: UserId, zone: String, confirm_in: Option<ReplyTo>) {
        if let Some((asker, zone)) = confirm_in.zip(TimeZone::get(&zone).ok()) {
            self.answer(&asker, Ok(format!("Your time is now {}. Your schedules follow.", self.cx.now.stamp(&zone))));
        }
        self.emit(AccessEvent::ZoneSet { user, zone });
    }

    /// A place that still has such schedules answers with the zones that it uses then.
    pub(crate) fn tell_of_zone_changes(&mut self) {
        let due = self.outdated_zones(self.cx.settings).filter(|(_, at)| *at <= self.cx.now);
        for used in Vec::from_iter(due.map(|(used, _)| used.clone())) {
            self.tell_place(&used.place, PlaceInput::ZoneChanged);
            self.emit(AccessEvent::ZoneOutdated(used));
        }
    }
}
