use crate::bindings::filecell::tool::documents;
use crate::{Error, File, Outline, Page, Picture};

/// A file opened through the host's decoders: a PDF, a workbook, a photo. Pages count from 1.
///
/// A call has one at a time: opening another closes the one before.
#[derive(Debug)]
pub struct Document(documents::Document);

impl Document {
    /// `None` if no decoder takes the file. It may then be plain text.
    pub fn open(file: &File, password: Option<&str>) -> Result<Option<Self>, Error> {
        Ok(documents::Document::open(&file.descriptor, password)?.map(Self))
    }

    /// The format and the number of pages.
    pub fn outline(&self) -> Outline {
        self.0.outline()
    }

    /// A page, and the length of its text in bytes.
    pub fn page(&self, number: u32) -> Result<(Page, u64), Error> {
        self.0.page(number)
    }

    /// Up to `length` bytes of a page's UTF-8 text, from `offset`.
    pub fn text(&self, number: u32, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self.0.text(number, offset, length as u64)
    }

    /// A page, drawn.
    pub fn picture(&self, number: u32) -> Result<Picture, Error> {
        self.0.picture(number)
    }
}
