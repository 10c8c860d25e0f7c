//! The documents that one call has open. Only the one that was used last is awake.

use super::document::Document;
use std::collections::BTreeMap;

#[derive(Default)]
pub(in crate::sandbox) struct OpenDocuments {
    by_key: BTreeMap<u64, Box<Document>>,
    awake: u64,
    last_key: u64,
}

impl OpenDocuments {
    /// Puts the awake one to rest, and gives the key for one that is about to be opened.
    pub fn make_room(&mut self) -> u64 {
        self.last_key += 1;
        self.switch_to(self.last_key);
        self.last_key
    }

    pub fn insert(&mut self, key: u64, document: Document) {
        self.by_key.insert(key, document.into());
    }

    pub fn switch_to(&mut self, key: u64) -> Option<&mut Document> {
        let before = std::mem::replace(&mut self.awake, key);
        if let Some(other) = self.by_key.get_mut(&before).filter(|_| before != key) {
            other.rest();
        }
        self.by_key.get_mut(&key).map(Box::as_mut)
    }

    pub fn remove(&mut self, key: u64) -> Option<Box<Document>> {
        self.by_key.remove(&key)
    }
}
