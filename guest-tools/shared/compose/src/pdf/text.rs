//! Breaking text into lines.

use crate::model::{Span, words};
use filecell_fonts::{Font, Glyph, is_invisible, sans_condensed, sans_mono};
use unicode_linebreak::{BreakOpportunity, linebreaks};

const MONOSPACED: usize = 4;

/// Regular, bold, italic, bold italic and monospaced.
pub struct Fonts(pub [Font; 5]);

/// Characters of one span in one font, on one line.
#[derive(Clone)]
pub struct Run {
    pub span: usize,
    pub font: usize,
    pub size: f32,
    /// From the start of the line.
    pub x: f32,
    pub width: f32,
    pub glyphs: Vec<(char, Glyph)>,
}

struct Letter {
    character: char,
    glyph: Glyph,
    span: usize,
    font: usize,
    size: f32,
}

impl Letter {
    fn width(&self) -> f32 {
        self.glyph.advance * self.size
    }
}

pub fn width(line: &[Run]) -> f32 {
    let spaces = |run: &Run| {
        run.glyphs
            .iter()
            .rev()
            .take_while(|(character, _)| *character == ' ')
            .map(|(_, glyph)| glyph.advance * run.size)
            .sum::<f32>()
    };
    line.last()
        .map_or(0.0, |last| last.x + last.width - spaces(last))
}

fn runs(letters: &[Letter]) -> Vec<Run> {
    let mut x = 0.0;
    let run = |letters: &[Letter]| {
        let (
            Letter {
                span, font, size, ..
            },
            width,
        ) = (&letters[0], letters.iter().map(Letter::width).sum::<f32>());
        x += width;
        Run {
            span: *span,
            font: *font,
            size: *size,
            x: x - width,
            width,
            glyphs: letters
                .iter()
                .map(|letter| (letter.character, letter.glyph))
                .collect(),
        }
    };
    letters
        .chunk_by(|a, b| (a.span, a.font) == (b.span, b.font))
        .map(run)
        .collect()
}

impl Fonts {
    pub fn new() -> Self {
        Self(
            [
                sans_condensed::regular(),
                sans_condensed::bold(),
                sans_condensed::oblique(),
                sans_condensed::bold_oblique(),
                sans_mono::regular(),
            ]
            .map(Font::new),
        )
    }

    /// The regular font has the most characters, and stands in for the others.
    fn glyph(&self, character: char, wanted: usize) -> Result<(usize, Glyph), String> {
        let found = [wanted, 0]
            .into_iter()
            .find_map(|font| Some((font, self.0[font].glyph(character)?)));
        found.ok_or_else(|| {
            format!(
                "{}; a .docx file takes any character",
                filecell_fonts::missing(character)
            )
        })
    }

    /// At least one line. A word that is wider than `room` is broken anywhere.
    pub fn lines(
        &self,
        spans: &[Span],
        size: f32,
        is_bold: bool,
        room: f32,
    ) -> Result<Vec<Vec<Run>>, String> {
        let text = words(spans);
        let mut breaks = linebreaks(&text).peekable();
        let (mut lines, mut line, mut used, mut last_break) =
            (Vec::new(), Vec::<Letter>::new(), 0.0, 0);
        let characters = spans
            .iter()
            .enumerate()
            .flat_map(|(index, span)| span.text.chars().map(move |_| (index, &span.style)));
        for ((offset, character), (span, style)) in text.char_indices().zip(characters) {
            match breaks.next_if(|(at, _)| *at <= offset) {
                Some((_, BreakOpportunity::Mandatory)) => {
                    lines.push(runs(&std::mem::take(&mut line)));
                    (used, last_break) = (0.0, 0);
                }
                // A reader that copies "12-" and "14" from two lines cannot tell that they were one word.
                Some(_) if line.last().is_some_and(|last| last.character == ' ') => {
                    last_break = line.len()
                }
                _ => {}
            }
            if is_invisible(character)
                || matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
            {
                continue;
            }
            let (character, times) = if character == '\t' {
                (' ', 4)
            } else {
                (character, 1)
            };
            let wanted = if style.is_code {
                MONOSPACED
            } else {
                usize::from(is_bold || style.is_bold) + 2 * usize::from(style.is_italic)
            };
            let (font, glyph) = self.glyph(character, wanted)?;
            let size = if style.is_code { 0.88 * size } else { size };
            while character != ' ' && used + glyph.advance * size > room && !line.is_empty() {
                let rest = line.split_off(if last_break > 0 {
                    last_break
                } else {
                    line.len()
                });
                lines.push(runs(&std::mem::replace(&mut line, rest)));
                (used, last_break) = (line.iter().map(Letter::width).sum(), 0);
            }
            line.extend((0..times).map(|_| Letter {
                character,
                glyph,
                span,
                font,
                size,
            }));
            used += glyph.advance * size * times as f32;
        }
        lines.extend((!line.is_empty() || lines.is_empty()).then(|| runs(&line)));
        Ok(lines)
    }
}
