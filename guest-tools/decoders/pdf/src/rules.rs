//! The straight lines drawn on a page, which say where a table's cells are.

use hayro::kurbo::{Affine, BezPath, PathSeg, Rect, Shape};

const THICKEST: f64 = 2.5;
/// Past this many, the page is a map or a chart.
const MOST: usize = 8000;

struct Rule {
    at: f32,
    from: f32,
    to: f32,
}

#[derive(Default)]
pub struct Rules {
    level: Vec<Rule>,
    upright: Vec<Rule>,
}

impl Rules {
    /// Keeps an area that is thin and long.
    pub fn add_area(&mut self, area: Rect) {
        let rule = |at: f64, from: f64, to: f64| Rule {
            at: at as f32,
            from: from as f32,
            to: to as f32,
        };
        match (area.width() <= THICKEST, area.height() <= THICKEST) {
            _ if self.level.len() + self.upright.len() >= MOST => {}
            (false, true) => self.level.push(rule(area.center().y, area.x0, area.x1)),
            (true, false) => self.upright.push(rule(area.center().x, area.y0, area.y1)),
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

    /// Before any question is asked.
    pub fn sort(&mut self) {
        self.level.sort_by(|a, b| a.at.total_cmp(&b.at));
        self.upright.sort_by(|a, b| a.at.total_cmp(&b.at));
    }

    /// The rules above and below a piece of text, which must be wider than it: an underline is not one.
    pub fn band(&self, start: f32, end: f32, y: f32) -> Option<(f32, f32)> {
        let (above, below) = self
            .level
            .split_at(self.level.partition_point(|rule| rule.at < y));
        let covers = |rule: &&Rule| {
            rule.from <= start + 1.0
                && end - 1.0 <= rule.to
                && rule.to - rule.from > end - start + 4.0
        };
        Some((
            above.iter().rev().take(200).find(covers)?.at,
            below.iter().take(200).find(covers)?.at,
        ))
    }

    /// How many cell walls stand between two places on a line. A double rule is one wall.
    pub fn walls(&self, left: f32, right: f32, y: f32) -> usize {
        let between = self.upright[self.upright.partition_point(|rule| rule.at < left)..]
            .iter()
            .take_while(|rule| rule.at <= right);
        let crossing = between.filter(|rule| (rule.from..=rule.to).contains(&y));
        crossing
            .fold((0, f32::MIN), |(walls, last), rule| {
                (walls + usize::from(rule.at - last > 5.0), rule.at)
            })
            .0
    }
}
