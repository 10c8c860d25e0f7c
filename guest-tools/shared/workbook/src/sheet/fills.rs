//! The cells that their fill sets apart. A table's header, banding and background set nothing apart.

use super::Cell;
use crate::fill::Fill;
use filecell_document::{Area, Blocks, ObjectKind, spans_table};
use std::collections::{BTreeMap, BTreeSet};

/// Further ranges of one colour are counted.
const MAX_RANGES: usize = 100;

/// `cells` are in order, in a sheet with so many columns.
pub fn write(cells: &[Cell], columns: usize, out: &mut Blocks) {
    if cells.iter().all(|cell| cell.fill <= Fill::Plain) {
        return;
    }
    let mut rows = cells
        .chunk_by(|a, b| a.place.row == b.place.row)
        .skip_while(|row| !spans_table(row.len(), columns));
    let header = rows.next().unwrap_or_default();
    let body = Vec::from_iter(rows);
    let is_whole = |row: &[Cell], fill| row.len() > 1 && row.iter().all(|cell| cell.fill == fill);
    // A single cell of the first row can be marked like any other.
    let first = Some(header).filter(|row| {
        row.iter().any(|cell| cell.fill <= Fill::Plain)
            && row.iter().filter(|cell| cell.fill > Fill::Plain).count() == 1
    });
    let all = || first.into_iter().chain(body.iter().copied()).flatten();
    let (mut in_column, mut filled) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
    for cell in all() {
        *in_column.entry(cell.place.column).or_default() += 1;
        *filled.entry((cell.fill, cell.place.column)).or_default() += 1;
    }
    for fill in BTreeSet::from_iter(filled.keys().map(|(fill, _)| *fill)) {
        let Some(name) = fill.name() else { continue };
        let whole = Vec::from_iter((0..body.len()).filter(|index| is_whole(body[*index], fill)));
        let is_banding = whole.len() > 1
            && 2 * whole.len() + 2 >= body.len()
            && whole.windows(2).all(|pair| pair[1] - pair[0] == 2);
        let is_of_column = |cell: &&Cell| {
            let count = filled[&(fill, cell.place.column)];
            count > 1 && 10 * count >= 9 * in_column[&cell.place.column]
        };
        let marked = Vec::from_iter(all().filter(|cell| cell.fill == fill && !is_of_column(cell)));
        let repeats_header = is_whole(header, fill)
            && marked.len() == whole.iter().map(|index| body[*index].len()).sum::<usize>();
        if !marked.is_empty() && !is_banding && !repeats_header && 2 * marked.len() <= all().count()
        {
            out.paragraph(ObjectKind::Filled(name).with(ranges(&marked)));
        }
    }
}

fn ranges(cells: &[&Cell]) -> String {
    let is_beside = |a: &&Cell, b: &&Cell| {
        a.place.row == b.place.row && a.place.column.wrapping_add(1) == b.place.column
    };
    let mut areas = Vec::<Area>::new();
    for run in cells.chunk_by(is_beside) {
        let (first, last) = (run[0].place, run[run.len() - 1].place);
        match areas.last_mut() {
            Some(above)
                if (
                    above.last.row.wrapping_add(1),
                    above.first.column,
                    above.last.column,
                ) == (first.row, first.column, last.column) =>
            {
                above.last = last
            }
            _ => areas.push(Area { first, last }),
        }
    }
    let list = Vec::from_iter(areas.iter().take(MAX_RANGES).map(|area| area.name())).join(", ");
    match areas.len().saturating_sub(MAX_RANGES) {
        0 => list,
        more => format!("{list} and {more} more"),
    }
}
