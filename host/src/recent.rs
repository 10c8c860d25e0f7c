//! A small cache that lets a paged answer go on where it stopped, without redoing the work.

use crate::lock;
use std::collections::VecDeque;
use std::sync::Mutex;

const MAX_BYTES: usize = 64 << 20;
const MOST_ENTRIES: usize = 64;

pub(crate) struct Recent<K, V>(Mutex<VecDeque<(K, V, usize)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V> Recent<K, V> {
    /// The newest entry always stays, however large: the limits of its call have bounded it.
    pub fn put(&self, key: K, value: V, bytes: usize) {
        let mut entries = lock(&self.0);
        entries.retain(|(other, ..)| *other != key);
        let mut total = bytes + entries.iter().map(|(.., bytes)| bytes).sum::<usize>();
        while (total > MAX_BYTES || entries.len() >= MOST_ENTRIES)
            && let Some((.., bytes)) = entries.pop_front()
        {
            total -= bytes;
        }
        entries.push_back((key, value, bytes));
    }

    pub fn take(&self, key: &K) -> Option<V> {
        let mut entries = lock(&self.0);
        let index = entries.iter().position(|(other, ..)| other == key)?;
        entries.remove(index).map(|(_, value, _)| value)
    }
}
