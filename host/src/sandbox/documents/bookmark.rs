//! What is kept of a long file for the call that continues with it. Without this, each page of an
//! answer would open the file again, and paging would be quadratic.

use super::decoders::Candidate;
use crate::fs::{Source, Version};
use crate::lru::Lru;
use crate::sandbox::decoder::{DecodedPage, Overview};
use crate::util::sha256;
use std::collections::VecDeque;

/// Only a call that has the file open, and has its password, can make its key.
#[derive(Clone, PartialEq)]
pub(in crate::sandbox) struct Key {
    version: Version,
    password_sha256: Option<String>,
    /// The decoders that are offered the file. They depend on its name, which the version does not.
    candidates: Vec<Candidate>,
}

impl Key {
    pub fn new(source: &Source, password: Option<&str>, candidates: &[Candidate]) -> Self {
        Self {
            version: source.version(),
            password_sha256: password.map(|password| sha256(password.as_bytes())),
            candidates: candidates.into(),
        }
    }
}

pub(super) enum Bookmark {
    /// This decoder took the file, so every candidate before it has declined.
    Decoded {
        taker: Candidate,
        overview: Overview,
        pages: VecDeque<DecodedPage>,
    },
    /// Every candidate declined.
    Declined,
}

#[derive(Default)]
pub(super) struct Bookmarks(Lru<Key, Bookmark>);

impl Bookmarks {
    pub fn take(&self, key: &Key) -> Option<Bookmark> {
        self.0.take(key)
    }

    pub fn put(&self, key: Key, bookmark: Bookmark) {
        let bytes = match &bookmark {
            Bookmark::Decoded {
                overview, pages, ..
            } => {
                text_bytes(&overview.outline.notes) + pages.iter().map(memory_bytes).sum::<usize>()
            }
            Bookmark::Declined => 0,
        };
        self.0.put(key, bookmark, bytes);
    }
}

pub(super) fn memory_bytes(page: &DecodedPage) -> usize {
    size_of::<DecodedPage>()
        + page.text.len()
        + page.page.heading.len()
        + text_bytes(&page.page.notes)
}

fn text_bytes(notes: &[String]) -> usize {
    notes.iter().map(String::len).sum()
}
