//! A space keeps a record of each day's spending.

use crate::base::ids::RouteName;
use crate::state::space::{DaySpent, Space, SpaceEvent};
use crate::step::actor::Step;
use crate::types::spending::{Payer, SpendingRecord, Spent};

impl Step<'_, Space> {
    pub(crate) fn book_spending(&mut self, route: RouteName, spent: Spent, payer: Option<Payer>) {
        let day = self.cx.now.day();
        if day != self.last_day.day {
            self.record_spending();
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
