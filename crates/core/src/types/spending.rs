//! What work has cost, and whether that is within a budget.

use std::iter::Sum;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::{ModelName, PlaceId, RouteName, SpaceId, UserId};
use crate::base::time;
use crate::types::model::ModelReply;
use crate::types::person::{Person, Requester};
use crate::types::settings::{Budget, Price, PriceBasis};
use crate::types::transcript::Usage;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Spent {
    /// In models and tools. Waiting for a person or a child is free.
    pub millis: u64,
    pub steps: u64,
    pub usage: Usage,
    /// Millionths of a US dollar, for the steps whose price is known.
    pub microdollars: u64,
    /// Some step had no known price.
    pub unpriced: bool,
    /// Some step was counted at [`Price::ESTIMATE`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

/// For whom something was spent, on what and where.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Payer {
    pub who: Requester,
    pub model: ModelName,
    pub place: PlaceId,
    pub group: bool,
}

/// What one chat and its threads spent in one day, their own turns included. Their space writes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SpendingRecord {
    /// Days since the epoch, in UTC.
    pub day: u64,
    pub space: SpaceId,
    pub group: bool,
    pub chat_name: Option<String>,
    pub lines: Vec<SpendingLine>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SpendingLine {
    /// Format 1 noted neither the person nor the model, and has both empty.
    pub person: Person,
    pub model: ModelName,
    pub route: RouteName,
    pub spent: Spent,
}

/// What each person has spent on one day, over all chats.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Tally {
    pub day: u64,
    pub lines: Vec<(UserId, Spent)>,
}

impl Tally {
    pub fn add(&mut self, day: u64, user: UserId, more: Spent) {
        if day != self.day {
            *self = Tally { day, lines: Vec::new() };
        }
        match self.lines.iter_mut().find(|(payer, _)| *payer == user) {
            Some((_, spent)) => *spent += more,
            None => self.lines.push((user, more)),
        }
    }

    pub fn sum(&self, day: u64, counts: impl Fn(&UserId) -> bool) -> Spent {
        self.lines.iter().filter(|(user, _)| day == self.day && counts(user)).map(|(_, spent)| *spent).sum()
    }
}

impl SpendingRecord {
    pub fn total(&self) -> Spent {
        self.lines.iter().map(|line| line.spent).sum()
    }

    pub(crate) fn add(&mut self, payer: Option<Payer>, route: RouteName, spent: Spent) {
        self.group = payer.as_ref().map_or(self.group, |payer| payer.group);
        let Payer { who, model, place, .. } = payer.unwrap_or_default();
        if who.chat_name.is_some() && who.place.channel() == place.channel() {
            self.chat_name = who.chat_name;
        }
        let is_theirs =
            |line: &&mut SpendingLine| (&line.person.id, &line.model, &line.route) == (&who.person.id, &model, &route);
        match self.lines.iter_mut().find(is_theirs) {
            Some(line) => line.spent += spent,
            None => self.lines.push(SpendingLine { person: who.person, model, route, spent }),
        }
    }
}

impl Spent {
    pub fn time(took: Duration) -> Self {
        Spent { millis: u64::try_from(took.as_millis()).unwrap_or(u64::MAX), ..Spent::default() }
    }

    /// A stated price counts first, then what the provider charged, then a published price or an estimate.
    pub fn step(took: Duration, reply: &ModelReply, price: Option<Price>) -> Self {
        let usage = reply.usage;
        let cost = |price: Price| price.microdollars(reply);
        let known = price.filter(|price| price.basis == PriceBasis::Stated).map(cost).or(reply.charged);
        let counted = known.or(price.map(cost));
        Spent {
            steps: 1,
            usage,
            microdollars: counted.unwrap_or(0),
            unpriced: counted.is_none(),
            estimated: known.is_none() && price.is_some_and(|price| price.basis == PriceBasis::Estimate),
            ..Spent::time(took)
        }
    }

    fn dollars(&self) -> f64 {
        self.microdollars as f64 / 1e6
    }

