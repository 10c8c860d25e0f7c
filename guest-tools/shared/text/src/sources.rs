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

impl Bytes for Vec<u8> {
    fn size(&self) -> u64 {
        self[..].size()
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self[..].read_at(offset, length)
    }
}

impl Bytes for [u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        let rest = usize::try_from(offset)
            .ok()
            .and_then(|offset| self.get(offset..))
            .unwrap_or_default();
        Ok(rest[..length.min(rest.len())].into())
    }
}
