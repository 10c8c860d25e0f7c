//! The part of the graphics state that decides whether something can be seen, and the painting of
//! paths.

use filecell_layout::{Colour, Fill, Ink, PageContent};
use hayro::hayro_syntax::object::{Array, Dict, Name, Object};
use hayro::hayro_syntax::page::Resources;
use hayro::kurbo::{Affine, BezPath, ParamCurve, PathEl, PathSeg, Rect, Shape};

/// In points, how far a line can be off an axis and still be on it.
const MAX_SLANT: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Graphics {
    /// For filling. `None` for a pattern, or a colour that needs a table or a function to work out.
    colour: Option<Colour>,
    is_plain_colour_space: bool,
    alpha: f64,
    is_blended: bool,
    is_masked: bool,
    /// It is part of a group that is itself not opaque.
    in_translucent_group: bool,
    /// The box around what can be painted, on the page.
    pub clip: Rect,
    is_clip_a_box: bool,
    pub text_mode: u8,
}

impl Default for Graphics {
    fn default() -> Self {
        Self {
            colour: Some(Colour::BLACK),
            is_plain_colour_space: true,
            alpha: 1.0,
            is_blended: false,
            is_masked: false,
            in_translucent_group: false,
            clip: Rect::new(f64::MIN, f64::MIN, f64::MAX, f64::MAX),
            is_clip_a_box: true,
            text_mode: 0,
        }
    }
}

impl Graphics {
    /// For the content of a form, or of an annotation that may lie over text without hiding it.
    pub fn in_group(self, is_translucent: bool) -> Self {
        Self {
            in_translucent_group: is_translucent || !self.is_opaque(),
            ..self
        }
    }

    fn is_opaque(&self) -> bool {
        self.alpha >= 1.0 && !(self.is_blended || self.is_masked || self.in_translucent_group)
    }

    pub fn text_ink(&self) -> Ink {
        const FILLED: u8 = 0;
        const INVISIBLE: u8 = 3;
        match (self.text_mode, self.colour) {
            (INVISIBLE, _) => Ink::Clear,
            (FILLED, _) if self.alpha <= 0.0 => Ink::Clear,
            (FILLED, Some(colour)) if !self.is_blended => Ink::Solid(colour),
            _ => Ink::Unknown,
        }
    }

    /// From grey, RGB or CMYK, by the number of components.
    pub fn set_device_colour(&mut self, operands: &[&Object<'_>]) {
        self.is_plain_colour_space = true;
        self.set_colour(operands);
    }

    pub fn set_colour(&mut self, operands: &[&Object<'_>]) {
        let component = |operand: &Object<'_>| match operand {
            Object::Number(number) => number.as_f64(),
            _ => 0.0,
        };
        let levels = match *operands {
            [grey] => Some([component(grey); 3]),
            [red, green, blue] => Some([red, green, blue].map(component)),
            [cyan, magenta, yellow, black] => Some(
                [cyan, magenta, yellow]
                    .map(|ink| (1.0 - component(ink)) * (1.0 - component(black))),
            ),
            _ => None,
        };
        let levels = levels.filter(|_| self.is_plain_colour_space);
        self.colour =
            levels.map(|levels| Colour(levels.map(|level| (level * 255.0).round() as u8)));
    }

    pub fn set_colour_space(&mut self, name: &Name<'_>, resources: &Resources<'_>) {
        let family = match resources.get_color_space(name) {
            Some(Object::Array(space)) => space.iter::<Name<'_>>().next(),
            Some(Object::Name(family)) => Some(family),
            _ => None,
        };
        self.is_plain_colour_space = matches!(
            family.as_deref().unwrap_or(name),
            b"DeviceGray" | b"DeviceRGB" | b"DeviceCMYK" | b"CalGray" | b"CalRGB" | b"ICCBased"
        );
        self.colour = self.is_plain_colour_space.then_some(Colour::BLACK);
    }

    pub fn apply(&mut self, settings: &Dict<'_>) {
        self.alpha = settings.get("ca").unwrap_or(self.alpha);
        let first_listed = || settings.get::<Array<'_>>("BM")?.iter::<Name<'_>>().next();
        if let Some(mode) = settings.get::<Name<'_>>("BM").or_else(first_listed) {
            self.is_blended = !matches!(&*mode, b"Normal" | b"Compatible");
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
        if self.alpha <= 0.0 {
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
            let fill = match self.colour {
                _ if is_figure(part, to_page) => Fill::Figure,
                Some(colour)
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
