//! What was found on a page: each glyph's text and place, and what could not be read.

use crate::compare::{larger, smaller};
use crate::glyph::{Face, Glyph, Role, push_expanded};
use crate::paint::{Fill, Ink, Paint};
use crate::rules::Rules;
use filecell_document::Style;
use kurbo::{Affine, Point, Rect, Vec2};
use std::ops::Range;

/// The height of a [`Row`], in points.
const ROW: f64 = 4.0;
const BOLD: u16 = 700;

/// The glyphs in one thin strip of the page.
#[derive(Clone, Default)]
struct Row {
    /// The rightmost glyph so far.
    reach: f64,
    /// Each one's first character, its origin, and its place in [`PageContent::glyphs`].
    glyphs: Vec<(char, Point, usize)>,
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
    pub(crate) ink: Ink,
    pub(crate) face: Face,
    pub(crate) role: Role,
    /// See [`Paint::layer`].
    pub(crate) layer: u16,
    pub(crate) style: Style,
    /// In [`PageContent::links`].
    pub(crate) link: Option<u16>,
}

impl Letter {
    pub fn is_inked(&self) -> bool {
        matches!(self.ink, Ink::Solid(_) | Ink::Unknown)
    }

    pub fn centre(&self) -> Point {
        let (along, up) = (f64::from(self.advance) / 2.0, 0.3 * f64::from(self.size));
        if self.angle == 0 {
            return self.origin + Vec2::new(along, -up);
        }
        let way = Vec2::from_angle(f64::from(self.angle).to_radians());
        self.origin + along * way - up * way.turn_90()
    }
}

/// A part of the page that leads to an address.
pub struct Link {
    pub area: Rect,
    pub address: String,
}

/// A heading that the file says is on the page, as a bookmark does.
#[derive(Clone)]
pub struct Title {
    pub level: u8,
    pub text: String,
}

/// What the glyphs of a string share: an em's width and height on the page, and their direction.
pub struct Frame {
    width: f64,
    height: f64,
    angle: i16,
    is_vertical: bool,
}

impl Frame {
    pub fn height(&self) -> f64 {
        self.height
    }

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
    /// How many glyphs are parts of formulas.
    pub mathematical: usize,
    /// How many glyphs are in a font whose text does not fit their shapes.
    pub misread: usize,
    pub has_guesses: bool,
    pub has_graphics: bool,
    /// Its text was recognised from a scan. Known once the page is complete.
    pub is_recognised: bool,
    /// It is a till's receipt, where no cell wraps: each printed line is a row.
    pub is_receipt: bool,
    /// How many glyphs lie beyond its edges, and are left out.
    pub off_page: usize,
    pub has_bad_font: bool,
    pub is_damaged: bool,
    pub rules: Rules,
    pub paint: Paint,
    pub links: Vec<Link>,
    pub titles: Vec<Title>,
    /// That of the glyphs that are added from now on.
    pub role: Role,
    /// Glyphs that are added from now on are outlined as well as filled, which stands in for bold.
    pub is_thickened: bool,
    /// Where the file says that text is struck out, whatever is drawn there.
    pub struck_areas: Vec<Rect>,
    pub to_page: Affine,
    pub(crate) bounds: Rect,
    /// How everything was turned, to set its text upright.
    pub(crate) turn: Affine,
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

    /// How many letters lie clear of the margins, where a stamp or a typed header would be.
    pub fn central_letters(&self) -> usize {
        let centre = self
            .bounds
            .inflate(-0.08 * self.bounds.width(), -0.12 * self.bounds.height());
        let is_central =
            |letter: &&Letter| centre.contains(letter.origin) && self.text_of(letter) != " ";
        self.glyphs.iter().filter(is_central).count()
    }

    /// Adds to the shared text, and gives the range for a [`Letter`].
    pub(crate) fn store(&mut self, text: &str) -> Range<u32> {
        let start = self.text.len() as u32;
        push_expanded(text, &mut self.text);
        start..self.text.len() as u32
    }

    /// Notes a glyph. If the same one was already drawn at almost the same point, gives its index.
    fn earlier_copy(&mut self, first: char, origin: Point, size: f64) -> Option<usize> {
        let tolerance = smaller(ROW / 2.0, size * 0.08);
        let row = |y: f64| ((y / ROW) as usize).min(self.drawn.len() - 1);
        let (own, near) = (
            row(origin.y),
            row(origin.y - tolerance)..=row(origin.y + tolerance),
        );
        let is_same = |(other, at, _): &&(char, Point, usize)| {
            *other == first && (*at - origin).hypot2() < 2.0 * tolerance * tolerance
        };
        // Most glyphs lie right of all that their row has, and need no search.
        let copy = self.drawn[near]
            .iter()
            .filter(|row| origin.x < row.reach + tolerance)
            .find_map(|row| row.glyphs.iter().rev().take(1024).find(is_same))
            .map(|(.., index)| *index);
        let row = &mut self.drawn[own];
        row.reach = larger(row.reach, origin.x);
        row.glyphs
            .push((first, origin, copy.unwrap_or(self.glyphs.len())));
        copy
    }

