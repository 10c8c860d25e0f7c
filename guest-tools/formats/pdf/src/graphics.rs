//! The part of the graphics state that decides whether something can be seen, and the painting of
//! paths.

use crate::colour::Space;
use filecell_layout::{Colour, Fill, Ink, PageContent};
use hayro::hayro_syntax::object::{Array, Dict, Name, Object};
use hayro::kurbo::{Affine, BezPath, ParamCurve, PathEl, PathSeg, Rect, Shape};
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;

/// In points, how far a line can be off an axis and still be on it.
const MAX_SLANT: f64 = 0.5;

/// Fainter paint cannot be told from none.
const MIN_ALPHA: f64 = 0.02;

/// What fills are painted with, or strokes.
#[derive(Clone)]
pub struct Brush {
    /// `None` for grey, RGB or CMYK.
    space: Option<Rc<Space>>,
    ink: Ink,
    alpha: f64,
}

impl Brush {
    pub fn set_space(&mut self, space: Rc<Space>) {
        self.ink = space.first_ink();
        self.space = Some(space);
    }

    pub fn set_device_colour(&mut self, operands: &[&Object<'_>]) {
        self.space = None;
        self.set_colour(operands);
    }

    pub fn set_colour(&mut self, operands: &[&Object<'_>]) {
        let component = |operand: &&Object<'_>| match operand {
            Object::Number(number) => number.as_f32(),
            _ => 0.0,
        };
        let components = SmallVec::<[f32; 4]>::from_iter(operands.iter().map(component));
        let device = Space::Device(components.len());
        self.ink = self.space.as_deref().unwrap_or(&device).ink(&components);
    }
}

/// How paint is mixed with what is under it.
#[derive(Clone, Copy, PartialEq)]
enum Blend {
    Normal,
    /// This colour leaves everything as it is.
    Neutral(Colour),
    Other,
}

#[derive(Clone)]
pub struct Graphics {
    pub filling: Brush,
    pub stroking: Brush,
    blend: Blend,
    is_masked: bool,
    /// The opacity of the groups that it is part of.
    group_alpha: f64,
    /// It is part of a group that is itself not opaque.
    in_translucent_group: bool,
    /// The box around what can be painted, on the page.
    pub clip: Rect,
    is_clip_a_box: bool,
    /// The glyphs that are part of the clip, by their place on the page.
    clipping_text: Range<usize>,
    pub text_mode: u8,
}

impl Default for Graphics {
    fn default() -> Self {
        let black = Brush {
            space: None,
            ink: Ink::Solid(Colour::BLACK),
            alpha: 1.0,
        };
        Self {
            filling: black.clone(),
            stroking: black,
            blend: Blend::Normal,
            is_masked: false,
            group_alpha: 1.0,
            in_translucent_group: false,
            clip: Rect::new(f64::MIN, f64::MIN, f64::MAX, f64::MAX),
            is_clip_a_box: true,
            clipping_text: 0..0,
            text_mode: 0,
        }
    }
}

impl Graphics {
    /// For an annotation. A translucent one may lie over text without hiding it.
    pub fn for_annotation(alpha: f64, is_translucent: bool) -> Self {
        Self {
            group_alpha: alpha,
            in_translucent_group: is_translucent || alpha < 1.0,
            ..Self::default()
        }
    }

    /// A transparency group is drawn by itself, and then laid on the page with the opacity from outside.
    pub fn enter_form(&mut self, is_group: bool) {
        self.in_translucent_group = !self.is_opaque();
        if is_group {
            self.group_alpha *= self.filling.alpha;
            (self.filling.alpha, self.stroking.alpha) = (1.0, 1.0);
        }
    }

    fn is_opaque(&self) -> bool {
        self.filling.alpha >= 1.0
            && self.blend == Blend::Normal
            && !(self.is_masked || self.in_translucent_group)
    }

    fn ink_of(&self, brush: &Brush) -> Ink {
        match (brush.ink, self.blend) {
            _ if brush.alpha * self.group_alpha < MIN_ALPHA => Ink::Clear,
            (Ink::Solid(colour), Blend::Neutral(neutral)) if colour.blends_into(neutral) => {
                Ink::Clear
            }
            (Ink::Solid(_), Blend::Neutral(_) | Blend::Other) => Ink::Unknown,
            (ink, _) => ink,
        }
    }

    /// The render modes are fill, stroke, both and neither. From 4 on they repeat, and also clip.
    pub fn text_ink(&self) -> Ink {
        match (
            self.text_mode % 4,
            self.ink_of(&self.filling),
            self.ink_of(&self.stroking),
        ) {
            (0, ink, _) | (1, _, ink) | (2, ink, Ink::Clear) | (2, Ink::Clear, ink) => ink,
            (2, Ink::Solid(fill), Ink::Solid(stroke)) if fill.blends_into(stroke) => {
                Ink::Solid(fill)
            }
            (2, ..) => Ink::Unknown,
            _ => Ink::Clear,
        }
    }

    pub fn thickens_text(&self) -> bool {
        self.text_mode % 4 == 2
    }

