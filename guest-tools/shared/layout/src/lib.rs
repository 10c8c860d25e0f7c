//! Turns glyphs, lines and shapes, at their places on a page, into text in reading order.
//!
//! A decoder fills a [`PageContent`], and [`lay_out`] makes text of it. Nothing here knows about PDF
//! or WebAssembly, so it is tested natively.

mod figure;
mod glyph;
mod line;
mod meaning;
mod order;
mod page;
mod paint;
mod rules;
mod span;
mod table;
#[cfg(test)]
mod tests;
mod text;

pub use glyph::{Glyph, push_expanded};
pub use page::{Checkpoint, Frame, Letter, Link, PageContent};
pub use paint::{Colour, Fill, Ink};
pub use text::{Layout, lay_out};
