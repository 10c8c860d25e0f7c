//! A table's columns, from its vertical rules and from the white space that runs down through it.

use super::phrase::{Kind, Line, Phrase};
use crate::rules::{MAX_DOUBLE_RULE_GAP, Rules};
use std::ops::{Range, RangeInclusive};

/// Where two columns meet.
#[derive(Clone)]
pub struct Boundary {
    /// The white space between them, or the place of the rule.
    pub gap: Range<f32>,
    pub is_ruled: bool,
}

impl Boundary {
    pub fn at(&self) -> f32 {
        f32::midpoint(self.gap.start, self.gap.end)
    }
}

/// The boundaries between a table's columns, from left to right.
pub struct Columns(pub Vec<Boundary>);

impl Columns {
    pub fn find(lines: &[Line], rules: &Rules) -> Self {
        let mut boundaries = ruled(lines, rules);
        let is_framed = !boundaries.is_empty();
        let edges: Vec<_> = [f32::MIN]
            .into_iter()
            .chain(boundaries.iter().map(Boundary::at))
            .chain([f32::MAX])
            .collect();
        for edges in edges.windows(2) {
            boundaries.extend(white_space(lines, edges[0]..edges[1], is_framed));
        }
        boundaries.sort_by(|a, b| a.at().total_cmp(&b.at()));
        let mut columns = Self(boundaries);
        columns.drop_empty(lines);
        columns
    }

    pub fn count(&self) -> usize {
        self.0.len() + 1
    }

    /// The columns that a phrase reaches into.
    pub fn of(&self, phrase: &Phrase) -> RangeInclusive<usize> {
        const OVERHANG: f32 = 1.5;
        let first = self
            .0
            .partition_point(|boundary| boundary.gap.start < phrase.start + OVERHANG);
        let last = self
            .0
            .partition_point(|boundary| boundary.gap.end < phrase.end - OVERHANG);
        if first <= last {
            return first..=last;
        }
        // It lies wholly in the white space, as a short heading over two columns does.
        let nearest = self.nearest(phrase);
        nearest..=nearest
    }

    /// The column that a phrase's centre is in.
    pub fn nearest(&self, phrase: &Phrase) -> usize {
        self.0
            .partition_point(|boundary| boundary.at() < phrase.centre())
    }

    /// Padding that is drawn as a box of its own leaves a column with nothing in it.
    fn drop_empty(&mut self, lines: &[Line]) {
        const MAX_PADDING: f32 = 14.0;
        let mut is_used = vec![false; self.count()];
        for phrase in lines.iter().flat_map(|line| &line.phrases) {
            is_used[self.nearest(phrase)] = true;
        }
        for index in (1..self.0.len()).rev() {
            if !is_used[index] && self.0[index].at() - self.0[index - 1].at() < MAX_PADDING {
                self.0.remove(index);
            }
        }
    }
}

/// The vertical rules that pass text on both sides.
fn ruled(lines: &[Line], rules: &Rules) -> Vec<Boundary> {
    let phrases = || lines.iter().flat_map(|line| &line.phrases);
    let left = phrases().map(|phrase| phrase.end).fold(f32::MAX, f32::min);
    let right = phrases()
        .map(|phrase| phrase.start)
        .fold(f32::MIN, f32::max);
    let passes_text = |from: f32, to: f32| {
        let first = lines.partition_point(|line| line.base - 0.3 * line.size < from);
        lines
            .get(first)
            .is_some_and(|line| line.base - 0.3 * line.size <= to)
    };
    let mut places: Vec<_> = (rules.vertical_within(left - 1.0..right + 1.0).iter())
        .filter(|rule| passes_text(rule.from, rule.to))
        .map(|rule| rule.at)
        .collect();
    places.dedup_by(|next, kept| *next - *kept <= MAX_DOUBLE_RULE_GAP);
    places
        .into_iter()
        .map(|at| Boundary {
            gap: at..at,
            is_ruled: true,
        })
        .collect()
}

