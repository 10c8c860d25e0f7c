//! Runs a page's content and keeps each glyph's text and place.

use crate::rules::Rules;
use crate::{recover, strings};
use hayro::hayro_interpret::font::{Glyph, GlyphId, GlyphRun, OutlineGlyph, StandardFont};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, RenderContent, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use rustc_hash::FxHashMap;
use std::ops::Range;
use unicode_normalization::char::decompose_compatible;

const EM: f64 = 1000.0;
/// The height of a [`Row`], in points.
const ROW: f64 = 4.0;

/// A glyph's width and text.
type Meaning = (Option<f32>, Option<BfString>);

#[derive(Clone, Default)]
struct Row {
    reach: f64,
    glyphs: Vec<(char, Point)>,
}

#[derive(Clone)]
pub struct Letter {
    /// In [`Collector::text`].
    pub text: Range<u32>,
    /// On the page, with y downwards.
    pub origin: Point,
    /// The way that its line runs, in whole degrees.
    pub angle: i16,
    pub advance: f32,
    pub size: f32,
}

pub struct Collector {
    pub text: String,
    pub glyphs: Vec<Letter>,
    pub unmapped: usize,
    pub has_guesses: bool,
    pub undrawable: usize,
    pub has_graphics: bool,
    pub rules: Rules,
    pub to_page: Affine,
    /// Counting what cannot be drawn takes time that reading the text need not spend.
    is_for_drawing: bool,
    bounds: Rect,
    recovery: recover::Shared,
    picture_area: f64,
    /// By height, to know a glyph that is drawn twice for bold or a shadow.
    drawn: Vec<Row>,
    known: FxHashMap<u32, Meaning>,
    /// For each open marked section: its replacement text, and the glyphs and misses before it.
    sections: Vec<Option<(String, usize, usize)>>,
}

impl Collector {
    pub fn run(
        page: &'static Page<'static>,
        fonts: &InterpreterCache<'static>,
        recovery: &recover::Shared,
        settings: &InterpreterSettings,
        is_for_drawing: bool,
    ) -> Self {
        recovery.borrow_mut().turn_to(page);
        let (width, height) = page.render_dimensions();
        let mut collector = Self {
            text: String::new(),
            glyphs: Vec::new(),
            unmapped: 0,
            has_guesses: false,
            undrawable: 0,
            has_graphics: false,
            rules: Rules::default(),
            to_page: page.initial_transform(true).to_kurbo(),
            bounds: Rect::new(0.0, 0.0, width.into(), height.into()),
            recovery: recovery.clone(),
            is_for_drawing,
            picture_area: 0.0,
            drawn: vec![Row::default(); (f64::from(height) / ROW).min(4096.0) as usize + 1],
            known: FxHashMap::default(),
            sections: Vec::new(),
        };
        collector.interpret(page, fonts, settings, RenderContent::PAGE);
        collector
    }

    pub fn interpret<'a>(
        &mut self,
        page: &Page<'a>,
        fonts: &InterpreterCache<'a>,
        settings: &InterpreterSettings,
        render_content: RenderContent,
    ) {
        let settings = InterpreterSettings { render_content, ..settings.clone() };
        interpret_page(
            page,
            &mut Context::new(self.to_page, self.bounds, fonts, page.xref(), settings),
            self,
        );
        self.sections.clear();
        self.rules.sort();
    }

    pub fn text_of(&self, letter: &Letter) -> &str {
        &self.text[letter.text.start as usize..letter.text.end as usize]
    }

    pub fn letters(&self) -> usize {
        self.glyphs.iter().filter(|letter| self.text_of(letter) != " ").count()
    }

    pub fn picture_share(&self) -> f64 {
        self.picture_area / self.bounds.area().max(1.0)
    }

    /// Stores text with ligatures and presentation forms spelled out, and no line breaks.
    pub fn store(&mut self, text: &str) -> Range<u32> {
        let start = self.text.len() as u32;
        for c in text.chars() {
            match c {
                '\u{FEFF}' | '\u{200B}' => {}
                '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFE}' | '\u{2F00}'..='\u{2FDF}' => {
                    decompose_compatible(c, |part| self.text.push(part))
                }
                // The bullets of Word's symbol fonts.
                '\u{F0B7}' | '\u{F0A7}' | '\u{F076}' | '\u{F0D8}' => self.text.push('\u{2022}'),
                _ if c.is_whitespace() => self.text.push(' '),
                _ => self.text.push(c),
            }
        }
        start..self.text.len() as u32
    }

    fn is_repeat(&mut self, first: char, origin: Point, size: f64) -> bool {
        let tolerance = (size * 0.08).min(ROW / 2.0);
        let row = |y: f64| ((y / ROW) as usize).min(self.drawn.len() - 1);
        let (own, near) = (row(origin.y), row(origin.y - tolerance)..=row(origin.y + tolerance));
        let is_same = |(other, at): &(char, Point)| {
            *other == first && (*at - origin).hypot2() < 2.0 * tolerance * tolerance
        };
        // Most glyphs lie right of all that their row has, and need no search.
        let is_repeat = self.drawn[near]
            .iter()
            .any(|row| origin.x < row.reach + tolerance && row.glyphs.iter().rev().take(1024).any(is_same));
        let row = &mut self.drawn[own];
        row.reach = row.reach.max(origin.x);
        row.glyphs.push((first, origin));
        is_repeat
    }

    fn meaning(&self, glyph: &Glyph<'_>) -> Meaning {
        match glyph {
            Glyph::Outline(glyph) => {
                (glyph.advance_width(), glyph.as_unicode().or_else(|| self.recovery.borrow_mut().text(glyph)))
            }
            Glyph::Type3(glyph) => (glyph.advance_width(), glyph.as_unicode()),
        }
    }

    fn add(&mut self, glyph: &Glyph<'_>, (width, unicode): &Meaning, transform: Affine, is_vertical: bool) {
        let [a, b, c, d, x, y] = transform.as_coeffs();
        let (along, up, origin) = (Vec2::new(a, b), Vec2::new(c, d), Point::new(x, y));

        let width = width.map_or(EM / 2.0, f64::from) * along.hypot2().sqrt();
        let mut size = up.hypot2().sqrt() * EM;
        // A Type 3 font has units of its own, so its nominal size may mean nothing.
        if matches!(glyph, Glyph::Type3(_)) && width > 0.0 && !(0.2..1.5).contains(&(width / size)) {
            size = 2.0 * width;
        }
        if !(size > 0.01 && self.bounds.inflate(size, size).contains(origin)) {
            return;
        }
        let mut buffer = [0; 4];

        let mapped = match unicode {
            Some(BfString::Char(c)) => Some(&*c.encode_utf8(&mut buffer)),
            Some(BfString::String(text)) => Some(text.as_str()),
            None => None,
        };
        let mapped = mapped.filter(|text| {
            !text.contains(|c: char| c == '\u{FFFD}' || (c.is_control() && !c.is_whitespace()))
        });
        // The bitmap fonts of old TeX name no characters, but are laid out as ASCII.
        let guess = match (mapped, glyph) {
            (None, Glyph::Type3(glyph)) => {
                char::from_u32(glyph.char_code()).filter(char::is_ascii_graphic).map(String::from)
            }
            (None, Glyph::Outline(glyph))
                if glyph.glyph_id() != GlyphId::NOTDEF && glyph.outline().is_empty() =>
            {
                Some(" ".into())
            }
            _ => None,
        };
        let text = mapped.or(guess.as_deref()).unwrap_or("\u{FFFD}");
        let Some(first) = text.chars().next() else { return };
        let is_space = first.is_whitespace();
        if !is_space && self.is_repeat(first, origin, size) {
            return;
        }
        let text = self.store(text);
        let is_private =
            self.text[text.start as usize..].starts_with(|c| ('\u{E000}'..='\u{F8FF}').contains(&c));
        self.unmapped += usize::from(!is_space && (mapped.is_none() || is_private));
        self.has_guesses |= !is_space && guess.is_some();
        self.undrawable += usize::from(
            self.is_for_drawing
                && !is_space
                && matches!(glyph, Glyph::Outline(glyph) if is_undrawable(glyph, first)),
        );
        let (way, advance) = if is_vertical { (-up, size) } else { (along, width) };
        let angle = if way.y == 0.0 && way.x > 0.0 { 0 } else { degrees(way) };
        self.glyphs.push(Letter { text, origin, angle, advance: advance as f32, size: size as f32 });
    }
}

