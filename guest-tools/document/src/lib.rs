//! One model for every format. A decoder says what a file holds: this is a heading, that text is
//! raised, these cells are merged. How that is spelled is decided here alone.
//!
//! - [`Text`] is words with their [`Style`], links and [`Object`]s, such as pictures.
//! - [`Blocks`] is headings, paragraphs, list items, [`Table`]s and notes.
//! - A [`Page`] takes blocks, or a sheet's rows one at a time, and writes them as they come.
//! - A [`Notice`] says what the text leaves out.
//!
//! ```
//! use filecell_document::{Blocks, Script, Style, Text};
//!
//! let mut formula = Text::from("CO");
//! formula.push("2", Style { script: Script::Lowered, ..Style::default() });
//! let mut blocks = Blocks::default();
//! blocks.heading(1, "Gases");
//! blocks.paragraph(formula);
//! assert_eq!(blocks.to_markdown(), "# Gases\n\nCO_2\n");
//! ```

#![warn(missing_docs)]

pub mod list;
mod markdown;
mod model;
mod notice;
mod page;
mod place;
mod rows;
mod sheet;
mod symbols;

pub use markdown::{Mark, MarkKind};
pub use model::{
    Annotation, Block, Blocks, Cell, Change, Merge, NoteId, NoteKind, Object, ObjectKind, Script,
    Style, Table, Text, checkbox, one_line,
};
pub use notice::{Detail, Failure, Notice, Notices, Part};
pub use page::{Heading, Page, View, Written};
pub use place::{Area, Place, letters};
pub use sheet::{CellText, Column, Extent, SheetCell, SheetHead, Value, spans_table};
pub use symbols::SymbolFont;
