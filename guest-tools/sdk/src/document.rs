use crate::bindings::filecell::tool::documents;
use crate::bindings::filecell::tool::pages::View;
use crate::host::open_document;
use crate::{
    Bookmark, ContainerKind, Error, File, Heading, Mark, Overview, Page, Picture, Region, Size,
};

/// A file opened through the host's decoders: a PDF, a workbook, a photo. Pages count from 1.
///
/// Several can be open. It is quickest to finish with one before turning to the next.
#[derive(Debug)]
pub struct Document {
    handle: documents::Document,
    overview: Overview,
}

impl Document {
    /// `None` if no decoder takes the file, or if it is an archive. It may then be plain text.
    pub fn open(file: &File, password: Option<&str>) -> Result<Option<Self>, Error> {
        let has_pages = |document: &Self| {
            !matches!(
                document.container_kind(),
                Some(ContainerKind::Archive | ContainerKind::Compressed)
            )
        };
        Ok(Self::open_any(file, password, false)?.filter(has_pages))
    }

    /// As [`Self::open`], but an archive or a compressed file opens too, with no pages. With
    /// `as_document`, so does text that is otherwise left exact, such as HTML.
    pub fn open_any(
        file: &File,
        password: Option<&str>,
        as_document: bool,
    ) -> Result<Option<Self>, Error> {
        if file.is_plain() && !as_document {
            return Ok(None);
        }
        let opened = open_document(file.handle()?, password, as_document)?;
        Ok(opened.map(|(handle, overview)| Self { handle, overview }))
    }

    /// `None` if no file can be inside it.
    pub fn container_kind(&self) -> Option<ContainerKind> {
        self.overview.container
    }

    /// The format and the number of pages.
    pub fn overview(&self) -> &Overview {
        &self.overview
    }

    /// A page, and the length of its text in bytes.
    pub fn page(&self, number: u32) -> Result<(Page, u64), Error> {
        let (page, length, _) = self.page_start(number, u64::MAX)?;
        Ok((page, length))
    }

    /// As [`Self::page`], but a very long page may be decoded only in part. The flag is then false,
    /// and the length is that of the part, which is at least `wanted`.
    pub fn page_start(&self, number: u32, wanted: u64) -> Result<(Page, u64, bool), Error> {
        let decoded = self.handle.page(number, View::Text, wanted)?;
        Ok((decoded.page, decoded.length, decoded.is_whole))
    }

    /// Up to `length` bytes of a page's Markdown, from `offset`.
    pub fn text(&self, number: u32, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self.handle.read(number, View::Text, offset, length as u64)
    }

    /// Which bytes in that part of the text are markup, mere line wraps, or words of a special kind.
    pub fn marks(&self, number: u32, offset: u64, length: usize) -> Result<Vec<Mark>, Error> {
        self.handle.marks(number, offset, length as u64)
    }

    /// A page's headings.
    pub fn outline(&self, number: u32) -> Result<Vec<Heading>, Error> {
        self.handle.outline(number, u64::MAX)
    }

    /// As [`Self::outline`], but of a very long page only those near its start.
    pub fn outline_start(&self, number: u32) -> Result<Vec<Heading>, Error> {
        self.handle.outline(number, 0)
    }

    /// The outline that the file itself gives, as a PDF may. No page is decoded for it.
    pub fn bookmarks(&self) -> Result<Vec<Bookmark>, Error> {
        self.handle.bookmarks()
    }

    /// As [`Self::page`], for the page's [`Self::rows`].
    pub fn rows_page(&self, number: u32) -> Result<(Page, u64), Error> {
        let decoded = self.handle.page(number, View::Rows, u64::MAX)?;
        Ok((decoded.page, decoded.length))
    }

    /// Up to `length` bytes of a page's tables as JSON Lines, with typed cells. The contract's `view`
    /// describes them.
    pub fn rows(&self, number: u32, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self.handle.read(number, View::Rows, offset, length as u64)
    }

    /// A page, drawn.
    pub fn picture(&self, number: u32) -> Result<Picture, Error> {
        self.handle.draw(number, None)
    }

    /// The pixels that it takes to show all of a page's detail. `None` if its decoder cannot draw a
    /// part of it.
    pub fn page_size(&self, number: u32) -> Result<Option<Size>, Error> {
        self.handle.page_size(number)
    }

    /// A part of a page, drawn as large as the limits allow.
    pub fn draw_region(&self, number: u32, region: Region) -> Result<Picture, Error> {
        self.handle.draw(number, Some(region))
    }
}
