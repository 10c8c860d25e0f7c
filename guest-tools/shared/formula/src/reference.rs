//! References to cells, such as `$B7`, and how they move with their formula.

use filecell_document::{Place, letters};
use std::fmt::{self, Write};

const ROWS: u32 = 1 << 20;
const COLUMNS: u32 = 1 << 14;

/// A row or a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    /// From 0.
    pub index: u32,
    /// It has a `$`, and does not move with its formula.
    pub is_fixed: bool,
}

/// A cell, or one end of a range. A whole column has no row, and a whole row no column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corner {
    pub row: Option<Line>,
    pub column: Option<Line>,
}

impl Corner {
    pub fn parse(word: &str) -> Option<Self> {
        let (column, row) = word.split_at(
            word.rfind(|c: char| c.is_ascii_alphabetic())
                .map_or(0, |last| last + 1),
        );
        let line = |text: &str, index: &dyn Fn(&str) -> Option<u32>| match text {
            "" => Some(None),
            _ => Some(Some(Line {
                index: index(text.strip_prefix('$').unwrap_or(text))?,
                is_fixed: text.starts_with('$'),
            })),
        };
        let corner = Self {
            column: line(column, &|name| {
                let is_letters =
                    name.len() <= 3 && name.bytes().all(|byte| byte.is_ascii_alphabetic());
                let number = name
                    .bytes()
                    .take(3)
                    .fold(0, |number, letter| 26 * number + u32::from(letter & 0x1F));
                (is_letters && number <= COLUMNS).then(|| number.checked_sub(1))?
            })?,
            row: line(row, &|digits| {
                digits
                    .parse::<u32>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|row| *row < ROWS)
            })?,
        };
        (!word.is_empty()).then_some(corner)
    }

    fn moved(self, from: Place, to: Place) -> Self {
        let shift = |line: Line, from: u32, to: u32, count: u32| match line.is_fixed {
            true => line,
            false => Line {
                index: line.index.wrapping_add(to).wrapping_sub(from) % count,
                ..line
            },
        };
        Self {
            row: self.row.map(|row| shift(row, from.row, to.row, ROWS)),
            column: self
                .column
                .map(|column| shift(column, from.column, to.column, COLUMNS)),
        }
    }

    fn is_cell(self) -> bool {
        self.row.is_some() && self.column.is_some()
    }
}

impl fmt::Display for Corner {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |line: Line| if line.is_fixed { "$" } else { "" };
        if let Some(column) = self.column {
            write!(out, "{}{}", sign(column), letters(column.index))?;
        }
        self.row.map_or(Ok(()), |row| {
            write!(out, "{}{}", sign(row), u64::from(row.index) + 1)
        })
    }
}

/// A formula of one cell, as it reads when it is filled into another.
pub fn moved(formula: &str, from: Place, to: Place) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || "$_.:\\".contains(c);
    let mut out = String::with_capacity(formula.len() + 4);
    for (piece, is_quoted) in crate::pieces(formula) {
        if is_quoted {
            out += piece;
            continue;
        }
        for stretch in piece.split_inclusive(|c| !is_in_word(c)) {
            let word = stretch.trim_end_matches(|c| !is_in_word(c));
            let after = &stretch[word.len()..];
            // A function or a sheet can be named like a cell.
            let own = match after {
                "(" | "!" => word
                    .rfind(':')
                    .filter(|_| after == "(")
                    .map_or(0, |colon| colon + 1),
                _ => word.len(),
            };
            write_moved(&mut out, &word[..own], from, to);
            out += &stretch[own..];
        }
    }
    out
}

/// `word` may be a cell, a range, or anything else.
fn write_moved(out: &mut String, word: &str, from: Place, to: Place) {
    let is_range = word.contains(':') && word.split(':').all(|part| Corner::parse(part).is_some());
    for (index, part) in word.split(':').enumerate() {
        *out += if index == 0 { "" } else { ":" };
        match Corner::parse(part).filter(|corner| is_range || corner.is_cell()) {
            Some(corner) => drop(write!(out, "{}", corner.moved(from, to))),
            None => *out += part,
        }
    }
}
