//! An order for lines that have only their places.
//!
//! The layout follows the order in which a page is drawn, and a scan has none. So its lines are given
//! as a typesetter would draw them: down each column of prose, and otherwise row by row.

use std::ops::Range;

/// In ems. A longer line is prose, and not a cell.
const PROSE_LENGTH: f64 = 11.0;
/// In ems. A column goes on across a gap up to this.
const MAX_GAP: f64 = 4.0;
/// In ems. The lines of one paragraph are closer.
const PARAGRAPH_GAP: f64 = 1.6;
const NEARBY_LINES: usize = 8;

pub struct Line {
    pub across: Range<f64>,
    pub base: f64,
    pub size: f64,
    pub is_upright: bool,
}

impl Line {
    fn is_prose(&self) -> bool {
        self.across.end - self.across.start > PROSE_LENGTH * self.size
    }

    fn is_above(&self, other: &Self) -> bool {
        self.across.start < other.across.end
            && other.across.start < self.across.end
            && other.base - self.base > 0.5 * self.size.min(other.size)
    }
}

/// The lines' indexes. Those that are not upright come last.
pub fn order(lines: &[Line]) -> Vec<usize> {
    let (mut left, turned): (Vec<_>, Vec<_>) =
        (0..lines.len()).partition(|index| lines[*index].is_upright);
    sort_by_rows(lines, &mut left);
    let mut order: Vec<usize> = Vec::new();
    while !left.is_empty() {
        let below = order
            .last()
            .and_then(|last| next_in_column(lines, &left, &lines[*last]));
        order.push(left.remove(below.unwrap_or(0)));
    }
    order.extend(turned);
    order
}

fn sort_by_rows(lines: &[Line], indexes: &mut [usize]) {
    indexes.sort_by(|a, b| lines[*a].base.total_cmp(&lines[*b].base));
    let mut rest = indexes;
    while let Some(first) = rest.first().map(|index| &lines[*index]) {
        let is_level = |index: &&usize| lines[**index].base - first.base < 0.5 * first.size;
        let (row, later) = rest.split_at_mut(1 + rest[1..].iter().take_while(is_level).count());
        row.sort_by(|a, b| lines[*a].across.start.total_cmp(&lines[*b].across.start));
        rest = later;
    }
}

/// The place in `left` of the line that goes on from `last` in a column of prose.
fn next_in_column(lines: &[Line], left: &[usize], last: &Line) -> Option<usize> {
    let left = || left.iter().map(|index| &lines[*index]);
    let below = |line: &Line| left().enumerate().find(|(_, other)| line.is_above(other));
    let (place, next) = below(last)?;
    let gap = (next.base - last.base) / last.size;

    // A line that spans several columns waits for them all, and so does a heading above it.
    let waits = |line: &Line| left().take(place).any(|other| other.is_above(line));
    let is_heading = !next.is_prose() && gap > PARAGRAPH_GAP;
    if waits(next) || (is_heading && below(next).is_some_and(|(_, first)| waits(first))) {
        return None;
    }

    // A short line beside a long one is its price or its value, unless it is in a column of prose too.
    let is_cell =
        |other: &Line| (other.base - last.base).abs() < 0.5 * last.size && !other.is_prose();
    let is_other_column = |other: &Line| other.is_prose() && other.across.start > last.across.end;
    let starts_row =
        left().take(place).any(is_cell) && !left().take(place + NEARBY_LINES).any(is_other_column);
    (gap < MAX_GAP && !starts_row && (last.is_prose() || next.is_prose())).then_some(place)
}
