//! Starts the schedules that are due.

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::base::time::Time;
use crate::features::delegation::agents_command::Agents;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::Session;
use crate::step::actor::Step;
use crate::step::command::parse_all;
use crate::step::rights::AccessLevel;
use crate::types::board::Scope;
use crate::types::inputs::session::Directive;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::Answer;
use crate::types::schedule::Schedule;
use crate::types::task::Task;

const REMINDER: &str = "remind me ";

impl Schedule {
    fn reminder(&self) -> Option<&str> {
        let (start, text) = self.goal.split_at_checked(REMINDER.len())?;
        start.eq_ignore_ascii_case(REMINDER).then_some(text)
    }

    fn board(&self) -> Option<Scope> {
        let mut words = Scanner::new(self.goal.trim_start_matches(['/', '!']));
        match words.keyword("agents").then(|| parse_all(words.rest()))? {
            Ok(Agents::Board(scope, _)) => Some(scope),
            _ => None,
        }
    }
}

impl Place {
    /// A run that falls due beside the last one waits for that to end.
    fn armed_schedules(&self) -> impl Iterator<Item = &Schedule> {
        self.schedules.iter().filter(|schedule| !schedule.paused && !self.is_running(schedule.number))
    }

    pub(crate) fn next_run(&self) -> Option<Time> {
        self.armed_schedules().map(|schedule| schedule.next).min()
    }
}

impl Step<'_, Place> {
    pub(crate) fn run_schedules(&mut self) {
        if self.follow_zones() {
            self.report_zones();
        }
        let now = self.cx.now;
        for schedule in Vec::from_iter(self.armed_schedules().filter(|schedule| schedule.next <= now).cloned()) {
            let number = schedule.number;
            let let_in = self.cx.access_level(&schedule.owner) != AccessLevel::Stranger;
            self.emit(match schedule.run_after(now, &self.cx.zone_of(&schedule.owner)).filter(|_| let_in) {
                Some(next) => PlaceEvent::Scheduled(Schedule { next, ..schedule.clone() }),
                None => PlaceEvent::Unscheduled(number),
            });
            if let_in {
                self.start_run(schedule);
            } else {
                self.send(Post::notice(format!("Schedule {number} has been removed: its owner is no longer let in.")));
            }
        }
    }

    pub(super) fn run_now(&mut self, schedule: Schedule) -> Answer {
        let number = schedule.number;
        if self.is_running(number) {
            return Err(format!("The last run of schedule {number} has not ended."));
        }
        self.start_run(schedule);
        Ok(format!("Running schedule {number} now."))
    }

    fn start_run(&mut self, schedule: Schedule) {
        let owner = schedule.owner.clone();
        if let Some(scope) = schedule.board() {
            return drop(self.ask_for_board(scope, 1, Requester { place: self.here.clone(), ..owner }));
        }
        match schedule.reminder() {
            Some(reminder) => {
                let post = Post::notice(format!("⏰ Reminder: {}", text::inline(reminder, usize::MAX)));
                self.send(Post { mention: self.group.then_some(owner.person), ..post });
            }
            None => drop(self.direct(owner, Directive::RunSchedule(schedule))),
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn run_schedule(&mut self, schedule: Schedule) {
        let Schedule { number, goal, route, route_tools, owner, last_result, provenance, .. } = schedule;
        let context = last_result.map(|result| self.frame("what the last run reported", &result)).unwrap_or_default();
        let is_gone = self.backend.resolve(route.as_deref(), &self.agent, self.cx.settings).is_err();
        if is_gone {
            self.post(
                &owner.place,
                Post::notice(format!("Schedule {number} has lost its route, so it takes the default.")),
            );
        }
        let task = self.plain_task(goal, route.filter(|_| !is_gone), context);
        let scheduled = |mut task: Task| {
            route_tools.filter(|_| is_gone).into_iter().for_each(|tools| task.agent.limit_to(tools));
            Task { schedule: Some(number), provenance, ..task }
        };
        self.delegate_for(owner, task.map(scheduled));
    }
}
