//! Text that lines up as a table does, and is none.

use super::columns::Columns;
use super::phrase::{Kind, Line, Phrase};
use crate::rules::Rules;
use crate::span::Span;

const MIN_ENTRIES: usize = 5;

/// A table of contents: titles, each with a page number that is no lower than the one before.
pub fn is_contents(lines: &[Line], spans: &[Span<'_>]) -> bool {
    let mut pages = Vec::new();
    for line in lines {
        match &line.phrases[..] {
            [_] => {}
            [title @ .., last]
                if title[1..]
                    .iter()
                    .all(|phrase| phrase.kind != Kind::Number || phrase.glyphs.len() == 1) =>
            {
                let number = text(last, spans);
                let is_front_matter = number.bytes().all(|byte| b"ivxl".contains(&byte));
                pages.push(if is_front_matter {
                    Some(0)
                } else {
                    number.parse::<u16>().ok().filter(|page| *page < 1500)
                });
            }
            _ => pages.push(None),
        }
    }
    let numbers = Vec::from_iter(pages.iter().flatten());
    // A table of counts has a header above them.
    let has_leaders = |line: &Line| {
        spans[line.phrases[0].span]
            .glyphs
            .iter()
            .filter(|glyph| glyph.text == ".")
            .count()
            > 5
    };
    let has_header = pages.first() == Some(&None)
        && 2 * lines.iter().filter(|line| has_leaders(line)).count() < lines.len();
    numbers.len() >= MIN_ENTRIES
        && 5 * numbers.len() >= 4 * pages.len()
        && numbers.is_sorted()
        && numbers[0] < numbers[numbers.len() - 1]
        && !has_header
}

/// Panels of words side by side, as on a slide or a leaflet. Each is drawn whole, has no rule between
/// its lines, and changes its type size on the way down.
pub fn are_panels(lines: &[Line], columns: &Columns, rules: &Rules) -> bool {
    let mut drawn = Vec::from_iter(lines.iter().flat_map(|line| &line.phrases));
    drawn.sort_by_key(|phrase| phrase.span);
    let visits = drawn
        .chunk_by(|a, b| columns.of(a).start() == columns.of(b).start())
        .count();
    let (smallest, largest) = drawn
        .iter()
        .fold((f32::MAX, 0.0_f32), |(low, high), phrase| {
            (low.min(phrase.size), high.max(phrase.size))
        });
    let figures = drawn
        .iter()
        .filter(|phrase| phrase.kind == Kind::Number)
        .count();
    let heights = lines[0].base..lines[lines.len() - 1].base;
    let is_ruled = rules
        .horizontal_within(heights)
        .iter()
        .any(|rule| columns.0.iter().any(|boundary| rule.covers(boundary.at())));
    visits <= 2 * columns.count()
        && 4 * figures < drawn.len()
        && largest > 1.15 * smallest
        && !is_ruled
}

/// A chart's labels: a scale that falls in even steps, with other text scattered beside it.
pub fn is_chart(lines: &[Line], columns: &Columns, spans: &[Span<'_>]) -> bool {
    const MIN_TICKS: usize = 5;
    let phrases = || lines.iter().flat_map(|line| &line.phrases);
    let tick = |phrase: &Phrase| {
        Some((
            text(phrase, spans)
                .trim_end_matches('%')
                .replace(',', "")
                .parse::<f32>()
                .ok()?,
            phrase.base,
        ))
    };
    let ticks = Vec::from_iter(
        lines
            .iter()
            .filter_map(|line| tick(&line.phrases[0]))
            .filter(|(value, _)| value.fract() == 0.0),
    );
    let is_scale = |ticks: &[(f32, f32)]| {
        let step = |pair: &[(f32, f32)]| (pair[0].0 - pair[1].0, pair[1].1 - pair[0].1);
        let (fall, pitch) = step(ticks);
        fall > 1.0
            && ticks
                .windows(2)
                .map(step)
                .all(|other| other.0 == fall && (other.1 - pitch).abs() < 0.2 * pitch)
    };
    2 * phrases().count() < lines.len() * columns.count() + lines.len()
        && ticks.windows(MIN_TICKS).any(is_scale)
}

fn text(phrase: &Phrase, spans: &[Span<'_>]) -> String {
    spans[phrase.span].glyphs[phrase.glyphs.clone()]
        .iter()
        .map(|glyph| glyph.text)
        .collect()
}
