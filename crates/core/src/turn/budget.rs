//! Every request counts against its space's budget for the day.

use crate::base::ids::RouteName;
use crate::state::session::Session;
use crate::step::actor::{Context, Step};
use crate::types::inputs::space::SpaceInput;
use crate::types::spending::{Payer, Spent};

/// What a chat's own requests are booked under. No route can have this name.
const CHAT_ROUTE: &str = "(chat)";

impl Context<'_> {
    pub(crate) fn within_day_budget(&self) -> Result<(), String> {
        match self.space.spent_on(self.now.day()).reached(&self.settings.budgets.space_day) {
            Some(limit) => Err(format!("Today's budget here, {limit}, is used up. It renews at 00:00 UTC.")),
            None => Ok(()),
        }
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
        if self.child.is_some() { Ok(()) } else { self.cx.within_day_budget() }
    }
}
