//! A small cache that lets a paged answer continue where it stopped, without redoing the work.

use crate::util::lock;
use std::collections::VecDeque;
use std::sync::Mutex;

const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 64;

/// The oldest entry is at the front. A value is taken out to be used, and put back if it is still
/// wanted.
pub(crate) struct Lru<K, V>(Mutex<VecDeque<Entry<K, V>>>);

struct Entry<K, V> {
    key: K,
    value: V,
    bytes: usize,
}

impl<K, V> Default for Lru<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V> Lru<K, V> {
    /// The newest entry always stays, however large it is: the limits of its call have bounded it.
    pub fn put(&self, key: K, value: V, bytes: usize) {
        let mut entries = lock(&self.0);
        entries.retain(|entry| entry.key != key);
        let mut total = bytes + entries.iter().map(|entry| entry.bytes).sum::<usize>();
        while (total > MAX_BYTES || entries.len() >= MAX_ENTRIES)
            && let Some(oldest) = entries.pop_front()
        {
            total -= oldest.bytes;
        }
        entries.push_back(Entry { key, value, bytes });
    }

    pub fn take(&self, key: &K) -> Option<V> {
        let mut entries = lock(&self.0);
        let index = entries.iter().position(|entry| entry.key == *key)?;
        entries.remove(index).map(|entry| entry.value)
    }
}
