//! Folded states, kept so that a busy chat is not read from the store for each message.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use baton_bot_core::actor::Actor;
use baton_bot_core::ids::ActorId;
use tokio::time::Instant;

use crate::loading::Loaded;
use crate::shared::lock;

const MAX_BYTES: usize = 8 << 20;
/// What an entry is taken to cost beyond its records.
const OVERHEAD_BYTES: usize = 2_000;

#[derive(Default)]
pub(crate) struct Cache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_actor: HashMap<ActorId, Entry>,
    by_age: BTreeMap<u64, ActorId>,
    puts: u64,
    bytes: usize,
}

struct Entry {
    loaded: Arc<dyn Any + Send + Sync>,
    put: u64,
    at: Instant,
    bytes: usize,
}

impl Entries {
    fn remove(&mut self, actor: &ActorId) -> Option<Entry> {
        let entry = self.by_actor.remove(actor)?;
        self.by_age.remove(&entry.put);
        self.bytes -= entry.bytes;
        Some(entry)
    }
}

impl Cache {
    pub fn put<A: Actor>(&self, actor: &ActorId, loaded: Loaded<A>) {
        let mut entries = lock(&self.0);
        entries.remove(actor);
        let (put, bytes) = (entries.puts, loaded.bytes() + OVERHEAD_BYTES);
        entries.by_actor.insert(actor.clone(), Entry { loaded: Arc::new(loaded), put, at: Instant::now(), bytes });
        entries.by_age.insert(put, actor.clone());
        (entries.puts, entries.bytes) = (put + 1, entries.bytes + bytes);
        while entries.bytes > MAX_BYTES
            && let Some((_, oldest)) = entries.by_age.pop_first()
        {
            entries.remove(&oldest);
        }
    }

    /// With when it was put here.
    pub fn get<A: Actor>(&self, actor: &ActorId) -> Option<(Loaded<A>, Instant)> {
        let entries = lock(&self.0);
        let entry = entries.by_actor.get(actor)?;
        Some((entry.loaded.downcast_ref::<Loaded<A>>()?.clone(), entry.at))
    }

    pub fn take<A: Actor>(&self, actor: &ActorId) -> Option<Loaded<A>> {
        lock(&self.0).remove(actor)?.loaded.downcast_ref().cloned()
    }
}
