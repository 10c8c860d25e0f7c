//! Where a line has strokes.
//!
//! The network passes over letters that it does not know, and is sure of the rest: a Russian invoice
//! comes out as its numbers alone. Only the pixels show that something is missing.

use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use std::ops::Range;

/// Of the line's height. A stroke crosses it, while a dot or an underline hardly does.
const BAND: Range<f64> = 0.33..0.66;
/// In pixels. The edge of a blurred stroke takes about so many.
const EDGE_WIDTH: usize = 3;
/// A fainter edge is the paper's grain. It is a share of the line's strong edges.
const MIN_CONTRAST: f32 = 0.4;

/// For each column of a network's input, whether an upright edge crosses the middle of the line there.
pub(crate) struct Ink(Vec<bool>);

impl Ink {
    pub fn of(input: &NdTensor<f32, 4>) -> Self {
        let [_, _, height, width] = input.shape();
        let rows = (BAND.start * height as f64) as usize..(BAND.end * height as f64) as usize;
        let green = |x: usize, y: usize| input[[0, 1, y, x.min(width - 1)]];
        let edge = |x: usize| {
            rows.clone()
                .map(|y| (green(x + EDGE_WIDTH, y) - green(x, y)).abs())
                .sum::<f32>()
        };
        let edges = Vec::from_iter((0..width).map(edge));
        let strong = *edges
            .clone()
            .select_nth_unstable_by(width * 19 / 20, f32::total_cmp)
            .1;
        Self(
            edges
                .iter()
                .map(|edge| *edge > MIN_CONTRAST * strong)
                .collect(),
        )
    }

    /// How much of the line's length has edges, within a part of it. All are shares of that length.
    pub fn within(&self, part: Range<f64>) -> f64 {
        let column = |share: f64| ((share * self.0.len() as f64) as usize).min(self.0.len());
        let columns = self
            .0
            .get(column(part.start)..column(part.end))
            .unwrap_or_default();
        columns.iter().filter(|has_edge| **has_edge).count() as f64 / self.0.len() as f64
    }
}
