//! Records in memory.

use std::collections::{BTreeMap, BTreeSet};

use baton_bot_core::ids::{ActorId, RecordKey, Term};
use baton_bot_core::ports::records::{Cursor, Listing, Record, RecordChange, Row};

#[derive(Default)]
pub struct Records {
    by_key: BTreeMap<RecordKey, Record>,
    by_actor: BTreeMap<ActorId, BTreeSet<RecordKey>>,
    by_term: BTreeMap<Term, BTreeSet<Cursor>>,
}

impl Records {
    pub fn change(&mut self, actor: &ActorId, change: RecordChange) {
        let old_detail = self.remove(actor, change.key()).and_then(|old| old.detail);
        let RecordChange::Put(record) = change else { return };
        for term in &record.terms {
            self.by_term.entry(term.clone()).or_default().insert(Cursor { at: record.at, key: record.key.clone() });
        }
        self.by_actor.entry(actor.clone()).or_default().insert(record.key.clone());
        self.by_key.insert(record.key.clone(), Record { detail: record.detail.or(old_detail), ..record });
    }

    fn remove(&mut self, actor: &ActorId, key: &RecordKey) -> Option<Record> {
        let old = self.by_key.remove(key)?;
        self.by_actor.get_mut(actor)?.remove(key);
        for term in &old.terms {
            self.by_term.get_mut(term)?.remove(&Cursor { at: old.at, key: key.clone() });
        }
        Some(old)
    }

    pub fn get(&self, key: &RecordKey) -> Option<Record> {
        self.by_key.get(key).cloned()
    }

    pub fn of(&self, actor: &ActorId) -> Vec<Record> {
        self.by_actor.get(actor).into_iter().flatten().filter_map(|key| self.get(key)).collect()
    }

    pub fn list(&self, listing: &Listing) -> Vec<Row> {
        let mut rows = Vec::new();
        for listed in listing.terms.iter().filter_map(|term| self.by_term.get(term)) {
            let rest =
                listing.after.as_ref().map_or_else(|| listed.range::<Cursor, _>(..), |after| listed.range(..after));
            let page = rest.rev().take_while(|cursor| cursor.at >= listing.since).take(listing.limit);
            rows.extend(page.map(|cursor| Row { cursor: cursor.clone(), row: self.by_key[&cursor.key].row.clone() }));
        }
        listing.merge(rows)
    }
}
