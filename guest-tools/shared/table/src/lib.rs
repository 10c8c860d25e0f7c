//! Finds the tables in a grid of cells as people make them, and reads their numbers and dates.
//!
//! A [`Grid`] gives its rows as often as it is asked, so none is ever held whole. [`find`] settles
//! where each [`Table`] is and what its columns are called. [`profile`] then settles how each column
//! is to be read. Both say in notes what they decided.

mod column;
mod date;
mod grid;
mod layout;
mod number;
#[cfg(test)]
mod tests;
mod typed;

pub use column::{Profile, Reading, Value, profile};
pub use grid::{Break, Cell, Column, Grid, Row, Table};
pub use layout::{find, with_names};
pub use number::plain_number;
pub use typed::{Typed, typed_column};

use std::borrow::Cow;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Text in the one form in which it is stored and compared.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect()
    }
}

/// Whether it spells a number in some way.
pub fn is_number(text: &str) -> bool {
    number::parse(text.trim()).is_some()
}

/// A value for a note: short, and on one line.
pub fn quoted(text: &str) -> String {
    const MAX_BYTES: usize = 60;
    let end = text.floor_char_boundary(MAX_BYTES);
    format!(
        "{:?}{}",
        &text[..end],
        if end < text.len() { "\u{2026}" } else { "" }
    )
}

fn counted(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
