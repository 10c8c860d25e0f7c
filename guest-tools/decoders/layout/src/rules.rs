//! The straight lines drawn on a page, which say where a table's cells are.

use kurbo::{Affine, BezPath, PathSeg, Rect, Shape};

/// In points. A thicker area is a filled shape, not a line.
const MAX_THICKNESS: f64 = 2.5;
/// Past this many, the page is a map or a chart.
const MAX_RULES: usize = 8000;

/// Two rules this close are one double border.
const MAX_DOUBLE_RULE_GAP: f32 = 5.0;

/// A line that crosses one axis `at`, and runs `from` and `to` along the other.
struct Rule {
    at: f32,
    from: f32,
    to: f32,
}

#[derive(Default)]
pub struct Rules {
    horizontal: Vec<Rule>,
    vertical: Vec<Rule>,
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
            _ if self.horizontal.len() + self.vertical.len() >= MAX_RULES => {}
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

    /// Must be called before [`Self::band`] or [`Self::borders`], which search by position.
    pub fn sort(&mut self) {
        self.horizontal.sort_by(|a, b| a.at.total_cmp(&b.at));
        self.vertical.sort_by(|a, b| a.at.total_cmp(&b.at));
    }

    /// The rules above and below a piece of text, which must be wider than it: an underline is not one.
    pub fn band(&self, start: f32, end: f32, y: f32) -> Option<(f32, f32)> {
        let (above, below) = self
            .horizontal
            .split_at(self.horizontal.partition_point(|rule| rule.at < y));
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

    /// How many cell borders stand between two places on a line. A double rule is one.
    pub fn borders(&self, left: f32, right: f32, y: f32) -> usize {
        let between = self.vertical[self.vertical.partition_point(|rule| rule.at < left)..]
            .iter()
            .take_while(|rule| rule.at <= right);
        let (mut borders, mut previous) = (0, f32::MIN);
        for rule in between.filter(|rule| (rule.from..=rule.to).contains(&y)) {
            borders += usize::from(rule.at - previous > MAX_DOUBLE_RULE_GAP);
            previous = rule.at;
        }
        borders
    }
}
