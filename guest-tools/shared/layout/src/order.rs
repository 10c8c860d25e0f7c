//! Spans into lines and blocks. The order in which a page is drawn keeps columns of prose apart, so
//! that is followed; but what stands side by side and is not prose is read by rows.

use crate::sequence::{self, Block};
use crate::span::Span;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// From this many words a span on average, text is prose and not a cell.
const PROSE_WORDS: f32 = 4.5;
/// Bounds the search for a line's neighbours on a page of scattered labels.
const MAX_NEIGHBOURS: usize = 200;
const MAX_MERGED_BLOCKS: usize = 600;

/// Spans that share a baseline, and the box around them.
struct Line<'a> {
    spans: Vec<Span<'a>>,
    angle: i16,
    start: f32,
    end: f32,
    base: f32,
    size: f32,
    /// In its longest span.
    words: f32,
    block: usize,
    /// The line whose row it is part of; at first, itself.
    row: usize,
}

/// A line of the page, and whether a large gap comes before it.
pub struct Row<'a> {
    pub spans: Vec<Span<'a>>,
    pub follows_gap: bool,
}

/// Takes spans in the order in which they are drawn.
pub fn rows<'a>(spans: Vec<Span<'a>>, page: &sequence::Page) -> Vec<Row<'a>> {
    let mut drawn = lines(split_interleaved_columns(rows_as_drawn(spans)));
    let drawn_blocks = blocks(&mut drawn);
    join_rows(&mut drawn, &drawn_blocks);
    let mut joined: Vec<Vec<Span<'_>>> = drawn.iter().map(|_| Vec::new()).collect();
    drawn
        .into_iter()
        .for_each(|line| joined[line.row].extend(line.spans));
    let mut lines = lines(joined);
    let blocks = blocks(&mut lines);
    let (mut rows, mut above) = (Vec::new(), None);
    let blocks = join_paragraphs(&lines, split_around_others(&lines, blocks));
    let boxes = Vec::from_iter(blocks.iter().map(|block| box_around(&lines, block)));
    for &index in page
        .sequence(&boxes)
        .into_iter()
        .flat_map(|block| &blocks[block])
    {
        let line = &mut lines[index];
        rows.push(Row {
            spans: std::mem::take(&mut line.spans),
            follows_gap: above
                .is_some_and(|base: f32| !(0.0..2.0 * line.size).contains(&(line.base - base))),
        });
        above = Some(line.base);
    }
    rows
}

/// Splits each block where a line that was drawn at another time stands between two of its own.
fn split_around_others(lines: &[Line<'_>], blocks: Vec<Range<usize>>) -> Vec<Range<usize>> {
    if lines.len() > MAX_MERGED_BLOCKS {
        return blocks;
    }
    let are_next = |above: &Line<'_>, below: &Line<'_>| {
        let room = above.base + 0.7 * above.size..below.base - 0.7 * below.size;
        let is_between = |other: &Line<'_>| {
            room.contains(&other.base)
                && other.is_text()
                && other.angle == above.angle
                && other.gap(above) < 0.0
                && other.gap(below) < 0.0
        };
        room.is_empty() || !lines.iter().any(is_between)
    };
    let mut start = 0;
    let parts = blocks
        .into_iter()
        .flat_map(|block| lines[block].chunk_by(are_next));
    parts
        .map(|part| {
            start += part.len();
            start - part.len()..start
        })
        .collect()
}

