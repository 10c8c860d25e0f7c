//! Tables that only their horizontal rules give away, since the text fills a single column: a form
//! that is yet to be filled in, or a boxed list.

use super::columns::{Boundary, Columns};
use super::phrase::{self, Line, Phrase};
use crate::rules::{Rule, Rules};

const MIN_WIDTH: f32 = 60.0;
const MIN_ROWS: usize = 3;
/// Bounds the work on a page of lines.
const MAX_RULES: usize = 120;

/// Each table's lines and columns.
pub fn find(phrases: &[Phrase], rules: &Rules) -> Vec<(Vec<Line>, Columns)> {
    let mut stacks: Vec<Vec<&Rule>> = Vec::new();
    for rule in rules
        .horizontal
        .iter()
        .filter(|rule| rule.to - rule.from > MIN_WIDTH)
        .take(MAX_RULES)
    {
        let is_alike = |stack: &&mut Vec<&Rule>| {
            (stack[0].from - rule.from).abs() + (stack[0].to - rule.to).abs() < 4.0
        };
        match stacks.iter_mut().find(is_alike) {
            Some(stack) if rule.at - stack[stack.len() - 1].at < 4.0 => {}
            Some(stack) => stack.push(rule),
            None => stacks.push(vec![rule]),
        }
    }
    let mut found: Vec<(Vec<Line>, Columns)> = Vec::new();
    // Several tables can be equally wide, so each two neighbouring rules may hold one too.
    let parts = stacks.iter().flat_map(|stack| {
        [&stack[..]]
            .into_iter()
            .chain(stack.windows(3))
            .chain(stack.windows(2))
    });
    for table in parts
        .filter(|stack| stack.len() >= 2)
        .filter_map(|stack| between(stack, phrases, rules))
    {
        let heights = |lines: &[Line]| (lines[0].base, lines[lines.len() - 1].base);
        let (top, bottom) = heights(&table.0);
        if found
            .iter()
            .map(|(lines, _)| heights(lines))
            .all(|(start, end)| end < top || bottom < start)
        {
            found.push(table);
        }
    }
    found
}

fn between(stack: &[&Rule], phrases: &[Phrase], rules: &Rules) -> Option<(Vec<Line>, Columns)> {
    let (top, bottom) = (stack[0], stack[stack.len() - 1]);
    let is_inside = |phrase: &&Phrase| {
        (top.at..bottom.at).contains(&phrase.middle()) && top.covers(phrase.centre())
    };
    let lines = phrase::lines(phrases.iter().filter(is_inside).cloned().collect());
    let (first, last) = (lines.first()?, lines.last()?);
    if first.base - top.at > 2.5 * first.size || bottom.at - last.base > 2.5 * last.size {
        return None;
    }
    let header_lines = lines.partition_point(|line| line.base - 0.3 * line.size < stack[1].at);
    let (header, body) = lines.split_at(if stack.len() == 2 { 1 } else { header_lines });
    if !(1..=2).contains(&header.len()) || body.len() < MIN_ROWS {
        return None;
    }
    let names = &header[header.len() - 1];
    let labels_end = body
        .iter()
        .map(|line| line.across().end)
        .fold(f32::MIN, f32::max);
    // The labels' own column may have no name.
    let corner = Some(labels_end..names.across().start).filter(|gap| !gap.is_empty());
    let gaps = corner.into_iter().chain(
        names
            .gaps()
            .filter(|gap| gap.end - gap.start > 0.5 * names.size),
    );
    let columns = Columns(
        gaps.map(|gap| Boundary {
            gap,
            is_ruled: false,
        })
        .collect(),
    );
    let is_table = match columns.0.first() {
        // With no rule under it, one name beside the labels is only a title.
        Some(first) => labels_end < first.gap.end && (stack.len() > 2 || names.phrases.len() > 1),
        None => {
            let has_side = |x: f32| {
                [top.at + 3.0, bottom.at - 3.0]
                    .iter()
                    .all(|y| rules.separates(x - 3.0, x + 3.0, *y))
            };
            let is_boxed = has_side(top.from)
                && has_side(top.to)
                && stack.len() > MIN_ROWS + 1
                && lines.len() < 2 * stack.len();
            is_boxed
                && lines
                    .iter()
                    .all(|line| line.gaps().all(|gap| gap.end - gap.start < line.size))
        }
    };
    is_table.then_some((lines, columns))
}
