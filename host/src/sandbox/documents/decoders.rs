//! The decoders that a call can use.

use super::bookmark::Bookmarks;
use crate::sandbox::decoder::Decoder;

/// A host's decoders, in the order in which they are tried, and what they have lately decoded.
#[derive(Default)]
pub(crate) struct Decoders {
    pub(super) list: Vec<Decoder>,
    pub(super) bookmarks: Bookmarks,
}

impl Decoders {
    pub fn new(list: Vec<Decoder>) -> Self {
        Self {
            list,
            bookmarks: Bookmarks::default(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Decoder> {
        self.list.iter()
    }
}
