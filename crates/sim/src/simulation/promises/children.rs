//! Work that was asked for starts once, outlasts outages and deploys, and ends in one message.

use baton_bot_core::delegation::Assignment;
use baton_bot_core::ids::{PlaceId, SessionId};
use baton_bot_core::session::{Event, Phase};

use super::{Evidence, Journal, has, homes};
use crate::platform::Posted;
use crate::simulation::cast::{AWAY, BROKEN_REPLY};
use crate::simulation::world::{result_header, tags};

impl Evidence<'_> {
    pub(super) fn work_that_was_asked_for_starts_once(&self) {
        let started = |goal: &str| self.children().filter(|(_, assignment)| assignment.task.goal == goal).count();
        for goal in self.children().flat_map(|(_, assignment)| tags("job", &assignment.task.goal)) {
            self.world.require(started(goal) == 1, || format!("{goal} was started {} times", started(goal)));
        }
        let commissioned = self.world.facts().commissioned.clone();
        let may_be_erased = self.world.facts().erasure.is_some();
        for goal in commissioned.iter().filter(|_| !may_be_erased) {
            self.world
                .require(started(goal) == 1, || format!("a program's {goal} was started {} times", started(goal)));
        }
        let is_missing = |line: &str| tags("job", line).any(|job| started(job) == 0);
        let refused = self.posts_with(&[
            "Nothing was started",
            "There is no route",
            "a brief would be empty",
            "already being written",
        ]);
        let missing = self.count_commands(is_missing);
        self.world
            .require(missing.contains(&refused), || format!("{missing:?} never started, with {refused} refusals"));
    }

    pub(super) fn children_end_in_one_message(&self) {
        for (child, assignment) in self.children().filter(|(child, _)| !self.is_erased(child)) {
            let goal = &assignment.task.goal;
            let Some(ended) = ended_at(&self.sessions[child]) else {
                return self.world.require(false, || format!("{goal} never ended"));
            };
            // The runs of a repeating schedule share their goal, and are counted together.
            if tags("job", goal).next().is_some() {
                self.child_ends_in_one_message(child, assignment, ended);
            }
        }
    }

    fn child_ends_in_one_message(&self, child: &SessionId, assignment: &Assignment, ended: usize) {
        let (world, job, parent) = (self.world, &assignment.task.goal, &self.sessions[&assignment.parent]);
        let is_report = |event: &Event| matches!(event, Event::ChildEnded { headline, .. } if has(headline, job));
        let reports = parent.iter().filter(|(_, event)| is_report(event)).count();
        world.require(reports == 1, || format!("{job} reported to its parent {reports} times"));

        match self.results_of(job).as_slice() {
            [] => world.require(answers_for(parent, job), || format!("the result of {job} is lost")),
            [post] => world.require(self.homes_since(child, ended).contains(&&post.place), || {
                format!("the result of {job} went to {}, where its parent no longer lives", post.place)
            }),
            several => world.require(false, || format!("the result of {job} was posted {} times", several.len())),
        }
    }

    pub(super) fn results_of(&self, goal: &str) -> Vec<&Posted> {
        self.posts.iter().filter(|post| result_header(post).is_some_and(|header| has(header, goal))).collect()
    }

    /// Only a reply that keeps breaking off may fail a child. A chat's turn also fails while its model is away.
    pub(super) fn nothing_fails_over_an_outage_or_a_deploy(&self) {
        for post in &self.posts {
            let excuses: &[&str] = match result_header(post) {
                Some(header) if header.contains('❌') => &[BROKEN_REPLY],
                None if post.text.contains("/retry asks again") => {
                    &[BROKEN_REPLY, AWAY, "did not finish", "stopped again and again"]
                }
                _ => continue,
            };
            let is_excused = excuses.iter().any(|excuse| post.text.contains(excuse));
            self.world.require(is_excused, || format!("work failed that should have gone on: {:.200}", post.text));
        }
    }

    /// Where the chat above a child lived at that position, and everywhere since.
    fn homes_since(&self, child: &SessionId, since: usize) -> Vec<&PlaceId> {
        let mut found = Vec::new();
        for (position, home) in self.chat_above(child).into_iter().flat_map(homes) {
            found.retain(|_| position > since);
            found.push(home);
        }
        found
    }
}

pub(super) fn ended_at(journal: &Journal) -> Option<usize> {
    journal.iter().find(|(_, event)| matches!(event, Event::Phase(Phase::Ended))).map(|(position, _)| *position)
}

/// The parent waited for this result, and then said something in the same turn.
fn answers_for(parent: &Journal, job: &str) -> bool {
    let events = parent.iter().map(|(_, event)| event);
    events
        .skip_while(|event| !matches!(event, Event::Owed(_, post) if has(&post.text, job)))
        .take_while(|event| !matches!(event, Event::TurnEnded))
        .any(|event| matches!(event, Event::Replied { message, .. } if !message.text.is_empty()))
}
