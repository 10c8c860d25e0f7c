//! A sheet that is too long to hold, written a block of rows at a time.
//!
//! Its header is settled by the first block. What a file stores after the rows, such as merged
//! ranges and links, is listed after them.

use super::{Sheet, merge_lines};
use crate::workbook::place::Area;
use filecell_decoder_contract::{Page, sink, write_whole};
use filecell_markup::{mark, one_line};

const BLOCK_CELLS: usize = 10_000;
/// Up to here, a column that is empty in the first block is kept, since it may be filled later.
const MAX_EMPTY_COLUMN: u32 = 255;

pub struct Stream {
    /// The bytes after which it may stop.
    enough: u64,
    written: u64,
    /// Empty until the first block is written.
    columns: Vec<u32>,
}

impl Sheet {
    pub fn streamed(enough: u64) -> Self {
        let stream = Stream {
            enough,
            written: 0,
            columns: Vec::new(),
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
            .is_some_and(|stream| stream.written > 0)
    }

    /// Its reader should stop.
    pub fn has_enough(&self) -> bool {
        self.stream
            .as_ref()
            .is_some_and(|stream| stream.written > stream.enough)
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
        if stream.columns.is_empty() {
            stream.columns = self.likely_columns();
        }
        let rows = self.rows(&stream.columns);
        sink::write(rows.as_bytes());
        stream.written += rows.len() as u64;
        self.stream = Some(stream);
        self.cells.clear();
        self.text.clear();
        self.hidden_rows.clear();
    }

    fn likely_columns(&self) -> Vec<u32> {
        let mut columns = self.filled_columns();
        let stated = self.stated_extent.map(|extent| extent.last.column);
        let known = columns.iter().copied().chain(stated);
        if let Some(last) = known.filter(|column| *column <= MAX_EMPTY_COLUMN).max() {
            columns.extend(0..=last);
        }
        Vec::from_iter(columns)
    }

    /// Writes what is left. False if its reader stopped before the end.
    pub fn end_stream(&mut self, name: &str) -> (Page, bool) {
        // A large part can be nothing but empty cells.
        if !self.has_written() {
            return write_whole(self.write(name));
        }
        let is_whole = !self.has_enough();
        if is_whole {
            self.write_end();
        }
        if let Some(extent) = self.stated_extent.filter(|extent| extent.last.row > 0) {
            self.notes
                .add(&format!("The file gives its range as {extent}."));
        }
        self.notes
            .add("It is so long that any merged ranges and links are listed after its rows.");
        let columns = self
            .stream
            .take()
            .map_or_else(Vec::new, |stream| stream.columns);
        let heading = format!("## {}\n{}", one_line(name), self.header(&columns));
        (self.notes.clone().into_page(heading), is_whole)
    }

    fn write_end(&mut self) {
        let link = |(area, address): (Area, String)| {
            let cells = if area.first == area.last {
                area.first.to_string()
            } else {
                area.to_string()
            };
            mark(&format!("link on {cells}"), &address)
        };
        let mut below = std::mem::take(&mut self.overlays);
        below.extend(self.links.drain(..).map(link));
        self.merges.sort_by_key(|merge| merge.first);
        let merges = Vec::from_iter(self.merges.iter().map(Area::to_string));
        below.extend(merge_lines(&merges));
        self.write_block();
        if !below.is_empty() {
            sink::write(format!("\n{}\n", below.join("\n")).as_bytes());
        }
    }
}
