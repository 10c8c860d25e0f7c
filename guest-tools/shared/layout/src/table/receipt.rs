//! The table of a till's receipt, where no cell wraps and none spans columns.

use super::columns::Columns;
use super::phrase::{Line, Phrase};
use super::rows::Rows;
use super::strip::Strip;

/// Each printed line is a row. A heading is often wider than its figures, and belongs to the column
/// that its centre is in.
pub fn rows(lines: &[Line], columns: &Columns) -> Rows {
    let row = |line: &Line| {
        let columns_of = |phrase: &Phrase| match phrase.start == line.phrases[0].start {
            true => columns.of(phrase),
            false => columns.nearest(phrase)..=columns.nearest(phrase),
        };
        Strip::new(line, columns_of).entries
    };
    Rows {
        body: lines.iter().map(row).collect(),
        ..Rows::default()
    }
}
