//! Folded states, kept so that a busy chat is not read from the store for each message.

use std::any::Any;

use baton_bot_core::actor::Actor;
use baton_bot_core::ids::ActorId;
use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::loading::Loaded;

const MAX_BYTES: usize = 8 << 20;
/// What an entry is taken to cost beyond its records.
const OVERHEAD_BYTES: usize = 2_000;

pub(crate) struct Cache(Mutex<Entries>);

struct Entries {
    by_actor: LruCache<ActorId, Entry>,
    bytes: usize,
}

struct Entry {
    loaded: Box<dyn Any + Send + Sync>,
    cached_at: Instant,
    bytes: usize,
}

impl Default for Cache {
    fn default() -> Self {
        Cache(Mutex::new(Entries { by_actor: LruCache::unbounded(), bytes: 0 }))
    }
}

impl Cache {
    pub fn put<A: Actor>(&self, actor: &ActorId, loaded: Loaded<A>) {
        let bytes = loaded.bytes() + OVERHEAD_BYTES;
        let entry = Entry { loaded: Box::new(loaded), cached_at: Instant::now(), bytes };
        let mut entries = self.0.lock();
        entries.bytes += bytes;
        if let Some(replaced) = entries.by_actor.put(actor.clone(), entry) {
            entries.bytes -= replaced.bytes;
        }
        while entries.bytes > MAX_BYTES
            && let Some((_, oldest)) = entries.by_actor.pop_lru()
        {
            entries.bytes -= oldest.bytes;
        }
    }

    /// The state, and when it was cached.
    pub fn get<A: Actor>(&self, actor: &ActorId) -> Option<(Loaded<A>, Instant)> {
        let entries = self.0.lock();
        let entry = entries.by_actor.peek(actor)?;
        Some((entry.loaded.downcast_ref::<Loaded<A>>()?.clone(), entry.cached_at))
    }

    pub fn take<A: Actor>(&self, actor: &ActorId) -> Option<Loaded<A>> {
        let mut entries = self.0.lock();
        let entry = entries.by_actor.pop(actor)?;
        entries.bytes -= entry.bytes;
        entry.loaded.downcast().ok().map(|loaded| *loaded)
    }
}
