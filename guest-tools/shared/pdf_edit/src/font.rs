//! The font of the values that are filled in. A form's own fonts often lack their letters, so the
//! glyphs that are used are embedded.

use filecell_fonts::{Font, is_invisible, missing, sans_condensed};
use lopdf::{Document, Object, ObjectId, Stream, dictionary};
use std::collections::BTreeMap;
use std::fmt::Write;
use subsetter::GlyphRemapper;

const NAME: &str = "FCFORM+DejaVuSansCondensed";

pub struct Embedded {
    /// Kept free for it.
    pub id: ObjectId,
    font: Font,
    numbers: GlyphRemapper,
    /// By the new number of its glyph, a character and its width.
    used: BTreeMap<u16, (char, f32)>,
}

impl Embedded {
    pub fn new(id: ObjectId) -> Self {
        Self {
            id,
            font: Font::new(sans_condensed::regular()),
            numbers: GlyphRemapper::new(),
            used: BTreeMap::new(),
        }
    }

    /// In multiples of the size.
    pub fn width(&self, text: &str) -> f32 {
        text.chars()
            .filter_map(|character| self.font.glyph(character))
            .map(|glyph| glyph.advance)
            .sum()
    }

    /// As a string in a content stream. The error is a clause.
    pub fn encode(&mut self, text: &str) -> Result<String, String> {
        let mut string = String::from("<");
        for character in text.chars().filter(|character| !is_invisible(*character)) {
            let glyph = self
                .font
                .glyph(character)
                .ok_or_else(|| missing(character))?;
            let number = self.numbers.remap(glyph.id);
            self.used.insert(number, (character, glyph.advance));
            let _ = write!(string, "{number:04X}");
        }
        Ok(string + ">")
    }

    /// It lets the text be copied.
    fn unicode_map(&self) -> String {
        let mut map = String::from(
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n/CMapName /Form def /CMapType 2 def\n1 begincodespacerange <0000> <FFFF> endcodespacerange\n",
        );
        for (number, (character, _)) in &self.used {
            let units = String::from_iter(
                character
                    .encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("{unit:04X}")),
            );
            let _ = writeln!(map, "1 beginbfchar <{number:04X}> <{units}> endbfchar");
        }
        map + "endcmap CMapName currentdict /CMap defineresource pop end end"
    }

    pub fn add_to(self, document: &mut Document) -> Result<(), subsetter::Error> {
        if self.used.is_empty() {
            return Ok(());
        }
        let program = subsetter::subset(self.font.data, 0, &self.numbers)?;
        let mut program = Stream::new(dictionary! { "Length1" => program.len() as i64 }, program);
        // It is as good uncompressed.
        let _ = program.compress();
        let descriptor = dictionary! {
            "Type" => "FontDescriptor", "FontName" => NAME, "Flags" => 4, "ItalicAngle" => 0, "StemV" => 80,
            "Ascent" => 760, "Descent" => -240, "CapHeight" => 730, "FontFile2" => document.add_object(program),
            "FontBBox" => [-920, -460, 1620, 1230].map(Object::from).to_vec(),
        };
        let widths = self.used.iter().flat_map(|(number, (_, width))| {
            [
                Object::from(*number),
                vec![Object::from(1000.0 * width)].into(),
            ]
        });
        let glyphs = dictionary! {
            "Type" => "Font", "Subtype" => "CIDFontType2", "BaseFont" => NAME, "CIDToGIDMap" => "Identity",
            "FontDescriptor" => document.add_object(descriptor), "W" => Vec::from_iter(widths),
            "CIDSystemInfo" => dictionary! { "Registry" => Object::string_literal("Adobe"), "Ordering" => Object::string_literal("Identity"), "Supplement" => 0 },
        };
        let font = dictionary! {
            "Type" => "Font", "Subtype" => "Type0", "BaseFont" => NAME, "Encoding" => "Identity-H",
            "DescendantFonts" => vec![Object::from(document.add_object(glyphs))],
            "ToUnicode" => document.add_object(Stream::new(dictionary! {}, self.unicode_map().into())),
        };
        document.set_object(self.id, font);
        Ok(())
    }
}
