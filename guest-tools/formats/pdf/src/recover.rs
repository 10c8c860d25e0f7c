//! Text for glyphs whose font does not say what they are. Many CJK files rely on a standard
//! character collection instead, and an embedded font often has a character map of its own.

use hayro::hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro::hayro_syntax::object::{Array, Dict, Name, Stream};
use hayro_font::OutlineGlyph;
use rustc_hash::FxHashMap;
use skrifa::{FontRef, MetadataProvider};
use std::rc::Rc;

/// From code to character number, and from that to text.
type Collection = (Rc<CMap>, Rc<CMap>);

/// Kept for the whole file, since the maps are slow to make.
#[derive(Default)]
pub struct Recovery {
    /// By the bytes of a font's dictionary.
    collections: FxHashMap<&'static [u8], Option<Collection>>,
    standard: FxHashMap<Vec<u8>, Option<Rc<CMap>>>,
    embedded: FxHashMap<u128, FxHashMap<u32, char>>,
}

impl Recovery {
    pub fn text(&mut self, font: &Dict<'static>, glyph: &OutlineGlyph) -> Option<BfString> {
        if !self.collections.contains_key(font.data()) {
            let collection = self.collection(font);
            self.collections.insert(font.data(), collection);
        }
        let by_collection =
            self.collections[font.data()]
                .as_ref()
                .and_then(|(encoding, unicode)| {
                    unicode.lookup_bf_string(
                        (1..=4).find_map(|length| {
                            encoding.lookup_cid_code(glyph.char_code(), length)
                        })?,
                    )
                });
        by_collection.or_else(|| {
            let program = glyph.font_data()?;
            let map = self
                .embedded
                .entry(program.cache_key)
                .or_insert_with(|| characters((*program.data).as_ref()));
            map.get(&glyph.glyph_id().to_u32())
                .copied()
                .map(BfString::Char)
        })
    }

    fn collection(&mut self, font: &Dict<'_>) -> Option<Collection> {
        let about = font
            .get::<Array<'_>>("DescendantFonts")?
            .iter::<Dict<'_>>()
            .next()?
            .get::<Dict<'_>>("CIDSystemInfo")?;
        let (registry, ordering) = (
            crate::strings::get(&about, "Registry")?,
            crate::strings::get(&about, "Ordering")?,
        );
        let unicode = self.standard_map(
            CidFamily::from_registry_ordering(registry.as_bytes(), ordering.as_bytes())
                .ucs2_cmap()?,
        )?;
        let encoding = match font.get::<Name<'_>>("Encoding") {
            Some(name) if name.starts_with(b"Identity") => CMap::identity_h().into(),
            Some(name) => self.standard_map(CMapName::from_bytes(&name))?,
            None => CMap::parse(
                &font.get::<Stream<'_>>("Encoding")?.decoded_data().ok()?,
                load_embedded,
            )?
            .into(),
        };
        Some((encoding, unicode))
    }

    fn standard_map(&mut self, name: CMapName<'_>) -> Option<Rc<CMap>> {
        self.standard
            .entry(name.to_bytes().into())
            .or_insert_with(|| Some(CMap::parse(load_embedded(name)?, load_embedded)?.into()))
            .clone()
    }
}

/// By glyph. Where a glyph stands for several characters, the first is the plainest.
fn characters(font: &[u8]) -> FxHashMap<u32, char> {
    let mut characters = FxHashMap::default();
    for (code, glyph) in FontRef::new(font)
        .iter()
        .flat_map(|font| font.charmap().mappings())
        .take(1 << 17)
    {
        if let Some(c) = char::from_u32(code).filter(|c| {
            glyph.to_u32() != 0 && !c.is_control() && !('\u{2E80}'..='\u{2FDF}').contains(c)
        }) {
            characters.entry(glyph.to_u32()).or_insert(c);
        }
    }
    characters
}