    /// The first limit that this has reached, as in `60 steps`.
    pub fn reached(&self, budget: &Budget) -> Option<String> {
        let time = budget.time.filter(|limit| Duration::from_millis(self.millis) >= *limit).map(time::spoken);
        let steps = budget.steps.filter(|limit| self.steps >= *limit).map(|limit| format!("{limit} steps"));
        let tokens = budget.tokens.filter(|limit| self.usage.total() >= *limit).map(|limit| format!("{limit} tokens"));
        let dollars = budget.dollars.filter(|limit| self.microdollars > 0 && self.dollars() >= *limit);
        time.or(steps).or(tokens).or(dollars.map(|limit| format!("${limit:.2}")))
    }

    pub fn cost(&self) -> String {
        match (self.unpriced, self.microdollars) {
            (true, ..10_000) => "cost unknown".into(),
            (_, _) if self.estimated => format!("est. ${:.2}", self.dollars()),
            (true, known) => format!("over ${:.2}", (known / 10_000) as f64 / 100.0),
            (false, 1..10_000) => "under $0.01".into(),
            (false, _) => format!("${:.2}", self.dollars()),
        }
    }

    /// `12.3k tokens · $0.04`.
    pub fn summary(&self) -> String {
        let tokens = match self.usage.total() {
            few @ ..1000 => few.to_string(),
            some @ ..1_000_000 => format!("{:.1}k", some as f64 / 1e3),
            many => format!("{:.1}M", many as f64 / 1e6),
        };
        format!("{tokens} tokens · {}", self.cost())
    }
}

impl Price {
    fn microdollars(self, reply: &ModelReply) -> u64 {
        let Usage { input, cached, output } = reply.usage;
        let long = self.long_prompt.filter(|long| input > long.above_tokens);
        let (input_factor, output_factor) = long.map_or((1.0, 1.0), |long| (long.input_factor, long.output_factor));
        let fresh = input.saturating_sub(cached).saturating_sub(reply.cache_written);
        let reading = fresh as f64 * self.input
            + cached as f64 * self.cached_input
            + reply.cache_written as f64 * self.cache_write;
        let searching = reply.searches as f64 * self.search * 1e6;
        (reading * input_factor + output as f64 * self.output * output_factor + searching).round() as u64
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Spent) {
        self.millis = self.millis.saturating_add(more.millis);
        self.steps += more.steps;
        self.usage += more.usage;
        self.microdollars = self.microdollars.saturating_add(more.microdollars);
        self.unpriced |= more.unpriced;
        self.estimated |= more.estimated;
    }
}

impl Sum for Spent {
    fn sum<I: Iterator<Item = Spent>>(parts: I) -> Spent {
        parts.fold(Spent::default(), |mut total, part| {
            total += part;
            total
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::settings::LongPrompt;

    #[test]
    fn cache_writes_long_prompts_and_searches_cost_more() {
        let long_prompt = Some(LongPrompt { above_tokens: 1000, input_factor: 2.0, output_factor: 1.5 });
        let price = Price { cache_write: 5.0, long_prompt, ..Price::of([4.0, 1.0, 10.0]) };
        let cost = |input, searches| {
            let usage = Usage { input, cached: 100, output: 10 };
            price.microdollars(&ModelReply { usage, cache_written: 200, searches, ..ModelReply::default() })
        };
        assert_eq!([cost(1000, 0), cost(1001, 0), cost(1000, 2)], [4000, 7958, 24_000]);
    }

    #[test]
    fn a_stated_price_counts_first_then_the_charge_then_the_estimate() {
        let stated = Price { input: 2.0, ..Price::default() };
        for (price, charged, expected) in [
            (Some(stated), Some(70_000), "$2.00"),
            (Some(Price::ESTIMATE), Some(70_000), "$0.07"),
            (None, Some(70_000), "$0.07"),
            (Some(Price { basis: PriceBasis::Published, ..stated }), Some(70_000), "$0.07"),
            (Some(Price { basis: PriceBasis::Published, ..stated }), None, "$2.00"),
            (Some(Price::ESTIMATE), None, "est. $10.00"),
            (None, None, "cost unknown"),
        ] {
            let reply =
                ModelReply { usage: Usage { input: 1_000_000, ..Usage::default() }, charged, ..ModelReply::default() };
            assert_eq!(Spent::step(Duration::ZERO, &reply, price).cost(), expected);
        }
    }
}
