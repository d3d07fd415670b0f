//! Actors' states as the lists that the page shows. `page/tabs.js` has the same shapes as types.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use baton_bot_core::access::{Access, DeadLetter};
use baton_bot_core::ids::{PlaceId, RouteName};
use baton_bot_core::place::{Child, Place};
use baton_bot_core::space::{BriefEntry, Space};
use baton_bot_core::spending::Spent;
use baton_bot_core::text;
use baton_bot_core::time::{self, Time};
use baton_bot_runtime::inspect::ChildView;
use serde_json::{Value, json};

const GOAL_CHARS: usize = 300;
const MAX_BRIEFS: usize = 500;

/// Those with unfinished children first, then the most lately begun.
pub fn places(mut places: Vec<Place>, now: Time) -> Value {
    places.retain(|place| place.current.is_some() || !place.earlier.is_empty() || !place.roster.children.is_empty());
    places.sort_by_key(|place| {
        let children = &place.roster.children;
        let begun = children.iter().map(|child| child.since).chain(place.current.iter().map(|bound| bound.since));
        Reverse((children.iter().any(Child::is_unfinished), begun.max()))
    });
    places.iter().map(|one| place(one, now)).collect()
}

fn place(place: &Place, now: Time) -> Value {
    let bindings = place.current.iter().map(|bound| (bound, true)).chain(place.earlier.iter().map(|old| (old, false)));
    let sessions = bindings.map(|(bound, current)| {
        json!({ "session": bound.session, "id": bound.session.short(), "title": bound.title, "at": bound.since, "current": current })
    });
    let children = place.roster.children.iter().map(|one| child(&place.here, one, now));
    json!({ "place": place.here.to_string(), "sessions": Value::from_iter(sessions), "children": Value::from_iter(children) })
}

pub fn child(place: &PlaceId, child: &Child, now: Time) -> Value {
    let mut view = json!(ChildView { goal: text::line(&child.goal, GOAL_CHARS), ..ChildView::of(place, child, now) });
    view["spent"] = format!("{} · {}", time::spoken(child.elapsed(now)), child.spent.summary()).into();
    view
}

/// A chain for each place, oldest link first. The chain that grew last comes first.
pub fn handoffs(spaces: Vec<Space>) -> Value {
    let mut briefs: Vec<_> = spaces.into_iter().flat_map(|space| space.briefs).collect();
    briefs.sort_by_key(|brief| brief.at);
    let mut chains = BTreeMap::<_, Vec<_>>::new();
    for brief in &briefs[briefs.len().saturating_sub(MAX_BRIEFS)..] {
        chains.entry(brief.session.birthplace().channel()).or_default().push(brief);
    }
    let mut chains = Vec::from_iter(chains);
    chains.sort_by_key(|(_, links)| Reverse(links.last().map(|brief| brief.at)));
    let link = |brief: &BriefEntry| {
        let BriefEntry { id, session, purpose, from, to, at, .. } = brief;
        json!({ "id": id, "session": session, "purpose": purpose, "from": from, "to": to, "at": at })
    };
    let chain = |(place, links): (PlaceId, Vec<_>)| {
        let links = Value::from_iter(links.into_iter().map(link));
        json!({ "place": place.to_string(), "links": links })
    };
    chains.into_iter().map(chain).collect()
}

/// What children have spent, by day and route, latest day first.
pub fn cost(spaces: Vec<Space>) -> Value {
    let mut totals = BTreeMap::<_, Spent>::new();
    for entry in spaces.into_iter().flat_map(|space| space.spending) {
        *totals.entry((Reverse(entry.day), entry.route)).or_default() += entry.spent;
    }
    let row = |((Reverse(day), route), spent): ((Reverse<u64>, RouteName), Spent)| {
        let (steps, tokens, cost) = (spent.steps, spent.usage.total(), spent.cost());
        json!({ "day": day, "route": route, "steps": steps, "tokens": tokens, "cost": cost })
    };
    totals.into_iter().map(row).collect()
}

/// Latest first.
pub fn dead_letters(access: &Access, filter: &str) -> Value {
    let shown = |letter: &DeadLetter| {
        let DeadLetter { place, why, text, at } = letter;
        json!({ "place": place.to_string(), "why": why, "text": text, "at": at })
    };
    access.dead_letters.iter().rev().filter(|letter| letter.place.to_string().contains(filter)).map(shown).collect()
}

#[cfg(test)]
mod tests {
    use baton_bot_core::space::DaySpent;

    use super::*;

    #[test]
    fn cost_is_summed_over_spaces_by_day_and_route() {
        let space = |entries: &[(u64, &str, u64)]| {
            let mut space = Space::default();
            space.spending.extend(entries.iter().map(|&(day, route, microdollars)| DaySpent {
                day,
                route: RouteName::new(route),
                spent: Spent { steps: 1, microdollars, ..Spent::default() },
            }));
            space
        };
        let spaces = vec![space(&[(1, "deep", 50_000), (2, "deep", 1_000_000)]), space(&[(2, "deep", 250_000)])];
        let expected = json!([
            { "day": 2, "route": "deep", "steps": 2, "tokens": 0, "cost": "$1.25" },
            { "day": 1, "route": "deep", "steps": 1, "tokens": 0, "cost": "$0.05" },
        ]);
        assert_eq!(cost(spaces), expected);
    }
}