    pub fn add(&mut self, glyph: &Glyph, origin: Point, frame: &Frame, mut ink: Ink) {
        let (width, mut size) = (glyph.width * frame.width, frame.height);
        if glyph.has_own_units && width > 0.0 && !(0.2..1.5).contains(&(width / size)) {
            size = 2.0 * width;
        }
        // Such a font brings its own colours too.
        if glyph.has_own_units && matches!(ink, Ink::Solid(_)) {
            ink = Ink::Unknown;
        }
        let Some(first) = glyph.text.chars().next() else {
            return;
        };
        if !(size > 0.01 && self.bounds.inflate(size, size).contains(origin)) {
            self.off_page += usize::from(!glyph.is_space);
            return;
        }
        // Text in no ink is neither bold nor a shadow, and may differ from what it lies on.
        let is_inked = matches!(ink, Ink::Solid(_) | Ink::Unknown);
        if is_inked
            && !glyph.is_space
            && let Some(index) = self.earlier_copy(first, origin, size)
        {
            // One of the two may be a halo, or have been painted over.
            if let Some(copy) = self.glyphs.get_mut(index) {
                copy.layer = self.paint.layer();
                copy.face.weight = if copy.ink == ink {
                    BOLD
                } else {
                    copy.face.weight
                };
                copy.ink = if copy.ink == ink { ink } else { Ink::Unknown };
            }
            return;
        }
        self.unmapped += usize::from(glyph.is_unmapped);
        self.undrawable += usize::from(glyph.is_undrawable && is_inked);
        self.mathematical += usize::from(glyph.is_mathematical);
        self.has_guesses |= glyph.is_guess;
        let start = self.text.len() as u32;
        self.text.push_str(&glyph.text);
        self.glyphs.push(Letter {
            text: start..self.text.len() as u32,
            origin,
            angle: frame.angle,
            advance: if frame.is_vertical { size } else { width } as f32,
            size: size as f32,
            ink,
            face: Face {
                weight: if self.is_thickened {
                    BOLD
                } else {
                    glyph.face.weight
                },
                ..glyph.face
            },
            role: self.role,
            layer: self.paint.layer(),
            style: Style::default(),
            link: None,
        });
    }

    /// Adds text that the file states, such as a form's value, as if it were drawn before the glyph at `index`.
    pub fn add_label(
        &mut self,
        index: usize,
        text: &str,
        origin: Point,
        size: f64,
        max_width: f64,
    ) {
        let letter = Letter {
            text: self.store(text),
            origin,
            angle: 0,
            advance: max_width.min(0.5 * size * text.chars().count() as f64) as f32,
            size: size as f32,
            ink: Ink::Unknown,
            face: Face::default(),
            role: Role::Unknown,
            layer: self.paint.layer(),
            style: Style::default(),
            link: None,
        };
        self.glyphs.insert(index, letter);
    }

    /// Adds a remark that takes no room, such as a field's name, as [`Self::add_label`] does.
    pub fn add_aside(&mut self, index: usize, text: &str, origin: Point, size: f64) {
        self.add_label(index, text, origin, size, 0.1);
        self.glyphs[index].style.aside = true;
    }

    /// Something has been painted through glyphs that were only a clip, and so shows them.
    pub fn paint_through(&mut self, glyphs: Range<usize>, area: Rect, ink: Ink) {
        let layer = self.paint.layer();
        for letter in self.glyphs.get_mut(glyphs).into_iter().flatten() {
            if letter.ink != Ink::Withheld && area.contains(letter.centre()) {
                (letter.ink, letter.layer) = (ink, layer);
            }
        }
    }

    /// `area` is the part of it that can be seen.
    pub fn add_picture(&mut self, area: Rect) {
        let area = area.intersect(self.bounds);
        self.has_graphics = true;
        self.picture_area += area.area();
        self.paint.add(area, Fill::Picture);
    }

    /// Must be called when everything has been added, before the page is laid out.
    pub fn complete(&mut self) {
        self.turn_upright();
        self.lower_drop_caps();
        self.rules.join();
        self.apply_meaning();
        // Only now, since the edge of a shaded box strikes nothing out.
        self.rules.add_shading_edges(&self.paint);
        self.rules.join();
    }

    /// A wide table is often set sideways on an upright page.
    fn turn_upright(&mut self) {
        let is_usual = |angle: &i16| {
            3 * self
                .glyphs
                .iter()
                .filter(|letter| letter.angle == *angle)
                .count()
                > 2 * self.glyphs.len()
        };
        let Some(angle @ 1..) = [0, 90, 180, 270].into_iter().find(is_usual) else {
            return;
        };
        let turn = Affine::rotate(-f64::from(angle).to_radians());
        for letter in &mut self.glyphs {
            letter.origin = turn * letter.origin;
            letter.angle = (letter.angle - angle).rem_euclid(360);
        }
        self.turn = turn;
        self.rules.transform(turn);
        let patches = self.paint.patches.iter_mut().map(|patch| &mut patch.area);
        let links = self.links.iter_mut().map(|link| &mut link.area);
        for area in patches
            .chain(links)
            .chain(&mut self.struck_areas)
            .chain([&mut self.bounds])
        {
            *area = turn.transform_rect_bbox(*area);
        }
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
