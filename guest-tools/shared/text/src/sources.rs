//! What pages of text are cut from.

use crate::pages::Bytes;
use filecell_sdk::{Document, Error, File};

impl Bytes for File {
    fn size(&self) -> u64 {
        self.size()
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self.read_at(offset, length)
    }
}

/// The text of one page of a document.
pub struct PageText<'a> {
    pub document: &'a Document,
    pub number: u32,
    pub size: u64,
}

impl Bytes for PageText<'_> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self.document.text(self.number, offset, length)
    }
}
