//! The straight lines drawn on a page, which say where a table's cells are.

use crate::paint::{Fill, Paint};
use kurbo::{Affine, BezPath, PathSeg, Point, Rect, Shape, Vec2};
use std::ops::Range;

/// In points. A thicker area is a filled shape, not a line.
const MAX_THICKNESS: f64 = 2.5;
/// Past this many, the page is a map or a chart.
const MAX_RULES: usize = 8000;
/// Bounds the work of finding where shading changes.
const MAX_SHADED_BOXES: usize = 1200;
/// Two rules this close are one double border.
pub const MAX_DOUBLE_RULE_GAP: f32 = 4.0;
/// Pieces of one line are this close, across it and along it.
const MAX_OFFSET: f32 = 1.0;
const MAX_BREAK: f32 = 3.0;

/// A line that crosses one axis `at`, and runs `from` and `to` along the other.
#[derive(Clone, Copy)]
pub struct Rule {
    pub at: f32,
    pub from: f32,
    pub to: f32,
}

impl Rule {
    pub fn covers(&self, place: f32) -> bool {
        (self.from..=self.to).contains(&place)
    }
}

/// Once the page is complete, each list is sorted by `at`.
#[derive(Default)]
pub struct Rules {
    pub(crate) horizontal: Vec<Rule>,
    pub(crate) vertical: Vec<Rule>,
}

impl Rules {
    /// Keeps an area that is thin and long.
    pub fn add_area(&mut self, area: Rect) {
        let rule = |at: f64, from: f64, to: f64| Rule {
            at: at as f32,
            from: from as f32,
            to: to as f32,
        };
        match (
            area.width() <= MAX_THICKNESS,
            area.height() <= MAX_THICKNESS,
        ) {
            _ if self.horizontal.len() + self.vertical.len() >= MAX_RULES || !area.is_finite() => {}
            (false, true) => self
                .horizontal
                .push(rule(area.center().y, area.x0, area.x1)),
            (true, false) => self.vertical.push(rule(area.center().x, area.y0, area.y1)),
            _ => {}
        }
    }

    pub fn add_outline(&mut self, path: &BezPath, transform: Affine) {
        for segment in path.segments() {
            if let PathSeg::Line(line) = segment {
                self.add_area((transform * line).bounding_box());
            }
        }
    }

    /// Where the shading changes, a reader sees a border too.
    pub(crate) fn add_shading_edges(&mut self, paint: &Paint) {
        const STEP: f64 = 1.5;
        let layer = paint.patches.len();
        if layer > MAX_SHADED_BOXES {
            return;
        }
        for patch in paint
            .patches
            .iter()
            .filter(|patch| matches!(patch.fill, Fill::Flat(_)))
        {
            let Rect { x0, y0, x1, y1 } = patch.area;
            for edge in [
                Rect::new(x0, y0, x1, y0),
                Rect::new(x0, y1, x1, y1),
                Rect::new(x0, y0, x0, y1),
                Rect::new(x1, y0, x1, y1),
            ] {
                let across = if edge.height() == 0.0 {
                    Vec2::new(0.0, STEP)
                } else {
                    Vec2::new(STEP, 0.0)
                };
                let side = |point: Point| paint.colour_at(point, layer);
                if side(edge.center() - across) != side(edge.center() + across) {
                    self.add_area(edge);
                }
            }
        }
    }

    /// Sorts the rules, and joins those that were drawn in pieces.
    pub(crate) fn join(&mut self) {
        for rules in [&mut self.horizontal, &mut self.vertical] {
            rules.sort_by(|a, b| a.at.total_cmp(&b.at));
            for line in rules.chunk_by_mut(|a, b| b.at - a.at <= MAX_OFFSET) {
                line.sort_by(|a, b| a.from.total_cmp(&b.from));
            }
            rules.dedup_by(|next, kept| {
                let is_piece = (next.at - kept.at).abs() <= MAX_OFFSET
                    && (kept.from..=kept.to + MAX_BREAK).contains(&next.from);
                if is_piece {
                    kept.to = kept.to.max(next.to);
                }
                is_piece
            });
            rules.sort_by(|a, b| a.at.total_cmp(&b.at));
        }
    }

    pub(crate) fn transform(&mut self, transform: Affine) {
        let old = std::mem::take(self);
        let area = |x0: f32, y0: f32, x1: f32, y1: f32| {
            Rect::new(x0.into(), y0.into(), x1.into(), y1.into())
        };
        let horizontal = old
            .horizontal
            .iter()
            .map(|rule| area(rule.from, rule.at, rule.to, rule.at));
        let vertical = old
            .vertical
            .iter()
            .map(|rule| area(rule.at, rule.from, rule.at, rule.to));
        for area in horizontal.chain(vertical) {
            self.add_area(transform.transform_rect_bbox(area));
        }
    }

    /// The index of a horizontal rule that passes `x` between two heights.
    pub(crate) fn crossing(&self, x: f32, heights: Range<f32>) -> Option<usize> {
        indexes(&self.horizontal, heights).find(|index| self.horizontal[*index].covers(x))
    }

    pub(crate) fn horizontal_within(&self, heights: Range<f32>) -> &[Rule] {
        &self.horizontal[indexes(&self.horizontal, heights)]
    }

    pub(crate) fn vertical_within(&self, places: Range<f32>) -> &[Rule] {
        &self.vertical[indexes(&self.vertical, places)]
    }

    /// Whether a border stands between two places on a line.
    pub(crate) fn separates(&self, left: f32, right: f32, y: f32) -> bool {
        self.vertical_within(left..right)
            .iter()
            .any(|rule| rule.covers(y))
    }
}

fn indexes(rules: &[Rule], places: Range<f32>) -> Range<usize> {
    let start = rules.partition_point(|rule| rule.at < places.start);
    start..start + rules[start..].partition_point(|rule| rule.at <= places.end)
}
