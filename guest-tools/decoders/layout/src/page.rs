//! What was found on a page: each glyph's text and place, and what could not be read.

use crate::glyph::{Glyph, push_expanded};
use crate::rules::Rules;
use kurbo::{Affine, Point, Rect, Vec2};
use std::ops::Range;

/// The height of a [`Row`], in points.
const ROW: f64 = 4.0;

/// The glyphs in one thin strip of the page.
#[derive(Clone, Default)]
struct Row {
    /// The rightmost glyph so far.
    reach: f64,
    glyphs: Vec<(char, Point)>,
}

/// One glyph on the page.
#[derive(Clone)]
pub struct Letter {
    /// In [`PageContent::text`].
    pub text: Range<u32>,
    /// On the page, with y downwards.
    pub origin: Point,
    /// The way that its line runs, in whole degrees.
    pub angle: i16,
    pub advance: f32,
    pub size: f32,
}

/// What the glyphs of a string share: an em's width and height on the page, and their direction.
pub struct Frame {
    width: f64,
    height: f64,
    angle: i16,
    is_vertical: bool,
}

impl Frame {
    pub fn new(em_to_page: Affine, is_vertical: bool) -> Self {
        let [a, b, c, d, ..] = em_to_page.as_coeffs();
        let (along, up) = (Vec2::new(a, b), Vec2::new(c, d));
        let angle = degrees(if is_vertical { -up } else { along });
        Self {
            width: along.hypot2().sqrt(),
            height: up.hypot2().sqrt(),
            angle,
            is_vertical,
        }
    }
}

/// Snapped to the nearest axis where it is close: a scan's text layer is often a little askew.
fn degrees(way: Vec2) -> i16 {
    if way.y == 0.0 && way.x > 0.0 {
        return 0;
    }
    let exact = way.y.atan2(way.x).to_degrees();
    let axis = (exact / 90.0).round() * 90.0;
    (if (exact - axis).abs() < 5.0 {
        axis
    } else {
        exact.round()
    } as i16)
        .rem_euclid(360)
}

/// How much had been collected at some moment.
pub struct Checkpoint {
    glyphs: usize,
    unmapped: usize,
}

/// Everything that the interpreter found on a page.
#[derive(Default)]
pub struct PageContent {
    pub text: String,
    pub glyphs: Vec<Letter>,
    /// How many glyphs have no known text.
    pub unmapped: usize,
    /// How many glyphs the renderer would draw blank or wrong.
    pub undrawable: usize,
    pub has_guesses: bool,
    pub has_graphics: bool,
    pub has_hidden_text: bool,
    pub has_bad_font: bool,
    pub is_damaged: bool,
    pub rules: Rules,
    pub to_page: Affine,
    bounds: Rect,
    picture_area: f64,
    /// By height, to know a glyph that is drawn twice for bold or a shadow.
    drawn: Vec<Row>,
}

impl PageContent {
    /// An empty page. `to_page` maps the file's own coordinates to points, with y downwards.
    pub fn new(to_page: Affine, (width, height): (f32, f32)) -> Self {
        Self {
            to_page,
            bounds: Rect::new(0.0, 0.0, width.into(), height.into()),
            drawn: vec![Row::default(); (f64::from(height) / ROW).min(4096.0) as usize + 1],
            ..Self::default()
        }
    }

    pub fn text_of(&self, letter: &Letter) -> &str {
        &self.text[letter.text.start as usize..letter.text.end as usize]
    }

    pub fn letters(&self) -> usize {
        self.glyphs
            .iter()
            .filter(|letter| self.text_of(letter) != " ")
            .count()
    }

    pub fn picture_share(&self) -> f64 {
        self.picture_area / self.bounds.area().max(1.0)
    }

    /// Adds to the shared text, and gives the range for a [`Letter`].
    pub fn store(&mut self, text: &str) -> Range<u32> {
        let start = self.text.len() as u32;
        push_expanded(text, &mut self.text);
        start..self.text.len() as u32
    }

    /// Notes a glyph, and says whether the same one was already drawn at almost the same point.
    fn is_repeat(&mut self, first: char, origin: Point, size: f64) -> bool {
        let tolerance = (size * 0.08).min(ROW / 2.0);
        let row = |y: f64| ((y / ROW) as usize).min(self.drawn.len() - 1);
        let (own, near) = (
            row(origin.y),
            row(origin.y - tolerance)..=row(origin.y + tolerance),
        );
        let is_same = |(other, at): &(char, Point)| {
            *other == first && (*at - origin).hypot2() < 2.0 * tolerance * tolerance
        };
        // Most glyphs lie right of all that their row has, and need no search.
        let is_repeat = self.drawn[near].iter().any(|row| {
            origin.x < row.reach + tolerance && row.glyphs.iter().rev().take(1024).any(is_same)
        });
        let row = &mut self.drawn[own];
        row.reach = row.reach.max(origin.x);
        row.glyphs.push((first, origin));
        is_repeat
    }

    pub fn add(&mut self, glyph: &Glyph, origin: Point, frame: &Frame) {
        let (width, mut size) = (glyph.width * frame.width, frame.height);
        if glyph.has_own_units && width > 0.0 && !(0.2..1.5).contains(&(width / size)) {
            size = 2.0 * width;
        }
        let is_on_page = size > 0.01 && self.bounds.inflate(size, size).contains(origin);
        let Some(first) = glyph.text.chars().next().filter(|_| is_on_page) else {
            return;
        };
        if !glyph.is_space && self.is_repeat(first, origin, size) {
            return;
        }
        self.unmapped += usize::from(glyph.is_unmapped);
        self.undrawable += usize::from(glyph.is_undrawable);
        self.has_guesses |= glyph.is_guess;
        let start = self.text.len() as u32;
        self.text.push_str(&glyph.text);
        self.glyphs.push(Letter {
            text: start..self.text.len() as u32,
            origin,
            angle: frame.angle,
            advance: if frame.is_vertical { size } else { width } as f32,
            size: size as f32,
        });
    }

    /// A picture fills the unit square of its own space.
    pub fn add_picture(&mut self, to_page: Affine) {
        self.has_graphics = true;
        self.picture_area += to_page
            .transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0))
            .intersect(self.bounds)
            .area();
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            glyphs: self.glyphs.len(),
            unmapped: self.unmapped,
        }
    }

    /// Puts the text that the file gives for them in the place of the glyphs since a mark.
    pub fn replace(&mut self, since: Checkpoint, replacement: &str) {
        let Some((first, last)) = self
            .glyphs
            .get(since.glyphs)
            .cloned()
            .zip(self.glyphs.last().cloned())
        else {
            return;
        };
        let advance = first
            .advance
            .max((last.origin - first.origin).hypot() as f32 + last.advance);
        let text = self.store(replacement);
        self.glyphs.truncate(since.glyphs);
        self.glyphs.extend((!text.is_empty()).then_some(Letter {
            text,
            advance,
            ..first
        }));
        self.unmapped = since.unmapped;
    }
}
