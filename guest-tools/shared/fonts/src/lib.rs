//! The fonts that go into a PDF: DejaVu, for Latin, Greek, Cyrillic and many signs.
//!
//! Text is set a character at a time, from left to right. That is right for these scripts once they
//! are composed, so a script that needs more counts as missing, whatever glyphs the font has.

pub use dejavu::{sans_condensed, sans_mono};

use skrifa::charmap::Charmap;
use skrifa::instance::{LocationRef, Size};
use skrifa::metrics::GlyphMetrics;
use skrifa::{FontRef, MetadataProvider};

pub struct Font {
    pub data: &'static [u8],
    characters: Charmap<'static>,
    metrics: GlyphMetrics<'static>,
}

#[derive(Clone, Copy)]
pub struct Glyph {
    pub id: u16,
    /// As a share of the font's size.
    pub advance: f32,
}

impl Font {
    /// # Panics
    /// If `data` is not one of this crate's fonts.
    pub fn new(data: &'static [u8]) -> Self {
        let font = FontRef::new(data).expect("a built-in font is valid");
        Self {
            data,
            characters: font.charmap(),
            metrics: font.glyph_metrics(Size::new(1000.0), LocationRef::default()),
        }
    }

    pub fn glyph(&self, character: char) -> Option<Glyph> {
        let id = self
            .characters
            .map(character)
            .filter(|id| id.to_u32() != 0 && !is_right_to_left(character))?;
        Some(Glyph {
            id: id.to_u32().try_into().ok()?,
            advance: self.metrics.advance_width(id)? / 1000.0,
        })
    }
}

pub fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

/// It only advises on how its neighbours are drawn or broken.
pub fn is_invisible(character: char) -> bool {
    matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}')
}

/// A clause for an error.
pub fn missing(character: char) -> String {
    format!(
        "a PDF's fonts here cover Latin, Greek and Cyrillic, and lack \"{character}\" (U+{:04X})",
        u32::from(character)
    )
}
