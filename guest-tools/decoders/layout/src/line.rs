//! Glyphs into spans of text, and spans into one line in logical order.

use crate::page::{Letter, PageContent};
use crate::rules::Rules;
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

/// Gaps, in ems: one that is a space, and one that separates two cells or columns.
const WORD_GAP: f32 = 0.13;
const CELL_GAP: f32 = 1.1;

/// A glyph in its line's own frame: `start` and `end` along it, `base` across.
#[derive(Clone, Copy)]
pub struct PlacedGlyph<'a> {
    text: &'a str,
    start: f32,
    end: f32,
    base: f32,
    size: f32,
}

/// Glyphs drawn one after another on a baseline, with no wide gap.
pub struct Span<'a> {
    glyphs: Vec<PlacedGlyph<'a>>,
    pub angle: i16,
    pub start: f32,
    pub end: f32,
    pub base: f32,
    pub size: f32,
    /// It is a later line of the cell before it.
    pub continues: bool,
    after_space: bool,
}

fn is_cjk(text: &str) -> bool {
    text.starts_with(|c| matches!(c, '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FE30}'..='\u{FE4F}' | '\u{FF00}'..='\u{FFEF}'))
}

fn is_right_to_left(c: char) -> bool {
    c >= '\u{590}' && matches!(bidi_class(c), BidiClass::R | BidiClass::AL)
}

/// Which way each glyph's line runs. Some programs set vertical text as lines of one character.
fn angles(content: &PageContent) -> Vec<i16> {
    let is_below = |above: &Letter, below: &Letter| {
        let (step, size) = (below.origin - above.origin, f64::from(above.size));
        above.angle == 0
            && step.x.abs() < 0.1 * size
            && (0.8 * size..1.25 * size).contains(&step.y)
            && is_cjk(content.text_of(above))
    };
    let stacks = content.glyphs.chunk_by(is_below);
    stacks
        .flat_map(|stack| {
            stack
                .iter()
                .map(|letter| if stack.len() > 2 { 90 } else { letter.angle })
        })
        .collect()
}

pub fn spans(content: &PageContent) -> Vec<Span<'_>> {
    let mut spans: Vec<Span<'_>> = Vec::new();
    let mut after_space = false;
    for (letter, angle) in content.glyphs.iter().zip(angles(content)) {
        let (x, y) = (letter.origin.x as f32, letter.origin.y as f32);
        let (sin, cos) = if angle == 0 {
            (0.0, 1.0)
        } else {
            f32::from(angle).to_radians().sin_cos()
        };
        let start = x * cos + y * sin;
        let glyph = PlacedGlyph {
            text: content.text_of(letter),
            start,
            end: start + letter.advance,
            base: y * cos - x * sin,
            size: letter.size,
        };
        let is_space = glyph.text == " ";
        match spans
            .last_mut()
            .filter(|span| span.angle == angle && span.takes(&glyph, &content.rules))
        {
            // A run of spaces can stand for a gap between cells, so a space does not stretch a span.
            Some(span) if is_space => span.glyphs.push(glyph),
            Some(span) => {
                span.glyphs.push(glyph);
                (span.start, span.end) = (span.start.min(glyph.start), span.end.max(glyph.end));
                if glyph.size > 1.1 * span.size {
                    (span.base, span.size) = (glyph.base, glyph.size);
                }
            }
            None if is_space || glyph.text.is_empty() => {}
            None => spans.push(Span {
                glyphs: vec![glyph],
                angle,
                start,
                end: glyph.end,
                base: glyph.base,
                size: glyph.size,
                continues: false,
                after_space,
            }),
        }
        after_space = is_space;
    }
    spans
}