    /// Takes the glyphs that have just been drawn into the clip, if the render mode says so.
    pub fn note_text(&mut self, glyphs: Range<usize>) {
        if self.text_mode >= 4 {
            let is_next = self.clipping_text.end == glyphs.start && !self.clipping_text.is_empty();
            self.clipping_text = if is_next {
                self.clipping_text.start
            } else {
                glyphs.start
            }..glyphs.end;
            self.is_clip_a_box = false;
        }
    }

    /// Paint that is clipped to text shows that text. Gives whether it is.
    pub fn paints_text(&self, area: Rect, ink: Ink, content: &mut PageContent) -> bool {
        content.paint_through(self.clipping_text.clone(), area, ink);
        !self.clipping_text.is_empty()
    }

    pub fn apply(&mut self, settings: &Dict<'_>) {
        self.filling.alpha = settings.get("ca").unwrap_or(self.filling.alpha);
        self.stroking.alpha = settings.get("CA").unwrap_or(self.stroking.alpha);
        let first_listed = || settings.get::<Array<'_>>("BM")?.iter::<Name<'_>>().next();
        if let Some(mode) = settings.get::<Name<'_>>("BM").or_else(first_listed) {
            self.blend = match &*mode {
                b"Normal" | b"Compatible" => Blend::Normal,
                b"Multiply" | b"Darken" | b"ColorBurn" => Blend::Neutral(Colour::PAPER),
                b"Screen" | b"Lighten" | b"ColorDodge" | b"Difference" | b"Exclusion" => {
                    Blend::Neutral(Colour::BLACK)
                }
                _ => Blend::Other,
            };
        }
        if settings.contains_key("SMask") {
            self.is_masked = settings.get::<Dict<'_>>("SMask").is_some();
        }
    }

    pub fn clip_to(&mut self, path: &BezPath, to_page: Affine) {
        self.clip = self
            .clip
            .intersect(to_page.transform_rect_bbox(path.control_box()));
        self.is_clip_a_box &= is_box(path.elements(), to_page);
    }

    pub fn fill(&self, path: &BezPath, to_page: Affine, content: &mut PageContent) {
        let (ink, extent) = (
            self.ink_of(&self.filling),
            to_page.transform_rect_bbox(path.control_box()),
        );
        if ink == Ink::Clear || self.paints_text(extent, ink, content) {
            return;
        }
        let parts: Vec<_> = path
            .elements()
            .chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)))
            .collect();
        let area = |part: &[PathEl]| {
            to_page
                .transform_rect_bbox(part.bounding_box())
                .intersect(self.clip)
        };
        // One part can be a hole in another, which makes a frame of two boxes.
        let whole = area(path.elements());
        let has_holes = parts.len() > 1 && parts.iter().any(|part| area(part) == whole);
        for part in parts {
            content.rules.add_area(area(part));
            let fill = match ink {
                _ if is_figure(part, to_page) => Fill::Figure,
                Ink::Solid(colour)
                    if self.is_opaque()
                        && self.is_clip_a_box
                        && !has_holes
                        && is_box(part, to_page) =>
                {
                    Fill::Flat(colour)
                }
                _ => Fill::Other,
            };
            content.paint.add(area(part), fill);
        }
    }

    pub fn stroke(
        &self,
        path: &BezPath,
        to_page: Affine,
        line_width: f64,
        content: &mut PageContent,
    ) {
        /// In points. Text can stand on a line this thick.
        const BAND_WIDTH: f64 = 5.0;
        if self.ink_of(&self.stroking) == Ink::Clear {
            return;
        }
        content.rules.add_outline(path, to_page);
        let area = to_page.transform_rect_bbox(path.control_box());
        let width = line_width * to_page.determinant().abs().sqrt();
        if is_figure(path.elements(), to_page) {
            content.paint.add(area.intersect(self.clip), Fill::Figure);
        } else if width >= BAND_WIDTH {
            content
                .paint
                .add(area.inflate(width / 2.0, width / 2.0), Fill::Other);
        }
    }
}

/// The length of each segment from end to end, and whether it is a line along an axis.
fn segments(path: &[PathEl], to_page: Affine) -> impl Iterator<Item = (f64, bool)> {
    path.path_segments(0.1).map(move |segment| {
        let step = to_page * segment.end() - to_page * segment.start();
        let is_on_axis = step.x.abs().min(step.y.abs()) <= MAX_SLANT;
        (
            step.hypot(),
            is_on_axis && matches!(segment, PathSeg::Line(_)),
        )
    })
}

fn is_box(path: &[PathEl], to_page: Affine) -> bool {
    let count = segments(path, to_page).count();
    (3..=5).contains(&count) && segments(path, to_page).all(|(_, is_on_axis)| is_on_axis)
}

/// A box with round corners is mostly straight, and is no figure.
fn is_figure(path: &[PathEl], to_page: Affine) -> bool {
    let (mut straight, mut other) = (0.0, 0.0);
    for (length, is_on_axis) in segments(path, to_page) {
        *(if is_on_axis {
            &mut straight
        } else {
            &mut other
        }) += length;
    }
    other > 0.5 * straight
}
