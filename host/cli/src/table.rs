//! Rows in columns, for a terminal.

use crate::print;
use filecell_contract::names::escape;
use std::io;

/// Each column is as wide as its longest cell. A cell may be a user's text.
pub(crate) fn lines<const N: usize>(headings: [&str; N], rows: &[[String; N]]) -> Vec<String> {
    let escaped = |row: &[String; N]| {
        row.each_ref()
            .map(|cell| escape(cell.as_bytes()).into_owned())
    };
    let mut all = vec![headings.map(String::from)];
    all.extend(rows.iter().map(escaped));
    let width = |column: usize| all.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count()));
        String::from_iter(padded).trim_end().into()
    };
    all.iter().map(line).collect()
}

pub(crate) fn print<const N: usize>(headings: [&str; N], rows: &[[String; N]]) -> io::Result<()> {
    print::line(lines(headings, rows).join("\n"))
}

/// A record's time, to the second.
pub(crate) fn time(rfc_3339: &str) -> String {
    rfc_3339.replace('T', " ").chars().take(19).collect()
}

/// Rounded, such as `1.5 MiB`.
pub(crate) fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}
