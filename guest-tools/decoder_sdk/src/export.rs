//! A [`Decoder`] in the contract's own types.

use crate::bindings::exports::filecell::tool::decoding::{self, File, Guest, GuestFile};
use crate::bindings::filecell::tool::pages;
use crate::{Abilities, Bookmark, DecodeError, Decoder, Format, Opening, Region, Size, sink};
use filecell_document::{Heading, Mark, MarkKind, Page, View, Written};
use std::cell::RefCell;

pub struct Exported<T>(RefCell<T>);

impl<T: Decoder> Guest for Exported<T> {
    type File = Self;

    fn describe() -> (Vec<Format>, Abilities) {
        (T::formats(), T::ABILITIES)
    }
}

impl<T: Decoder> GuestFile for Exported<T> {
    fn open(
        password: Option<String>,
        on_request: bool,
        encoding: Option<String>,
    ) -> Result<(File, pages::Overview), DecodeError> {
        let decoder = T::open(Opening {
            password,
            on_request,
            encoding,
        })?;
        let overview = decoder.overview();
        let overview = pages::Overview {
            format: overview.format,
            unit: overview.unit,
            page_count: overview.page_count,
            page_names: overview.page_names,
            container: overview.container,
            notes: overview.notices.sentences(),
        };
        Ok((File::new(Self(decoder.into())), overview))
    }

    fn write_page(
        &self,
        number: u32,
        view: pages::View,
        enough: u64,
    ) -> Result<decoding::Written, DecodeError> {
        let view = match view {
            pages::View::Text => View::Text,
            pages::View::Rows => View::Rows,
        };
        let mut page = Page::new(view, enough, Some(sink::write));
        self.0.borrow_mut().read(number, &mut page)?;
        Ok(written(page.finish()))
    }

    fn bookmarks(&self) -> Result<Vec<Bookmark>, DecodeError> {
        self.0.borrow_mut().bookmarks()
    }

    fn page_size(&self, number: u32) -> Result<Option<Size>, DecodeError> {
        self.0.borrow_mut().page_size(number)
    }

    fn draw(&self, number: u32, region: Option<Region>) -> Result<pages::Picture, DecodeError> {
        let picture = self.0.borrow_mut().draw(number, region)?;
        Ok(pages::Picture {
            image: picture.image,
            notes: picture.notices.sentences(),
        })
    }

    fn list_members(&self) -> Result<decoding::Contents, DecodeError> {
        let contents = self.0.borrow_mut().members()?;
        Ok(decoding::Contents {
            members: contents.members,
            notes: contents.notices.sentences(),
        })
    }

    fn unpack(&self, id: u64) -> Result<(), DecodeError> {
        self.0.borrow_mut().unpack(id)
    }
}

/// A component's memory has 32-bit addresses, so no offset is cut short.
fn written(page: Written) -> decoding::Written {
    let mark = |Mark { range, kind }| pages::Mark {
        start: range.start as u32,
        end: range.end as u32,
        kind: match kind {
            MarkKind::Markup | MarkKind::Heading(_) | MarkKind::Sign => pages::MarkKind::Markup,
            MarkKind::Space => pages::MarkKind::Space,
            MarkKind::Wrap => pages::MarkKind::Wrap,
            MarkKind::Struck => pages::MarkKind::Struck,
            MarkKind::Hidden => pages::MarkKind::Hidden,
            MarkKind::Margin => pages::MarkKind::Margin,
            MarkKind::Inserted => pages::MarkKind::Inserted,
            MarkKind::Deleted => pages::MarkKind::Deleted,
        },
    };
    let heading = |Heading { level, title, line }| pages::Heading {
        level,
        title,
        line: line as u32,
    };
    decoding::Written {
        page: pages::Page {
            heading: page.heading,
            header_row: page
                .header_row
                .map(|row| (row.start as u32, row.end as u32)),
            pictorial: page.is_pictorial,
            recognised: page.is_recognised,
            incomplete: page.notices.is_incomplete(),
            notes: page.notices.sentences(),
        },
        marks: page.marks.into_iter().map(mark).collect(),
        outline: page.outline.into_iter().map(heading).collect(),
        is_whole: page.is_whole,
    }
}
