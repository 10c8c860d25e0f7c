//! Text for glyphs whose font does not say what they are. Many CJK files rely on a standard
//! character collection instead, and an embedded font often has a character map of its own.

use hayro::hayro_interpret::font::OutlineGlyph;
use hayro::hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro::hayro_syntax::object::{Array, Dict, Name, Stream};
use hayro::hayro_syntax::page::{Page, Resources};
use rustc_hash::FxHashMap;
use skrifa::{FontRef, MetadataProvider};
use std::cell::RefCell;
use std::rc::Rc;

/// Bounds the search through forms that hold forms.
const MOST_FORMS: usize = 256;

/// Kept for the whole file, since the maps are slow to make.
#[derive(Default)]
pub struct Recovery {
    /// By font name: from code to character number, and from that to text.
    collections: FxHashMap<String, (Rc<CMap>, Rc<CMap>)>,
    standard: FxHashMap<Vec<u8>, Option<Rc<CMap>>>,
    embedded: FxHashMap<u128, FxHashMap<u32, char>>,
    /// The page whose fonts are yet to be looked through.
    unseen: Option<&'static Page<'static>>,
}

pub type Shared = Rc<RefCell<Recovery>>;

impl Recovery {
    pub fn turn_to(&mut self, page: &'static Page<'static>) {
        self.unseen = Some(page);
    }

    pub fn text(&mut self, glyph: &OutlineGlyph) -> Option<BfString> {
        if let Some(page) = self.unseen.take() {
            self.note_fonts(page.resources().clone());
        }
        let font = glyph.font_data()?;
        let by_collection =
            font.postscript_name.as_ref().and_then(|name| self.collections.get(name)).and_then(
                |(encoding, unicode)| {
                    unicode.lookup_bf_string(
                        (1..=4).find_map(|length| encoding.lookup_cid_code(glyph.char_code(), length))?,
                    )
                },
            );
        by_collection.or_else(|| {
            let map =
                self.embedded.entry(font.cache_key).or_insert_with(|| characters((*font.data).as_ref()));
            map.get(&glyph.glyph_id().to_u32()).copied().map(BfString::Char)
        })
    }

    fn note_fonts(&mut self, page: Resources<'_>) {
        let mut ahead = vec![page];
        for _ in 0..MOST_FORMS {
            let Some(resources) = ahead.pop() else { break };
            for font in resources.fonts.keys().filter_map(|name| resources.get_font(&name)) {
                self.note_font(&font);
            }
            let forms =
                resources.x_objects.keys().take(MOST_FORMS).filter_map(|name| resources.get_x_object(&name));
            ahead.extend(
                forms.filter_map(|form| form.dict().get::<Dict<'_>>("Resources")).map(Resources::new),
            );
        }
    }

    fn note_font(&mut self, font: &Dict<'_>) -> Option<()> {
        let about = font
            .get::<Array<'_>>("DescendantFonts")?
            .iter::<Dict<'_>>()
            .next()?
            .get::<Dict<'_>>("CIDSystemInfo")?;
        let (registry, ordering) =
            (crate::strings::get(&about, "Registry")?, crate::strings::get(&about, "Ordering")?);
        let unicode = self.standard_map(
            CidFamily::from_registry_ordering(registry.as_bytes(), ordering.as_bytes()).ucs2_cmap()?,
        )?;
        let encoding = match font.get::<Name<'_>>("Encoding") {
            Some(name) if name.starts_with(b"Identity") => CMap::identity_h().into(),
            Some(name) => self.standard_map(CMapName::from_bytes(&name))?,
            None => {
                CMap::parse(&font.get::<Stream<'_>>("Encoding")?.decoded_data().ok()?, load_embedded)?.into()
            }
        };
        let name = crate::strings::get(font, "BaseFont")?;
        // A subset's name starts with six letters and a plus.
        let name = name.split_once('+').filter(|(tag, _)| tag.len() == 6).map_or(&*name, |(_, name)| name);
        self.collections.insert(name.into(), (encoding, unicode));
        Some(())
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
    for (code, glyph) in FontRef::new(font).iter().flat_map(|font| font.charmap().mappings()).take(1 << 17) {
        if let Some(c) = char::from_u32(code)
            .filter(|c| glyph.to_u32() != 0 && !c.is_control() && !('\u{2E80}'..='\u{2FDF}').contains(c))
        {
            characters.entry(glyph.to_u32()).or_insert(c);
        }
    }
    characters
}
