//! The turned rectangle that one line of text takes up.

use kurbo::{Affine, Point, Vec2};
use serde::{Deserialize, Serialize};

/// In the picture's pixels, with y downwards.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Area {
    pub centre: Point,
    /// The way that the text runs, in radians, clockwise from rightwards.
    pub angle: f64,
    pub length: f64,
    pub height: f64,
}

impl Area {
    pub(crate) fn aspect(&self) -> f64 {
        self.length / self.height
    }

    /// The same pixels, with the text running so many quarter turns further clockwise.
    pub(crate) fn turned(self, quarters: i32) -> Self {
        let (length, height) = match quarters % 2 {
            0 => (self.length, self.height),
            _ => (self.height, self.length),
        };
        Self {
            centre: self.centre,
            angle: self.angle + f64::from(quarters) * std::f64::consts::FRAC_PI_2,
            length,
            height,
        }
    }

    /// Maps an upright rectangle of this size onto the area.
    pub(crate) fn transform(&self, width: usize, height: usize) -> Affine {
        Affine::translate(self.centre.to_vec2())
            * Affine::rotate(self.angle)
            * Affine::translate(Vec2::new(self.length, self.height) / -2.0)
            * Affine::scale_non_uniform(self.length / width as f64, self.height / height as f64)
    }
}
