//! A sheet as a table with its own column letters and row numbers, so that a cell can be cited.
//! Empty rows and columns are left out.

use crate::markdown::{one_line, push_cell};
use calamine::{Data, ExcelDateTime};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

/// The day after 9999-12-31, the last that a spreadsheet can show.
const END_OF_DATES: f64 = 2_958_466.0;

/// A sheet's cells. Their text is in one string, since there can be millions.
#[derive(Default)]
pub struct Sheet {
    text: String,
    /// The row, the column, and the place in `text`.
    cells: Vec<(u32, u32, Range<u32>)>,
    columns: BTreeSet<u32>,
}

impl Sheet {
    pub fn add(&mut self, (row, column): (u32, u32), value: &Data) {
        let start = self.text.len();
        match value {
            Data::String(text) => push_cell(&mut self.text, text.trim()),
            Data::DateTimeIso(text) => push_cell(
                &mut self.text,
                &text.trim_end_matches("T00:00:00").replace('T', " "),
            ),
            Data::DurationIso(text) => {
                push_cell(&mut self.text, &clock_time(text).unwrap_or(text.clone()))
            }
            Data::Float(number) => write_number(&mut self.text, *number),
            Data::Bool(truth) => self.text += if *truth { "TRUE" } else { "FALSE" },
            Data::DateTime(time) => write_time(&mut self.text, time),
            Data::Int(_) | Data::Error(_) | Data::Empty => drop(write!(self.text, "{value}")),
        }
        if self.text.len() > start {
            self.cells
                .push((row, column, start as u32..self.text.len() as u32));
            self.columns.insert(column);
        }
    }

    /// The heading, which is repeated above each part of a long sheet, and the rows.
    pub fn table(mut self, name: &str) -> (String, String) {
        self.cells.sort_by_key(|(row, column, _)| (*row, *column));
        self.cells.dedup_by_key(|(row, column, _)| (*row, *column));
        let (name, columns) = (one_line(name), Vec::from_iter(self.columns));
        let (Some((top, ..)), Some((bottom, ..)), Some(left), Some(right)) = (
            self.cells.first(),
            self.cells.last(),
            columns.first(),
            columns.last(),
        ) else {
            return (format!("## {name} (empty)\n"), String::new());
        };
        let names: String = columns
            .iter()
            .map(|column| format!(" {} |", letters(*column)))
            .collect();
        let range = format!(
            "{}{}:{}{}",
            letters(*left),
            u64::from(*top) + 1,
            letters(*right),
            u64::from(*bottom) + 1
        );
        let heading = format!(
            "## {name} ({range})\n| |{names}\n|{}\n",
            "-|".repeat(columns.len() + 1)
        );
        let mut rows = String::with_capacity(self.text.len() + 4 * self.cells.len());
        for row in self.cells.chunk_by(|a, b| a.0 == b.0) {
            let _ = write!(rows, "| {} |", u64::from(row[0].0) + 1);
            let mut ahead = columns.iter();
            for (_, column, text) in row {
                rows.extend(
                    ahead
                        .by_ref()
                        .take_while(|other| *other != column)
                        .map(|_| " |"),
                );
                rows.extend([
                    " ",
                    &self.text[text.start as usize..text.end as usize],
                    " |",
                ]);
            }
            rows.push('\n');
        }
        (heading, rows)
    }
}

/// OpenDocument stores ten past ten as `PT10H10M00S`.
fn clock_time(duration: &str) -> Option<String> {
    let (hours, rest) = duration
        .strip_prefix("PT")?
        .strip_suffix('S')?
        .split_once('H')?;
    let (minutes, seconds) = rest.split_once('M')?;
    Some(format!("{hours:0>2}:{minutes:0>2}:{seconds:0>2}"))
}

/// A column's name: A for 0, AA for 26.
fn letters(column: u32) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 {
        last.into()
    } else {
        format!("{}{last}", letters(column / 26 - 1))
    }
}

/// To the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3.
fn write_number(out: &mut String, number: f64) {
    let rounded = if number.fract() == 0.0 {
        number
    } else {
        format!("{number:.14e}").parse().unwrap_or(number)
    };
    let _ = if rounded == 0.0 || (1e-9..1e21).contains(&rounded.abs()) {
        write!(out, "{rounded}")
    } else {
        write!(out, "{rounded:e}")
    };
}

fn write_time(out: &mut String, time: &ExcelDateTime) {
    let days = time.as_f64();
    if time.is_duration() || (0.0..1.0).contains(&days) {
        let (sign, seconds) = (
            if days < 0.0 { "-" } else { "" },
            (days.abs() * 86_400.0).round() as u64,
        );
        let _ = write!(
            out,
            "{sign}{:02}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
    } else if (0.0..END_OF_DATES).contains(&days) {
        let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
        let _ = write!(out, "{year:04}-{month:02}-{day:02}");
        if (hour, minute, second) != (0, 0, 0) {
            let _ = write!(out, " {hour:02}:{minute:02}:{second:02}");
        }
    } else {
        write_number(out, days);
    }
}
