//! Delegations and reminders that start by themselves. However many runs were missed during downtime, one happens.

mod phrases;
mod running;
mod when;
mod zones;

use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::json;

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::place::SessionUpdate;
use crate::types::person::Requester;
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
        ("[DAY] at 9am GOAL", "once. `DAY` is `tomorrow`, `friday` or `2027-01-31`"),
        ("every 30m GOAL", "at an interval"),
        ("every DAYS at 8:30 GOAL", "`DAYS` is `day`, `2d`, `weekday` or `mon,thu`"),
        ("cron \"0 9 * * MON\" GOAL", "by a cron pattern"),
        ("WHEN route=NAME GOAL", "on that route"),
        ("WHEN remind me TEXT", "post that, with no model"),
        ("WHEN /agents all", "post the board, with no model"),
        ("pause N", "also `resume N`, and `run N` for now"),
        ("zone Europe/Paris", "set your time zone"),
        ("remove N", "cancel one"),
    ];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(if words.is_empty() || words.keyword("list") {
            ScheduleAction::List
        } else if words.keyword("remove") {
            ScheduleAction::Remove(words.number()?)
        } else if words.keyword("pause") {
            ScheduleAction::Pause(words.number()?)
        } else if words.keyword("resume") {
            ScheduleAction::Resume(words.number()?)
        } else if words.keyword("run") {
            ScheduleAction::Run(words.number()?)
        } else if words.keyword("zone") {
            ScheduleAction::Zone(words.required("Which time zone?")?)
        } else {
            let when = When::read(words)?;
            let route = words.option(&["route"]).map(|(_, route)| route.to_owned());
            let goal = words.required("What should the child do?")?;
            ScheduleAction::Add { when, provenance: Provenance::of_person(&goal), goal, route }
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
        let description = "Delegate `goal` later, or post it if it starts `remind me`. `when`: `in 2h`, `friday at 9am`, \
            `at 2027-01-31 09:00`, `every 30m`, `every weekday at 8` or `cron \"0 9 * * MON\"`. No arguments lists schedules.";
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
                ScheduleAction::Add { when: When::read_all(&when)?, goal, provenance, route: None }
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
    fn describe(&self, schedule: &Schedule) -> String {
        let repeats =
            schedule.when.repeats().map(|repeats| format!(", {}", text::inline(&repeats, 80))).unwrap_or_default();
        let next = if schedule.paused {
            "paused".into()
        } else {
            format!("next {}", schedule.next.stamp(&self.cx.zone_of(&schedule.owner)))
        };
        format!("**{}** {} · {next}{repeats}", schedule.number, text::inline(&schedule.goal, 70))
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
            ScheduleAction::Add { when, goal, provenance, route } => {
                self.add_schedule(when, goal, provenance, route, owner)
            }
            ScheduleAction::Remove(number) => self.own_schedule(number, &owner).map(|_| {
                self.emit(PlaceEvent::Unscheduled(number));
                format!("Removed schedule {number}.")
            }),
            ScheduleAction::Pause(number) => {
                self.own_schedule(number, &owner).map(|old| self.put_schedule("⏸", Schedule { paused: true, ..old }))
            }
            ScheduleAction::Resume(number) => self.own_schedule(number, &owner).map(|old| self.resume_schedule(old)),
            ScheduleAction::Run(number) => {
                self.own_schedule(number, &owner).and_then(|schedule| self.run_now(schedule))
            }
            ScheduleAction::Zone(name) if TimeZone::get(&name).is_ok() => {
                return self.tell_access(AccessInput::SetZone {
                    user: owner.user().clone(),
                    zone: name,
                    confirm_in: Some(asker.clone()),
                });
            }
            ScheduleAction::Zone(name) => {
                Err(format!("There is no time zone “{}”. Write one like `Europe/Paris`.", text::inline(&name, 60)))
            }
        };
        self.answer(asker, answer);
    }

    fn add_schedule(
        &mut self,
        when: When,
        goal: String,
        provenance: Provenance,
        route: Option<String>,
        owner: Requester,
    ) -> Answer {
        if self.schedules.len() >= MAX_SCHEDULES {
            return Err(format!("The limit is {MAX_SCHEDULES} schedules in one place."));
        }
        let opening = self.opening();
        let (_, agent) = opening.backend.resolve(route.as_deref(), &opening.agent, self.cx.settings)?;
        let zone = self.cx.zone_of(&owner);
        let next = when.next_after(self.cx.now, &zone).ok_or("That time has passed, or never comes.")?;
        let schedule = Schedule {
            number: self.last_schedule + 1,
            goal,
            when: when.pinned_to(next, &zone),
            owner,
            next,
            zone: zone.iana_name().map(str::to_owned),
            route,
            route_tools: agent.profile_tools,
            paused: false,
            last_result: None,
            provenance,
        };
        let confirmation = self.put_schedule("🕓 Scheduled", schedule);
        self.report_zones();
        Ok(confirmation)
    }

    fn put_schedule(&mut self, lead: &str, schedule: Schedule) -> String {
        let confirmation = format!("{lead} {}", self.describe(&schedule));
        self.emit(PlaceEvent::Scheduled(schedule));
        confirmation
    }

    /// What a repeating one missed while it was paused is not made up for.
    fn resume_schedule(&mut self, old: Schedule) -> String {
        let later = old.run_after(self.cx.now, &self.cx.zone_of(&old.owner)).filter(|_| old.next <= self.cx.now);
        self.put_schedule("🕓 Resumed", Schedule { paused: false, next: later.unwrap_or(old.next), ..old })
    }

    fn own_schedule(&self, number: u32, by: &Requester) -> Result<Schedule, String> {
        let schedule = self.schedules.iter().find(|schedule| schedule.number == number);
        let schedule = schedule.ok_or_else(|| format!("There is no schedule {number}. `/schedule` lists them."))?;
        if !self.cx.may_direct(by, schedule.owner.user()) {
            return Err("Only the person who made it, or an admin, can do that to a schedule.".into());
        }
        Ok(schedule.clone())
    }
}
