//! The pieces of text that a table is made of, and the lines that they form.

use crate::compare::{larger, smaller};
use crate::span::{PlacedGlyph, Span};
use std::ops::Range;

/// In ems. A wider gap may be the one between two columns.
const PHRASE_GAP: f32 = 0.5;
/// So many dots in a row lead the eye to the next column, and are no text.
const MIN_LEADER_DOTS: usize = 4;
const CURRENCY_SIGNS: &str = "$€£¥₹₩";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Words,
    /// An amount, or what stands in the place of one, such as a dash.
    Number,
    Bullet,
    Currency,
}

/// Words that are close enough to be in one cell.
#[derive(Clone)]
pub struct Phrase {
    /// Its span's place among the page's, which is the order of drawing.
    pub span: usize,
    pub glyphs: Range<usize>,
    pub start: f32,
    pub end: f32,
    pub base: f32,
    pub size: f32,
    pub kind: Kind,
    pub words: usize,
    pub first_word_width: f32,
    pub first: char,
    pub last: char,
}

impl Phrase {
    fn new(number: usize, span: &Span<'_>, range: Range<usize>) -> Self {
        let glyphs = &span.glyphs[range.clone()];
        let characters = || glyphs.iter().flat_map(|glyph| glyph.text.chars());
        let is_break = |pair: &[PlacedGlyph<'_>]| {
            pair[1].text == " " || pair[1].start - pair[0].end > 0.15 * span.size
        };
        let start = glyphs
            .iter()
            .map(|glyph| glyph.start)
            .fold(f32::MAX, smaller);
        let end = glyphs.iter().map(|glyph| glyph.end).fold(f32::MIN, larger);
        let first = characters().next().unwrap_or(' ');
        let digits = || characters().filter(char::is_ascii_digit).count();
        let kind = match characters().filter(|c| c.is_alphabetic()).take(4).count() {
            _ if glyphs.len() == 1 && CURRENCY_SIGNS.contains(first) => Kind::Currency,
            _ if glyphs.len() == 1 && "•●○■□▪▫◦‣➢►·❖◆".contains(first) => {
                Kind::Bullet
            }
            letters @ ..=3 if digits() >= letters => Kind::Number,
            _ => Kind::Words,
        };
        Self {
            span: number,
            glyphs: range,
            start,
            end,
            base: span.base,
            size: span.size,
            kind,
            words: 1 + glyphs.windows(2).filter(|pair| is_break(pair)).count(),
            first_word_width: glyphs
                .windows(2)
                .find(|pair| is_break(pair))
                .map_or(end, |pair| pair[0].end)
                - start,
            first,
            last: characters().next_back().unwrap_or(' '),
        }
    }

    pub fn centre(&self) -> f32 {
        f32::midpoint(self.start, self.end)
    }

    /// The height at which a rule would cross it.
    pub fn middle(&self) -> f32 {
        self.base - 0.3 * self.size
    }
}

/// Splits a span wherever two columns may meet.
pub fn split(number: usize, span: &Span<'_>) -> Vec<Phrase> {
    let glyphs = &span.glyphs;
    let words = words(span);
    let is_amount = |word: &Range<usize>| {
        let mut characters = glyphs[word.clone()]
            .iter()
            .flat_map(|glyph| glyph.text.chars());
        !characters.clone().any(char::is_alphabetic) && characters.any(|c| c.is_ascii_digit())
    };
    let is_one_phrase = |a: &Range<usize>, b: &Range<usize>| {
        let gap = glyphs[b.start].start - glyphs[a.end - 1].end;
        // In a typewriter's font one space is wider than the gap between some columns.
        let space = match &glyphs[a.end..b.start] {
            [space] if space.text == " " => 1.3 * (space.end - space.start),
            _ => 0.0,
        };
        let is_thousands = b.len() >= 3
            && glyphs[b.start..b.start + 3]
                .iter()
                .all(|glyph| glyph.text.starts_with(|c: char| c.is_ascii_digit()))
            && a.len() <= 4;
        gap <= space.max(PHRASE_GAP * span.size)
            && (is_thousands || !(is_amount(a) && is_amount(b)))
    };
    let phrase = |words: &[Range<usize>]| {
        Phrase::new(number, span, words[0].start..words[words.len() - 1].end)
    };
    words.chunk_by(is_one_phrase).map(phrase).collect()
}

/// The ranges of a span's glyphs that are words, without the dots that lead to the next column.
fn words(span: &Span<'_>) -> Vec<Range<usize>> {
    let is_filler = |glyph: &PlacedGlyph<'_>| matches!(glyph.text, " " | "." | "…" | "_");
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut index = 0;
    for run in span.glyphs.chunk_by(|a, b| is_filler(a) && is_filler(b)) {
        let is_leader = run.iter().filter(|glyph| glyph.text != " ").count() >= MIN_LEADER_DOTS;
        for glyph in run {
            let joins = |word: &&mut Range<usize>| {
                word.end == index && glyph.start - span.glyphs[index - 1].end < 0.2 * span.size
            };
            match words.last_mut().filter(joins) {
                _ if is_leader || glyph.text == " " => {}
                Some(word) => word.end += 1,
                None => words.push(index..index + 1),
            }
            index += 1;
        }
    }
    words
}

/// Phrases on one baseline, from left to right.
#[derive(Clone)]
pub struct Line {
    pub phrases: Vec<Phrase>,
    pub base: f32,
    pub size: f32,
}

impl Line {
    pub fn across(&self) -> Range<f32> {
        self.phrases[0].start
            ..self
                .phrases
                .iter()
                .map(|phrase| phrase.end)
                .fold(f32::MIN, f32::max)
    }

    /// The gaps that may be between columns. That after a bullet or a currency sign is not.
    pub fn gaps(&self) -> impl Iterator<Item = Range<f32>> + Clone {
        let pairs = self
            .phrases
            .windows(2)
            .filter(|pair| !matches!(pair[0].kind, Kind::Bullet | Kind::Currency));
        pairs
            .map(|pair| pair[0].end..pair[1].start)
            .filter(|gap| !gap.is_empty())
    }
}

/// From the top down.
pub fn lines(mut phrases: Vec<Phrase>) -> Vec<Line> {
    phrases.sort_by(|a, b| a.base.total_cmp(&b.base));
    let mut lines: Vec<Line> = Vec::new();
    for phrase in phrases {
        let is_level = |line: &&mut Line| {
            phrase.base - line.base
                < 0.45
                    * line
                        .size
                        .max(phrase.size)
                        .min(1.6 * line.size.min(phrase.size))
        };
        match lines.last_mut().filter(is_level) {
            Some(line) => {
                // A raised mark comes first, and must not set the line's height.
                if phrase.size > 1.15 * line.size {
                    (line.base, line.size) = (phrase.base, phrase.size);
                }
                line.phrases.push(phrase);
            }
            None => lines.push(Line {
                base: phrase.base,
                size: phrase.size,
                phrases: vec![phrase],
            }),
        }
    }
    for line in &mut lines {
        line.phrases.sort_by(|a, b| a.start.total_cmp(&b.start));
    }
    lines
}
