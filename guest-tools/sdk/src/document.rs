use crate::bindings::filecell::tool::documents;
use crate::host::{open_document, views};
use crate::{ContainerKind, Error, File, Outline, Page, Picture, Region, Size};

/// A file opened through the host's decoders: a PDF, a workbook, a photo. Pages count from 1.
///
/// A call has one at a time: opening another closes the one before.
#[derive(Debug)]
pub struct Document(documents::Document);

impl Document {
    /// `None` if no decoder takes the file. It may then be plain text.
    pub fn open(file: &File, password: Option<&str>) -> Result<Option<Self>, Error> {
        Ok(open_document(&file.descriptor, password)?.map(Self))
    }

    /// As [`Self::open`], but an archive or a compressed file opens too, with no pages. With
    /// `as_document`, so does text that is otherwise left exact, such as HTML.
    pub fn open_any(
        file: &File,
        password: Option<&str>,
        as_document: bool,
    ) -> Result<Option<Self>, Error> {
        Ok(views::open(&file.descriptor, password, as_document)?.map(Self))
    }

    /// `None` if no file can be inside it.
    pub fn container_kind(&self) -> Option<ContainerKind> {
        views::container_kind(&self.0)
    }

    /// The format and the number of pages.
    pub fn outline(&self) -> Outline {
        self.0.outline()
    }

    /// A page, and the length of its text in bytes.
    pub fn page(&self, number: u32) -> Result<(Page, u64), Error> {
        self.0.page(number)
    }

    /// As [`Self::page`], but a very long page may be decoded only in part. The flag is then false,
    /// and the length is that of the part, which is at least `wanted`.
    pub fn page_start(&self, number: u32, wanted: u64) -> Result<(Page, u64, bool), Error> {
        views::page_start(&self.0, number, wanted)
    }

    /// Up to `length` bytes of a page's UTF-8 text, from `offset`.
    pub fn text(&self, number: u32, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self.0.text(number, offset, length as u64)
    }

    /// A page, drawn.
    pub fn picture(&self, number: u32) -> Result<Picture, Error> {
        self.0.picture(number)
    }

    /// The pixels that it takes to show all of a page's detail. `None` if its decoder cannot draw a
    /// part of it.
    pub fn page_size(&self, number: u32) -> Result<Option<Size>, Error> {
        views::page_size(&self.0, number)
    }

    /// A part of a page, drawn as large as the limits allow.
    pub fn draw_region(&self, number: u32, region: Region) -> Result<Picture, Error> {
        views::draw_region(&self.0, number, region)
    }
}
