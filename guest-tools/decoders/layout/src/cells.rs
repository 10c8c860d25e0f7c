//! Table cells of several lines. Between two rules, a row that was drawn cell by cell is put on one
//! line, so that neither a cell's words nor a row's cells come apart.

use crate::line::Span;
use crate::rules::Rules;

const MAX_CELL_LINES: usize = 16;

pub fn join_wrapped(spans: &mut [Span<'_>], rules: &Rules) {
    let band = |span: &Span<'_>| {
        rules
            .band(span.start, span.end, span.middle())
            .filter(|_| span.angle == 0)
    };
    let bands: Vec<_> = spans.iter().map(band).collect();
    let is_same = |a: &Option<(f32, f32)>, b: &Option<(f32, f32)>| {
        a.zip(*b)
            .is_some_and(|(a, b)| (a.0 - b.0).abs() < 3.0 && (a.1 - b.1).abs() < 3.0)
    };
    let mut rest = spans;
    for run in bands.chunk_by(is_same) {
        let row;
        (row, rest) = rest.split_at_mut(run.len());
        join_cell_lines(row, rules);
    }
}

fn join_cell_lines(row: &mut [Span<'_>], rules: &Rules) {
    let is_level = |a: &Span<'_>, b: &Span<'_>| (b.base - a.base).abs() < 0.5 * a.size;
    let is_same_cell = |a: &Span<'_>, b: &Span<'_>| {
        let is_separated = rules.borders(a.end.min(b.end), a.start.max(b.start), b.middle()) > 0;
        let is_under = !is_level(a, b) && b.base > a.base && b.start < a.end;
        !is_separated
            && (is_under || (is_level(a, b) && (0.0..2.0 * a.size).contains(&(b.start - a.end))))
    };
    let cells: Vec<&[Span<'_>]> = row.chunk_by(is_same_cell).collect();
    let height = |cell: &[Span<'_>]| cell.chunk_by(is_level).count();
    let extent = |cell: &[Span<'_>]| {
        cell.iter()
            .fold((f32::MAX, f32::MIN), |(start, end), span| {
                (start.min(span.start), end.max(span.end))
            })
    };
    let tallest = cells.iter().map(|cell| height(cell)).max().unwrap_or(0);
    let is_side_by_side = cells.len() > 1
        && cells
            .windows(2)
            .all(|pair| extent(pair[0]).1 <= extent(pair[1]).0);
    // Stacks of one height, or of numbers, are the columns of a table that has no rules between its rows.
    let is_grid = cells.iter().all(|cell| height(cell) == tallest)
        || cells
            .iter()
            .any(|cell| height(cell) > 1 && cell.iter().all(Span::is_number));
    if !is_side_by_side || is_grid || !(2..=MAX_CELL_LINES).contains(&tallest) {
        return;
    }
    let base = row.iter().map(|span| span.base).fold(f32::MAX, f32::min);
    let places: Vec<_> = cells
        .iter()
        .flat_map(|cell| (0..cell.len()).map(|index| (extent(cell), index > 0)))
        .collect();
    for (span, ((start, end), continues)) in row.iter_mut().zip(places) {
        (span.start, span.end, span.base, span.continues) = (start, end, base, continues);
    }
}
