//! A document's pages, whether they came with the file or have to be asked for.

use filecell_sdk::{Document, Error, Mark, Overview, Page, WholeDocument, WholePage};
use filecell_text::Bytes;
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub enum Pages<'a> {
    Open(&'a Document),
    Whole(&'a WholeDocument),
}

/// The text of one page.
pub enum PageText<'a> {
    Open(filecell_text::PageText<'a>),
    Whole(&'a WholePage),
}

impl<'a> Pages<'a> {
    pub fn overview(self) -> &'a Overview {
        match self {
            Self::Open(document) => document.overview(),
            Self::Whole(document) => &document.overview,
        }
    }

    /// `number` is one that the overview counts.
    pub fn page(self, number: u32) -> Result<(Cow<'a, Page>, PageText<'a>), Error> {
        Ok(match self {
            Self::Open(document) => {
                let (page, size) = document.page(number)?;
                (
                    Cow::Owned(page),
                    PageText::Open(filecell_text::PageText {
                        document,
                        number,
                        size,
                    }),
                )
            }
            Self::Whole(document) => {
                let whole = &document.pages[number as usize - 1];
                (Cow::Borrowed(&whole.page), PageText::Whole(whole))
            }
        })
    }
}

impl PageText<'_> {
    /// At least the marks that lie in this part of the text.
    pub fn marks(&self, offset: u64, length: usize) -> Result<Cow<'_, [Mark]>, Error> {
        match self {
            Self::Open(text) => Ok(text.document.marks(text.number, offset, length)?.into()),
            Self::Whole(page) => {
                let before = page
                    .marks
                    .partition_point(|mark| u64::from(mark.end) <= offset);
                Ok(page.marks[before..].into())
            }
        }
    }
}

impl Bytes for PageText<'_> {
    fn size(&self) -> u64 {
        match self {
            Self::Open(text) => text.size,
            Self::Whole(page) => page.text.len() as u64,
        }
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        match self {
            Self::Open(text) => text.read_at(offset, length),
            Self::Whole(page) => page.text.as_bytes().read_at(offset, length),
        }
    }
}
