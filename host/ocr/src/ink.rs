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

pub(crate) struct Ink {
    /// For each column of a network's input, whether an upright edge crosses the middle of the line there.
    has_edge: Vec<bool>,
    /// In pixels of the picture.
    column_width: f64,
}

impl Ink {
    /// `length` is the line's, in pixels of the picture.
    pub fn of(input: &NdTensor<f32, 4>, length: f64) -> Self {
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
        Self {
            has_edge: edges
                .iter()
                .map(|edge| *edge > MIN_CONTRAST * strong)
                .collect(),
            column_width: length / width as f64,
        }
    }

    /// `part` is in pixels of the picture, from the line's middle. Gives the first column's number too.
    fn columns(&self, part: Range<f64>) -> (usize, &[bool]) {
        let column =
            |at: f64| ((at / self.column_width) + self.has_edge.len() as f64 / 2.0) as usize;
        let (start, end) = (
            column(part.start),
            column(part.end).min(self.has_edge.len()),
        );
        (start, self.has_edge.get(start..end).unwrap_or_default())
    }

    /// How long the stretches with edges are, within a part of the line.
    pub fn length_in(&self, part: Range<f64>) -> f64 {
        self.columns(part)
            .1
            .iter()
            .filter(|has_edge| **has_edge)
            .count() as f64
            * self.column_width
    }

    /// The longest stretch with no edge, within a part of the line.
    pub fn widest_space_in(&self, part: Range<f64>) -> Option<Range<f64>> {
        let (mut start, columns) = self.columns(part);
        let runs = columns.chunk_by(bool::eq).filter_map(|run| {
            start += run.len();
            (!run[0]).then_some(start - run.len()..start)
        });
        let widest = runs.max_by_key(Range::len)?;
        let at =
            |column: usize| (column as f64 - self.has_edge.len() as f64 / 2.0) * self.column_width;
        // An edge is noticed from the columns before it.
        Some(at(widest.start)..at(widest.end + EDGE_WIDTH))
    }
}
