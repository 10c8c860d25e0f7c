//! The arrows on a slide, each as a line that names the shapes that it joins.

use crate::slides::{Extent, Place};
use filecell_document::{Blocks, ObjectKind, one_line};
use std::collections::BTreeMap;

const MAX_NAME_BYTES: usize = 80;
/// An end that is not attached counts as on a shape within this share of the shape's shorter side.
const REACH: f64 = 0.25;
/// With more shapes than this the slide is a map or a picture, and only attached ends count.
const MAX_SHAPES_NEAR: usize = 1000;

#[derive(Default)]
pub struct End {
    /// The id of the shape that it is attached to.
    pub shape: Option<String>,
    /// Where it is, across and down.
    pub point: Option<(f64, f64)>,
    pub has_head: bool,
}

pub struct Connector {
    pub start: End,
    pub end: End,
}

#[derive(Default)]
pub struct Diagram {
    pub connectors: Vec<Connector>,
    /// What each shape says, by its id.
    names: BTreeMap<String, String>,
    placed: Vec<(Place, String)>,
}

impl Diagram {
    /// `place` must be in the coordinates that the ends of the connectors are in.
    pub fn add_shape(&mut self, id: &str, text: &Blocks, place: Option<Place>) {
        let texts = text.texts().into_iter().filter(|text| !text.is_unseen());
        let mut name = one_line(
            &Vec::from_iter(texts.map(|text| text.plain()))
                .join(" ")
                .replace('\u{FFFC}', ""),
        );
        if name.len() > MAX_NAME_BYTES {
            name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
            name.push('\u{2026}');
        }
        if !name.is_empty() {
            self.placed.extend(place.map(|place| (place, name.clone())));
            self.names.insert(id.into(), name);
        }
    }

    pub fn write(&self, out: &mut Blocks) {
        let mut lines = Blocks::default();
        for Connector { start, end } in &self.connectors {
            let is_attached = start.shape.is_some() && end.shape.is_some();
            let (from, to) = match (self.name_at(start), self.name_at(end)) {
                (Some(from), Some(to)) if from != to || is_attached => (from, to),
                (Some(from), None) if is_attached => (from, "a shape with no text"),
                (None, Some(to)) if is_attached => ("a shape with no text", to),
                _ => continue,
            };
            lines.paragraph(match (start.has_head, end.has_head) {
                (false, true) => ObjectKind::Arrow.with(format!("{from} \u{2192} {to}")),
                (true, false) => ObjectKind::Arrow.with(format!("{to} \u{2192} {from}")),
                (true, true) => ObjectKind::Arrow.with(format!("{from} \u{2194} {to}")),
                (false, false) if is_attached => {
                    ObjectKind::Line.with(format!("{from} \u{2014} {to}"))
                }
                // A loose line is as likely to be a rule or an ornament.
                (false, false) => continue,
            });
        }
        out.group(lines.stacked());
    }

    fn name_at(&self, end: &End) -> Option<&str> {
        if let Some(id) = &end.shape {
            return self.names.get(id).map(String::as_str);
        }
        let (x, y) = end.point.filter(|_| self.placed.len() <= MAX_SHAPES_NEAR)?;
        let gap = |extent: Extent, at: f64| (extent.start - at).max(at - extent.end()).max(0.0);
        let is_near = |place: &Place| {
            gap(place.across, x).hypot(gap(place.down, y))
                <= REACH * place.across.length.min(place.down.length)
        };
        let area = |place: &Place| place.across.length * place.down.length;
        let near = self.placed.iter().filter(|(place, _)| is_near(place));
        near.min_by(|(a, _), (b, _)| area(a).total_cmp(&area(b)))
            .map(|(_, name)| name.as_str())
    }
}
