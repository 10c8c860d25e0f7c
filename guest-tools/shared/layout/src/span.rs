//! Glyphs into spans of text.

use crate::compare::{larger, smaller};
use crate::figure;
use crate::glyph::{Face, Role};
use crate::page::{Letter, PageContent};
use crate::paint::{Colour, Ink};
use crate::rules::Rules;
use filecell_document::Style;
use std::ops::Range;
use unicode_bidi::{BidiClass, bidi_class};

/// Gaps, in ems: one that is a space, and one that separates two cells or columns.
pub const WORD_GAP: f32 = 0.13;
pub const CELL_GAP: f32 = 1.1;

/// A glyph in its line's own frame: `start` and `end` along it, `base` across.
#[derive(Clone, Copy)]
pub struct PlacedGlyph<'a> {
    pub text: &'a str,
    pub start: f32,
    pub end: f32,
    pub base: f32,
    pub size: f32,
    pub style: Style,
    pub look: Look,
    pub address: Option<&'a str>,
    /// It stands for a figure, and its text only takes up the place.
    pub figure: Option<figure::Kind>,
}

/// What sets a heading apart, besides its size.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Look {
    pub face: Face,
    pub colour: Option<Colour>,
    pub role: Role,
}

/// Glyphs drawn one after another on a baseline, with no wide gap.
pub struct Span<'a> {
    pub glyphs: Vec<PlacedGlyph<'a>>,
    pub angle: i16,
    pub start: f32,
    pub end: f32,
    pub base: f32,
    pub size: f32,
    pub after_space: bool,
    /// How far a table that it stands for reaches below its baseline.
    pub depth: f32,
}

pub fn is_cjk(text: &str) -> bool {
    text.starts_with(|c| matches!(c, '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FE30}'..='\u{FE4F}' | '\u{FF00}'..='\u{FFEF}'))
}

pub fn is_right_to_left(c: char) -> bool {
    c >= '\u{590}' && matches!(bidi_class(c), BidiClass::R | BidiClass::AL)
}

/// Which way each glyph's line runs. Some programs set vertical text as lines of one character.
fn angles(content: &PageContent, letters: &[Letter]) -> Vec<i16> {
    let is_below = |above: &Letter, below: &Letter| {
        let (step, size) = (below.origin - above.origin, f64::from(above.size));
        above.angle == 0
            && step.x.abs() < 0.1 * size
            && (0.8 * size..1.25 * size).contains(&step.y)
            && is_cjk(content.text_of(above))
    };
    let mut angles = Vec::from_iter(letters.iter().map(|letter| letter.angle));
    if !content.text.is_ascii() {
        let mut start = 0;
        for stack in letters.chunk_by(is_below) {
            if stack.len() > 2 {
                angles[start..][..stack.len()].fill(90);
            }
            start += stack.len();
        }
    }
    angles
}

pub fn spans(content: &PageContent) -> Vec<Span<'_>> {
    of_letters(content, &content.glyphs)
}

pub fn of_letters<'a>(content: &'a PageContent, letters: &[Letter]) -> Vec<Span<'a>> {
    let mut spans: Vec<Span<'_>> = Vec::new();
    // Where the glyph before this one starts, if it is a space.
    let mut space_at: Option<f32> = None;
    for (letter, angle) in letters.iter().zip(angles(content, letters)) {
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
            style: letter.style,
            look: Look {
                face: letter.face,
                role: letter.role,
                colour: match letter.ink {
                    Ink::Solid(colour) => Some(colour),
                    _ => None,
                },
            },
            address: letter
                .link
                .map(|link| content.links[usize::from(link)].address.as_str()),
            figure: None,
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
                (span.start, span.end) = (
                    smaller(span.start, glyph.start),
                    larger(span.end, glyph.end),
                );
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
                // In right-to-left text, the space that is drawn before a word can be anywhere else.
                after_space: space_at.is_some_and(|at| (0.0..glyph.size).contains(&(start - at))),
                depth: 0.0,
            }),
        }
        space_at = is_space.then_some(start);
    }
    attach_scripts(&mut spans);
    spans
}

