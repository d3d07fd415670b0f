//! Which mentions by other bots count. Baton pings no bot, and two bots cannot keep each other talking.

use std::time::Duration;

use crate::base::time;
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::incoming::{Body, Incoming};
use crate::types::post::Post;

const LONGEST_RUN: usize = 10;
/// A pause this long ends a run, as a person's message does.
const PAUSE: Duration = Duration::from_secs(300);

impl Step<'_, Place> {
    /// Whether an event goes on to the gate that people's pass.
    pub(crate) fn passes_for_a_person(&mut self, event: &Incoming) -> bool {
        if !event.surroundings.is_from_bot {
            if self.bot_run.is_some() {
                self.emit(PlaceEvent::BotRun(None));
            }
            return true;
        }
        let Body::Message(said) = &event.body else { return false };
        let answers_us = self.ours || event.under_ours.is_some() || said.quote.as_ref().is_some_and(|quote| quote.ours);
        let now = self.cx.now;
        let run = self.bot_run.filter(|(_, last)| now < *last + PAUSE).map_or(0, |(run, _)| run);
        if !self.cx.is_listed_bot(&event.from.id) || !said.mentions_us || answers_us || run > LONGEST_RUN {
            return false;
        }
        self.emit(PlaceEvent::BotRun(Some((run + 1, now))));
        if run == LONGEST_RUN {
            self.send(Post::notice(format!(
                "That makes more than {LONGEST_RUN} messages from bots in a row. I take no more of theirs for {}, or until a \
                 person speaks.",
                time::spoken(PAUSE)
            )));
        }
        run < LONGEST_RUN
    }
}
