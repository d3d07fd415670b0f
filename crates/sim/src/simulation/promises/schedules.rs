//! A reminder is posted once, and a repeating schedule reports each run and never runs beside the last.
//!
//! A run that happens once is a child like any other. That none comes early is checked as it happens.

use super::children::ended_at;
use super::{Evidence, has, homes};
use crate::simulation::world::tags;

impl Evidence<'_> {
    pub(super) fn reminders_are_posted_once(&self) {
        for (index, line) in self.commands() {
            let Some(cue) = tags("cue", line).next() else { continue };
            let is_it = |text: &str| text.contains("⏰") && has(text, cue);
            let copies = Vec::from_iter(self.posts.iter().filter(|post| is_it(&post.text)));
            let is_right = match copies.as_slice() {
                [] => self.may_be_erased(index),
                [only] => only.place == self.said[index].place,
                _ => false,
            };
            self.world.require(is_right, || format!("{cue} was posted {} times, or elsewhere", copies.len()));
        }
    }

    pub(super) fn runs_of_a_schedule_follow_each_other(&self) {
        for lap in self.commands().flat_map(|(_, line)| tags("lap", line)) {
            let runs = self.children().filter(|(_, assignment)| assignment.task.goal == lap);
            let mut runs = Vec::from_iter(runs.map(|(run, _)| run));
            if runs.iter().any(|run| self.is_erased(run)) {
                continue;
            }
            let results = self.results_of(lap).len();
            self.world
                .require(results == runs.len(), || format!("{} runs of {lap} gave {results} results", runs.len()));
            runs.sort_by_key(|run| self.sessions[*run][0].0);
            for pair in runs.windows(2) {
                // A schedule stays behind when a session moves, and no longer counts a run that went with it.
                let has_moved = self.chat_above(pair[0]).is_some_and(|chat| homes(chat).count() > 1);
                let follows = ended_at(&self.sessions[pair[0]]) < Some(self.sessions[pair[1]][0].0);
                self.world.require(follows || has_moved, || format!("{lap} ran beside its last run"));
            }
        }
    }
}