impl Span<'_> {
    /// The height at which a rule would cross it.
    pub fn middle(&self) -> f32 {
        self.base - 0.3 * self.size
    }

    pub fn is_number(&self) -> bool {
        !self
            .glyphs
            .iter()
            .any(|glyph| glyph.text.starts_with(char::is_alphabetic))
    }

    fn takes(&self, glyph: &PlacedGlyph<'_>, rules: &Rules) -> bool {
        let em = self.size.max(glyph.size);
        let is_level = (glyph.base - self.base).abs() < 0.5 * em;
        let follows = (-0.8 * em..CELL_GAP * em).contains(&(glyph.start - self.end));
        let precedes = || {
            (-0.5 * em..CELL_GAP * em).contains(&(self.start - glyph.end))
                && self.glyphs[0].text.starts_with(is_right_to_left)
        };
        let is_separated = || {
            self.angle == 0
                && glyph.start - self.end > 0.3 * em
                && rules.borders(self.end, glyph.start, self.middle()) > 0
        };
        is_level && (follows || precedes()) && !is_separated()
    }

    pub fn words(&self) -> f32 {
        let breaks = self.glyphs.windows(2).filter(|pair| {
            pair[0].text != " "
                && (pair[1].text == " " || pair[1].start - pair[0].end > WORD_GAP * self.size)
        });
        // Two ideographs are about a word.
        1.0 + breaks.count() as f32
            + self
                .glyphs
                .iter()
                .filter(|glyph| is_cjk(glyph.text))
                .count() as f32
                / 2.0
    }

    /// The gap that separates words: more than the usual one if the letters are spaced out.
    fn word_gap(&self) -> f32 {
        let pairs = self
            .glyphs
            .windows(2)
            .filter(|pair| pair[0].text != " " && pair[1].text != " ");
        let mut gaps: Vec<f32> = pairs.map(|pair| pair[1].start - pair[0].end).collect();
        let has_spaces = gaps.len() + 1 < self.glyphs.len();
        if gaps.len() < 3 || self.is_number() {
            return WORD_GAP * self.size;
        }
        let third = gaps.len() / 3;
        let usual = *gaps.select_nth_unstable_by(third, f32::total_cmp).1;
        let is_tracking = usual < self.size * if has_spaces { 0.6 } else { 0.22 };
        WORD_GAP * self.size
            + if is_tracking {
                usual.max(-0.05 * self.size)
            } else {
                0.0
            }
    }
}

/// TeX draws an accent as a glyph of its own, over its letter.
fn combining(accent: &str) -> Option<&'static str> {
    const PAIRS: [(&str, &str); 11] = [
        ("`", "\u{300}"),
        ("´", "\u{301}"),
        ("ˆ", "\u{302}"),
        ("˜", "\u{303}"),
        ("¯", "\u{304}"),
        ("˘", "\u{306}"),
        ("˙", "\u{307}"),
        ("¨", "\u{308}"),
        ("˚", "\u{30A}"),
        ("ˇ", "\u{30C}"),
        ("¸", "\u{327}"),
    ];
    PAIRS
        .iter()
        .find(|(spacing, _)| *spacing == accent)
        .map(|(_, mark)| *mark)
}

