//! Noticing a font whose character map is wrong, by holding its glyphs' shapes against their text.
//!
//! This needs no dictionary: in any Latin typeface an `n` has no tail, and a full stop is small.

use hayro::kurbo::Rect;

/// So many glyphs are looked at, or only the first few if those all fit.
const MAX_SAMPLES: usize = 40;
const FIRST_SAMPLES: usize = 10;
/// Fewer misfits can be a typeface's own quirks.
const MIN_MISFITS: usize = 5;

/// What a character's glyph must look like.
#[derive(Clone, Copy, PartialEq)]
enum Build {
    /// As high as an `x`, or in a font of capitals as any other.
    Short,
    /// A small letter with a stem above that height.
    Stemmed,
    /// A capital, or a small letter with an accent.
    Tall,
    Tailed,
    Dot,
    /// About as wide as it is high.
    Ideograph,
}

impl Build {
    fn of(character: char) -> Option<Self> {
        Some(match character {
            'a' | 'c' | 'e' | 'm' | 'n' | 'o' | 'r' | 's' | 'u' | 'v' | 'w' | 'x' => Self::Short,
            'b' | 'd' | 'h' | 'k' | 'l' => Self::Stemmed,
            'g' | 'p' | 'q' | 'y' => Self::Tailed,
            'J' | 'Q' | 'Ç' | 'æ' | 'ç' | 'ø' | 'ý' | 'þ' | 'ÿ' | 'ß' | '×' | '÷' => {
                return None;
            }
            'A'..='Z' | 'À'..='ÿ' => Self::Tall,
            '.' | ',' | '-' | '\'' | '"' | '`' | '_' | '~' => Self::Dot,
            '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7A3}' => Self::Ideograph,
            _ => return None,
        })
    }
}

/// Some of one font's glyphs: what each should look like, its box in ems, and its width.
#[derive(Default)]
pub struct Samples(Vec<(Build, Rect, f64)>);

impl Samples {
    /// `bounds` is slow to find, and is asked for only if it is needed.
    pub fn add(&mut self, text: &str, width: f64, bounds: impl FnOnce() -> Rect) {
        let has_enough =
            self.0.len() == MAX_SAMPLES || (self.0.len() == FIRST_SAMPLES && self.misfits() == 0);
        if !has_enough && let Some(build) = text.parse().ok().and_then(Build::of) {
            // An empty glyph is one that the font lacks.
            self.0.extend(
                Some((build, bounds(), width)).filter(|(_, bounds, _)| !bounds.is_zero_area()),
            );
        }
    }

    pub fn is_misread(&self) -> bool {
        let misfits = self.misfits();
        misfits >= MIN_MISFITS && 3 * misfits >= self.0.len()
    }

    fn misfits(&self) -> usize {
        let mut tops = Vec::from_iter(self.0.iter().map(|(_, bounds, _)| bounds.y1));
        tops.sort_by(f64::total_cmp);
        // Not the very highest, which may have an accent.
        let Some(&top) = tops.get(tops.len() * 5 / 6) else {
            return 0;
        };
        let (mut sure, mut too_tall, mut too_short, mut tailless) = (0, 0, 0, 0);
        for &(build, bounds, width) in &self.0 {
            let (is_tall, is_short) = (bounds.y1 > 0.9 * top, bounds.y1 < 0.82 * top);
            let (has_tail, is_small) = (bounds.y0 < -0.2 * top, bounds.height() < 0.45 * top);
            match build {
                Build::Ideograph => sure += usize::from(width < 0.7),
                Build::Dot => sure += usize::from(bounds.height() > 0.65 * top),
                _ if is_small => sure += 1,
                Build::Tailed => tailless += usize::from(!has_tail),
                _ if has_tail => sure += 1,
                Build::Tall => sure += usize::from(is_short),
                Build::Short => too_tall += usize::from(is_tall && tops[0] < 0.82 * top),
                Build::Stemmed => too_short += usize::from(is_short),
            }
        }
        // Capitals and small capitals have one of these faults, but never both, and no tails at all.
        let is_mixed = (too_tall > 0 && too_short > 0) || sure >= 3;
        sure + if is_mixed {
            too_tall + too_short + tailless
        } else {
            0
        }
    }
}
