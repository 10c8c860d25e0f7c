//! A sheet that is too long to hold, written a block of rows at a time.
//!
//! Its header is settled by the first block. What a file stores after the rows, such as merged
//! ranges and links, is listed after them.

use super::{Sheet, list_merges};
use filecell_document::{Blocks, Detail, Extent, Notice, ObjectKind, Page, SheetHead};
use std::collections::BTreeSet;

const BLOCK_CELLS: usize = 10_000;
/// Up to here, a column that is empty in the first block is kept, since it may be filled later.
const MAX_EMPTY_COLUMN: u32 = 255;

pub struct Stream {
    name: String,
    /// Held until the sheet ends, since its reader knows only the sheet.
    page: Page,
    has_started: bool,
}

impl Sheet {
    pub(crate) fn streamed(name: &str, page: Page) -> Self {
        let stream = Stream {
            name: name.into(),
            page,
            has_started: false,
        };
        Self {
            stream: Some(stream),
            ..Self::default()
        }
    }

    pub fn is_streamed(&self) -> bool {
        self.stream.is_some()
    }

    pub(super) fn has_written(&self) -> bool {
        self.stream
            .as_ref()
            .is_some_and(|stream| stream.has_started)
    }

    /// Its reader should stop.
    pub fn has_enough(&self) -> bool {
        self.stream
            .as_ref()
            .is_some_and(|stream| stream.page.has_enough())
    }

    /// A reader calls this between two rows.
    pub fn end_row(&mut self) {
        if self.cells.len() >= BLOCK_CELLS {
            self.write_block();
        }
    }

    fn write_block(&mut self) {
        let Some(mut stream) = self.stream.take() else {
            return;
        };
        self.settle_cells();
        if !std::mem::replace(&mut stream.has_started, true) {
            stream.page.start_sheet(SheetHead {
                name: stream.name.clone(),
                extent: Extent::Unknown,
                merges: Vec::new(),
                columns: self.columns(self.likely_columns()),
            });
        }
        self.write_rows(&mut stream.page);
        self.stream = Some(stream);
        self.cells.clear();
        self.text.clear();
        self.styled.clear();
        self.hidden_rows.clear();
    }

    fn likely_columns(&self) -> BTreeSet<u32> {
        let mut columns = self.filled_columns();
        let stated = self.stated_extent.map(|extent| extent.last.column);
        let known = columns.iter().copied().chain(stated);
        if let Some(last) = known.filter(|column| *column <= MAX_EMPTY_COLUMN).max() {
            columns.extend(0..=last);
        }
        columns
    }

    /// Writes what is left, and gives the page back. False if nothing has been streamed: a large part
    /// can be nothing but empty cells.
    pub(super) fn end_stream(&mut self, page: &mut Page) -> bool {
        let (has_written, mut below) = (self.has_written(), Blocks::default());
        if has_written && !self.has_enough() {
            below = self.after_rows();
            self.write_block();
        }
        if let Some(stream) = self.stream.take() {
            *page = stream.page;
        }
        if has_written {
            page.write(&below.stacked());
            let extent = self.stated_extent.filter(|extent| extent.last.row > 0);
            self.notices
                .extend(extent.map(|extent| Detail::StatedExtent(extent).into()));
            self.notices.add(Notice::LongSheet);
        }
        has_written
    }

    fn after_rows(&mut self) -> Blocks {
        let mut below = self.notes();
        for (area, address) in self.links.drain(..) {
            below.paragraph(ObjectKind::LinkOn(area).with(address));
        }
        self.merges.sort_by_key(|merge| merge.first);
        list_merges(&self.merges, &mut below);
        below
    }
}
