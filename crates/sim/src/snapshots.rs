//! Checks that a snapshot with the events after it gives the same state as the whole journal, and that records
//! agree with it.

use baton_bot_core::access::Access;
use baton_bot_core::actor::{Actor, fold};
use baton_bot_core::ids::ActorId;
use baton_bot_core::place::Place;
use baton_bot_core::ports::store::{Snapshot, Store};
use baton_bot_core::record;
use baton_bot_core::session::Session;
use baton_bot_core::space::Space;
use baton_bot_store::{ActorRecord, ManagedStore, MemoryStore};

/// The actors whose snapshot gives another state.
pub async fn unfaithful(store: &MemoryStore) -> Vec<ActorId> {
    let mut unfaithful = Vec::new();
    for actor in store.actors("").await.expect("a store in memory") {
        let stored = store.dump(&actor).await.expect("a store in memory");
        let Some(snapshot) = &stored.snapshot else { continue };
        let is_faithful = match actor.kind() {
            "place" => is_faithful::<Place>(&stored, snapshot),
            "session" => is_faithful::<Session>(&stored, snapshot),
            "space" => is_faithful::<Space>(&stored, snapshot),
            _ => is_faithful::<Access>(&stored, snapshot),
        };
        unfaithful.extend((!is_faithful).then_some(actor));
    }
    unfaithful
}

fn is_faithful<A: Actor>(stored: &ActorRecord, snapshot: &Snapshot) -> bool {
    let state = |snapshot, events| fold::<A>(&stored.id, snapshot, events).map(|state| record::encode(&state));
    let tail = stored.journal.get(snapshot.events as usize..);
    tail.is_some_and(|tail| state(Some(snapshot), tail) == state(None, &stored.journal))
}

/// The sessions whose record is not what their journal gives.
pub async fn misrecorded(store: &MemoryStore) -> Vec<ActorId> {
    let mut wrong = Vec::new();
    for actor in store.actors("session/").await.expect("a store in memory") {
        wrong.extend((!is_recorded(store, &actor).await).then_some(actor));
    }
    wrong
}

pub async fn is_recorded(store: &MemoryStore, actor: &ActorId) -> bool {
    let stored = store.dump(actor).await.expect("a store in memory");
    let is_right = |session: Session| match session.listing(None) {
        // A chat is listed from its first message on.
        Some(listing) => stored.records.iter().all(|record| record.terms == listing.terms),
        None => stored.records == Vec::from_iter(session.whole_record()),
    };
    fold(actor, None, &stored.journal).map_or(true, is_right)
}
