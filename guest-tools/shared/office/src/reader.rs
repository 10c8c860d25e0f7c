//! What every format here has in common.

use crate::embedded::Embedded;
use filecell_decoder_sdk::{ContainerKind, DecodeError, Overview, corrupt};
use filecell_document::{Blocks, Notices, Page};

pub const HEAD_BYTES: usize = 4096;

pub trait Reader {
    fn overview(&self) -> Overview;

    /// `index` counts from 0.
    fn read(&mut self, index: usize, page: &mut Page) -> Result<(), DecodeError>;

    /// The pictures, embedded files or attachments, in the order of reading.
    fn members(&self) -> Result<Vec<Embedded>, DecodeError>;
}

/// A page or a passage that has been read whole, and what must be said about it.
#[derive(Clone, Default)]
pub struct Passage {
    pub blocks: Blocks,
    pub notices: Notices,
}

impl Passage {
    pub fn write(&self, page: &mut Page) {
        page.notices.append(self.notices.clone());
        page.write(&self.blocks);
    }
}

/// A file that was read whole when it was opened.
pub struct Parsed {
    pub overview: Overview,
    pub pages: Vec<Passage>,
    pub members: Box<dyn Fn() -> Result<Vec<Embedded>, DecodeError>>,
}

impl Parsed {
    /// One page, with no files inside.
    pub fn new(format: &str, page: Passage) -> Self {
        Self {
            overview: Overview::unpaged(format),
            pages: vec![page],
            members: Box::new(|| Ok(Vec::new())),
        }
    }

    #[must_use]
    pub fn with_members(self, members: Vec<Embedded>) -> Self {
        Self {
            overview: self.overview.holding(ContainerKind::Document),
            members: Box::new(move || Ok(members.clone())),
            ..self
        }
    }
}

impl Reader for Parsed {
    fn overview(&self) -> Overview {
        self.overview.clone()
    }

    fn read(&mut self, index: usize, page: &mut Page) -> Result<(), DecodeError> {
        let passage = self
            .pages
            .get(index)
            .ok_or_else(|| corrupt("a page is missing"))?;
        passage.write(page);
        Ok(())
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        (self.members)()
    }
}

/// As much of a file as tells one format of text from another, without the white space before it.
pub fn text_start(bytes: &[u8]) -> String {
    let start = &bytes[..bytes.len().min(HEAD_BYTES)];
    encoding_rs::UTF_8.decode(start).0.trim_start().into()
}
