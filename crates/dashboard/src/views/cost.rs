//! The bill: the days' spending records, summed by day, chat, person and model.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use axum::Json;
use axum::extract::Query;
use baton_bot_core::spending::{SpendingLine, SpendingRecord, Spent};
use baton_bot_core::tasks::TaskFilter;
use baton_bot_core::time::Time;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Chat, Scope};
use crate::visit::{Answer, Visit};

const MAX_DAYS: u64 = 92;
/// Each has up to 500 days of one chat.
const MAX_PAGES: usize = 100;
const MAX_ROWS: usize = 50;

#[derive(Deserialize)]
pub(super) struct Period {
    days: u64,
}

/// By id, each with its name.
#[derive(Default)]
struct Totals(BTreeMap<String, (String, Spent)>);

impl Totals {
    fn add(&mut self, id: String, name: &str, spent: Spent) {
        let (known_as, total) = self.0.entry(id.clone()).or_default();
        if known_as.is_empty() || *known_as == id {
            *known_as = name.into();
        }
        *total += spent;
    }

    /// Dearest first. The last row holds all that did not fit, so that the rows add up.
    fn rows(self) -> Value {
        let mut rows = Vec::from_iter(self.0);
        rows.sort_by_key(|(_, (_, spent))| Reverse((spent.microdollars, spent.usage.total())));
        let rest = rows.split_off(MAX_ROWS.min(rows.len()));
        if !rest.is_empty() {
            let spent = rest.iter().map(|(_, (_, spent))| *spent).sum();
            rows.push((String::new(), (format!("{} others", rest.len()), spent)));
        }
        let row = |(id, (name, spent)): (String, (String, Spent))| {
            let name = if name.is_empty() { "not recorded" } else { &name };
            json!({ "id": id, "name": name, "amount": amount(spent) })
        };
        rows.into_iter().map(row).collect()
    }
}

fn amount(spent: Spent) -> Value {
    let Spent { microdollars, usage, .. } = spent;
    json!({ "microdollars": microdollars, "tokens": usage.total(), "cost": spent.cost(), "summary": spent.summary() })
}

pub(super) fn chat_of(day: &SpendingRecord) -> Chat {
    let person = day.lines.first().map_or("", |line| &line.person.name);
    Chat::new(&day.space, day.group, day.chat_name.as_deref(), person)
}

pub(super) async fn cost(visit: Visit, scope: Query<Scope>, period: Query<Period>) -> Answer {
    let reader = visit.reader();
    let today = reader.now.day();
    let first = (today + 1).saturating_sub(period.days.clamp(1, MAX_DAYS));
    let filter = TaskFilter { since: Time::of_day(first), ..scope.filter(&visit) };
    let mut days = BTreeMap::from_iter((first..=today).map(|day| (day, Spent::default())));
    let [mut chats, mut people, mut models] = <[Totals; 3]>::default();
    let mut next = None;
    for _ in 0..MAX_PAGES {
        let page = reader.spending(&filter, next.take()).await?;
        for day in &page.items {
            *days.entry(day.day).or_default() += day.total();
            chats.add(day.space.to_string(), &chat_of(day).name, day.total());
            for SpendingLine { person, model, spent, .. } in &day.lines {
                people.add(person.id.to_string(), &person.name, *spent);
                models.add(model.to_string(), model.as_str(), *spent);
            }
        }
        next = page.next;
        if next.is_none() {
            break;
        }
    }
    let day = |(day, spent): (&u64, &Spent)| json!({ "at": Time::of_day(*day), "amount": amount(*spent) });
    Ok(Json(json!({
        "total": amount(days.values().copied().sum()),
        "is_partial": next.is_some(),
        "days": Value::from_iter(days.iter().map(day)),
        "chats": chats.rows(),
        "people": people.rows(),
        "models": models.rows(),
    })))
}
