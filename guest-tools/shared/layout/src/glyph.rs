//! A glyph, apart from where it is drawn.

use kurbo::Vec2;
use unicode_normalization::char::decompose_compatible;

/// What a font looks like.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Face {
    /// 400 is regular and 700 is bold.
    pub weight: u16,
    pub is_italic: bool,
}

/// What the file's tags say that text is.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Unknown,
    /// Levels count from 1.
    Heading(u8),
    /// A running header, a page number or an ornament.
    Furniture,
}

/// What one code of a font stands for. Lengths are in ems.
#[derive(Default)]
pub struct Glyph {
    pub text: String,
    /// How far it moves the text position.
    pub advance: Vec2,
    /// From the text position to its origin, which differ in vertical text.
    pub offset: Vec2,
    pub width: f64,
    pub face: Face,
    pub is_space: bool,
    pub is_unmapped: bool,
    pub is_guess: bool,
    pub is_undrawable: bool,
    /// Its font is one that formulas are set in.
    pub is_mathematical: bool,
    /// A Type 3 font has units of its own, so its nominal size may mean nothing.
    pub has_own_units: bool,
}

/// Appends text with ligatures and presentation forms spelled out, and no line breaks.
pub fn push_expanded(text: &str, out: &mut String) {
    for c in text.chars() {
        match c {
            '\u{FEFF}' | '\u{200B}' => {}
            '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFE}' | '\u{2F00}'..='\u{2FDF}' => {
                decompose_compatible(c, |part| out.push(part))
            }
            // The bullets of Word's symbol fonts.
            '\u{F0B7}' | '\u{F0A7}' | '\u{F076}' | '\u{F0D8}' => out.push('\u{2022}'),
            _ if c.is_whitespace() => out.push(' '),
            _ => out.push(c),
        }
    }
}