/// Joins each block to one that it goes on from, where something else was drawn between the two.
fn join_paragraphs(lines: &[Line<'_>], blocks: Vec<Range<usize>>) -> Vec<Vec<usize>> {
    let goes_on = |above: &Line<'_>, line: &Line<'_>| {
        above.is_text()
            && line.is_text()
            && above.angle == line.angle
            && (above.size - line.size).abs() < 0.1 * line.size
            && (0.8..1.8).contains(&((line.base - above.base) / line.size))
            && (above.start - line.start).abs() < 1.5 * line.size
    };
    let may_join = blocks.len() <= MAX_MERGED_BLOCKS;
    let mut joined: Vec<Vec<usize>> = Vec::new();
    for block in blocks {
        let earlier = may_join.then(|| {
            joined
                .iter()
                .position(|other| goes_on(&lines[other[other.len() - 1]], &lines[block.start]))
        });
        match earlier.flatten() {
            Some(earlier) => joined[earlier].extend(block),
            None => joined.push(block.collect()),
        }
    }
    joined
}

fn box_around(lines: &[Line<'_>], block: &[usize]) -> Block {
    let (first, last) = (&lines[block[0]], &lines[block[block.len() - 1]]);
    // By the middle line's reach, since text can flow on below a box that stands beside it.
    let median = |edge: fn(&Line<'_>) -> f32, share: usize| {
        let mut edges = Vec::from_iter(block.iter().map(|index| edge(&lines[*index])));
        let place = edges.len() * share / 4;
        *edges.select_nth_unstable_by(place, f32::total_cmp).1
    };
    let depth = last.spans.iter().map(|span| span.depth).fold(0.0, f32::max);
    Block {
        across: median(|line| line.start, 1)..median(|line| line.end, 3),
        down: first.base - 0.7 * first.size..last.base + depth,
        angle: first.angle,
        is_figure: first.is_figure(),
    }
}

/// Spans drawn one after another on one baseline.
fn rows_as_drawn(spans: Vec<Span<'_>>) -> Vec<Vec<Span<'_>>> {
    let mut rows: Vec<Vec<Span<'_>>> = Vec::new();
    for span in spans {
        let is_level = |first: &Span<'_>| {
            first.angle == span.angle
                && first.glyphs[0].figure.is_none()
                && span.glyphs[0].figure.is_none()
                && (first.base - span.base).abs()
                    < 0.5
                        * first
                            .size
                            .max(span.size)
                            .min(2.0 * first.size.min(span.size))
        };
        match rows.last_mut().filter(|row| is_level(&row[0])) {
            Some(row) => row.push(span),
            None => rows.push(vec![span]),
        }
    }
    rows
}

/// Some programs draw columns of prose line by line across the page. Such a run is split again.
fn split_interleaved_columns(rows: Vec<Vec<Span<'_>>>) -> Vec<Vec<Span<'_>>> {
    let is_alike = |a: &Vec<Span<'_>>, b: &Vec<Span<'_>>| {
        a.len() == b.len()
            && a.iter()
                .zip(b)
                .all(|(a, b)| (a.start - b.start).abs() < 2.0 * a.size)
    };
    let is_prose = |run: &[Vec<Span<'_>>], column: usize| {
        run.iter().map(|row| row[column].words()).sum::<f32>() >= PROSE_WORDS * run.len() as f32
    };
    let is_interleaved = |run: &[Vec<Span<'_>>]| {
        // Two lines are enough if each column's sentence runs on into the second.
        let runs_on = |(first, second): (&Span<'_>, &Span<'_>)| {
            first.words() >= PROSE_WORDS && second.glyphs[0].text.starts_with(char::is_lowercase)
        };
        run[0].len() > 1
            && match run {
                [first, second] => first.iter().zip(second).all(runs_on),
                _ => run.len() >= 3 && (0..run[0].len()).all(|column| is_prose(run, column)),
            }
    };
    let runs: Vec<_> = rows
        .chunk_by(is_alike)
        .map(|run| (run.len(), is_interleaved(run)))
        .collect();
    let (mut rows, mut split) = (rows.into_iter(), Vec::new());
    for (length, is_interleaved) in runs {
        let run = rows.by_ref().take(length);
        if is_interleaved {
            let mut spans: Vec<_> = run.flat_map(|row| row.into_iter().enumerate()).collect();
            spans.sort_by_key(|(column, _)| *column);
            split.extend(spans.into_iter().map(|(_, span)| vec![span]));
        } else {
            split.extend(run);
        }
    }
    split
}

fn lines(rows: Vec<Vec<Span<'_>>>) -> Vec<Line<'_>> {
    let lines = rows.into_iter().enumerate().filter_map(|(row, spans)| {
        let &Span {
            angle, base, size, ..
        } = spans
            .iter()
            .max_by(|a, b| (a.end - a.start).total_cmp(&(b.end - b.start)))?;
        let (start, end) = spans
            .iter()
            .fold((f32::MAX, f32::MIN), |(start, end), span| {
                (start.min(span.start), end.max(span.end))
            });
        let words = spans.iter().map(Span::words).fold(0.0, f32::max);
        Some(Line {
            spans,
            angle,
            start,
            end,
            base,
            size,
            words,
            block: 0,
            row,
        })
    });
    lines.collect()
}

/// Runs of lines drawn one under another.
fn blocks(lines: &mut [Line<'_>]) -> Vec<Range<usize>> {
    let is_under = |a: &Line<'_>, b: &Line<'_>| {
        a.angle == b.angle
            && a.is_text()
            && b.is_text()
            && (0.0..4.0 * a.size.max(b.size)).contains(&(b.base - a.base))
            && a.gap(b) < a.size
    };
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for block in lines.chunk_by_mut(is_under) {
        let start = blocks.last().map_or(0, |last| last.end);
        block.iter_mut().for_each(|line| line.block = blocks.len());
        blocks.push(start..start + block.len());
    }
    blocks
}

impl Line<'_> {
    fn is_figure(&self) -> bool {
        self.spans[0].glyphs[0].figure.is_some()
    }

    /// Otherwise it stands for a figure or a table.
    fn is_text(&self) -> bool {
        !self.is_figure() && self.spans.iter().all(|span| span.depth == 0.0)
    }

    fn starts_in_lower_case(&self) -> bool {
        self.spans[0].glyphs[0].text.starts_with(char::is_lowercase)
    }

    /// Negative where they overlap.
    fn gap(&self, other: &Self) -> f32 {
        self.start.max(other.start) - self.end.min(other.end)
    }
}

/// Makes each line part of an earlier line's row, where its block and that one's form a table.
fn join_rows(lines: &mut [Line<'_>], blocks: &[Range<usize>]) {
    let mut by_base: Vec<usize> = (0..lines.len()).collect();
    by_base.sort_by(|a, b| lines[*a].base.total_cmp(&lines[*b].base));
    for (number, block) in blocks.iter().enumerate() {
        let mut beside = FxHashMap::<usize, Vec<(usize, usize)>>::default();
        for index in block.clone() {
            if let Some(other) = nearest_level(lines, &by_base, index, block.start) {
                beside
                    .entry(lines[other].block)
                    .or_default()
                    .push((other, index));
            }
        }
        // Only lines that have a neighbour in any block count for how well this one lines up.
        let level_lines: usize = beside.values().map(Vec::len).sum();
        for (earlier, pairs) in beside {
            if is_table(
                lines,
                [&blocks[earlier], block],
                &pairs,
                earlier + 1 == number,
                level_lines,
            ) {
                pairs
                    .into_iter()
                    .for_each(|(other, index)| lines[index].row = lines[other].row);
            }
        }
    }
}

/// The nearest line on the same baseline that was drawn before `before`.
fn nearest_level(
    lines: &[Line<'_>],
    by_base: &[usize],
    index: usize,
    before: usize,
) -> Option<usize> {
    let line = &lines[index];
    let tolerance = 0.3 * line.size;
    let first = by_base.partition_point(|other| lines[*other].base < line.base - tolerance);
    let level = by_base[first..]
        .iter()
        .copied()
        .take_while(|other| lines[*other].base <= line.base + tolerance)
        .take(MAX_NEIGHBOURS);
    level
        .filter(|other| {
            *other < before
                && lines[*other].angle == line.angle
                && line.is_text()
                && lines[*other].is_text()
        })
        .min_by(|a, b| line.gap(&lines[*a]).total_cmp(&line.gap(&lines[*b])))
}

/// Whether two blocks whose lines are level in these `pairs` are columns of one table, and not
/// separate columns of text.
fn is_table(
    lines: &[Line<'_>],
    [earlier, later]: [&Range<usize>; 2],
    pairs: &[(usize, usize)],
    drawn_next: bool,
    level_lines: usize,
) -> bool {
    let count = pairs.len() as f32;
    let (left, right) = pairs.iter().fold((0.0, 0.0), |(left, right), (a, b)| {
        (
            left + lines[*a].words / count,
            right + lines[*b].words / count,
        )
    });
    // A value written into a form, or a piece of a line that was drawn apart.
    if pairs
        .iter()
        .all(|(a, b)| lines[*a].gap(&lines[*b]) < 0.5 * lines[*a].size)
    {
        return true;
    }
    let is_other_type = |(a, b): &(usize, usize)| {
        lines[*a].size.max(lines[*b].size) > 1.45 * lines[*a].size.min(lines[*b].size)
    };
    if pairs.iter().all(is_other_type) {
        return false;
    }
    if left >= PROSE_WORDS && right >= PROSE_WORDS {
        return false;
    }
    // A few short lines beside a column of running text are not its cells.
    let is_running_text = |block: &Range<usize>| {
        let block = &lines[block.clone()];
        let widest = block
            .iter()
            .map(|line| line.end - line.start)
            .fold(0.0, f32::max);
        let full = block.iter().filter(|line| {
            line.spans.len() == 1
                && line.words >= PROSE_WORDS
                && line.end - line.start > 0.8 * widest
        });
        block.len() >= 4 && 2 * full.count() > block.len() && count < 0.8 * block.len() as f32
    };
    // A narrow column has few words on a line, but its sentences still run on from line to line.
    let runs_on = |block: &Range<usize>| {
        let lower = lines[block.clone()]
            .iter()
            .filter(|line| line.starts_in_lower_case());
        block.len() >= 4 && 2 * lower.count() > block.len()
    };
    let is_figures = |index: usize| lines[index].spans.iter().any(Span::is_number);
    let has_figures = 2 * pairs
        .iter()
        .filter(|(a, b)| is_figures(*a) || is_figures(*b))
        .count()
        >= pairs.len();
    let is_label = |(a, b): &(usize, usize)| {
        [a, b].iter().any(|index| {
            lines[**index]
                .spans
                .iter()
                .any(|span| span.glyphs.iter().any(|glyph| glyph.text == ":"))
        })
    };
    // Panels side by side each have a heading, and go their own ways below it.
    let are_panels = !has_figures
        && !pairs.iter().all(is_label)
        && earlier.len().min(later.len()) > 1
        && (pairs.len() < earlier.len().min(later.len())
            || [earlier, later]
                .iter()
                .all(|block| lines[block.start].size != lines[block.end - 1].size));
    if are_panels
        || (!has_figures && (runs_on(earlier) || runs_on(later)))
        || is_running_text(earlier)
        || is_running_text(later)
    {
        return false;
    }
    // A table beside another, or beside a chart's axis, has a line or two level with it by chance.
    let has_cells = |line: &Line<'_>| line.spans.len() > 1;
    let are_tables = lines[earlier.clone()].iter().any(has_cells)
        && pairs.iter().all(|(_, b)| has_cells(&lines[*b]));
    if are_tables && !drawn_next && 3 * pairs.len() < 2 * earlier.len().max(later.len()).max(3) {
        return false;
    }
    let lines_up = 3 * level_lines >= 2 * later.len() || 3 * pairs.len() >= 2 * earlier.len();
    lines_up || (drawn_next && pairs[0].1 == later.start && earlier.end - pairs[0].0 <= 8)
}
