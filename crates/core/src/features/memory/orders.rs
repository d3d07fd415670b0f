//! Standing orders: what people told the bot to keep doing, in their own words.

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::Place;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Waiting};
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::brief::Draft;
use crate::types::inputs::session::Directive;
use crate::types::inputs::space::SpaceInput;
use crate::types::intent::{MAX_ORDER_CHARS, MAX_ORDERS, Order, OrderChange};
use crate::types::person::Requester;
use crate::types::reply_to::Answer;
use crate::types::spending::Spent;

pub(crate) struct Orders {
    remove: Option<usize>,
}

impl Command for Orders {
    const NAME: &str = "orders";
    const SUMMARY: &str = "List the rules that you have told me to keep to, which I call orders";
    const FORMS: &[(&str, &str)] = &[("remove N", "withdraw one")];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Orders { remove: words.keyword("remove").then(|| words.number()).transpose()? })
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        Ok(place.direct(invocation.by, Directive::Orders { remove: self.remove }))
    }
}

impl Step<'_, Session> {
    pub(crate) fn list_orders(&self) -> String {
        let orders = (1..).zip(self.orders(self.cx.space)).map(|(number, order)| {
            let reach = if order.lasting { "" } else { ", this session only" };
            format!(
                "{number}. “{}” ({}{reach})",
                text::inline(&order.text, MAX_ORDER_CHARS),
                text::inline(&order.author.name, 40)
            )
        });
        let listed = orders.collect::<Vec<_>>().join("\n");
        let listed = if listed.is_empty() {
            "There are no standing orders. To give one, tell me a rule, such as “never deploy on Friday”.".into()
        } else {
            listed
        };
        match self.intent.words.iter().filter(|words| !words.sifted).count() {
            0 => listed,
            unsifted => format!(
                "{listed}\n\n`/handoff update` looks for more in {}.",
                text::count(unsifted, "recent message", "recent messages")
            ),
        }
    }

    pub(crate) fn remove_order(&mut self, number: usize, by: &Requester) -> Answer {
        let order = self.orders(self.cx.space).get(number.wrapping_sub(1)).cloned();
        let order = order.ok_or_else(|| format!("There is no order {number}. `/orders` lists them."))?;
        if self.group && !self.cx.may_direct(by, &order.author.id) {
            return Err("Only its author or an admin can remove an order.".into());
        }
        let confirmation = format!("Withdrawn: “{}”", text::inline(&order.text, MAX_ORDER_CHARS));
        let text = format!("[This standing order has been withdrawn: {}]", order.text);
        self.change_orders(OrderChange { add: Vec::new(), remove: vec![order] });
        self.queue(Waiting { text, ..Waiting::default() });
        Ok(confirmation)
    }

    /// For the model, which may only point at words that a person typed.
    pub(super) fn record_order(&mut self, quote: &str, replaces: Option<u32>) -> Answer {
        let (words, quote) = self.intent.find(quote).ok_or("Nobody typed those words. Quote the person exactly.")?;
        let orders = self.orders(self.cx.space);
        let earlier = replaces.and_then(|number| orders.get((number as usize).wrapping_sub(1)));
        if earlier.is_some_and(|order| !words.may_replace(order)) {
            return Err("Only its author or an admin can replace that order.".into());
        }
        if quote.chars().count() > MAX_ORDER_CHARS || (earlier.is_none() && orders.len() >= MAX_ORDERS) {
            return Err(format!("The limits are {MAX_ORDERS} orders of {MAX_ORDER_CHARS} characters."));
        }
        self.change_orders(OrderChange {
            add: vec![words.order(quote)],
            remove: earlier.cloned().into_iter().collect(),
        });
        Ok("Recorded.".into())
    }

    fn change_orders(&mut self, orders: OrderChange) {
        self.take_draft(Draft { orders, ..Draft::default() }, Spent::default());
    }

    pub(crate) fn take_draft(&mut self, draft: Draft, spent: Spent) {
        // What a person tells a child is for that task alone.
        let lasting =
            |orders: &[Order]| orders.iter().filter(|order| order.lasting && self.child.is_none()).cloned().collect();
        let change = OrderChange { add: lasting(&draft.orders.add), remove: lasting(&draft.orders.remove) };
        // An order may have been given on another of the person's devices.
        for linked in self.cx.access.linked_spaces(&self.space).iter().filter(|_| !change.remove.is_empty()) {
            self.tell_space(linked, SpaceInput::Orders(OrderChange { add: Vec::new(), remove: change.remove.clone() }));
        }
        if !change.is_empty() {
            self.tell_space(&self.space.clone(), SpaceInput::Orders(change));
        }
        self.emit(SessionEvent::Drafted { draft, spent });
        self.charge(spent);
    }
}
