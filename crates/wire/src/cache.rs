use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

const MOST_ENTRIES: usize = 2000;
const KEPT_FOR: Duration = Duration::from_secs(3600);

/// Answers from a platform that seldom change. When it is full, the older half makes room.
pub struct Cache<K, V>(Mutex<HashMap<K, (Instant, V)>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.get_within(key, KEPT_FOR)
    }

    /// For an answer that is outdated sooner than most.
    pub fn get_within(&self, key: &K, age: Duration) -> Option<V> {
        self.0.lock().get(key).filter(|(since, _)| since.elapsed() < age).map(|(_, value)| value.clone())
    }

    pub fn insert(&self, key: K, value: V) {
        let mut entries = self.0.lock();
        if entries.len() >= MOST_ENTRIES {
            let mut ages: Vec<Instant> = entries.values().map(|(since, _)| *since).collect();
            let median = *ages.select_nth_unstable(MOST_ENTRIES / 2).1;
            entries.retain(|_, (since, _)| *since > median);
        }
        entries.insert(key, (Instant::now(), value));
    }

    /// A failure is not remembered.
    pub async fn get_or_fetch<E>(&self, key: K, fetch: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        if let Some(value) = self.get(&key) {
            return Ok(value);
        }
        let value = fetch.await?;
        self.insert(key, value.clone());
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_bounded_and_keeps_the_newest() {
        let cache = Cache::default();
        (0..MOST_ENTRIES + 5).for_each(|number| cache.insert(number, ()));
        assert!(cache.0.lock().len() <= MOST_ENTRIES && cache.get(&0).is_none());
        assert!(cache.get(&(MOST_ENTRIES + 4)).is_some());
    }
}
