//! Reads when a schedule is to run, and finds its next time.

use std::time::Duration;

use jiff::civil;
use jiff::tz::TimeZone;

use crate::base::scanner::Scanner;
use crate::base::time::{self, Time};
use crate::types::schedule::When;

const SHORTEST_INTERVAL: Duration = Duration::from_secs(60);

impl When {
    pub(super) fn read(words: &mut Scanner<'_>) -> Result<When, String> {
        let span = |words: &mut Scanner<'_>| {
            let first = words.next().unwrap_or_default();
            let typed = if first.bytes().all(|byte| byte.is_ascii_digit()) {
                format!("{first}{}", words.next().unwrap_or_default())
            } else {
                first.into()
            };
            let span = typed.to_lowercase().parse::<jiff::Span>().ok();
            let span = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
            span.and_then(|span| Duration::try_from(span).ok())
                .ok_or("Write a length of time such as `30m`, `2h` or `1d`.")
        };
        if words.keyword("in") {
            Ok(When::In(span(words)?))
        } else if words.keyword("every") {
            let interval = Some(span(words)?).filter(|interval| *interval >= SHORTEST_INTERVAL);
            Ok(When::Every(interval.ok_or("The shortest interval is a minute.")?))
        } else if words.keyword("at") {
            let date = words.take(|word| word.parse::<civil::Date>().ok()).map(|date| date.to_string());
            let clock = words.take(|word| {
                word.split_once(':').and_then(|(hour, minute)| Some((hour.parse().ok()?, minute.parse().ok()?)))
            });
            let (hour, minute) = clock
                .filter(|clock| matches!(clock, (0..24, 0..60)))
                .ok_or("Write a time such as `09:00` or `17:30`.")?;
            Ok(When::At { date, hour, minute })
        } else if words.keyword("cron") {
            let pattern = words
                .next()
                .filter(|pattern| pattern.split_whitespace().count() == 5 && pattern.parse::<croner::Cron>().is_ok());
            Ok(When::Cron(pattern.ok_or("Write five cron fields in quotes, such as `\"0 9 * * MON\"`.")?.into()))
        } else {
            Err("Say when, with `in`, `at`, `every` or `cron`.".into())
        }
    }

    pub(super) fn next_after(&self, now: Time, zone: &TimeZone) -> Option<Time> {
        let local = now.in_zone(zone);
        match self {
            When::In(span) | When::Every(span) => Some(now + *span),
            When::At { date, hour, minute } => {
                let days = match date {
                    Some(date) => vec![date.parse().ok()?],
                    None => vec![local.date(), local.date().tomorrow().ok()?],
                };
                let times = days
                    .into_iter()
                    .filter_map(|day: civil::Date| zone.to_timestamp(day.at(*hour, *minute, 0, 0)).ok());
                times.map(Time::from).find(|time| *time > now)
            }
            When::Cron(pattern) => {
                let next = pattern
                    .parse::<croner::Cron>()
                    .ok()
                    .filter(ever_comes)?
                    .find_next_occurrence(&local, false)
                    .ok()?;
                Some(next.timestamp().into())
            }
        }
    }

    pub(super) fn repeats(&self) -> Option<String> {
        match self {
            When::Every(interval) => Some(format!("every {}", time::spoken(*interval))),
            When::Cron(pattern) => Some(format!("cron {pattern}")),
            When::In(_) | When::At { .. } => None,
        }
    }
}

/// The library would look for thousands of years. Any date falls on each weekday within 28.
fn ever_comes(cron: &croner::Cron) -> bool {
    use croner::Weekday::{Friday, Monday, Saturday, Sunday, Thursday, Tuesday, Wednesday};
    let days = civil::date(2024, 1, 1).series(jiff::Span::new().days(1)).take(28 * 366);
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
