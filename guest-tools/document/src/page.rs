//! Where a decoder puts one page. It is written as it comes, so a page need never be held whole.

use crate::markdown::{self, Flow, Mark, MarkKind, Marked};
use crate::model::{Block, Blocks, Table, Text, one_line};
use crate::notice::Notices;
use crate::rows;
use crate::sheet::{Column, SheetCell, SheetHead};
use std::cell::Cell;

/// So much is collected before it is passed on.
const BUFFER_BYTES: usize = 256 << 10;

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
    /// In order.
    pub marks: Vec<Mark>,
    /// In order.
    pub outline: Vec<Heading>,
    /// What the answer must say about it.
    pub notices: Notices,
    /// It should be shown as a picture too.
    pub is_pictorial: bool,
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
    view: View,
    sink: Option<fn(&[u8])>,
    /// The bytes after which its decoder may stop.
    enough: Option<u64>,
    is_stopped: Cell<bool>,
    flow: Flow,
    /// Of the sheet that has been started.
    columns: Vec<Column>,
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

    /// Makes the page a sheet. Its rows follow, and then any blocks that lie on top of it.
    pub fn start_sheet(&mut self, head: SheetHead) {
        match self.view {
            View::Text => {
                self.written.heading = markdown::sheet::heading(&head);
                let title = one_line(&head.name);
                self.written.outline.push(Heading {
                    level: 2,
                    title,
                    line: 1,
                });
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
            View::Text => {
                markdown::sheet::write_row(&mut self.buffer, &self.columns, row, is_hidden, cells)
            }
            View::Rows => rows::write_row(&mut self.buffer.text, row, is_hidden, cells),
        }
    }

    /// Whether the decoder of a very long page may stop here. Once this has been true, the page counts
    /// as unfinished, and is asked for again if the rest is wanted.
    pub fn has_enough(&self) -> bool {
        let length = (self.bytes + self.buffer.text.len()) as u64;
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
                self.written.outline.push(Heading {
                    level,
                    title: buffer.unmarked(range.end..range.end + length).trim().into(),
                    line: self.lines + 1,
                });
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
        Written {
            notices: self.notices,
            is_pictorial: self.is_pictorial,
            is_whole: !self.is_stopped.get(),
            ..self.written
        }
    }
}
