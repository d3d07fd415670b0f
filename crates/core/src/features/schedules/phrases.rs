//! Reads a time as people type it.

use std::time::Duration;

use jiff::civil;

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::types::schedule::{Day, When};

const SHORTEST_INTERVAL: Duration = Duration::from_secs(60);
const DAY_SECONDS: u64 = 86_400;
pub(super) const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NO_CLOCK: &str = "Write a time such as `9am` or `17:30`.";

impl When {
    pub(super) fn read(words: &mut Scanner<'_>) -> Result<When, String> {
        if words.keyword("in") {
            Ok(When::In(span(words)?))
        } else if words.keyword("every") {
            repeating(words)
        } else if words.keyword("cron") {
            let is_cron =
                |pattern: &&str| pattern.split_whitespace().count() == 5 && pattern.parse::<croner::Cron>().is_ok();
            let pattern = words.next().filter(is_cron);
            Ok(When::Cron(pattern.ok_or("Write five cron fields in quotes, such as `\"0 9 * * MON\"`.")?.into()))
        } else {
            once(words)
        }
    }

    pub(super) fn read_all(phrase: &str) -> Result<When, String> {
        let mut words = Scanner::new(phrase);
        let when = When::read(&mut words)?;
        if words.is_empty() {
            Ok(when)
        } else {
            Err(format!("I did not understand “{}”.", text::inline(words.rest(), 60)))
        }
    }
}

fn span(words: &mut Scanner<'_>) -> Result<Duration, String> {
    let first = words.next().unwrap_or_default().to_lowercase();
    let typed = match first.as_str() {
        "minute" | "hour" | "day" | "week" => format!("1{first}"),
        _ if first.bytes().all(|byte| byte.is_ascii_digit()) => format!("{first}{}", words.next().unwrap_or_default()),
        _ => first,
    };
    let span = typed.to_lowercase().parse::<jiff::Span>().ok();
    let span = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
    let span = span.and_then(|span| Duration::try_from(span).ok());
    span.ok_or_else(|| "Write a length of time such as `30m`, `2h` or `1d`.".into())
}

fn repeating(words: &mut Scanner<'_>) -> Result<When, String> {
    if let Some(weekdays) = words.take(weekdays) {
        let (hour, minute) = clock(words).ok_or(NO_CLOCK)?;
        return Ok(When::Weekly { weekdays, hour, minute });
    }
    let interval = Some(span(words)?).filter(|interval| *interval >= SHORTEST_INTERVAL);
    let interval = interval.ok_or("The shortest interval is a minute.")?;
    let Some((hour, minute)) = clock(words) else { return Ok(When::Every(interval)) };
    let days =
        u16::try_from(interval.as_secs() / DAY_SECONDS).ok().filter(|_| interval.as_secs().is_multiple_of(DAY_SECONDS));
    Ok(When::Daily { days: days.ok_or("A time of day goes with whole days, as in `every 2d at 8`.")?, hour, minute })
}

/// The day may stand before the time or after it.
fn once(words: &mut Scanner<'_>) -> Result<When, String> {
    let at_first = clock(words);
    let has_lead = at_first.is_none() && (words.keyword("at") || words.keyword("on"));
    let date = words.take(|word| word.parse::<civil::Date>().ok().filter(|_| word.contains('-')));
    let day = words.take(|word| match word {
        _ if date.is_some() => None,
        "today" => Some(Day::Today),
        "tomorrow" => Some(Day::Tomorrow),
        _ => weekday(word).map(Day::Weekday),
    });
    let Some((hour, minute)) = at_first.or_else(|| clock(words)) else {
        let has_begun = has_lead || date.is_some() || day.is_some();
        return Err(
            if has_begun { NO_CLOCK } else { "Say when, as in `in 2h`, `tomorrow at 9` or `every day at 8`." }.into()
        );
    };
    Ok(match day {
        Some(day) => When::Soon { day, hour, minute },
        None => When::At { date: date.map(|date| date.to_string()), hour, minute },
    })
}

/// `9am`, `9 pm`, `17:30` or `noon`, and after `at` also `8`. It takes nothing unless it finds one.
fn clock(words: &mut Scanner<'_>) -> Option<(i8, i8)> {
    let mut ahead = words.clone();
    let has_at = ahead.keyword("at");
    let typed = ahead.next()?.to_lowercase().replace("noon", "12:00").replace("midnight", "0:00");
    let digits = typed.trim_end_matches("am").trim_end_matches("pm");
    let half = Some(typed[digits.len()..].to_owned()).filter(|half| !half.is_empty());
    let half = half.or_else(|| ahead.take(|word| ["am", "pm"].contains(&word).then(|| word.to_owned())));
    let (hour, minute) = digits.split_once([':', '.']).or((has_at || half.is_some()).then_some((digits, "00")))?;
    let minute = minute.parse().ok().filter(|number| (0..60).contains(number) && minute.len() == 2)?;
    let hour = match (hour.parse().ok()?, half.as_deref()) {
        (hour @ 0..24, None) => hour,
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "pm" { 12 } else { 0 },
        _ => return None,
    };
    *words = ahead;
    Some((hour, minute))
}

fn weekday(word: &str) -> Option<i8> {
    let word = word.trim_end_matches('s');
    (0..).zip(WEEKDAYS).find(|(_, name)| word.len() >= 3 && name.starts_with(word)).map(|(number, _)| number)
}

fn weekdays(word: &str) -> Option<Vec<i8>> {
    match word.trim_end_matches('s') {
        "weekday" | "workday" => Some((0..5).collect()),
        "weekend" => Some(vec![5, 6]),
        _ => word.split(',').take(WEEKDAYS.len()).map(weekday).collect(),
    }
}
