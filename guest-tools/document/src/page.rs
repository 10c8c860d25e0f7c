//! Where a decoder puts one page. It is written as it comes, so a page need never be held whole.

use crate::markdown::{self, Flow, Mark, MarkKind, Marked};
use crate::model::{Block, Blocks, Table, Text, one_line};
use crate::notice::{Notice, Notices};
use crate::rows;
use crate::sheet::{self, CellText, Column, Extent, SheetCell, SheetHead};
use std::cell::Cell;
use std::ops::Range;

/// So much is collected before it is passed on.
const BUFFER_BYTES: usize = 256 << 10;

/// A sheet's column names are looked for in so many rows, since a title can stand above them.
const HEADER_ROWS: u8 = 10;
const MAX_TITLE_BYTES: usize = 400;

/// The form in which a page is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// Markdown.
    #[default]
    Text,
    /// Its tables, as JSON Lines.
    Rows,
}

/// One entry of a page's outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    /// From 1.
    pub level: u8,
    /// With no markup.
    pub title: String,
    /// From 1.
    pub line: usize,
}

/// A page that has been written.
#[derive(Debug, Default)]
pub struct Written {
    /// Empty if the page had a sink.
    pub text: String,
    /// What is repeated above each part of the text.
    pub heading: String,
    /// The bytes of the row that names a sheet's columns.
    pub header_row: Option<Range<usize>>,
    /// In order.
    pub marks: Vec<Mark>,
    /// In order.
    pub outline: Vec<Heading>,
    /// What the answer must say about it.
    pub notices: Notices,
    /// It should be shown as a picture too.
    pub is_pictorial: bool,
    /// Its text was recognised from its pixels.
    pub is_recognised: bool,
    /// Otherwise its decoder stopped early.
    pub is_whole: bool,
}

/// One page, slide or sheet that is being written. The default collects Markdown, for a test.
#[derive(Default)]
pub struct Page {
    /// What the answer must say about it.
    pub notices: Notices,
    /// Its text does not do it justice, as with a scan or a photo, so it is shown as a picture too.
    pub is_pictorial: bool,
    /// Its text, if it has any, was recognised from its pixels.
    pub is_recognised: bool,
    view: View,
    sink: Option<fn(&[u8])>,
    /// The bytes after which its decoder may stop.
    enough: Option<u64>,
    is_stopped: Cell<bool>,
    flow: Flow,
    /// Of the sheet that has been started.
    columns: Vec<Column>,
    /// How many more rows may be the one that names them.
    header_rows_left: u8,
    buffer: Marked,
    /// What came before the buffer, and how many bytes and lines that was.
    written: Written,
    bytes: usize,
    lines: usize,
}

impl Page {
    /// A page that is passed to `sink` in parts, or else collected.
    pub fn new(view: View, enough: u64, sink: Option<fn(&[u8])>) -> Self {
        Self {
            view,
            sink,
            enough: Some(enough),
            ..Self::default()
        }
    }

    /// Writes blocks.
    pub fn write(&mut self, blocks: &Blocks) {
        if self.view == View::Rows {
            self.flush_if_full();
            return rows::write_tables(&mut self.buffer.text, blocks);
        }
        for block in &blocks.0 {
            // A continuation changes the line break before it.
            if !matches!(block, Block::Continuation(_)) {
                self.flush_if_full();
            }
            self.flow.write(&mut self.buffer, block);
        }
    }

    /// Writes a heading. Levels count from 1.
    pub fn heading(&mut self, level: usize, text: impl Into<Text>) {
        self.write(&Block::Heading(level, text.into()).into());
    }

    /// Writes running text, or an object on a line of its own.
    pub fn paragraph(&mut self, text: impl Into<Text>) {
        self.write(&Block::Paragraph(text.into()).into());
    }

    /// Writes a table.
    pub fn table(&mut self, table: Table) {
        self.write(&Block::Table(table).into());
    }

    /// Gives the whole page an entry in the outline, as a message in a mailbox has.
    pub fn title(&mut self, title: &str) {
        self.written.outline.push(Heading {
            level: 2,
            title: shortened(one_line(title)),
            line: 1,
        });
    }

    /// Says something about a picture that a search should find, such as when it was taken.
    pub fn caption(&mut self, caption: &str) {
        self.written.heading = one_line(caption) + "\n";
    }

