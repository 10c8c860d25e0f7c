//! A table as Markdown. Spans are resolved here, so that every row can be read alone.

use super::marked::{MarkKind, Marked};
use crate::model::{Cell, Merge, Table};

/// What each place in a table shows.
pub(crate) fn resolve(table: &Table) -> Vec<Vec<Marked>> {
    let mut rows = Vec::<Vec<Marked>>::new();
    for cells in &table.rows {
        let mut row = Vec::<Marked>::new();
        for cell in cells {
            let spanning = match cell.merge {
                None => None,
                Some(Merge::Above) => rows.last().and_then(|above| above.get(row.len())).cloned(),
                // With no borders to show its reach, a heading is given for each of its columns.
                Some(Merge::Left) if table.is_typeset => row.last().cloned(),
                Some(Merge::Left) => Some(Marked::default()),
            };
            row.push(shown(cell, spanning));
        }
        rows.push(row);
    }
    rows
}

/// `spanning` is what is repeated in a merged cell. What such a cell holds itself is not drawn.
fn shown(cell: &Cell, spanning: Option<Marked>) -> Marked {
    let own = super::blocks(&cell.content).trimmed();
    let Some(mut spanning) = spanning else {
        return own;
    };
    if !own.text.is_empty() && own.text != spanning.text {
        let mut covered = cell.content.clone();
        covered.hide();
        spanning.words(" ");
        spanning.append(&super::blocks(&covered));
    }
    spanning.trimmed()
}

pub(super) fn write(out: &mut Marked, table: &Table) {
    let (rows, empty) = (resolve(table), Marked::default());
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    for (index, row) in rows.iter().enumerate() {
        out.words(if index == 0 { "" } else { "\n" });
        let cells = (0..width).map(|column| row.get(column).unwrap_or(&empty));
        if table.is_typeset {
            for (column, cell) in cells.enumerate() {
                out.words(if column == 0 { "" } else { "\t" });
                out.append(cell);
            }
            continue;
        }
        for cell in cells {
            out.words("| ");
            write_cell(out, cell);
            out.words(" ");
        }
        out.words("|");
        if index == 0 {
            out.words(&format!("\n{}|", "| --- ".repeat(width)));
        }
    }
}

/// Whether text would end its cell or its row.
pub(super) fn needs_escaping(text: &str) -> bool {
    text.bytes()
        .any(|byte| matches!(byte, b'|' | b'\n' | b'\r'))
}

pub(super) fn write_cell(out: &mut Marked, cell: &Marked) {
    let mut escaped = Marked::default();
    for line in cell.split_after(&['\n', '\r']).map(|line| cell.trim(line)) {
        if !line.is_empty() && !escaped.text.is_empty() {
            escaped.mark("<br>", MarkKind::Space);
        }
        let mut from = line.start;
        for (bar, _) in cell.text[line.clone()].match_indices('|') {
            escaped.append_part(cell, from..line.start + bar);
            escaped.markup("\\");
            from = line.start + bar;
        }
        escaped.append_part(cell, from..line.end);
    }
    escaped.drop_headings();
    out.append(&escaped);
}
