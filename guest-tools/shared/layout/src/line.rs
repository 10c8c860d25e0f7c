//! Spans into one line of text, in logical order and with its styles.

use crate::compare::larger;
use crate::span::{CELL_GAP, PlacedGlyph, Span, WORD_GAP, is_cjk, is_right_to_left};
use filecell_document::{Script, Style, Text};
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

/// A longer stretch off the line is other text, not an exponent or a footnote mark.
const MAX_SCRIPT_GLYPHS: usize = 16;

/// `wide_gap` is what stands for a gap as wide as that between cells.
pub fn text(spans: &mut [Span<'_>], wide_gap: &'static str, has_scripts: bool) -> Text {
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut glyphs = spaced(spans, wide_gap);
    if has_scripts {
        mark_scripts(&mut glyphs);
    }
    reorder(&mut glyphs);
    let mut line = Text::default();
    let is_alike = |a: &PlacedGlyph<'_>, b: &PlacedGlyph<'_>| {
        (a.style, a.address) == (b.style, b.address) && a.figure.is_none() && b.figure.is_none()
    };
    let mut words = String::with_capacity(glyphs.len());
    for run in glyphs.chunk_by(is_alike) {
        let first = &run[0];
        words.clear();
        run.iter().for_each(|glyph| words.push_str(glyph.text));
        match first.figure {
            Some(kind) => line.add(kind.object(), first.style, first.address),
            None => line.push_linked(&words, first.style, first.address),
        }
    }
    if !line.plain().is_ascii() {
        line.map_words(|words| words.nfc().collect());
    }
    line
}

/// The glyphs from left to right, with one separator wherever there is a gap.
fn spaced<'a>(spans: &mut [Span<'a>], wide_gap: &'static str) -> Vec<PlacedGlyph<'a>> {
    let mut line: Vec<PlacedGlyph<'a>> =
        Vec::with_capacity(spans.iter().map(|span| span.glyphs.len()).sum());
    // How far the spans so far reach, and the last one's size.
    let mut reach: Option<(f32, f32)> = None;
    for span in spans {
        // Most spans are ASCII, which has one accent and runs one way.
        let is_plain =
            |glyph: &PlacedGlyph<'_>| matches!(glyph.text.as_bytes(), [byte] if *byte != b'`');
        if !span.glyphs.iter().all(is_plain) {
            if span
                .glyphs
                .iter()
                .any(|glyph| glyph.text.starts_with(is_right_to_left))
            {
                span.glyphs
                    .sort_by(|a, b| (a.start + a.end).total_cmp(&(b.start + b.end)));
            }
            attach_accents(&mut span.glyphs);
        }
        let mut separator = match reach.map(|(end, size)| (span.start - end) / size.max(span.size))
        {
            Some(gap) if gap >= CELL_GAP => Some(wide_gap),
            Some(gap) if gap.abs() > WORD_GAP || span.after_space => Some(" "),
            _ => None,
        };
        // The text of the glyph before, and how far the span reaches up to there.
        let (word_gap, mut previous) = (span.word_gap(), None::<(&str, f32)>);
        for glyph in &span.glyphs {
            let is_apart = previous.is_some_and(|(text, end)| {
                let is_ideographs = is_cjk(text) && is_cjk(glyph.text);
                glyph.start - end
                    > if is_ideographs {
                        0.45 * span.size
                    } else {
                        word_gap
                    }
            });
            previous = Some((
                glyph.text,
                previous.map_or(glyph.end, |(_, end)| larger(end, glyph.end)),
            ));
            if glyph.text == " " || is_apart {
                separator = separator.or(Some(" "));
            }
            if glyph.text != " " {
                if let Some((text, last)) = separator.take().zip(line.last()) {
                    line.push(between(text, last, glyph));
                }
                line.push(*glyph);
            }
        }
        reach = Some((
            reach.map_or(span.end, |(end, _)| end.max(span.end)),
            span.size,
        ));
    }
    line
}

/// A separator, with what its two neighbours have in common.
fn between<'a>(text: &'a str, left: &PlacedGlyph<'a>, right: &PlacedGlyph<'a>) -> PlacedGlyph<'a> {
    PlacedGlyph {
        text,
        style: Style {
            hidden: left.style.hidden && right.style.hidden,
            struck: left.style.struck && right.style.struck,
            ..Style::default()
        },
        address: left.address.filter(|_| left.address == right.address),
        figure: None,
        ..*left
    }
}

/// Marks each short stretch that is above or below the text that it touches.
fn mark_scripts(glyphs: &mut [PlacedGlyph<'_>]) {
    let is_level =
        |a: &PlacedGlyph<'_>, b: &PlacedGlyph<'_>| (a.base - b.base).abs() < 0.05 * a.size;
    // The last glyph that was on the line, and how far the text since then reaches.
    let mut anchor: Option<(PlacedGlyph<'_>, f32)> = None;
    let mut stretches = glyphs.chunk_by_mut(is_level).peekable();
    while let Some(stretch) = stretches.next() {
        let (first, last) = (stretch[0], stretch[stretch.len() - 1]);
        let before = anchor.filter(|(glyph, end)| first.start - end < 0.4 * glyph.size);
        let after = stretches
            .peek()
            .map(|next| next[0])
            .filter(|next| next.start - last.end < 0.4 * next.size && next.size > 1.1 * last.size);
        let script = (before.map(|(glyph, _)| glyph).or(after))
            .filter(|_| stretch.len() <= MAX_SCRIPT_GLYPHS)
            .map_or(Script::Normal, |line| script(&first, &line));
        anchor = match before {
            Some((glyph, _)) if script != Script::Normal => Some((glyph, last.end)),
            _ => Some((last, last.end)).filter(|_| script == Script::Normal),
        };
        stretch
            .iter_mut()
            .for_each(|glyph| glyph.style.script = script);
    }
}

fn script(glyph: &PlacedGlyph<'_>, line: &PlacedGlyph<'_>) -> Script {
    let (rise, scale) = ((line.base - glyph.base) / line.size, glyph.size / line.size);
    let is_smaller = (0.4..0.9).contains(&scale);
    // At full size, only a raised digit after a digit would mislead.
    let is_digit = |glyph: &PlacedGlyph<'_>| glyph.text.starts_with(|c: char| c.is_ascii_digit());
    let is_exponent = scale < 1.05 && rise > 0.25 && is_digit(glyph) && is_digit(line);
    match rise {
        _ if is_exponent => Script::Raised,
        0.15..0.8 if is_smaller => Script::Raised,
        -0.5..-0.07 if is_smaller => Script::Lowered,
        _ => Script::Normal,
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

/// From left-to-right order to the order of reading. Reordering is nearly its own inverse, and
/// doing it glyph by glyph keeps a ligature's letters as they are.
fn reorder(glyphs: &mut Vec<PlacedGlyph<'_>>) {
    let leftwards = glyphs
        .iter()
        .filter(|glyph| glyph.text.starts_with(is_right_to_left))
        .count();
    if leftwards == 0 {
        return;
    }
    let stand_ins: String = glyphs
        .iter()
        .map(|glyph| glyph.text.chars().next().unwrap_or(' '))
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
    *glyphs = ParagraphBidiInfo::reorder_visual(&levels)
        .into_iter()
        .map(|index| glyphs[index])
        .collect();
}
