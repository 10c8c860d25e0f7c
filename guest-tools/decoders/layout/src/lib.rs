//! Turns glyphs and lines, at their places on a page, into text in reading order.
//!
//! A decoder fills a [`PageContent`], and [`text`] lays it out. Nothing here knows about PDF or
//! WebAssembly, so it is tested natively.

mod cells;
mod glyph;
mod line;
mod order;
mod page;
mod rules;
#[cfg(test)]
mod tests;

pub use glyph::{Glyph, push_expanded};
pub use order::text;
pub use page::{Checkpoint, Frame, Letter, PageContent};
