//! Rows as lines with tabs.

use rusqlite::types::ValueRef;
use std::fmt::Write;

pub const MAX_CELL_BYTES: usize = 2000;

#[derive(Default)]
pub struct Writer {
    pub max_cell_bytes: usize,
    /// A number that is so near to one of four decimals is taken to be that.
    pub noise: f64,
    has_escapes: bool,
    has_cuts: bool,
}

impl Writer {
    /// The most that [`Self::notes`] take.
    pub const NOTE_BYTES: usize = 200;

    pub fn new(max_cell_bytes: usize, noise: f64) -> Self {
        Self {
            max_cell_bytes,
            noise,
            ..Self::default()
        }
    }

    pub fn line<'a>(&mut self, cells: impl IntoIterator<Item = ValueRef<'a>>) -> String {
        let mut line = String::new();
        for cell in cells {
            let _ = match cell {
                ValueRef::Null => line.write_str("NULL"),
                ValueRef::Integer(number) => write!(line, "{number}"),
                ValueRef::Real(number) => line.write_str(&self.real(number)),
                ValueRef::Text(text) => line.write_str(&self.text(&String::from_utf8_lossy(text))),
                ValueRef::Blob(bytes) => write!(line, "[{} bytes]", bytes.len()),
            };
            line.push('\t');
        }
        line.pop();
        line + "\n"
    }

    /// With the 15 digits that a float is sure of.
    fn real(&self, number: f64) -> String {
        let short = (number * 1e4).round() / 1e4;
        let number = match number {
            _ if number.fract() == 0.0 && number.abs() < 9e15 => number,
            _ if (number - short).abs() <= self.noise => short,
            _ => format!("{number:.14e}").parse().unwrap_or(number),
        };
        // Adding 0 makes 0 of -0.
        if number == 0.0 || (1e-9..1e21).contains(&number.abs()) {
            (number + 0.0).to_string()
        } else {
            format!("{number:e}")
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        let (shown, rest) = text.split_at(text.floor_char_boundary(self.max_cell_bytes));
        let mut out = String::with_capacity(shown.len());
        for character in shown.chars() {
            if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
                self.has_escapes = true;
                out.extend(character.escape_default());
            } else {
                out.push(character);
            }
        }
        if !rest.is_empty() {
            self.has_cuts = true;
            let _ = write!(out, "\u{2026}[{} more characters]", rest.chars().count());
        }
        out
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let escapes = self
            .has_escapes
            .then_some(r"A tab or a line break in a cell is shown as \t or \n.");
        let cuts = self
            .has_cuts
            .then_some("Long cells are cut where marked; substr gives the rest.");
        escapes.into_iter().chain(cuts).map(Into::into)
    }
}