/// A font that is not in the file is replaced by a standard one, which has only Latin letters.
fn is_undrawable(glyph: &OutlineGlyph, character: char) -> bool {
    use StandardFont::*;
    const STAND_INS: [StandardFont; 12] = [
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
    let is_latin = character < '\u{370}'
        || ('\u{2000}'..'\u{2300}').contains(&character)
        || ('\u{FB00}'..='\u{FB06}').contains(&character);
    let is_stand_in = |own: &[u8]| STAND_INS.iter().any(|font| (*font.get_font_data().0).as_ref() == own);
    glyph.glyph_id() == GlyphId::NOTDEF
        || (!is_latin && glyph.font_data().is_some_and(|font| is_stand_in((*font.data).as_ref())))
}

/// Snapped to the nearest axis where it is close: a scan's text layer is often a little askew.
pub fn degrees(way: Vec2) -> i16 {
    let exact = way.y.atan2(way.x).to_degrees();
    let axis = (exact / 90.0).round() * 90.0;
    (if (exact - axis).abs() < 5.0 { axis } else { exact.round() } as i16).rem_euclid(360)
}

impl<'a> Device<'a> for Collector {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        // A run has one font, in which a code is slow to look up.
        let mut known = std::mem::take(&mut self.known);
        for glyph in run.glyphs() {
            let code = match &**glyph {
                Glyph::Outline(glyph) => glyph.char_code(),
                Glyph::Type3(glyph) => glyph.char_code(),
            };
            let meaning = known.entry(code).or_insert_with(|| self.meaning(glyph));
            self.add(
                glyph,
                meaning,
                props.transform * glyph.transform(),
                run.writing_mode() == WritingMode::Vertical,
            );
        }
        known.clear();
        self.known = known;
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.has_graphics = true;
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        self.picture_area += props.transform.transform_rect_bbox(pixels).intersect(self.bounds).area();
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.has_graphics = true;
        match mode {
            DrawMode::Fill(_) => self.rules.add_area(props.transform.transform_rect_bbox(path.control_box())),
            _ => self.rules.add_outline(path, props.transform),
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let replacement = properties.and_then(|properties| strings::get(properties, "ActualText"));
        self.sections.push(replacement.map(|text| (text, self.glyphs.len(), self.unmapped)));
    }

    fn end_marked_content(&mut self) {
        let Some(Some((replacement, start, unmapped))) = self.sections.pop() else { return };
        let Some((first, last)) = self.glyphs.get(start).cloned().zip(self.glyphs.last().cloned()) else {
            return;
        };
        let advance = first.advance.max((last.origin - first.origin).hypot() as f32 + last.advance);
        let text = self.store(&replacement);
        self.glyphs.truncate(start);
        self.glyphs.extend((!text.is_empty()).then_some(Letter { text, advance, ..first }));
        self.unmapped = unmapped;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_clip_rect(&mut self, _: &Rect) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}
