//! A sheet as a table with its own column letters and row numbers, so that a cell can be cited.

use super::marked::{Mark, MarkKind, Marked};
use super::table::{needs_escaping, write_cell};
use crate::model::{Object, ObjectKind, one_line};
use crate::place::{Place, letters};
use crate::sheet::{CellText, Column, Extent, SheetCell, SheetHead};
use std::fmt::Write;

const HIDDEN: &str = " hidden";

/// What is repeated above each part of the sheet.
pub(crate) fn heading(head: &SheetHead) -> String {
    let name = one_line(&head.name);
    let mut heading = match head.extent {
        Extent::Empty => return format!("## {name} (empty)\n"),
        Extent::Known(extent) => format!("## {name} ({extent})\n"),
        Extent::Unknown => format!("## {name}\n"),
    };
    if !head.merges.is_empty() {
        heading += &super::blocks(&Object::merged(&head.merges).into()).text;
    }
    heading += "| |";
    for column in &head.columns {
        let state = if column.is_hidden { HIDDEN } else { "" };
        let _ = write!(heading, " {}{state} |", letters(column.index));
    }
    format!("{heading}\n|{}\n", "-|".repeat(head.columns.len() + 1))
}

pub(crate) fn write_row<'a>(
    out: &mut Marked,
    columns: &[Column],
    row: u32,
    is_hidden: bool,
    cells: impl Iterator<Item = SheetCell<'a>>,
) {
    let state = if is_hidden { HIDDEN } else { "" };
    let start = out.text.len();
    let _ = write!(out.text, "| {}", u64::from(row) + 1);
    out.marks.push(Mark {
        range: start..out.text.len(),
        kind: MarkKind::Margin,
    });
    out.text.extend([state, " |"]);
    let (mut ahead, mut strays) = (columns, Marked::default());
    for cell in cells {
        let skipped = ahead
            .iter()
            .take_while(|column| column.index < cell.column)
            .count();
        if ahead
            .get(skipped)
            .is_none_or(|column| column.index != cell.column)
        {
            // A long sheet's header is written before it is known that this column has anything in it.
            let name = ObjectKind::Other(Place::new(row, cell.column).to_string());
            let stray = match cell.text {
                CellText::Plain(words) => name.with(words),
                CellText::Styled(text) => name.with(text.clone()),
            };
            strays.words(" ");
            write_cell(&mut strays, &super::text(&stray.into()));
            continue;
        }
        ahead = &ahead[skipped + 1..];
        out.text.extend(std::iter::repeat_n(" |", skipped));
        out.text.push(' ');
        match cell.text {
            CellText::Plain(words) if !needs_escaping(words) => out.words(words),
            CellText::Plain(words) => write_cell(out, &words.into()),
            CellText::Styled(text) => write_cell(out, &super::text(text)),
        }
        out.words(" |");
    }
    if !strays.text.is_empty() {
        out.text.extend(ahead.iter().map(|_| " |"));
        out.append(&strays);
        out.words(" |");
    }
    out.text.push('\n');
}
