//! Levelling the rows of a page that was photographed from one side.
//!
//! Its lines fan out, so no one turn makes them all level, and a price would stand beside the next
//! article. Their slope changes evenly down the page, which a least-squares fit finds.

use kurbo::{Point, Vec2};

/// In points. Lines that lie closer together than this say little about how the slope changes.
const MIN_SPREAD: f64 = 30.0;

/// A line on the page, once that is turned to the direction of most of its text.
pub struct Sample {
    pub middle: Point,
    pub slope: f64,
    pub length: f64,
}

pub struct Perspective {
    /// Of the text. The row through it is level already.
    centre: Point,
    slope_per_point: f64,
}

impl Perspective {
    pub fn fit(lines: &[Sample]) -> Self {
        // The slope of a short line is mostly noise.
        let weight = |line: &Sample| line.length.powi(2);
        let total = lines.iter().map(weight).sum::<f64>().max(1.0);
        let mean = |value: &dyn Fn(&Sample) -> f64| {
            lines
                .iter()
                .map(|line| weight(line) * value(line))
                .sum::<f64>()
                / total
        };
        let centre = Point::new(mean(&|line| line.middle.x), mean(&|line| line.middle.y));
        let down = |line: &Sample| line.middle.y - centre.y;
        let variance = mean(&|line| down(line).powi(2)) + MIN_SPREAD.powi(2);
        Self {
            centre,
            slope_per_point: mean(&|line| down(line) * line.slope) / variance,
        }
    }

    /// Where a point would be if its row were level.
    pub fn level(&self, point: Point) -> Point {
        let Vec2 { x, y } = point - self.centre;
        // No photo that can be read is twice as tall at one side as in its middle.
        let stretch = (1.0 + self.slope_per_point * x).clamp(0.5, 2.0);
        self.centre + Vec2::new(x, y / stretch)
    }
}