fn attach_accents(glyphs: &mut [PlacedGlyph<'_>]) {
    for index in 1..glyphs.len() {
        let (first, second) = (glyphs[index - 1], glyphs[index]);
        let is_over = |accent: &PlacedGlyph<'_>, letter: &PlacedGlyph<'_>| {
            (letter.start..letter.end).contains(&f32::midpoint(accent.start, accent.end))
        };
        let order = [(first, second), (second, first)]
            .into_iter()
            .filter(|(accent, letter)| is_over(accent, letter));
        if let Some((mark, letter)) = order
            .filter_map(|(accent, letter)| Some((combining(accent.text)?, letter)))
            .next()
        {
            glyphs[index - 1] = PlacedGlyph {
                text: if letter.text == "ı" {
                    "i"
                } else {
                    letter.text
                },
                ..letter
            };
            glyphs[index] = PlacedGlyph {
                text: mark,
                start: letter.end,
                ..letter
            };
        }
    }
}

/// Cells are separated by tabs: one for each border between them, so that an empty cell shows.
pub fn write(spans: &mut [Span<'_>], rules: &Rules, out: &mut String) {
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut pieces: Vec<&str> = Vec::new();
    let mut reach: Option<(f32, f32)> = None;
    for span in spans {
        if span
            .glyphs
            .iter()
            .any(|glyph| glyph.text.starts_with(is_right_to_left))
        {
            span.glyphs
                .sort_by(|a, b| (a.start + a.end).total_cmp(&(b.start + b.end)));
        }
        attach_accents(&mut span.glyphs);
        let borders = reach
            .filter(|_| span.angle == 0)
            .map_or(0, |(end, _)| rules.borders(end, span.start, span.middle()));
        match reach.map(|(end, size)| (span.start - end) / size.max(span.size)) {
            Some(_) if span.continues && pieces.last().is_some_and(|last| is_cjk(last)) => {}
            Some(gap) if gap >= CELL_GAP || borders > 0 => {
                push_separator(&mut pieces, "\t");
                pieces.extend(std::iter::repeat_n("\t", borders.saturating_sub(1).min(16)));
            }
            Some(gap) if gap.abs() > WORD_GAP || span.after_space => {
                push_separator(&mut pieces, " ")
            }
            _ => {}
        }
        let (word_gap, mut previous) = (span.word_gap(), None::<PlacedGlyph<'_>>);
        for glyph in &span.glyphs {
            let is_apart = |previous: &PlacedGlyph<'_>| {
                let least = if is_cjk(previous.text) && is_cjk(glyph.text) {
                    0.45 * span.size
                } else {
                    word_gap
                };
                // A footnote mark or an index is not part of the word.
                let is_raised = (glyph.base - previous.base).abs() > 0.25 * span.size
                    && (glyph.size - previous.size).abs() > 0.15 * span.size;
                glyph.start - previous.end > least
                    || (is_raised
                        && previous.text.ends_with(|c: char| c.is_ascii_digit())
                        && glyph.text.starts_with(|c: char| c.is_ascii_digit()))
            };
            if glyph.text == " " || previous.as_ref().is_some_and(is_apart) {
                push_separator(&mut pieces, " ");
            }
            if glyph.text != " " {
                pieces.push(glyph.text);
            }
            previous = Some(PlacedGlyph {
                end: previous.map_or(glyph.end, |previous| previous.end.max(glyph.end)),
                ..*glyph
            });
        }
        reach = Some((
            reach.map_or(span.end, |(end, _)| end.max(span.end)),
            span.size,
        ));
    }
    let text = logical(&pieces);
    if text.is_ascii() {
        out.push_str(text.trim())
    } else {
        out.extend(text.trim().nfc())
    }
    out.push('\n');
}

/// Adds a space or a tab. A tab replaces a space before it, and neither is doubled.
fn push_separator<'a>(pieces: &mut Vec<&'a str>, separator: &'a str) {
    match pieces.last_mut() {
        Some(last @ &mut " ") => *last = separator,
        Some(&mut "\t") => {}
        _ => pieces.push(separator),
    }
}

/// From left-to-right order to the order of reading. Reordering is nearly its own inverse, and
/// doing it glyph by glyph keeps a ligature's letters as they are.
fn logical(pieces: &[&str]) -> String {
    let leftwards = pieces
        .iter()
        .filter(|piece| piece.starts_with(is_right_to_left))
        .count();
    if leftwards == 0 {
        return pieces.concat();
    }
    let stand_ins: String = pieces
        .iter()
        .map(|piece| piece.chars().next().unwrap_or(' '))
        .collect();
    let rightwards = stand_ins
        .chars()
        .filter(|c| bidi_class(*c) == BidiClass::L)
        .count();
    let level = if 2 * leftwards >= rightwards {
        Level::rtl()
    } else {
        Level::ltr()
    };
    let levels = ParagraphBidiInfo::new(&stand_ins, Some(level))
        .reordered_levels_per_char(0..stand_ins.len());
    ParagraphBidiInfo::reorder_visual(&levels)
        .into_iter()
        .map(|index| pieces[index])
        .collect()
}
