//! A cache that drops what has gone unused the longest.

use crate::util::lock;
use hashlink::LinkedHashMap;
use std::hash::Hash;
use std::sync::Mutex;

const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 64;

pub(crate) struct Lru<K, V> {
    entries: Mutex<Entries<K, V>>,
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
            entries: entries.into(),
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

    /// It becomes the newest.
    pub fn get(&self, key: &K) -> Option<V>
    where
        V: Clone,
    {
        let mut entries = lock(&self.entries);
        entries.map.to_back(key).map(|(value, _)| value.clone())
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
