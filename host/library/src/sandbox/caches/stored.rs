//! A [`Decoded`] as the frames of an entry on the disk.

use super::decoded::Decoded;
use super::key::Candidate;
use crate::sandbox::bindings::pages::Overview;
use crate::sandbox::decoder::DecodedPage;
use crate::text_store::Entry;
use serde::{Deserialize, Serialize};

/// A part of every recipe. Raise it when [`Record`] changes, or what the host does to a decoder's text.
pub(in crate::sandbox) const FORMAT: u32 = 2;

/// Two processes can both write an entry, so any of these can come twice.
#[derive(Deserialize, Serialize)]
enum Record<P> {
    /// `taker` counts among the candidates, since hosts have their decoders in different places.
    Opened { taker: usize, overview: Overview },
    /// Its text is the frame's.
    Page(P),
}

/// `None` if the entry is damaged, or has nothing in it yet.
pub(in crate::sandbox) fn load(
    entry: &Entry,
    size: u64,
    candidates: &[Candidate],
    max_bytes: usize,
) -> Option<Decoded> {
    let mut decoded = None;
    let is_sound = entry.read(size, |record: Record<DecodedPage>, text| {
        match (record, &decoded) {
            (Record::Opened { taker, overview }, None) => {
                decoded = candidates
                    .get(taker)
                    .map(|taker| Decoded::new(*taker, overview));
            }
            (Record::Page(page), Some(decoded)) => {
                decoded.add(DecodedPage { text, ..page }.into(), max_bytes)
            }
            _ => {}
        }
    });
    decoded.filter(|_| is_sound)
}

/// Writes all that is known of a document so far.
pub(in crate::sandbox) fn save(
    entry: &Entry,
    decoded: &Decoded,
    candidates: &[Candidate],
    max_bytes: usize,
) {
    let taker = candidates
        .iter()
        .take_while(|other| **other != decoded.taker)
        .count();
    let opened = Record::<()>::Opened {
        taker,
        overview: decoded.overview.clone(),
    };
    entry.append(&opened, "", max_bytes as u64);
    decoded
        .pages()
        .iter()
        .for_each(|page| save_page(entry, page, max_bytes));
}

/// An entry is loaded whole, so `max_bytes` is what the memory keeps.
pub(in crate::sandbox) fn save_page(entry: &Entry, page: &DecodedPage, max_bytes: usize) {
    entry.append(&Record::Page(page), &page.text, max_bytes as u64);
}
