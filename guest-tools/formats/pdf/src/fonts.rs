//! What each code of a font stands for. That is slow to find out, so it is kept for the whole file.

use crate::face;
use crate::recover::Recovery;
use crate::shapes::Samples;
use filecell_document::SymbolFont;
use filecell_layout::{Face, Glyph, push_expanded};
use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_syntax::object::Dict;
use hayro_font::{FontCache, FontGlyph, GlyphId, OutlineGlyph, StandardFont};
use rustc_hash::FxHashMap;

const UNITS_PER_EM: f64 = hayro_font::UNITS_PER_EM as f64;

#[derive(Clone, Copy)]
pub struct FontId(usize);

struct Font {
    program: hayro_font::Font<'static>,
    dict: Dict<'static>,
    glyphs: FxHashMap<u32, Glyph>,
    traits: Traits,
    /// How many of its glyphs the page that is being read shows.
    shown: usize,
}

/// What is learnt of a font from its glyphs.
#[derive(Default)]
struct Traits {
    face: Option<Face>,
    samples: Samples,
}

#[derive(Default)]
pub struct Fonts {
    settings: InterpreterSettings,
    programs: FontCache<'static>,
    /// By the bytes of a font's dictionary. `None` is one that cannot be read.
    ids: FxHashMap<&'static [u8], Option<FontId>>,
    fallback: Option<FontId>,
    loaded: Vec<Font>,
    recovery: Recovery,
}

impl Fonts {
    pub fn load(&mut self, dict: Dict<'static>) -> Option<FontId> {
        let key = dict.data();
        if let Some(known) = self.ids.get(key) {
            return *known;
        }
        let program = self.programs.font(
            &dict,
            &self.settings.font_resolver,
            &self.settings.cmap_resolver,
        );
        let id = program.map(|program| self.keep(program, dict));
        self.ids.insert(key, id);
        id
    }

    /// What viewers use where a page names no font, or one that it does not have.
    pub fn fallback(&mut self) -> Option<FontId> {
        if self.fallback.is_none() {
            let program = self
                .programs
                .standard_font(StandardFont::Helvetica, &self.settings.font_resolver)?;
            self.fallback = Some(self.keep(program, Dict::empty()));
        }
        self.fallback
    }

    fn keep(&mut self, program: hayro_font::Font<'static>, dict: Dict<'static>) -> FontId {
        self.loaded.push(Font {
            program,
            dict,
            glyphs: FxHashMap::default(),
            traits: Traits::default(),
            shown: 0,
        });
        FontId(self.loaded.len() - 1)
    }

    pub fn is_vertical(&self, id: FontId) -> bool {
        !self.loaded[id.0].program.is_horizontal()
    }

    pub fn count_shown(&mut self, id: FontId, glyphs: usize) {
        self.loaded[id.0].shown += glyphs;
    }

    /// How many of the glyphs that were counted have the wrong text. The count then starts again.
    pub fn take_misread(&mut self) -> usize {
        let fonts = self
            .loaded
            .iter_mut()
            .map(|font| (std::mem::take(&mut font.shown), &font.traits.samples));
        fonts
            .filter(|(shown, samples)| *shown > 0 && samples.is_misread())
            .map(|(shown, _)| shown)
            .sum()
    }

    /// Gives each glyph of a string, and whether word spacing applies to it.
    pub fn each_glyph(&mut self, id: FontId, string: &[u8], mut take: impl FnMut(&Glyph, bool)) {
        let Font {
            program,
            dict,
            glyphs,
            traits,
            ..
        } = &mut self.loaded[id.0];
        let mut at = 0;
        while at < string.len() {
            let (code, length) = program.read_code(string, at);
            at += length;
            let glyph = glyphs
                .entry(code)
                .or_insert_with(|| look_up(program, dict, code, traits, &mut self.recovery));
            take(glyph, code == 32 && length == 1);
        }
    }
}

