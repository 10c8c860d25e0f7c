//! What is painted on a page besides text, in the order of painting. It decides which text a reader
//! can see, and where the pictures and charts are.

use kurbo::{Point, Rect};

/// In points. Anything thinner is a line, which hides nothing.
const MIN_SIDE: f64 = 2.5;
/// Past this many, the page is a map, and what lies behind a word is not looked for.
const MAX_PATCHES: usize = 4000;
/// Of 255. Closer colours cannot be told apart.
const MAX_UNSEEN_CONTRAST: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    pub const BLACK: Self = Self([0; 3]);
    pub const PAPER: Self = Self([255; 3]);

    pub fn blends_into(self, other: Self) -> bool {
        self.distance(other) <= MAX_UNSEEN_CONTRAST
    }

    /// The largest difference in red, green or blue.
    pub fn distance(self, other: Self) -> u8 {
        std::iter::zip(self.0, other.0).fold(0, |most, (a, b)| most.max(a.abs_diff(b)))
    }
}

/// What a glyph is painted with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ink {
    Solid(Colour),
    /// A pattern, two colours, or one that is not worked out here. It counts as seen.
    Unknown,
    /// Nothing at all, which is also how recognised text is laid over a scan.
    Clear,
    /// Cut off by a clip, or in a layer that is switched off.
    Withheld,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    /// An opaque rectangle of one colour.
    Flat(Colour),
    Picture,
    /// Mostly curves and slanted lines, as a chart or a drawing has.
    Figure,
    Other,
}

pub struct Patch {
    pub area: Rect,
    pub fill: Fill,
}

#[derive(Default)]
pub struct Paint {
    pub patches: Vec<Patch>,
    is_overflowing: bool,
}

impl Paint {
    pub fn add(&mut self, area: Rect, fill: Fill) {
        // A scan can be stored in thin strips, and a chart's line in short pieces.
        let is_thin = area.width().min(area.height()) <= MIN_SIDE;
        if !area.is_finite() || (is_thin && matches!(fill, Fill::Flat(_) | Fill::Other)) {
            return;
        }
        if self.patches.len() < MAX_PATCHES {
            self.patches.push(Patch { area, fill });
        } else {
            self.is_overflowing = true;
        }
    }

    /// How many patches a glyph that is drawn now lies on top of.
    pub fn layer(&self) -> u16 {
        self.patches.len() as u16
    }

    /// The colour at a point after this many patches. `None` if it is not one plain colour.
    pub fn colour_at(&self, point: Point, layer: usize) -> Option<Colour> {
        let top = self.patches[..layer]
            .iter()
            .rfind(|patch| patch.area.contains(point));
        match top.map(|patch| patch.fill) {
            _ if self.is_overflowing => None,
            None => Some(Colour::PAPER),
            Some(Fill::Flat(colour)) => Some(colour),
            Some(_) => None,
        }
    }

    /// Whether a box painted later covers all of an area, as a failed redaction does.
    pub fn covers(&self, area: Rect, layer: usize) -> bool {
        let hides =
            |patch: &Patch| matches!(patch.fill, Fill::Flat(_)) && patch.area.contains_rect(area);
        self.patches[layer..].iter().any(hides)
    }

    pub fn pictures(&self) -> impl Iterator<Item = Rect> {
        self.patches
            .iter()
            .filter(|patch| patch.fill == Fill::Picture)
            .map(|patch| patch.area)
    }
}
