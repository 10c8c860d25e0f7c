//! Tables that have no borders between their columns, found by how their text lines up.

use super::columns::Columns;
use super::phrase::{self, Kind, Line, Phrase};
use crate::rules::Rules;
use std::ops::Range;

/// In ems: the gap that makes a line look like a row.
const MIN_COLUMN_GAP: f32 = 0.9;
/// In ems between baselines. Past the first, rows must match closely to be of one table.
const MAX_ROW_PITCH: f32 = 2.6;
const MAX_SECTION_PITCH: f32 = 4.5;
/// A paragraph has at least so many lines, each of so many words.
const PARAGRAPH_LINES: usize = 3;
const PROSE_WORDS: usize = 5;
/// With fewer words on a line it takes more lines, since a table's cell can wrap too.
const NARROW_PARAGRAPH_LINES: usize = 7;

/// Groups of lines that may each be a table. `phrases` are in the order of drawing.
pub fn find(phrases: Vec<Phrase>, rules: &Rules) -> Vec<Vec<Line>> {
    let (prose, rest) = split_off_prose(phrases);
    let mut found = Vec::new();
    find_among(phrase::lines(rest), &prose, rules, &mut found);
    found
}

fn find_among(lines: Vec<Line>, prose: &[Line], rules: &Rules, found: &mut Vec<Vec<Line>>) {
    let mut floor = 0;
    while let Some(first) = (floor..lines.len()).find(|index| is_row(&lines[*index])) {
        let body = first..last_row(&lines, first, prose) + 1;
        let columns = Columns::find(&lines[body.clone()], rules);
        let whole =
            with_header(&lines, floor, &body, &columns, rules)..with_tail(&lines, &body, &columns);
        floor = whole.end;
        match gutter(&lines[body], &columns) {
            None => found.push(lines[whole].to_vec()),
            Some(gutter) => {
                let phrases = lines[whole].iter().flat_map(|line| line.phrases.clone());
                let (left, right) = phrases.partition(|phrase| phrase.centre() < gutter);
                for side in [left, right] {
                    find_among(phrase::lines(side), prose, rules, found);
                }
            }
        }
    }
}

/// Takes out the paragraphs: full lines that are drawn one after the other, each under the last.
fn split_off_prose(phrases: Vec<Phrase>) -> (Vec<Line>, Vec<Phrase>) {
    let is_one_line = |a: &Phrase, b: &Phrase| {
        (a.base - b.base).abs() < 0.5 * a.size
            && (-1.0..if a.last.is_lowercase() && b.first.is_lowercase() {
                2.6
            } else {
                1.6
            })
                .contains(&((b.start - a.end) / a.size))
    };
    let drawn: Vec<Line> = (phrases.chunk_by(is_one_line))
        .map(|phrases| Line {
            phrases: phrases.to_vec(),
            base: phrases[0].base,
            size: phrases[0].size,
        })
        .collect();
    let is_full = |line: &Line| {
        let words = line
            .phrases
            .iter()
            .filter(|phrase| phrase.kind == Kind::Words);
        words.map(|phrase| phrase.words).sum::<usize>() >= PROSE_WORDS
            && line
                .phrases
                .iter()
                .filter(|phrase| phrase.kind == Kind::Number)
                .count()
                < 3
    };
    let runs_on = |line: &Line| {
        line.phrases[0].first.is_lowercase()
            && line.phrases.iter().all(|phrase| phrase.kind == Kind::Words)
    };
    let wraps_to = |a: &Line, b: &Line| {
        let (upper, lower) = (a.across(), b.across());
        (is_full(a) || runs_on(b))
            && (0.8..2.5).contains(&((b.base - a.base) / a.size))
            && (upper.start - lower.start).abs() < 4.0 * a.size
            && lower.end - upper.end < 0.25 * (upper.end - upper.start)
    };
    let (mut prose, mut rest) = (Vec::new(), Vec::new());
    for block in drawn.chunk_by(wraps_to) {
        // A short last line may as well be the first cell of a table.
        let full = block.iter().take_while(|line| is_full(line)).count();
        let is_narrow_column = block.len() >= NARROW_PARAGRAPH_LINES
            && 2 * block.iter().filter(|line| runs_on(line)).count() > block.len();
        let taken = match full {
            _ if is_narrow_column => block.len(),
            PARAGRAPH_LINES.. => full,
            _ => 0,
        };
        prose.extend_from_slice(&block[..taken]);
        rest.extend(block[taken..].iter().flat_map(|line| line.phrases.clone()));
    }
    prose.sort_by(|a, b| a.base.total_cmp(&b.base));
    (prose, rest)
}

