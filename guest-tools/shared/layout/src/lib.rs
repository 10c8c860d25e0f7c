//! Turns glyphs, lines and shapes, at their places on a page, into text in reading order.
//!
//! A decoder fills a [`PageContent`], and [`lay_out`] makes text of it. Nothing here knows about PDF
//! or WebAssembly, so it is tested natively.

mod compare;
mod drop_cap;
mod figure;
mod glyph;
mod heading;
mod line;
mod line_numbers;
mod meaning;
mod order;
mod page;
mod paint;
mod rules;
mod scan;
mod sequence;
mod span;
mod table;
#[cfg(test)]
mod tests;
mod text;

pub use glyph::{Face, Glyph, Role, push_expanded};
pub use page::{Checkpoint, Frame, Letter, Link, PageContent, Title};
pub use paint::{Colour, Fill, Ink};
pub use scan::Scan;
pub use text::{Layout, lay_out, words_in};