/// The strips within `across` that nearly every line leaves blank.
fn white_space(lines: &[Line], across: Range<f32>, is_framed: bool) -> Vec<Boundary> {
    let is_inside = |phrase: &&Phrase| across.contains(&phrase.centre());
    let mut rows: Vec<Vec<Range<f32>>> = Vec::new();
    for line in lines {
        let mut row: Vec<Range<f32>> = Vec::new();
        let mut is_prefix = false;
        for phrase in line.phrases.iter().filter(is_inside) {
            match row.last_mut() {
                Some(last) if is_prefix || phrase.start <= last.end => {
                    last.end = last.end.max(phrase.end)
                }
                _ => row.push(phrase.start..phrase.end),
            }
            is_prefix = matches!(phrase.kind, Kind::Bullet | Kind::Currency);
        }
        rows.extend((!row.is_empty()).then_some(row));
    }
    let size = lines.get(lines.len() / 2).map_or(10.0, |line| line.size);
    let mut found = Vec::new();
    split(&rows, size, is_framed, &mut found);
    found
}

/// Splits at the clearest strip, and goes on within each side. A heading that crosses the strip is
/// left out from then on.
fn split(rows: &[Vec<Range<f32>>], size: f32, is_framed: bool, found: &mut Vec<Boundary>) {
    const MAX_COLUMNS: usize = 100;
    if found.len() >= MAX_COLUMNS {
        return;
    }
    let Some(gap) = clearest_gap(rows, size, is_framed) else {
        return;
    };
    found.push(Boundary {
        gap: gap.clone(),
        is_ruled: false,
    });
    let side = |is_on_it: &dyn Fn(&Range<f32>) -> bool| -> Vec<Vec<_>> {
        let pieces = |row: &Vec<Range<f32>>| {
            row.iter()
                .filter(|piece| is_on_it(piece))
                .cloned()
                .collect()
        };
        rows.iter().map(pieces).collect()
    };
    split(&side(&|piece| piece.end <= gap.end), size, is_framed, found);
    split(
        &side(&|piece| piece.start >= gap.start),
        size,
        is_framed,
        found,
    );
}

fn clearest_gap(rows: &[Vec<Range<f32>>], size: f32, is_framed: bool) -> Option<Range<f32>> {
    // At each edge: the change in how many pieces cover it, and in how many rows have a gap there.
    let mut edges: Vec<(f32, i32, i32)> = Vec::new();
    for row in rows {
        for (index, piece) in row.iter().enumerate() {
            edges.push((piece.start, 1, -i32::from(index > 0)));
            edges.push((piece.end, -1, i32::from(index + 1 < row.len())));
        }
    }
    edges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let filled = rows.iter().filter(|row| !row.is_empty()).count() as i32;
    let (mut crossing, mut open, mut ended) = (0, 0, 0);
    let mut best: Option<(i32, Range<f32>)> = None;
    let pieces = edges.len() as i32 / 2;
    for pair in edges.windows(2) {
        let (gap, step) = (pair[0].0..pair[1].0, pair[0].1);
        (crossing, open, ended) = (
            crossing + step,
            open + pair[0].2,
            ended + i32::from(step < 0),
        );
        if step > 0 || pair[1].1 < 0 {
            continue;
        }
        let width = (gap.end - gap.start) / size;
        let thinner_side = ended.min(pieces - ended - crossing);
        let is_gap = if is_framed {
            // Between borders, only what nearly every line shows is a further column.
            open >= 3 && 2 * open > filled && 4 * crossing <= open && width > 0.3
        } else if crossing == 0 {
            (open >= 2 && width > 0.2)
                || (open == 1 && width > 0.7 && thinner_side >= 2)
                || (open == 1 && width > 1.5 && filled > 1)
        } else {
            open >= 2 && 2 * crossing <= open && width > 0.15
        };
        let score = open - 3 * crossing;
        if is_gap && best.as_ref().is_none_or(|(best, _)| score > *best) {
            best = Some((score, gap));
        }
    }
    best.map(|(_, gap)| gap)
}
