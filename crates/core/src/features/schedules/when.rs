//! Finds when a schedule runs next. A time of day stays that through changes of daylight time.

use jiff::ToSpan;
use jiff::civil::{self, Date};
use jiff::tz::TimeZone;

use super::phrases::WEEKDAYS;
use crate::base::time::{self, Time};
use crate::types::schedule::{Day, Schedule, When};

impl When {
    pub(super) fn next_after(&self, now: Time, zone: &TimeZone) -> Option<Time> {
        let today = now.in_zone(zone).date();
        let first = |hour, minute, fits: &dyn Fn(Date) -> bool| {
            let days = today.series(1.day()).take(8).filter(|day| fits(*day));
            days.filter_map(|day| instant(day, hour, minute, zone)).find(|time| *time > now)
        };
        let weekday = |day: Date| day.weekday().to_monday_zero_offset();
        match *self {
            When::In(span) | When::Every(span) => Some(now + span),
            When::At { date: Some(ref date), hour, minute } => {
                instant(date.parse().ok()?, hour, minute, zone).filter(|time| *time > now)
            }
            When::At { date: None, hour, minute } | When::Daily { hour, minute, .. } => first(hour, minute, &|_| true),
            When::Soon { ref day, hour, minute } => first(hour, minute, &|date| match day {
                Day::Today => date == today,
                Day::Tomorrow => date > today,
                Day::Weekday(wanted) => weekday(date) == *wanted,
            }),
            When::Weekly { ref weekdays, hour, minute } => {
                first(hour, minute, &|date| weekdays.contains(&weekday(date)))
            }
            When::Cron(ref pattern) => {
                let cron = pattern.parse::<croner::Cron>().ok().filter(ever_comes)?;
                Some(cron.find_next_occurrence(&now.in_zone(zone), false).ok()?.timestamp().into())
            }
        }
    }

    /// With "tomorrow" and the like as the date that they meant.
    pub(super) fn pinned_to(self, next: Time, zone: &TimeZone) -> When {
        match self {
            When::At { hour, minute, .. } | When::Soon { hour, minute, .. } => {
                When::At { date: Some(next.in_zone(zone).date().to_string()), hour, minute }
            }
            other => other,
        }
    }

    pub(super) fn repeats(&self) -> Option<String> {
        match self {
            When::Every(interval) => Some(format!("every {}", time::spoken(*interval))),
            When::Daily { days: 1, .. } => Some("every day".into()),
            When::Daily { days, .. } => Some(format!("every {days} days")),
            When::Weekly { weekdays, .. } => {
                let days = (0..).zip(WEEKDAYS).filter(|(number, _)| weekdays.contains(number));
                Some(format!("every {}", Vec::from_iter(days.map(|(_, name)| &name[..3])).join(",")))
            }
            When::Cron(pattern) => Some(format!("cron {pattern}")),
            When::In(_) | When::At { .. } | When::Soon { .. } => None,
        }
    }
}

impl Schedule {
    /// The run that follows the one that is due. It is counted from when that was due, so that it does not drift.
    pub(super) fn run_after(&self, now: Time, zone: &TimeZone) -> Option<Time> {
        match self.when {
            When::Every(interval) if self.next + interval > now => Some(self.next + interval),
            When::Daily { days, hour, minute } => {
                let days = self.next.in_zone(zone).date().series(i32::from(days).days());
                days.filter_map(|day| instant(day, hour, minute, zone)).find(|time| *time > now)
            }
            _ => self.when.repeats().and_then(|_| self.when.next_after(now, zone)),
        }
    }

    /// Its next run by the clock of another zone. `None`: it stays as it is.
    pub(super) fn moved_to(&self, zone: &TimeZone, now: Time) -> Option<Time> {
        let old_zone = TimeZone::get(self.zone.as_deref()?).ok().filter(|_| self.next > now)?;
        match self.when {
            When::In(_) | When::Every(_) => None,
            When::Daily { days: 2.., hour, minute } => instant(self.next.in_zone(&old_zone).date(), hour, minute, zone),
            _ => self.when.next_after(now, zone),
        }
    }
}

/// A time that the clocks skip comes that much later, and one that they show twice is the first.
fn instant(day: Date, hour: i8, minute: i8, zone: &TimeZone) -> Option<Time> {
    zone.to_timestamp(day.at(hour, minute, 0, 0)).ok().map(Time::from)
}

/// The library would look for thousands of years. Any date falls on each weekday within 28.
fn ever_comes(cron: &croner::Cron) -> bool {
    use croner::Weekday::{Friday, Monday, Saturday, Sunday, Thursday, Tuesday, Wednesday};
    let days = civil::date(2024, 1, 1).series(1.day()).take(28 * 366);
    let weekdays = [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday].into_iter().cycle();
    days.zip(weekdays).any(|(day, weekday)| {
        let month = day.month().unsigned_abs().into();
        let in_month = cron.pattern.month_match(month).unwrap_or(false);
        in_month
            && cron
                .pattern
                .day_match(day.year().into(), month, day.day().unsigned_abs().into(), weekday)
                .unwrap_or(false)
    })
}
