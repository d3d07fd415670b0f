//! Orders are carried, never searched for. Before a model answers without some of people's words in its context, it
//! picks the orders from all that no model has looked through. Those words are read back from the journals.

use std::time::Duration;

use super::brief::draft;
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Picking, Session};
use crate::step::actor::Step;
use crate::types::brief::Draft;
use crate::types::intent::{Order, UserMessage};
use crate::types::job::{Job, OrderPicking, Picked};
use crate::types::model::{ModelError, ModelReply};
use crate::types::spending::Spent;

/// The oldest unsifted messages that one request holds. It is given the journals of [`OrderPicking::sessions`] in turn.
pub struct Unsifted<'a> {
    picking: &'a OrderPicking,
    words: Vec<UserMessage>,
    /// The number of the latest message of this journal.
    heard: u64,
    /// What this journal has added to `words`.
    bytes: usize,
    /// A session that has handed its work on may have heard more since, under the same numbers.
    until: u64,
    /// Messages up to this number are in earlier journals.
    inherited: u64,
}

impl<'a> Unsifted<'a> {
    pub fn new(picking: &'a OrderPicking) -> Self {
        let until = picking.until;
        Unsifted { picking, words: Vec::new(), heard: 0, bytes: 0, until, inherited: until }
    }

    /// Returns false if the next journal is not needed.
    pub fn next_journal(&mut self) -> bool {
        self.until = self.until.min(self.inherited);
        self.heard = 0;
        self.bytes = 0;
        self.until > self.picking.after
    }

    /// The rest of this journal is not needed.
    pub fn is_full(&self) -> bool {
        self.bytes > self.picking.room
    }

    pub fn add(&mut self, event: SessionEvent) {
        match event {
            SessionEvent::Opened(opening) => {
                self.heard = opening.starting_brief().map_or(0, |brief| brief.intent.heard);
                self.inherited = self.heard;
            }
            SessionEvent::Queued(waiting) => waiting.typed.into_iter().for_each(|words| self.hear(words)),
            _ => {}
        }
    }

    fn hear(&mut self, words: UserMessage) {
        self.heard += 1;
        if self.picking.after < self.heard && self.heard <= self.until {
            let mut words = UserMessage { number: self.heard, ..words };
            self.picking.withdrawn.strike_from(&mut words);
            self.bytes += draft::entry(&words).len();
            self.words.push(words);
        }
    }

    pub fn finish(mut self) -> Vec<UserMessage> {
        self.words.sort_by_key(|words| words.number);
        let mut room = self.picking.room;
        let fits = |words: &&UserMessage| room.checked_sub(draft::entry(words).len()).map(|left| room = left).is_some();
        let fitting = self.words.iter().take_while(fits).count();
        self.words.truncate(fitting.max(1));
        self.words
    }
}

impl Session {
    fn lacks_unsifted_words(&self) -> bool {
        let is_missing = |words: &UserMessage| !words.sifted && !self.context_holds(&words.text);
        self.intent.has_gap() || (self.has_hidden_past() && self.intent.words.iter().any(is_missing))
    }
}

impl Step<'_, Session> {
    /// Returns whether the step waits for that.
    pub(crate) fn pick_orders(&mut self) -> bool {
        if self.picking != Picking::Due || self.agent.is_outside(self.cx.settings) {
            return false;
        }
        if !self.lacks_unsifted_words() {
            self.emit(SessionEvent::Picking(Picking::Done));
            return false;
        }
        let orders = self.orders(self.cx.space);
        let effect = self.effect(Job::PickOrders(OrderPicking {
            model: self.agent.model.clone(),
            sessions: [self.id()].into_iter().chain(&self.lineage).cloned().collect(),
            after: self.intent.sifted_until(),
            until: self.intent.heard,
            room: draft::room_for_words(self.authors_room(&self.agent.model), &orders),
            orders,
            withdrawn: self.intent.withdrawals(),
        }));
        self.emit(SessionEvent::Remembering(Some(effect)));
        true
    }

    pub(crate) fn orders_picked(&mut self, Picked { picking, words, answer }: Picked) {
        self.emit(SessionEvent::Remembering(None));
        let next = match answer {
            Some((result, took)) => self.take_picks(&picking, words, result, took),
            // Their journals have been erased.
            None => {
                self.take_draft(Draft { sifted: picking.until, ..Draft::default() }, Spent::default());
                Picking::Done
            }
        };
        self.emit(SessionEvent::Picking(next));
    }

    fn take_picks(
        &mut self,
        picking: &OrderPicking,
        words: Vec<UserMessage>,
        result: Result<ModelReply, ModelError>,
        took: Duration,
    ) -> Picking {
        let Ok(reply) = result else { return Picking::NextTurn };
        let mut draft = draft::read_picks(&reply.message.text, &self.intent.with_words(words), &picking.orders);
        if reply.truncated {
            draft.sifted = 0;
        }
        let has_more = draft.sifted > 0 && draft.sifted < picking.until;
        let changes = [
            ("These standing orders were given earlier, and still hold", &draft.orders.add),
            ("These no longer hold", &draft.orders.remove),
        ];
        let quote = |order: &Order| format!("\n- {}: “{}”", text::line(&order.author.name, 40), order.text);
        for (label, orders) in changes.into_iter().filter(|(_, orders)| !orders.is_empty()) {
            self.emit(SessionEvent::Noted(format!("[{label}:{}]", String::from_iter(orders.iter().map(quote)))));
        }
        let price = self.cx.settings.models.get(&picking.model).and_then(|model| model.price);
        self.take_draft(draft, Spent::step(took, &reply, price));
        if has_more { Picking::Due } else { Picking::Done }
    }
}