#[cold]
fn look_up(
    program: &hayro_font::Font<'_>,
    dict: &Dict<'static>,
    code: u32,
    traits: &mut Traits,
    recovery: &mut Recovery,
) -> Glyph {
    let glyph = program.glyph(program.map_code(code), code);
    let (width, mapped) = match &glyph {
        FontGlyph::Outline(glyph) => (
            glyph.advance_width(),
            glyph.as_unicode().or_else(|| recovery.text(dict, glyph)),
        ),
        FontGlyph::Type3(glyph) => (Some(glyph.advance_width()), glyph.as_unicode()),
    };
    let mapped = mapped.map(|text| match text {
        BfString::Char(c) => c.into(),
        BfString::String(text) => text,
    });
    let mapped = mapped.map(|text| with_symbols(text, dict));
    let is_junk = |c: char| c == '\u{FFFD}' || (c.is_control() && !c.is_whitespace());
    let mapped = mapped.filter(|text| !text.contains(is_junk));
    let guess = if mapped.is_none() {
        guess(&glyph)
    } else {
        None
    };
    let raw = mapped.as_deref().or(guess.as_deref()).unwrap_or("\u{FFFD}");
    let is_space = raw.chars().next().is_none_or(char::is_whitespace);
    let mut text = String::new();
    push_expanded(raw, &mut text);
    let is_private = text.starts_with(|c| ('\u{E000}'..='\u{F8FF}').contains(&c));
    let width = width.map_or(0.5, |width| f64::from(width) / UNITS_PER_EM);
    let outline = match &glyph {
        FontGlyph::Outline(outline) => Some(outline),
        FontGlyph::Type3(_) => None,
    };
    let is_mathematical = !is_space && is_for_formulas(dict);
    if let Some(outline) =
        outline.filter(|outline| outline.glyph_id() != GlyphId::NOTDEF && !is_mathematical)
    {
        let bounds = || {
            outline
                .outline()
                .control_box()
                .scale_from_origin(1.0 / UNITS_PER_EM)
        };
        traits.samples.add(&text, width, bounds);
    }
    Glyph {
        face: *traits.face.get_or_insert_with(|| face::of(dict, outline)),
        advance: program.code_advance(code) / UNITS_PER_EM,
        offset: program.origin_displacement(code) / UNITS_PER_EM,
        width,
        is_space,
        is_unmapped: !is_space && (mapped.is_none() || is_private),
        is_guess: !is_space && guess.is_some(),
        is_undrawable: !is_space
            && matches!(&glyph, FontGlyph::Outline(glyph) if is_undrawable(glyph, raw)),
        is_mathematical,
        has_own_units: matches!(glyph, FontGlyph::Type3(_)),
        text,
    }
}

/// Word maps a symbol font's glyphs to a private range, and other programs to the letters in whose
/// place they are. Symbol's own glyphs have true names, so only its private codes are wrong.
fn with_symbols(text: String, font: &Dict<'_>) -> String {
    let name = crate::strings::get(font, "BaseFont").unwrap_or_default();
    let is_dingbats = name.contains("dings") && text.chars().all(|c| u8::try_from(c).is_ok());
    match SymbolFont::named(&name) {
        Some(symbols) if is_dingbats || text.contains(SymbolFont::is_private) => {
            symbols.text(&text)
        }
        _ => text,
    }
}

/// TeX's own fonts for formulas, and those that say so in their names.
fn is_for_formulas(font: &Dict<'_>) -> bool {
    let name = crate::strings::get(font, "BaseFont").unwrap_or_default();
    ["CMMI", "CMEX", "Math", "MTMI", "MT-Extra"]
        .iter()
        .any(|part| name.contains(part))
}

fn guess(glyph: &FontGlyph<'_>) -> Option<String> {
    match glyph {
        // The bitmap fonts of old TeX name no characters, but are laid out as ASCII.
        FontGlyph::Type3(glyph) => char::from_u32(glyph.char_code())
            .filter(char::is_ascii_graphic)
            .map(String::from),
        FontGlyph::Outline(glyph) => {
            (glyph.glyph_id() != GlyphId::NOTDEF && glyph.outline().is_empty()).then(|| " ".into())
        }
    }
}

/// A font that is not in the file is replaced by a standard one, which has only Latin letters.
fn is_undrawable(glyph: &OutlineGlyph, text: &str) -> bool {
    use StandardFont::*;
    const FALLBACK_FONTS: [StandardFont; 12] = [
        Helvetica,
        HelveticaBold,
        HelveticaOblique,
        HelveticaBoldOblique,
        Courier,
        CourierBold,
        CourierOblique,
        CourierBoldOblique,
        TimesRoman,
        TimesBold,
        TimesItalic,
        TimesBoldItalic,
    ];
    let is_latin = text.starts_with(
        |c| matches!(c, ..'\u{370}' | '\u{2000}'..'\u{2300}' | '\u{FB00}'..='\u{FB06}'),
    );
    let is_fallback = |own: &[u8]| {
        FALLBACK_FONTS
            .iter()
            .any(|font| (*font.get_font_data().0).as_ref() == own)
    };
    glyph.glyph_id() == GlyphId::NOTDEF
        || (!is_latin
            && glyph
                .font_data()
                .is_some_and(|font| is_fallback((*font.data).as_ref())))
}
