//! What an RTF file defines at its start: fonts, colours and styles.

use encoding_rs::{Encoding, WINDOWS_1252};
use filecell_document::SymbolFont;
use filecell_word_processing::{code_page, encoding_of_charset};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
struct Font {
    symbols: Option<SymbolFont>,
    encoding: Option<&'static Encoding>,
}

#[derive(Default)]
pub struct Tables {
    pub default_font: i32,
    /// For a font that has none of its own.
    pub code_page: Option<&'static Encoding>,
    fonts: BTreeMap<i32, Font>,
    white_colours: BTreeSet<i32>,
    /// From 0, by the number of a heading's style.
    outline_levels: BTreeMap<i32, u8>,
    /// The font, colour or style that is being defined.
    number: i32,
    name: String,
    /// How many of the colour's three parts are at their brightest.
    bright_parts: u8,
}

impl Tables {
    pub fn begin(&mut self) {
        (self.number, self.bright_parts) = (0, 0);
        self.name.clear();
    }

    pub fn word(&mut self, word: &str, number: i32, is_font: bool) {
        match word {
            "f" if is_font => {
                self.number = number;
                self.name.clear();
            }
            "s" if !is_font => self.number = number,
            "fcharset" if is_font => {
                self.fonts.entry(self.number).or_default().encoding = encoding_of_charset(number)
            }
            "cpg" if is_font => {
                self.fonts.entry(self.number).or_default().encoding = code_page(number)
            }
            "red" | "green" | "blue" => {
                self.bright_parts = self.bright_parts.saturating_add(u8::from(number == 255))
            }
            _ => {}
        }
    }

    pub fn font_text(&mut self, text: &str) {
        if let Some(name) = self.name_ended_by(text) {
            self.fonts.entry(self.number).or_default().symbols = SymbolFont::named(name.trim());
        }
    }

    pub fn style_text(&mut self, text: &str) {
        let Some(name) = self.name_ended_by(text) else {
            return;
        };
        let name = name
            .split(',')
            .next()
            .unwrap_or_default()
            .trim()
            .to_lowercase();
        let heading = name
            .strip_prefix("heading ")
            .and_then(|level| level.parse::<u8>().ok()?.checked_sub(1));
        let number = std::mem::take(&mut self.number);
        self.outline_levels.extend(
            heading
                .or((name == "title").then_some(0))
                .map(|level| (number, level)),
        );
    }

    pub fn colour_text(&mut self, text: &str) {
        for _ in text.matches(';') {
            self.white_colours
                .extend((self.bright_parts == 3).then_some(self.number));
            (self.number, self.bright_parts) = (self.number.saturating_add(1), 0);
        }
    }

    /// A name can come in several pieces, and ends at a semicolon.
    fn name_ended_by(&mut self, text: &str) -> Option<String> {
        self.name += text.split(';').next().unwrap_or_default();
        text.contains(';').then(|| std::mem::take(&mut self.name))
    }

    /// No other kind of font changes what the text says.
    pub fn symbol_font(&self, font: i32) -> Option<SymbolFont> {
        self.fonts.get(&font)?.symbols
    }

    pub fn encoding(&self, font: Option<i32>) -> &'static Encoding {
        let own = self
            .fonts
            .get(&font.unwrap_or(self.default_font))
            .and_then(|font| font.encoding);
        own.or(self.code_page).unwrap_or(WINDOWS_1252)
    }

    pub fn is_white(&self, colour: i32) -> bool {
        self.white_colours.contains(&colour)
    }

    /// The first colour is the automatic one, which behind text is none.
    pub fn is_shade(&self, colour: i32) -> bool {
        colour != 0 && !self.is_white(colour)
    }

    pub fn outline_level(&self, style: i32) -> Option<u8> {
        self.outline_levels.get(&style).copied()
    }
}
