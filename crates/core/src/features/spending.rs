//! A space keeps a record of each day's spending, and the access list a tally over all spaces.

use crate::base::ids::{RouteName, UserId};
use crate::state::access::{Access, AccessEvent};
use crate::state::space::{DaySpent, Space, SpaceEvent};
use crate::step::actor::Step;
use crate::types::inputs::access::AccessInput;
use crate::types::settings::Budget;
use crate::types::spending::{Payer, SpendingRecord, Spent};

impl Step<'_, Space> {
    pub(crate) fn book_spending(&mut self, route: RouteName, spent: Spent, payer: Option<Payer>) {
        let day = self.cx.now.day();
        if day != self.last_day.day {
            self.record_spending();
        }
        let budgets = &self.cx.settings.budgets;
        if [budgets.person_day, budgets.bot_day] != [Budget::default(); 2] {
            let user = payer.as_ref().map(|payer| payer.who.user().clone()).unwrap_or_default();
            self.tell_access(AccessInput::Spent(user, spent));
        }
        self.emit(SpaceEvent::Paid(DaySpent { day, route, spent }, payer));
    }

    pub(crate) fn record_spending(&mut self) {
        // An erasure drops the events before it from the commit.
        let has_news = self.emitted().iter().any(|event| matches!(event, SpaceEvent::Paid(..) | SpaceEvent::Kept(_)));
        if has_news && !self.last_day.lines.is_empty() {
            let space = self.id.space().unwrap_or_default();
            self.put_record(SpendingRecord { space, ..self.last_day.clone() }.to_record());
        }
    }
}

impl Step<'_, Access> {
    pub(crate) fn add_to_tally(&mut self, user: UserId, spent: Spent) {
        let day = self.cx.now.day();
        // Or its journal would grow by every request for ever.
        if day != self.tally.day {
            let kept = Access::clone(self);
            self.erase();
            kept.shortest_journal(self.cx.now).for_each(|event| self.emit(event));
        }
        self.emit(AccessEvent::Spent { day, user, spent });
    }
}
