//! Delegations that start by themselves. However many runs were missed during downtime, one happens.

use std::time::Duration;

use jiff::civil;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::state::{Event, Place};
use crate::actor::Step;
use crate::command::scanner::Scanner;
use crate::effect::{Answer, ReplyTo};
use crate::post::Post;
use crate::rights::{AccessLevel, Requester};
use crate::session::Directive;
use crate::time::Time;
use crate::{access, text};

const MAX_SCHEDULES: usize = 20;
const SHORTEST_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleAction {
    List,
    Add { when: When, goal: String },
    Remove(u32),
    Zone(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    In(Duration),
    /// With no date, the next time that the clock shows it.
    At {
        date: Option<String>,
        hour: i8,
        minute: i8,
    },
    Every(Duration),
    Cron(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Schedule {
    pub(super) number: u32,
    pub(super) goal: String,
    pub(super) when: When,
    pub(super) owner: Requester,
    pub(super) next: Time,
}

impl When {
    pub(crate) fn read(words: &mut Scanner<'_>) -> Result<When, String> {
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

    fn next_after(&self, now: Time, zone: &TimeZone) -> Option<Time> {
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
                let next = pattern.parse::<croner::Cron>().ok()?.find_next_occurrence(&local, false).ok()?;
                Some(next.timestamp().into())
            }
        }
    }

    fn repeats(&self) -> Option<String> {
        match self {
            When::Every(interval) => Some(format!("every {}", crate::time::spoken(*interval))),
            When::Cron(pattern) => Some(format!("cron {pattern}")),
            When::In(_) | When::At { .. } => None,
        }
    }
}

impl Step<'_, Place> {
    fn zone_of(&self, who: &Requester) -> TimeZone {
        let own = self.cx.access.zone(who.user()).and_then(|name| TimeZone::get(name).ok());
        own.unwrap_or_else(|| self.cx.settings.time_zone.clone())
    }

    fn describe(&self, schedule: &Schedule) -> String {
        let repeats =
            schedule.when.repeats().map(|repeats| format!(", {}", text::inline(&repeats, 80))).unwrap_or_default();
        let next = schedule.next.stamp(&self.zone_of(&schedule.owner));
        format!("**{}** {} · next {next}{repeats}", schedule.number, text::inline(&schedule.goal, 70))
    }

    pub(super) fn schedule(&mut self, action: ScheduleAction, people: Vec<Requester>, asker: &ReplyTo) {
        // What starts by itself has one owner, so of several people it is the one with the fewest rights.
        let Some(owner) = people.into_iter().min_by_key(|who| self.cx.access_level(who)) else { return };
        let answer = match action {
            ScheduleAction::List if self.schedules.is_empty() => {
                Ok("Nothing is scheduled here. `/help schedule` shows how.".into())
            }
            ScheduleAction::List => {
                Ok(self.schedules.iter().map(|schedule| format!("- {}\n", self.describe(schedule))).collect())
            }
            ScheduleAction::Add { when, goal } => self.add_schedule(when, goal, owner),
            ScheduleAction::Remove(number) => self.remove_schedule(number, &owner),
            ScheduleAction::Zone(name) => self.set_zone(&name, &owner),
        };
        self.answer(asker, answer);
    }

    fn add_schedule(&mut self, when: When, goal: String, owner: Requester) -> Answer {
        if self.schedules.len() >= MAX_SCHEDULES {
            return Err(format!("The limit is {MAX_SCHEDULES} schedules in one place."));
        }
        let next =
            when.next_after(self.cx.now, &self.zone_of(&owner)).ok_or("That time has passed, or never comes.")?;
        let schedule = Schedule { number: self.last_schedule + 1, goal, when, owner, next };
        let confirmation = format!("🕓 Scheduled {}", self.describe(&schedule));
        self.emit(Event::Scheduled(schedule));
        Ok(confirmation)
    }

    fn remove_schedule(&mut self, number: u32, by: &Requester) -> Answer {
        let schedule = self.schedules.iter().find(|schedule| schedule.number == number);
        let schedule = schedule.ok_or_else(|| format!("There is no schedule {number}. `/schedule` lists them."))?;
        if !self.cx.may_direct(by, schedule.owner.user()) {
            return Err("Only the person who made it, or an admin, can remove a schedule.".into());
        }
        self.emit(Event::Unscheduled(number));
        Ok(format!("Removed schedule {number}."))
    }

    fn set_zone(&mut self, name: &str, who: &Requester) -> Answer {
        let unknown = |_| format!("There is no time zone “{}”. Write one like `Europe/Paris`.", text::inline(name, 60));
        let now = self.cx.now.stamp(&TimeZone::get(name).map_err(unknown)?);
        self.tell_access(access::Input::SetZone { user: who.user().clone(), zone: name.into() });
        Ok(format!("Your time is now {now}."))
    }

    pub(super) fn run_schedules(&mut self) {
        let now = self.cx.now;
        while let Some(schedule) = self.schedules.iter().find(|schedule| schedule.next <= now).cloned() {
            let let_in = self.cx.access_level(&schedule.owner) != AccessLevel::Stranger;
            let next = match &schedule.when {
                // Counted from when it was due, so that it does not drift.
                When::Every(interval) if schedule.next + *interval > now => Some(schedule.next + *interval),
                when => when.repeats().and_then(|_| when.next_after(now, &self.zone_of(&schedule.owner))),
            };
            self.emit(match next.filter(|next| let_in && *next > now) {
                Some(next) => Event::Scheduled(Schedule { next, ..schedule.clone() }),
                None => Event::Unscheduled(schedule.number),
            });
            if let_in {
                self.direct(
                    schedule.owner,
                    Directive::Delegate { goal: schedule.goal, route: None, quote: None, with_recent_turns: false },
                );
            } else {
                self.send(Post::notice(format!(
                    "Schedule {} has been removed: its owner is no longer let in.",
                    schedule.number
                )));
            }
        }
    }
}