    /// Makes the page a sheet. Its rows follow, and then any blocks that lie on top of it.
    pub fn start_sheet(&mut self, head: SheetHead) {
        match self.view {
            View::Text => {
                self.written.heading = markdown::sheet::heading(&head);
                self.title(&match head.extent {
                    Extent::Empty => format!("{} (empty)", head.name),
                    Extent::Known(extent) => format!("{} ({extent})", head.name),
                    Extent::Unknown => format!("{} (very long)", head.name),
                });
                self.header_rows_left = HEADER_ROWS;
            }
            View::Rows => rows::start_table(&mut self.buffer.text, Some(&head.name)),
        }
        self.columns = head.columns;
        self.flow.has_started = true;
    }

    /// Writes one of a sheet's rows, counted from 0. Its cells come from left to right.
    pub fn row<'a>(
        &mut self,
        row: u32,
        is_hidden: bool,
        cells: impl Iterator<Item = SheetCell<'a>>,
    ) {
        self.flush_if_full();
        match self.view {
            View::Text if self.header_rows_left > 0 => {
                let (cells, start) = (Vec::from_iter(cells), self.length());
                markdown::sheet::write_row(
                    &mut self.buffer,
                    &self.columns,
                    row,
                    is_hidden,
                    cells.iter().copied(),
                );
                self.consider_as_header(&cells, start);
            }
            View::Text => {
                markdown::sheet::write_row(&mut self.buffer, &self.columns, row, is_hidden, cells)
            }
            View::Rows => {
                let cells = cells.inspect(|cell| {
                    if matches!(cell.text, CellText::Styled(text) if markdown::text(text).marks.iter().any(|mark| mark.kind == MarkKind::Struck)) {
                        self.notices.add(Notice::StruckCells);
                    }
                });
                rows::write_row(&mut self.buffer.text, row, is_hidden, cells)
            }
        }
    }

    /// The first row that fills half of the columns is the header, or there is none.
    fn consider_as_header(&mut self, cells: &[SheetCell<'_>], start: usize) {
        self.header_rows_left -= 1;
        if !sheet::spans_table(cells.len(), self.columns.len()) {
            return;
        }
        self.header_rows_left = 0;
        if cells.iter().all(SheetCell::can_name_a_column) {
            self.written.header_row = Some(start..self.length());
            let names = Vec::from_iter(cells.iter().map(|cell| one_line(&cell.text.words())));
            if let Some(entry) = self.written.outline.last_mut() {
                entry.title = shortened(format!("{}: {}", entry.title, names.join(" | ")));
            }
        }
    }

    /// How many bytes have been written.
    pub fn length(&self) -> usize {
        self.bytes + self.buffer.text.len()
    }

    /// Whether the decoder of a very long page may stop here. Once this has been true, the page counts
    /// as unfinished, and is asked for again if the rest is wanted.
    pub fn has_enough(&self) -> bool {
        let length = self.length() as u64;
        self.is_stopped
            .set(self.enough.is_some_and(|enough| length > enough));
        self.is_stopped.get()
    }

    fn flush_if_full(&mut self) {
        if self.buffer.text.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let (buffer, mut counted) = (&self.buffer, 0);
        let line_feeds = |from: usize, to: usize| {
            memchr::memchr_iter(b'\n', &buffer.text.as_bytes()[from..to]).count()
        };
        for Mark { range, kind } in &buffer.marks {
            if let MarkKind::Heading(level) = *kind {
                self.lines += line_feeds(counted, range.start);
                counted = range.start;
                let length = buffer.text[range.end..].lines().next().map_or(0, str::len);
                let title = shortened(one_line(&buffer.unmarked(range.end..range.end + length)));
                // A tracked change may have deleted all of it.
                if !title.is_empty() {
                    self.written.outline.push(Heading {
                        level,
                        title,
                        line: self.lines + 1,
                    });
                }
            }
            self.written.marks.push(Mark {
                range: self.bytes + range.start..self.bytes + range.end,
                kind: *kind,
            });
        }
        self.lines += line_feeds(counted, buffer.text.len());
        self.bytes += buffer.text.len();
        match self.sink {
            Some(sink) => sink(buffer.text.as_bytes()),
            None => self.written.text += &buffer.text,
        }
        self.buffer.text.clear();
        self.buffer.marks.clear();
    }

    /// Writes what is left.
    pub fn finish(mut self) -> Written {
        self.flush();
        if self.view == View::Rows {
            self.notices
                .keep_for_rows(self.is_pictorial && !self.is_recognised);
        }
        Written {
            notices: self.notices,
            is_pictorial: self.is_pictorial,
            is_recognised: self.is_recognised,
            is_whole: !self.is_stopped.get(),
            ..self.written
        }
    }
}

fn shortened(mut title: String) -> String {
    if title.len() > MAX_TITLE_BYTES {
        title.truncate(title.floor_char_boundary(MAX_TITLE_BYTES));
        title.push('\u{2026}');
    }
    title
}
