//! When a usage limit ends. The protocol has no field for that, so it is read from the agent's words.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::tz::TimeZone;
use regex_lite::Regex;

use crate::base::time::Time;

const DAY: u64 = 86_400;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static EPOCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)limit reached\|(\d{10})\b"));
static SPAN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:again|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?)+)"));
static PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(\d{1,5})(?:\.\d+)? ?(d|h|ms|m|s)"));
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(?:again at|resets?)\b.{0,24}?\b(\d{1,2})(?::(\d\d))? ?([ap])m\b(?: \(([\w/+-]+)\))?")
});

/// Of a date only the time of day counts: the agent then names the rest again.
pub(super) fn limit_end(words: &str, now: Time, usual_zone: &TimeZone) -> Option<Time> {
    if let Some(found) = EPOCH.captures(words) {
        return Time::of_seconds(found[1].parse().ok()?).filter(|end| *end > now);
    }
    let seconds = span(words).or_else(|| until_clock(words, now, usual_zone))?;
    Some(now + Duration::from_secs(seconds))
}

fn span(words: &str) -> Option<u64> {
    let found = SPAN.captures(words)?;
    let parts = PART.captures_iter(&found[1]).filter_map(|part| {
        let units = [("d", DAY), ("h", 3_600), ("m", 60), ("s", 1)];
        let (_, unit) = units.into_iter().find(|(name, _)| part[2].eq_ignore_ascii_case(name))?;
        Some(part[1].parse::<u64>().ok()? * unit)
    });
    parts.reduce(|sum, part| sum + part)
}

fn until_clock(words: &str, now: Time, usual_zone: &TimeZone) -> Option<u64> {
    let found = CLOCK.captures(words)?;
    let hour = found[1].parse::<u64>().ok()? % 12 + if found[3].eq_ignore_ascii_case("p") { 12 } else { 0 };
    let minute = found.get(2).map_or(Ok(0), |minute| minute.as_str().parse::<u64>()).ok()?;
    let zone = found.get(4).and_then(|name| TimeZone::get(name.as_str()).ok());
    let local = now.in_zone(zone.as_ref().unwrap_or(usual_zone));
    let today = u64::try_from(i64::from(local.hour()) * 3_600 + i64::from(local.minute()) * 60).ok()?;
    Some((DAY + hour * 3_600 + minute * 60 - today) % DAY)
}

#[test]
fn the_end_of_a_limit_is_read_as_agents_word_it() {
    let noon = Time::of_day(20_000) + Duration::from_secs(12 * 3_600);
    for (words, minutes) in [
        ("Claude AI usage limit reached|1728046800", Some(60)),
        ("You've hit your limit · resets 3pm (Asia/Tokyo)", Some(18 * 60)),
        ("You've hit your usage limit. Try again at 3:45 PM.", Some(225)),
        ("You've hit your usage limit. Try again at Jan 5th, 2027 12:10 AM.", Some(730)),
        ("Upgrade, or try again in 1 day 2 hours 5 minutes.", Some(26 * 60 + 5)),
        ("Your quota will reset after 2h30m0s.", Some(150)),
        ("Usage limit reached", None),
        ("connection reset by peer", None),
    ] {
        let end = limit_end(words, noon, &TimeZone::UTC);
        assert_eq!(end.map(|end| end.since(noon).as_secs() / 60), minutes, "{words}");
    }
}
