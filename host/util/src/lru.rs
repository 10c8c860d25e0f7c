//! A cache that drops what has gone unused the longest.
//!
//! `hashlink` keeps the order. The `lru` crate would not do: it counts entries, not bytes, and cannot
//! be emptied from outside when the host needs the memory.

use crate::lock;
use hashlink::LinkedHashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};

const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 64;

pub struct Lru<K, V> {
    entries: Arc<Mutex<Entries<K, V>>>,
    max_entries: usize,
    max_bytes: usize,
}

struct Entries<K, V> {
    /// Each value with its bytes. The oldest is at the front.
    map: LinkedHashMap<K, (V, usize)>,
    bytes: usize,
}

impl<K, V> Default for Lru<K, V> {
    fn default() -> Self {
        Self::new(MAX_ENTRIES, MAX_BYTES)
    }
}

impl<K, V> Lru<K, V> {
    pub fn new(max_entries: usize, max_bytes: usize) -> Self {
        let entries = Entries {
            map: LinkedHashMap::new(),
            bytes: 0,
        };
        Self {
            entries: Arc::new(entries.into()),
            max_entries,
            max_bytes,
        }
    }

    pub fn max_bytes(&self) -> usize {
        self.max_bytes
    }
}

impl<K: Eq + Hash, V> Lru<K, V> {
    /// The newest entry always stays, however large it is: the limits of its call have bounded it.
    pub fn put(&self, key: K, value: V, bytes: usize) {
        let mut entries = lock(&self.entries);
        if let Some((_, replaced)) = entries.map.remove(&key) {
            entries.bytes -= replaced;
        }
        entries.bytes += bytes;
        while (entries.bytes > self.max_bytes || entries.map.len() >= self.max_entries)
            && let Some((_, (_, dropped))) = entries.map.pop_front()
        {
            entries.bytes -= dropped;
        }
        entries.map.insert(key, (value, bytes));
    }

    /// For a cache that is bounded by its number of entries alone.
    pub fn get_or_insert_default(&self, key: K) -> V
    where
        V: Clone + Default,
    {
        let mut entries = lock(&self.entries);
        if let Some((value, _)) = entries.map.to_back(&key) {
            return value.clone();
        }
        if entries.map.len() >= self.max_entries {
            entries.map.pop_front();
        }
        let value = V::default();
        entries.map.insert(key, (value.clone(), 0));
        value
    }

    /// This looks at every entry.
    pub fn matching(&self, test: impl Fn(&K) -> bool) -> Vec<(K, V)>
    where
        K: Clone,
        V: Clone,
    {
        let entries = lock(&self.entries);
        let found = entries.map.iter().filter(|(key, _)| test(key));
        found
            .map(|(key, (value, _))| (key.clone(), value.clone()))
            .collect()
    }

    /// It becomes the newest.
    pub fn get(&self, key: &K) -> Option<V>
    where
        V: Clone,
    {
        let mut entries = lock(&self.entries);
        entries.map.to_back(key).map(|(value, _)| value.clone())
    }
}

/// Caches that give up their room when something else needs it. One that is dropped leaves the list.
#[derive(Default)]
pub struct Caches(Mutex<Vec<Weak<dyn Shrinkable>>>);

trait Shrinkable: Send + Sync {
    fn bytes(&self) -> usize;
    fn drop_oldest(&self);
}

impl<K: Eq + Hash + Send, V: Send> Shrinkable for Mutex<Entries<K, V>> {
    fn bytes(&self) -> usize {
        lock(self).bytes
    }

    fn drop_oldest(&self) {
        let mut entries = lock(self);
        if let Some((_, (_, dropped))) = entries.map.pop_front() {
            entries.bytes -= dropped;
        }
    }
}

impl Caches {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn add<K: Eq + Hash + Send + 'static, V: Send + 'static>(&self, cache: &Lru<K, V>) {
        let mut caches = lock(&self.0);
        caches.retain(|cache| cache.strong_count() > 0);
        caches.push(Arc::downgrade(&cache.entries) as Weak<dyn Shrinkable>);
    }

    /// Drops the oldest entry of the largest cache. False if they are all empty.
    pub fn drop_oldest(&self) -> bool {
        let caches = Vec::from_iter(lock(&self.0).iter().filter_map(Weak::upgrade));
        let with_entries = caches.into_iter().filter(|cache| cache.bytes() > 0);
        let largest = with_entries.max_by_key(|cache| cache.bytes());
        largest.inspect(|cache| cache.drop_oldest()).is_some()
    }

    pub fn shrink_to(&self, max_bytes: usize) {
        while self.bytes() > max_bytes && self.drop_oldest() {}
    }

    fn bytes(&self) -> usize {
        let caches = lock(&self.0);
        let alive = caches.iter().filter_map(Weak::upgrade);
        alive.map(|cache| cache.bytes()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::Lru;

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        let cache = Lru::new(3, 10);
        let kept = || Vec::from_iter("abcde".chars().filter(|key| cache.get(key).is_some()));
        for key in "abcb".chars() {
            cache.put(key, (), 3);
        }
        cache.get(&'a');
        cache.put('d', (), 1);
        assert_eq!(kept(), ['a', 'b', 'd']);
        cache.put('e', (), 11);
        assert_eq!(kept(), ['e']);
    }
}
