//! The model's types. They nest: text holds objects, an object holds blocks, and blocks hold text.

mod blocks;
mod object;
mod review;
mod table;
mod text;

pub use review::{Annotation, Change};
pub use text::{Script, Style};

use crate::place::{Area, Place};
pub use object::{NoteId, NoteKind, ObjectKind};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// The content of a paragraph or a heading: words with the styles that change what they say, links
/// and objects.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    /// An object is one U+FFFC here.
    pub(crate) characters: String,
    pub(crate) runs: Vec<Run>,
    pub(crate) addresses: Vec<String>,
    pub(crate) objects: Vec<Object>,
}

/// A stretch of a [`Text`] that has one style, or one object.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Run {
    pub range: Range<usize>,
    pub style: Style,
    /// An index into the text's addresses.
    pub link: Option<usize>,
    /// An index into the text's objects.
    pub object: Option<usize>,
    pub change: Option<Rc<Change>>,
}

/// Something that is not running text, such as a picture. It is written on one line, as
/// `[picture: Our logo]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// What it is.
    pub kind: ObjectKind,
    /// Its description, or what it says.
    pub content: Blocks,
}

/// A document, or a part of one such as a cell. Its methods leave out what is blank.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blocks(pub(crate) Vec<Block>);

/// One part of a document.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Block {
    /// A heading and its level, from 1.
    Heading(usize, Text),
    /// Running text, which may be wrapped.
    Paragraph(Text),
    /// The rest of the paragraph before it, after a gap such as that in double-spaced text.
    Continuation(Text),
    /// Running text whose indentation is kept, such as a plain mail's.
    Plain(Text),
    /// Text whose white space counts, and its language.
    Code(String, Text),
    /// One item of a list.
    Item {
        /// How many lists are around its own.
        level: usize,
        /// Its number or bullet, as [`crate::list`] makes them.
        marker: String,
        /// What it says.
        text: Text,
    },
    /// A table.
    Table(Table),
    /// A footnote, an endnote or a comment, which the text refers to by [`ObjectKind::Reference`].
    Note {
        /// What it is referred to by.
        id: NoteId,
        /// Empty unless it is a comment.
        about: Annotation,
        /// What it says.
        body: Blocks,
    },
    /// Blocks that stand apart from those around them, such as a text box's.
    Group(Blocks),
    /// Blocks with no blank line between them.
    Stack(Blocks),
    /// What lies on top of a sheet, and the cell at its top left corner.
    Anchored(Place, Blocks),
}

/// A grid that has a cell in every place, also where another spans it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub(crate) rows: Vec<Vec<Cell>>,
    /// It was worked out from where text stands on a page, and is written with tabs.
    pub(crate) is_typeset: bool,
    /// By column, the row before which a span from above ends.
    spans: BTreeMap<usize, usize>,
}

/// One place in a [`Table`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    /// A cell that is merged into another can still hold some, which a reader does not see.
    pub content: Blocks,
    /// The neighbour that it is a part of.
    pub merge: Option<Merge>,
}

/// Where the cell is that spans another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// In an earlier row.
    Above,
    /// In an earlier column.
    Left,
}

impl Object {
    /// The list of a sheet's merged ranges.
    pub fn merged(areas: &[Area]) -> Self {
        ObjectKind::Merged.with(Vec::from_iter(areas.iter().map(Area::to_string)).join(", "))
    }
}

/// Text with each run of white space as one space, and none at its ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What stands for a tick box.
pub fn checkbox(is_checked: bool) -> &'static str {
    if is_checked { "\u{2612}" } else { "\u{2610}" }
}
