//! A document, with those of its pages that any call has asked for.

use super::key::Candidate;
use crate::sandbox::bindings::pages::{Heading, Mark, Overview, View};
use crate::sandbox::decoder::DecodedPage;
use crate::text_store::Entry;
use filecell_util::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

pub(in crate::sandbox) struct Decoded {
    /// Every candidate before this one has declined.
    pub taker: Candidate,
    pub overview: Overview,
    /// Where its pages go on the disk, once they do.
    pub entry: OnceLock<Entry>,
    pages: Mutex<Pages>,
}

#[derive(Default)]
struct Pages {
    /// By number, and then by view.
    by_number: BTreeMap<(u32, u8), Arc<DecodedPage>>,
    bytes: usize,
}

impl Decoded {
    pub fn new(taker: Candidate, overview: Overview) -> Self {
        Self {
            taker,
            overview,
            entry: OnceLock::new(),
            pages: Mutex::default(),
        }
    }

    pub fn page(&self, number: u32, view: View) -> Option<Arc<DecodedPage>> {
        lock(&self.pages)
            .by_number
            .get(&(number, view as u8))
            .cloned()
    }

    pub fn pages(&self) -> Vec<Arc<DecodedPage>> {
        lock(&self.pages).by_number.values().cloned().collect()
    }

    /// Past `max_bytes`, earlier pages are dropped first, since reading goes forward.
    pub fn add(&self, page: Arc<DecodedPage>, max_bytes: usize) {
        let mut pages = lock(&self.pages);
        let key = (page.number, page.view as u8);
        if pages
            .by_number
            .get(&key)
            .is_some_and(|known| known.is_whole)
        {
            return;
        }
        if let Some(start) = pages.by_number.remove(&key) {
            pages.bytes -= memory_bytes(&start);
        }
        pages.bytes += memory_bytes(&page);
        while pages.bytes > max_bytes
            && let Some((_, dropped)) = pages.by_number.pop_first()
        {
            pages.bytes -= memory_bytes(&dropped);
        }
        pages.by_number.insert(key, page);
    }

    pub fn memory_bytes(&self) -> usize {
        text_bytes(&self.overview.notes)
            + text_bytes(&self.overview.page_names)
            + lock(&self.pages).bytes
    }
}

pub(in crate::sandbox) fn memory_bytes(page: &DecodedPage) -> usize {
    size_of::<DecodedPage>()
        + page.text.len()
        + page.marks.len() * size_of::<Mark>()
        + page
            .outline
            .iter()
            .map(|heading| size_of::<Heading>() + heading.title.len())
            .sum::<usize>()
        + page.page.heading.len()
        + text_bytes(&page.page.notes)
}

fn text_bytes(notes: &[String]) -> usize {
    notes
        .iter()
        .map(|note| size_of::<String>() + note.len())
        .sum()
}
