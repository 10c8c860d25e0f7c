//! Whether a font is bold or italic. Its name says so most reliably, and then what it says of itself.

use crate::strings;
use filecell_layout::Face;
use hayro::hayro_syntax::object::{Array, Dict};
use hayro_font::OutlineGlyph;
use skrifa::{FontRef, MetadataProvider};

const REGULAR: u16 = 400;
/// In the order in which they are looked for. `-medi` is URW's bold, and `bx` is TeX's.
const WEIGHTS: [(&str, u16); 15] = [
    ("semib", 600),
    ("demi", 600),
    ("bold", 700),
    ("black", 900),
    ("heavy", 800),
    ("medium", 500),
    ("-medi", 700),
    ("cmbx", 700),
    ("cmssbx", 700),
    ("sfbx", 700),
    ("-bd", 700),
    ("light", 300),
    ("thin", 200),
    ("regular", REGULAR),
    ("roman", REGULAR),
];
const ITALICS: [&str; 5] = ["ital", "obli", "-it", "cmti", "sfti"];
const ITALIC_FLAG: u32 = 1 << 6;
const BOLD_FLAG: u32 = 1 << 18;

/// `glyph` is any of the font's.
pub fn of(font: &Dict<'_>, glyph: Option<&OutlineGlyph>) -> Face {
    let inner = font
        .get::<Array<'_>>("DescendantFonts")
        .and_then(|fonts| fonts.iter::<Dict<'_>>().next());
    let about = inner
        .as_ref()
        .unwrap_or(font)
        .get::<Dict<'_>>("FontDescriptor")
        .unwrap_or_default();
    let name = strings::get(font, "BaseFont").or_else(|| strings::get(&about, "FontName"));
    let (name, flags) = (
        name.unwrap_or_default().to_lowercase(),
        about.get::<u32>("Flags").unwrap_or(0),
    );
    let by_name = WEIGHTS
        .iter()
        .find(|(word, _)| name.contains(word))
        .map(|(_, weight)| *weight);
    let by_program = || {
        let program = glyph?.font_data()?.data;
        let weight = FontRef::new((*program).as_ref()).ok()?.attributes().weight;
        Some(weight.value() as u16).filter(|weight| *weight != REGULAR)
    };
    let stated = || {
        about
            .get("FontWeight")
            .or((flags & BOLD_FLAG != 0).then_some(700))
    };
    Face {
        weight: by_name
            .or_else(by_program)
            .or_else(stated)
            .unwrap_or(REGULAR),
        is_italic: flags & ITALIC_FLAG != 0 || ITALICS.iter().any(|word| name.contains(word)),
    }
}
