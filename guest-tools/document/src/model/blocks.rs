//! Putting [`Blocks`] together.

use super::{Block, Blocks, Change, Object, Table, Text};
use std::rc::Rc;

impl Blocks {
    /// Adds a block, unless it is blank.
    pub fn push(&mut self, block: Block) {
        let is_blank = match &block {
            Block::Heading(_, text)
            | Block::Paragraph(text)
            | Block::Continuation(text)
            | Block::Plain(text)
            | Block::Code(_, text)
            | Block::Item { text, .. } => text.is_blank(),
            Block::Table(table) => table.rows.iter().all(Vec::is_empty),
            Block::Group(inner) | Block::Stack(inner) | Block::Anchored(_, inner) => {
                inner.is_empty()
            }
            Block::Note { .. } => false,
        };
        if !is_blank {
            self.0.push(block);
        }
    }

    /// Adds a heading. Levels count from 1.
    pub fn heading(&mut self, level: usize, text: impl Into<Text>) {
        self.push(Block::Heading(level, text.into()));
    }

    /// Adds running text, or an object on a line of its own.
    pub fn paragraph(&mut self, text: impl Into<Text>) {
        self.push(Block::Paragraph(text.into()));
    }

    /// Adds a list's item. Levels count from 0.
    pub fn item(&mut self, level: usize, marker: &str, text: impl Into<Text>) {
        let (marker, text) = (marker.into(), text.into());
        self.push(Block::Item {
            level,
            marker,
            text,
        });
    }

    /// Adds text whose white space counts.
    pub fn code(&mut self, language: &str, text: impl Into<Text>) {
        self.push(Block::Code(language.into(), text.into()));
    }

    /// Adds a table.
    pub fn table(&mut self, table: Table) {
        self.push(Block::Table(table));
    }

    /// Adds blocks that stand apart from those around them.
    pub fn group(&mut self, inner: Self) {
        self.push(Block::Group(inner));
    }

    /// Adds blocks as they are.
    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The same blocks with no blank line between them.
    pub fn stacked(self) -> Self {
        Block::Stack(self).into()
    }

    /// Whether it has no block.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Marks all of it as unseen by a reader.
    pub fn hide(&mut self) {
        self.for_each_text(&Text::hide);
    }

    /// Marks all of it as a tracked change.
    pub fn track(&mut self, change: &Rc<Change>) {
        self.for_each_text(&|text| text.track(change));
    }

    fn for_each_text(&mut self, alter: &dyn Fn(&mut Text)) {
        for block in &mut self.0 {
            match block {
                Block::Heading(_, text)
                | Block::Paragraph(text)
                | Block::Continuation(text)
                | Block::Plain(text)
                | Block::Code(_, text)
                | Block::Item { text, .. } => alter(text),
                Block::Table(table) => {
                    let cells = table.rows.iter_mut().flatten();
                    cells.for_each(|cell| cell.content.for_each_text(alter));
                }
                Block::Note { body: inner, .. }
                | Block::Group(inner)
                | Block::Stack(inner)
                | Block::Anchored(_, inner) => inner.for_each_text(alter),
            }
        }
    }

    /// Its texts in order, for a place that takes only one line.
    pub fn texts(&self) -> Vec<&Text> {
        let mut texts = Vec::new();
        for block in &self.0 {
            match block {
                Block::Heading(_, text)
                | Block::Paragraph(text)
                | Block::Continuation(text)
                | Block::Plain(text)
                | Block::Code(_, text)
                | Block::Item { text, .. } => texts.push(text),
                Block::Table(table) => {
                    texts.extend(
                        table
                            .rows
                            .iter()
                            .flatten()
                            .flat_map(|cell| cell.content.texts()),
                    );
                }
                Block::Note { body: inner, .. }
                | Block::Group(inner)
                | Block::Stack(inner)
                | Block::Anchored(_, inner) => texts.extend(inner.texts()),
            }
        }
        texts
    }

    /// Every string of the document's that is in it: words, links' addresses and what objects say.
    pub fn strings(&self) -> Vec<&str> {
        let mut strings = Vec::new();
        for text in self.texts() {
            strings.push(text.plain());
            strings.extend(text.addresses.iter().map(String::as_str));
            strings.extend(
                text.objects
                    .iter()
                    .flat_map(|object| object.content.strings()),
            );
        }
        strings
    }
}

impl From<Block> for Blocks {
    fn from(block: Block) -> Self {
        let mut blocks = Self::default();
        blocks.push(block);
        blocks
    }
}

/// Each of these makes one paragraph.
macro_rules! from_text {
    ($($source:ty),*) => {$(
        impl From<$source> for Blocks {
            fn from(text: $source) -> Self {
                Block::Paragraph(text.into()).into()
            }
        }
    )*};
}

from_text!(Text, Object, &str, String);
