//! A small cache that lets a paged answer continue where it stopped, without redoing the work.

use crate::util::lock;
use std::collections::VecDeque;
use std::sync::Mutex;

const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 64;

/// The oldest entry is at the front. A value is taken out to be used, and put back if it is still
/// wanted.
pub(crate) struct Lru<K, V> {
    entries: Mutex<VecDeque<Entry<K, V>>>,
    max_entries: usize,
    max_bytes: usize,
}

struct Entry<K, V> {
    key: K,
    value: V,
    bytes: usize,
}

impl<K, V> Default for Lru<K, V> {
    fn default() -> Self {
        Self::new(MAX_ENTRIES, MAX_BYTES)
    }
}

impl<K, V> Lru<K, V> {
    pub fn new(max_entries: usize, max_bytes: usize) -> Self {
        Self {
            entries: Mutex::default(),
            max_entries,
            max_bytes,
        }
    }
}

impl<K: PartialEq, V> Lru<K, V> {
    /// The newest entry always stays, however large it is: the limits of its call have bounded it.
    pub fn put(&self, key: K, value: V, bytes: usize) {
        let mut entries = lock(&self.entries);
        entries.retain(|entry| entry.key != key);
        let mut total = bytes + entries.iter().map(|entry| entry.bytes).sum::<usize>();
        while (total > self.max_bytes || entries.len() >= self.max_entries)
            && let Some(oldest) = entries.pop_front()
        {
            total -= oldest.bytes;
        }
        entries.push_back(Entry { key, value, bytes });
    }

    /// For a value that several calls can use at once. It becomes the newest.
    pub fn get(&self, key: &K) -> Option<V>
    where
        V: Clone,
    {
        let mut entries = lock(&self.entries);
        let index = entries.iter().position(|entry| entry.key == *key)?;
        let entry = entries.remove(index)?;
        let value = entry.value.clone();
        entries.push_back(entry);
        Some(value)
    }

    pub fn take(&self, key: &K) -> Option<V> {
        let mut entries = lock(&self.entries);
        let index = entries.iter().position(|entry| entry.key == *key)?;
        entries.remove(index).map(|entry| entry.value)
    }
}
