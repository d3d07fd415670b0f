//! Delegations that start by themselves. However many runs were missed during downtime, one happens.

mod when;

use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::json;

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::step::command::{Command, Invocation};
use crate::step::rights::AccessLevel;
use crate::step::sending::Response;
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::place::SessionUpdate;
use crate::types::inputs::session::Directive;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;
use crate::types::reply_to::{Answer, ReplyTo};
use crate::types::schedule::{Schedule, ScheduleAction, When};
use crate::types::tool::ToolSpec;

const MAX_SCHEDULES: usize = 20;

impl Command for ScheduleAction {
    const NAME: &str = "schedule";
    const SUMMARY: &str = "Delegate later or on a schedule";
    const FORMS: &[(&str, &str)] = &[
        ("in 2h GOAL", "once, after a while"),
        ("at [2027-01-31] 09:00 GOAL", "once, at a time"),
        ("every 30m GOAL", "at an interval"),
        ("cron \"0 9 * * MON\" GOAL", "by a cron pattern"),
        ("zone Europe/Paris", "set your time zone"),
        ("remove N", "cancel one"),
    ];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(if words.is_empty() || words.keyword("list") {
            ScheduleAction::List
        } else if words.keyword("remove") {
            ScheduleAction::Remove(words.number()?)
        } else if words.keyword("zone") {
            ScheduleAction::Zone(words.required("Which time zone?")?)
        } else {
            let when = When::read(words)?;
            let goal = words.required("What should the child do?")?;
            ScheduleAction::Add { when, provenance: Provenance::of_person(&goal), goal }
        })
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        let asker = invocation.asker();
        place.schedule(self, vec![invocation.by], &asker);
        Ok(Response::Deferred)
    }
}

pub(crate) struct ScheduleTool;

#[derive(Deserialize)]
struct Arguments {
    when: Option<String>,
    goal: Option<String>,
    remove: Option<u32>,
}

impl Tool for ScheduleTool {
    fn spec(&self) -> ToolSpec {
        let description = "Delegate `goal` later. `when`: `in 2h`, `at 09:00`, `at 2027-01-31 09:00`, `every 1d` or \
            `cron \"0 9 * * MON\"`. No arguments lists schedules.";
        let properties = json!({"when": {"type": "string"}, "goal": {"type": "string"}, "remove": {"type": "integer"}});
        ToolSpec::new("schedule", description, properties, &[])
    }

    fn is_offered(&self, session: &Session, cx: &Context<'_>) -> bool {
        session.child.is_none() && !cx.is_one_shot(&session.home)
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let action = match tool_use.call.arguments()? {
            Arguments { remove: Some(number), .. } => ScheduleAction::Remove(number),
            Arguments { when: Some(when), goal: Some(goal), .. } => {
                let provenance = session.provenance.of_writing(&goal);
                ScheduleAction::Add { when: When::read(&mut Scanner::new(&when))?, goal, provenance }
            }
            Arguments { when: None, goal: None, .. } => ScheduleAction::List,
            _ => return Err("A schedule needs both `when` and `goal`.".into()),
        };
        let asker = tool_use.asker(session);
        session.update_home(SessionUpdate::Schedule { action, people: session.people().to_vec(), asker });
        Ok(CallState::Pending(String::new()))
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

    pub(crate) fn schedule(&mut self, action: ScheduleAction, people: Vec<Requester>, asker: &ReplyTo) {
        // What starts by itself has one owner, so of several people it is the one with the fewest rights.
        let Some(owner) = people.into_iter().min_by_key(|who| self.cx.access_level(who)) else { return };
        let answer = match action {
            ScheduleAction::List if self.schedules.is_empty() => {
                Ok("Nothing is scheduled here. `/help schedule` shows how.".into())
            }
            ScheduleAction::List => {
                Ok(self.schedules.iter().map(|schedule| format!("- {}\n", self.describe(schedule))).collect())
            }
            ScheduleAction::Add { when, goal, provenance } => self.add_schedule(when, goal, provenance, owner),
            ScheduleAction::Remove(number) => self.remove_schedule(number, &owner),
            ScheduleAction::Zone(name) => self.set_zone(&name, &owner),
        };
        self.answer(asker, answer);
    }

    fn add_schedule(&mut self, when: When, goal: String, provenance: Provenance, owner: Requester) -> Answer {
        if self.schedules.len() >= MAX_SCHEDULES {
            return Err(format!("The limit is {MAX_SCHEDULES} schedules in one place."));
        }
        let next =
            when.next_after(self.cx.now, &self.zone_of(&owner)).ok_or("That time has passed, or never comes.")?;
        let schedule = Schedule { number: self.last_schedule + 1, goal, when, owner, next, provenance };
        let confirmation = format!("🕓 Scheduled {}", self.describe(&schedule));
        self.emit(PlaceEvent::Scheduled(schedule));
        Ok(confirmation)
    }

    fn remove_schedule(&mut self, number: u32, by: &Requester) -> Answer {
        let schedule = self.schedules.iter().find(|schedule| schedule.number == number);
        let schedule = schedule.ok_or_else(|| format!("There is no schedule {number}. `/schedule` lists them."))?;
        if !self.cx.may_direct(by, schedule.owner.user()) {
            return Err("Only the person who made it, or an admin, can remove a schedule.".into());
        }
        self.emit(PlaceEvent::Unscheduled(number));
        Ok(format!("Removed schedule {number}."))
    }

    fn set_zone(&mut self, name: &str, who: &Requester) -> Answer {
        let unknown = |_| format!("There is no time zone “{}”. Write one like `Europe/Paris`.", text::inline(name, 60));
        let now = self.cx.now.stamp(&TimeZone::get(name).map_err(unknown)?);
        self.tell_access(AccessInput::SetZone { user: who.user().clone(), zone: name.into() });
        Ok(format!("Your time is now {now}."))
    }

    pub(crate) fn run_schedules(&mut self) {
        let now = self.cx.now;
        while let Some(schedule) = self.schedules.iter().find(|schedule| schedule.next <= now).cloned() {
            let let_in = self.cx.access_level(&schedule.owner) != AccessLevel::Stranger;
            let next = match &schedule.when {
                // Counted from when it was due, so that it does not drift.
                When::Every(interval) if schedule.next + *interval > now => Some(schedule.next + *interval),
                when => when.repeats().and_then(|_| when.next_after(now, &self.zone_of(&schedule.owner))),
            };
            self.emit(match next.filter(|next| let_in && *next > now) {
                Some(next) => PlaceEvent::Scheduled(Schedule { next, ..schedule.clone() }),
                None => PlaceEvent::Unscheduled(schedule.number),
            });
            if let_in {
                let Schedule { goal, provenance, owner, .. } = schedule;
                self.direct(
                    owner,
                    Directive::Delegate { goal, route: None, quote: None, with_recent_turns: false, provenance },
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