fn wide_gaps(line: &Line) -> impl Iterator<Item = Range<f32>> + Clone {
    line.gaps()
        .filter(|gap| gap.end - gap.start >= MIN_COLUMN_GAP * line.size)
}

fn is_row(line: &Line) -> bool {
    wide_gaps(line).next().is_some()
        || line
            .phrases
            .iter()
            .filter(|phrase| phrase.kind == Kind::Number)
            .count()
            >= 4
}

fn overlap(a: &Range<f32>, b: &Range<f32>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The index of the last line that is a row of the table that begins at `first`.
fn last_row(lines: &[Line], first: usize, prose: &[Line]) -> usize {
    let mut last = first;
    // Of the rows so far, the one that shows the most columns.
    let mut fullest = &lines[first];
    let mut is_interrupted = false;
    for index in first + 1..lines.len() {
        let (above, line) = (&lines[index - 1], &lines[index]);
        let pitch = (line.base - above.base) / line.size.max(above.size);
        let between = &prose[prose.partition_point(|prose| prose.base < above.base)..];
        let mut between = between.iter().take_while(|prose| prose.base < line.base);
        if pitch > MAX_SECTION_PITCH
            || between.any(|prose| overlap(&prose.across(), &fullest.across()))
        {
            break;
        }
        is_interrupted |= pitch > MAX_ROW_PITCH;
        let crossed = wide_gaps(fullest)
            .filter(|gap| {
                line.phrases
                    .iter()
                    .any(|phrase| phrase.start < gap.start && phrase.end > gap.end)
            })
            .count();
        if !is_row(line) {
            if crossed > 0
                && (is_interrupted
                    || line
                        .phrases
                        .iter()
                        .map(|phrase| phrase.words)
                        .sum::<usize>()
                        > 10)
            {
                break;
            }
            is_interrupted |= crossed > 0;
            continue;
        }
        let shared = line
            .gaps()
            .filter(|gap| lines[last].gaps().any(|other| overlap(gap, &other)))
            .count();
        if shared == 0
            || (is_interrupted && (crossed > 0 || 2 * shared < wide_gaps(fullest).count()))
        {
            break;
        }
        if wide_gaps(line).count() >= wide_gaps(fullest).count() {
            fullest = line;
        }
        (last, is_interrupted) = (index, false);
    }
    last
}

/// Where the table begins, with the lines above its first row that head its later columns.
fn with_header(
    lines: &[Line],
    floor: usize,
    body: &Range<usize>,
    columns: &Columns,
    rules: &Rules,
) -> usize {
    let mut first = body.start;
    let across = lines[body.end - 1].across();
    while first > floor {
        let (above, line) = (&lines[first - 1], &lines[first]);
        let mut between = rules
            .horizontal_within(above.base..line.base - 0.5 * line.size)
            .iter();
        let is_table_top = between.any(|rule| {
            rule.from <= across.start + 2.0 * line.size && rule.to >= across.end - line.size
        });
        let is_near = line.base - above.base < 2.2 * line.size && above.size < 1.25 * line.size;
        let reach = columns.of(&above.phrases[0]);
        let is_in_place = *reach.start() > 0 && above.across().end < across.end + 3.0 * line.size;
        if is_table_top || !is_near || !is_in_place {
            break;
        }
        first -= 1;
    }
    first
}

/// Where the table ends, with the lines below its last row into which a cell wraps.
fn with_tail(lines: &[Line], body: &Range<usize>, columns: &Columns) -> usize {
    let mut end = body.end;
    while let Some(line) = lines.get(end) {
        let reach = columns.of(&line.phrases[0]);
        let goes_on = *reach.start() > 0 || line.phrases[0].first.is_lowercase();
        let is_near = line.base - lines[end - 1].base < 1.4 * line.size
            && line.size > 0.9 * lines[end - 1].size;
        if is_row(line) || !is_near || !goes_on || reach.start() != reach.end() {
            break;
        }
        end += 1;
    }
    end
}

/// A gap across which the lines do not agree. It is between two columns of the page, not of a table.
fn gutter(lines: &[Line], columns: &Columns) -> Option<f32> {
    columns.0.iter().map(|boundary| boundary.at()).find(|at| {
        let left = lines
            .iter()
            .filter(|line| line.phrases[0].centre() < *at)
            .count();
        let right = lines
            .iter()
            .filter(|line| line.phrases.last().is_some_and(|last| last.centre() >= *at))
            .count();
        let both = left + right - lines.len();
        left.min(right) >= 3 && 2 * both < left.min(right)
    })
}
