//! What people want, in their own words. Nothing enters here but what a person typed.

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::types::person::Person;

pub(crate) const MAX_ORDERS: usize = 30;
pub(crate) const MAX_ORDER_CHARS: usize = 300;
const MAX_GOALS: usize = 10;
const MAX_MESSAGE_BYTES: usize = 8_000;
/// Older messages than fit in this are only in the journal, except the first.
const MAX_KEPT_BYTES: usize = 48_000;
/// The same for a brief, which is stored for good.
const MAX_HANDED_BYTES: usize = 4_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Intent {
    pub orders: Vec<Order>,
    pub goals: Vec<Goal>,
    pub words: Vec<UserMessage>,
    /// The latest orders that were replaced or withdrawn here, which the space may not have heard of yet.
    withdrawn: Vec<Order>,
    /// The number of the latest message.
    pub(crate) heard: u64,
    /// The number of the latest message that a model has looked through.
    #[serde(default)]
    sifted: u64,
}

/// One typed message.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UserMessage {
    pub text: String,
    pub author: Person,
    /// Their orders outlive the session and may replace anyone's: they are an admin, or the chat is their own.
    pub authority: bool,
    /// Counts the session's messages, from 1.
    pub number: u64,
    /// A model has looked through it for orders and goals.
    pub sifted: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub answered: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Order {
    pub text: String,
    pub author: Person,
    /// It outlives the session.
    pub lasting: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OrderChange {
    pub add: Vec<Order>,
    pub remove: Vec<Order>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Goal {
    pub text: String,
    pub state: GoalState,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum GoalState {
    Open,
    Done,
    Dropped,
}

impl GoalState {
    pub(crate) const ALL: [GoalState; 3] = [GoalState::Open, GoalState::Done, GoalState::Dropped];

    pub(crate) fn word(self) -> &'static str {
        match self {
            GoalState::Open => "open",
            GoalState::Done => "done",
            GoalState::Dropped => "dropped",
        }
    }
}

impl OrderChange {
    pub(crate) fn is_empty(&self) -> bool {
        self.add.is_empty() && self.remove.is_empty()
    }

    /// A withdrawn order must not live on in the message that gave it.
    pub(crate) fn strike_from(&self, words: &mut UserMessage) {
        for order in self.remove.iter().filter(|order| order.author.id == words.author.id) {
            if !self.add.iter().any(|new| new.text.contains(&order.text) && words.text.contains(&new.text)) {
                words.text = words.text.replace(&order.text, "[withdrawn]");
            }
        }
    }

    pub(crate) fn apply_to(&self, orders: &mut Vec<Order>) {
        orders.retain(|old| !self.remove.iter().chain(&self.add).any(|other| other.text == old.text));
        orders.extend(self.add.iter().cloned());
    }
}

impl UserMessage {
    /// What the person wrote themselves in a message: not the lines that they quoted or pasted as code.
    pub(crate) fn typed(message: &str, author: &Person, authority: bool) -> Option<UserMessage> {
        let mut in_code = false;
        let own = message.lines().filter(|line| {
            let fences = line.matches("```").count();
            in_code ^= fences % 2 == 1;
            fences == 0 && !in_code && !line.trim_start().starts_with('>')
        });
        let text = text::clip(own.collect::<Vec<_>>().join("\n").trim(), MAX_MESSAGE_BYTES).into_owned();
        (!text.is_empty()).then(|| UserMessage { text, author: author.clone(), authority, ..UserMessage::default() })
    }

    /// `Ana`, or `Ana (answered)`.
    pub(crate) fn label(&self) -> String {
        format!("{}{}", text::line(&self.author.name, 40), if self.answered { " (answered)" } else { "" })
    }

    pub(crate) fn order(&self, quote: String) -> Order {
        Order { text: quote, author: self.author.clone(), lasting: self.authority }
    }

    pub(crate) fn may_replace(&self, order: &Order) -> bool {
        self.authority || self.author.id == order.author.id
    }
}

impl Intent {
    pub(crate) fn hear(&mut self, words: UserMessage) {
        self.heard += 1;
        self.words.push(UserMessage { number: self.heard, ..words });
        self.keep_within(MAX_KEPT_BYTES);
    }

    fn keep_within(&mut self, room: usize) {
        self.sifted = self.sifted_until();
        let weight = |words: &UserMessage| words.text.len() + 100;
        let mut total: usize = self.words.iter().map(weight).sum();
        while self.words.len() > 2 && total > room {
            total -= weight(&self.words.remove(1));
        }
    }

    /// For a brief. Its receiver finds older words in the journals that it was handed from.
    pub(crate) fn handed_on(&self) -> Intent {
        let mut handed = self.clone();
        handed.keep_within(MAX_HANDED_BYTES);
        handed
    }

    pub(crate) fn with_words(&self, words: Vec<UserMessage>) -> Intent {
        Intent { words, goals: self.goals.clone(), ..Intent::default() }
    }

    pub(crate) fn sifted_until(&self) -> u64 {
        let latest = self.words.iter().rfind(|words| words.sifted);
        latest.map_or(0, |words| words.number).max(self.sifted)
    }

    pub(crate) fn sift_until(&mut self, number: u64) {
        self.words.iter_mut().for_each(|words| words.sifted |= words.number <= number);
        self.sifted = self.sifted_until().max(number);
    }

    /// Some messages that no model has looked through are no longer kept here.
    pub(crate) fn has_gap(&self) -> bool {
        let kept = self.words.iter().filter(|words| !words.sifted).count() as u64;
        kept < self.heard.saturating_sub(self.sifted_until())
    }

    /// The latest messages that wait for an answer, or else the very latest.
    pub(crate) fn open_words(&self) -> String {
        let latest = self.words.iter().rev().take(3).enumerate();
        let open = latest.take_while(|(nth, words)| *nth == 0 || !words.answered);
        Vec::from_iter(open.map(|(_, words)| words.text.as_str())).join("\n")
    }

    pub(crate) fn withdrawals(&self) -> OrderChange {
        OrderChange { add: self.orders.clone(), remove: self.withdrawn.clone() }
    }

    pub(crate) fn has_withdrawn(&self, passage: &str) -> bool {
        let is_back = |old: &Order| self.orders.iter().any(|order| order.text == old.text);
        self.withdrawn.iter().any(|old| !is_back(old) && text::line(passage, usize::MAX).contains(&old.text))
    }

    /// The latest message that holds `quote` word for word, and the quote on one line.
    pub(crate) fn find(&self, quote: &str) -> Option<(&UserMessage, String)> {
        let quote = text::line(quote.trim().trim_matches(['"', '“', '”']), usize::MAX);
        let holds = |words: &&UserMessage| text::line(&words.text, usize::MAX).contains(&quote);
        let words = self.words.iter().rev().find(holds).filter(|_| quote.chars().count() >= 4)?;
        Some((words, quote))
    }

    pub(crate) fn change_orders(&mut self, change: &OrderChange) {
        change.apply_to(&mut self.orders);
        self.words.iter_mut().for_each(|words| change.strike_from(words));
        self.withdrawn.splice(..0, change.remove.iter().cloned());
        self.withdrawn.truncate(MAX_ORDERS);
    }

    /// These hold in this session from now on, whatever its space says.
    pub(crate) fn adoption(orders: Vec<Order>) -> OrderChange {
        let add = orders.into_iter().map(|order| Order { lasting: false, ..order }).collect();
        OrderChange { add, remove: Vec::new() }
    }

    /// The space's, then this session's own.
    pub(crate) fn orders_in_force(&self, of_space: &[Order]) -> Vec<Order> {
        let mut orders = of_space.to_vec();
        self.withdrawals().apply_to(&mut orders);
        orders
    }

    pub(crate) fn set_goal(&mut self, goal: Goal) {
        self.goals.retain(|old| old.text != goal.text);
        self.goals.push(goal);
        if self.goals.len() > MAX_GOALS {
            self.goals.remove(self.goals.iter().position(|goal| goal.state != GoalState::Open).unwrap_or(0));
        }
    }

    /// As many unsifted messages as `room` holds: the first, then the latest. They are given in the order written.
    pub(crate) fn unsifted(&self, mut room: usize, cost: impl Fn(&str) -> usize) -> Vec<UserMessage> {
        let first = self.words.first().filter(|first| !first.sifted || self.goals.is_empty());
        let later = self.words.iter().skip(1).rev().filter(|words| !words.sifted);
        let longest = room / 3;
        let mut kept = Vec::new();
        for words in first.into_iter().chain(later) {
            let text = text::clip(&words.text, longest).into_owned();
            if let Some(left) = room.checked_sub(cost(&text) + cost(&words.label()) + 10) {
                room = left;
                kept.push(UserMessage { text, ..words.clone() });
            }
        }
        kept.sort_by_key(|words| words.number);
        kept
    }
}
