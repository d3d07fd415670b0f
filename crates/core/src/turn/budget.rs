//! Every request counts against the day's budgets: its space's, its person's and the bot's.

use crate::base::ids::RouteName;
use crate::state::session::Session;
use crate::step::actor::{Context, Step};
use crate::types::inputs::space::SpaceInput;
use crate::types::person::Requester;
use crate::types::spending::{Payer, Spent};

/// What a chat's own requests are booked under. No route can have this name.
const CHAT_ROUTE: &str = "(chat)";

impl Context<'_> {
    /// The first of today's budgets that this person's work here has used up, once `more` is added.
    pub(crate) fn used_up_today(&self, payer: Option<&Requester>, more: Spent) -> Option<String> {
        let budgets = &self.settings.budgets;
        let day = self.now.day();
        let reached = |whose: &str, mut spent: Spent, budget| {
            spent += more;
            Some(format!("Today's budget {whose}, {}, is used up.", spent.reached(budget)?))
        };
        let of_person = |who: &Requester| {
            let link = self.access.link_of(who.user());
            let spent =
                self.access.tally.sum(day, |user| user == who.user() || link.is_some_and(|link| link.has(user)));
            reached("for one person", spent, &budgets.person_day)
        };
        reached("here", self.space.spent_on(day), &budgets.space_day)
            .or_else(|| payer.and_then(of_person))
            .or_else(|| reached("for the whole bot", self.access.tally.sum(day, |_| true), &budgets.bot_day))
    }

    pub(crate) fn within_day_budget(&self, payer: Option<&Requester>) -> Result<(), String> {
        self.used_up_today(payer, Spent::default()).map_or(Ok(()), |why| Err(format!("{why} It renews at 00:00 UTC.")))
    }
}

// A child's place books and stops it instead, as it also knows the child's route and tree.
impl Step<'_, Session> {
    pub(crate) fn charge(&mut self, spent: Spent) {
        if self.child.is_none() && spent != Spent::default() {
            let who = self.people().first().or(self.last_people.first()).cloned().unwrap_or_default();
            let payer =
                Some(Payer { who, model: self.agent.model.clone(), place: self.home.clone(), group: self.group });
            self.tell_space(&self.space.clone(), SpaceInput::Spent { route: RouteName::new(CHAT_ROUTE), spent, payer });
        }
    }

    pub(crate) fn within_day_budget(&self) -> Result<(), String> {
        if self.child.is_some() { Ok(()) } else { self.cx.within_day_budget(self.people().first()) }
    }
}
