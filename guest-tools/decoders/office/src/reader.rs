//! What every format here has in common.

use crate::embedded::Embedded;
use crate::notes::Notes;
use filecell_decoder_contract::{DecodeError, Kind, Outline, Page, corrupt, write_whole};

pub trait Reader {
    fn outline(&self) -> Outline;

    /// A page and its text. `index` counts from 0.
    fn read(&mut self, index: usize) -> Result<(Page, String), DecodeError>;

    /// As [`Self::read`], to the host's sink. False if it stopped early, after `enough` bytes.
    fn write(&mut self, index: usize, _enough: u64) -> Result<(Page, bool), DecodeError> {
        self.read(index).map(write_whole)
    }

    /// The pictures, embedded files or attachments, in the order of reading.
    fn members(&self) -> Result<Vec<Embedded>, DecodeError>;

    fn kind(&self) -> Option<Kind> {
        Some(Kind::Document)
    }
}

/// Of a file with no pages.
pub fn unpaged(format: &str) -> Outline {
    Outline {
        format: format.into(),
        unit: None,
        count: 1,
        notes: Vec::new(),
    }
}

pub fn paged(format: &str, unit: &str, count: usize) -> Outline {
    Outline {
        format: format.into(),
        unit: Some(unit.into()),
        count: count as u32,
        notes: Vec::new(),
    }
}

/// A file whose text was all written when it was opened.
pub struct Written {
    pub outline: Outline,
    pub pages: Vec<(Notes, String)>,
    /// `None` if it can have no members.
    pub members: Option<ListMembers>,
}

type ListMembers = fn() -> Result<Vec<Embedded>, DecodeError>;

impl Reader for Written {
    fn outline(&self) -> Outline {
        self.outline.clone()
    }

    fn read(&mut self, index: usize) -> Result<(Page, String), DecodeError> {
        let (notes, text) = self
            .pages
            .get(index)
            .cloned()
            .ok_or_else(|| corrupt("a page is missing"))?;
        Ok((notes.into_page(String::new()), text))
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        self.members.map_or(Ok(Vec::new()), |list| list())
    }

    fn kind(&self) -> Option<Kind> {
        self.members.map(|_| Kind::Document)
    }
}
