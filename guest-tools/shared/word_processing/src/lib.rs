//! What docx, doc and RTF share. They say the same things in different ways, and what a hidden run, a
//! field or a clause number comes to is decided here, once.
//!
//! A reader makes a [`Paragraph`] of runs through a [`Flow`], and hands it to the [`Document`], which
//! counts lists and collects notes. The two older formats say what a paragraph is only at its end, and
//! a [`Story`] holds its runs until then.

mod charset;
mod document;
mod field;
mod flow;
mod look;
mod numbering;
mod story;

pub use charset::{code_page, encoding_of_charset};
pub use document::{Document, Role};
pub use flow::{Flow, Paragraph};
pub use look::Look;
pub use numbering::{LEVELS, Level, List, Numbering};
pub use story::{CellLayout, ParagraphProperties, Piece, RunProperties, Story};
