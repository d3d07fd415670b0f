//! Time as a value. The core is told what time it is, and never asks.

use std::ops::Add;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Time(pub u64);

impl Time {
    /// From seconds since the epoch.
    pub fn of_seconds(seconds: i64) -> Option<Time> {
        u64::try_from(seconds).ok()?.checked_mul(1000).map(Time)
    }

    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    pub fn in_zone(self, zone: &jiff::tz::TimeZone) -> jiff::ZonedDateTime {
        let instant = i64::try_from(self.0).ok().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
        instant.unwrap_or(jiff::Timestamp::MAX).to_zoned_datetime(zone.clone())
    }

    /// `2026-12-25 14:03 UTC`.
    pub fn stamp(self, zone: &jiff::tz::TimeZone) -> String {
        self.in_zone(zone).strftime("%F %R %Z").to_string()
    }

    /// The start of a [`Time::day`].
    pub fn of_day(day: u64) -> Time {
        Time(day.saturating_mul(86_400_000))
    }

    /// Days since the epoch, in UTC.
    pub fn day(self) -> u64 {
        self.0 / 86_400_000
    }
}

impl From<jiff::Timestamp> for Time {
    fn from(instant: jiff::Timestamp) -> Self {
        Time(u64::try_from(instant.as_millisecond()).unwrap_or_default())
    }
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, span: Duration) -> Time {
        Time(self.0.saturating_add(u64::try_from(span.as_millis()).unwrap_or(u64::MAX)))
    }
}

/// `41 s`, `3 min`, `2 h 5 min`.
pub fn spoken(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds if seconds % 3600 < 60 => format!("{} h", seconds / 3600),
        seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}