/// Moves an exponent or a footnote mark that was drawn apart into the span that has a place for it.
fn attach_scripts(spans: &mut Vec<Span<'_>>) {
    const MAX_SCRIPT_GLYPHS: usize = 3;
    /// Past this many, the page is a map or a chart.
    const MAX_SPANS: usize = 500;
    if spans.len() > MAX_SPANS {
        return;
    }
    for index in (0..spans.len()).rev() {
        let script = &spans[index];
        if script.glyphs.len() > MAX_SCRIPT_GLYPHS {
            continue;
        }
        let middle = f32::midpoint(script.start, script.end);
        let place_in = |(number, line): (usize, &Span<'_>)| {
            let fits = line.angle == script.angle
                && (0.4..0.92).contains(&(script.size / line.size))
                && (0.15..0.8).contains(&((line.base - script.base) / line.size));
            let place = fits.then(|| {
                line.glyphs
                    .iter()
                    .rposition(|glyph| glyph.text != " " && glyph.start < middle)
            })??;
            ((script.start - line.glyphs[place].end).abs() < 0.2 * line.size)
                .then_some((number, place + 1))
        };
        if let Some((number, place)) = spans.iter().enumerate().find_map(place_in) {
            let (glyphs, end) = (script.glyphs.clone(), script.end);
            spans[number].glyphs.splice(place..place, glyphs);
            spans[number].end = spans[number].end.max(end);
            spans.remove(index);
        }
    }
}

impl<'a> Span<'a> {
    /// A mark that stands for something at a place on the page.
    pub fn mark(text: &'a str, address: Option<&'a str>, across: Range<f32>, base: f32) -> Self {
        const SIZE: f32 = 10.0;
        let Range { start, end } = across;
        let glyph = PlacedGlyph {
            text,
            start,
            end,
            base,
            size: SIZE,
            style: Style::default(),
            look: Look::default(),
            address,
            figure: None,
        };
        Self {
            glyphs: vec![glyph],
            angle: 0,
            start,
            end,
            base,
            size: SIZE,
            after_space: false,
            depth: 0.0,
        }
    }

    /// Some of its glyphs, as a span of their own.
    pub fn part(&self, glyphs: Range<usize>) -> Self {
        let glyphs = self.glyphs[glyphs].to_vec();
        let start = glyphs
            .iter()
            .map(|glyph| glyph.start)
            .fold(f32::MAX, f32::min);
        let end = glyphs
            .iter()
            .map(|glyph| glyph.end)
            .fold(f32::MIN, f32::max);
        Self {
            glyphs,
            start,
            end,
            after_space: false,
            ..*self
        }
    }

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
        let em = larger(self.size, glyph.size);
        let is_level = (glyph.base - self.base).abs() < 0.5 * em;
        let follows = (-0.8 * em..CELL_GAP * em).contains(&(glyph.start - self.end));
        let precedes = || {
            (-0.5 * em..CELL_GAP * em).contains(&(self.start - glyph.end))
                && self.glyphs[0].text.starts_with(is_right_to_left)
        };
        // A number in right-to-left text is drawn from its left end, back towards the words before it.
        let fills_in = || {
            self.glyphs.last().is_some_and(|last| {
                (glyph.start - last.end).abs() < 0.3 * em && glyph.end > last.end
            }) && self.glyphs[0].text.starts_with(is_right_to_left)
        };
        let is_separated = || {
            self.angle == 0
                && glyph.start - self.end > 0.3 * em
                && rules.separates(self.end, glyph.start, self.middle())
        };
        // Hidden text can lie on top of other text, and must not be shuffled into it.
        let overlaps = glyph.start < self.end - 0.3 * em;
        let is_other_layer = overlaps && glyph.style.hidden != self.glyphs[0].style.hidden;
        is_level && (follows || precedes() || fills_in()) && !is_other_layer && !is_separated()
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
    pub fn word_gap(&self) -> f32 {
        let mut gaps = Vec::with_capacity(self.glyphs.len());
        for pair in self.glyphs.windows(2) {
            if pair[0].text != " " && pair[1].text != " " {
                gaps.push(pair[1].start - pair[0].end);
            }
        }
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
