//! Pictures and drawings, which the text can only point to.

use crate::page::PageContent;
use crate::paint::{Colour, Fill, Patch};
use filecell_document::{Object, ObjectKind};
use kurbo::Rect;

/// In points. A smaller picture is an icon or a bullet, and a smaller drawing an ornament.
const MIN_PICTURE: (f64, f64) = (48.0, 16.0);
const MIN_DRAWING: (f64, f64) = (70.0, 45.0);
/// Strips of one picture touch. The marks of one chart are further apart.
const PICTURE_GAP: f64 = 1.0;
const DRAWING_GAP: f64 = 14.0;
/// With more letters than this on a square point, a picture or a shape is only the text's backdrop.
const BACKDROP_DENSITY: f64 = 1.0 / 330.0;
/// Bounds the work on a page of scattered marks.
const MAX_GROUPS: usize = 200;
const MAX_BARS: usize = 600;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Picture,
    Drawing,
}

pub struct Figure {
    pub area: Rect,
    pub kind: Kind,
}

impl Figure {
    /// Whether text at a point is a part of it.
    pub fn holds(&self, x: f32, y: f32) -> bool {
        self.kind == Kind::Drawing && self.area.contains((f64::from(x), f64::from(y)))
    }

    /// Whether text at a point may be one of its labels.
    pub fn is_near(&self, x: f32, y: f32) -> bool {
        const LABEL_ROOM: f64 = 30.0;
        self.kind == Kind::Drawing
            && self
                .area
                .inflate(LABEL_ROOM, LABEL_ROOM)
                .contains((f64::from(x), f64::from(y)))
    }
}

pub fn find(content: &PageContent) -> Vec<Figure> {
    let patches = &content.paint.patches;
    let curves = patches
        .iter()
        .filter(|patch| patch.fill == Fill::Figure)
        .map(|patch| patch.area);
    let pictures = groups(content.paint.pictures(), PICTURE_GAP);
    let drawings = groups(curves.chain(bar_charts(patches)), DRAWING_GAP);
    let mut figures = Vec::new();
    for (kind, areas, (long, short)) in [
        (Kind::Picture, pictures, MIN_PICTURE),
        (Kind::Drawing, drawings, MIN_DRAWING),
    ] {
        for area in areas {
            let size = area.size();
            if size.max_side() >= long && size.min_side() >= short && !is_backdrop(content, area) {
                figures.push(Figure { area, kind });
            }
        }
    }
    figures
}

fn is_backdrop(content: &PageContent, area: Rect) -> bool {
    let letters = content
        .glyphs
        .iter()
        .filter(|letter| area.contains(letter.centre()));
    letters.count() as f64 > BACKDROP_DENSITY * area.area()
}

/// The boxes around areas that are near each other.
fn groups(areas: impl Iterator<Item = Rect>, gap: f64) -> Vec<Rect> {
    let mut groups: Vec<Rect> = Vec::new();
    for mut area in areas {
        while let Some(index) = groups
            .iter()
            .position(|group| group.inflate(gap, gap).overlaps(area))
        {
            area = area.union(groups.swap_remove(index));
        }
        if groups.len() < MAX_GROUPS {
            groups.push(area);
        }
    }
    groups
}

/// Bars stand on one line, are equally thick, and differ in length. A table's shaded cells that share
/// an edge are as long as each other.
fn bar_charts(patches: &[Patch]) -> Vec<Rect> {
    let is_coloured = |patch: &&Patch| match patch.fill {
        Fill::Flat(colour) => !colour.blends_into(Colour::PAPER),
        fill => fill == Fill::Other,
    };
    let all_boxes: Vec<Rect> = patches
        .iter()
        .filter(is_coloured)
        .take(MAX_BARS)
        .map(|patch| patch.area)
        .collect();
    let mut charts = Vec::new();
    // A box's foot, its thickness and its length, for upright bars and for lying ones.
    let measures: [fn(&Rect) -> [f64; 3]; 2] = [
        |bar| [bar.y1, bar.width(), bar.height()],
        |bar| [bar.x0, bar.height(), bar.width()],
    ];
    for measure in measures {
        let mut boxes = all_boxes.clone();
        boxes.sort_by(|a, b| measure(a)[0].total_cmp(&measure(b)[0]));
        for row in boxes.chunk_by_mut(|a, b| measure(b)[0] - measure(a)[0] < 0.5) {
            row.sort_by(|a, b| measure(a)[1].total_cmp(&measure(b)[1]));
            for bars in row.chunk_by(|a, b| measure(b)[1] - measure(a)[1] < 0.8) {
                let mut lengths: Vec<_> = bars
                    .iter()
                    .map(|bar| (measure(bar)[2] / 2.0) as i32)
                    .collect();
                lengths.sort_unstable();
                lengths.dedup();
                let is_apart = |(index, bar): (usize, &Rect)| {
                    bars[..index]
                        .iter()
                        .all(|other| !other.inflate(3.0, 3.0).overlaps(*bar))
                };
                let enough = if bars.iter().enumerate().all(is_apart) {
                    3
                } else {
                    4
                };
                if lengths.len() >= enough && 3 * lengths.len() > bars.len() {
                    // With the parts that are stacked on them.
                    let is_part = |part: &&Rect| bars.iter().any(|bar| in_line(bar, part));
                    let mut chart = bars.iter().fold(bars[0], |all, bar| all.union(*bar));
                    let mut parts = Vec::from_iter(all_boxes.iter().filter(is_part));
                    while let Some(index) = parts
                        .iter()
                        .position(|part| part.overlaps(chart.inflate(1.0, 1.0)))
                    {
                        chart = chart.union(*parts.swap_remove(index));
                    }
                    charts.push(chart);
                }
            }
        }
    }
    charts
}

fn in_line(a: &Rect, b: &Rect) -> bool {
    (a.x0 - b.x0).abs() + (a.x1 - b.x1).abs() < 1.0
        || (a.y0 - b.y0).abs() + (a.y1 - b.y1).abs() < 1.0
}

impl Kind {
    pub fn object(self) -> Object {
        match self {
            Self::Picture => ObjectKind::Picture.bare(),
            Self::Drawing => ObjectKind::Drawing.bare(),
        }
    }
}
