//! Finding where the lines of text are.
//!
//! The network gives each pixel the chance that it lies in the core of a line. It sees one tile at a
//! time, which bounds its memory and the time of a step.

use crate::area::Area;
use crate::cores::{self, Run};
use crate::network::Network;
use crate::picture::{Normalisation, Picture};
use kurbo::Affine;
use serde::{Deserialize, Serialize};
use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

const INPUT: Normalisation = Normalisation {
    mean: [0.485, 0.456, 0.406],
    deviation: [0.229, 0.224, 0.225],
};
/// The network sees the shorter side at this many pixels at most, which finds print of 6 points on A4.
const MAX_SHORT_SIDE: f64 = 1088.0;
/// A smaller picture is enlarged, though to no more than twice its size.
const MIN_SHORT_SIDE: f64 = 640.0;
const MAX_PIXELS: f64 = 12e6;
const MAX_TILE: (usize, usize) = (1280, 448);
/// What the network sees around a tile. Its input's sides must be multiples of this too.
const MARGIN: usize = 32;
/// The chance from which a pixel is in a line, and the mean chance that makes one.
const MIN_CHANCE: f32 = 0.2;
const MIN_MEAN_CHANCE: f64 = 0.5;
/// The network was trained on lines that were shrunk to their cores. This undoes that.
const EXPANSION: f64 = 1.5;
const MIN_CORE_SIDE: f64 = 2.5;

/// Which way the network sees the picture.
#[derive(Clone, Copy, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Pass {
    #[default]
    AsItIs,
    /// By a quarter. On a page that lies on its side, the network takes a table's columns for lines.
    Turned,
}

/// The picture as the network sees it.
pub(crate) struct Grid {
    pass: Pass,
    scale: f64,
    to_picture: Affine,
    width: usize,
    height: usize,
}

/// Cuts a side into equal parts.
fn parts(length: usize, max: usize) -> Vec<Range<usize>> {
    let step = length
        .div_ceil(length.div_ceil(max))
        .next_multiple_of(MARGIN);
    Vec::from_iter(
        (0..length)
            .step_by(step)
            .map(|start| start..length.min(start + step)),
    )
}

impl Grid {
    pub fn of(picture: &Picture, pass: Pass) -> Self {
        let (across, down) = picture.size();
        let (width, height, turn) = match pass {
            Pass::AsItIs => (across, down, Affine::IDENTITY),
            Pass::Turned => (
                down,
                across,
                Affine::rotate(FRAC_PI_2).then_translate((across as f64, 0.0).into()),
            ),
        };
        let (short, pixels) = (width.min(height) as f64, (width * height) as f64);
        let scale = (short.clamp(MIN_SHORT_SIDE, MAX_SHORT_SIDE) / short)
            .min((MAX_PIXELS / pixels).sqrt())
            .min(2.0);
        let scaled = |side: usize| (side as f64 * scale).ceil() as usize;
        Self {
            pass,
            scale,
            to_picture: turn.pre_scale(1.0 / scale),
            width: scaled(width),
            height: scaled(height),
        }
    }

    /// The columns and the rows of each.
    pub fn tiles(&self) -> Vec<(Range<usize>, Range<usize>)> {
        let columns = parts(self.width, MAX_TILE.0);
        let row = |rows: Range<usize>| {
            columns
                .iter()
                .map(move |columns| (columns.clone(), rows.clone()))
        };
        parts(self.height, MAX_TILE.1)
            .into_iter()
            .flat_map(row)
            .collect()
    }

    pub fn detect(
        &self,
        network: &Network,
        picture: &Picture,
        (columns, rows): (Range<usize>, Range<usize>),
    ) -> Result<Vec<Run>, String> {
        let seen = |own: &Range<usize>, side: usize| {
            own.start.saturating_sub(MARGIN)..side.min(own.end + MARGIN).next_multiple_of(MARGIN)
        };
        let (across, down) = (seen(&columns, self.width), seen(&rows, self.height));
        let to_picture =
            self.to_picture * Affine::translate((across.start as f64, down.start as f64));
        let input = picture.sample(to_picture, (across.len(), down.len()), &INPUT);
        let chances = network.run(input)?.into_data();
        if chances.len() != across.len() * down.len() {
            return Err("the detection model's answer is not the size of its picture".into());
        }
        let mut runs = Vec::new();
        for y in rows {
            let start = (y - down.start) * across.len() + columns.start - across.start;
            let (row, mut x) = (&chances[start..][..columns.len()], columns.start);
            for run in row.chunk_by(|a, b| (*a > MIN_CHANCE) == (*b > MIN_CHANCE)) {
                if run[0] > MIN_CHANCE {
                    runs.push(Run {
                        y: y as u16,
                        x: x as u16..(x + run.len()) as u16,
                        chance: (255.0 * run.iter().sum::<f32>() / run.len() as f32) as u8,
                    });
                }
                x += run.len();
            }
        }
        Ok(runs)
    }

    /// The lines that all tiles' runs make up, from the top down. Each runs along its longer side.
    pub fn areas(&self, runs: Vec<Run>) -> Vec<Area> {
        let cores = cores::find(runs).into_iter();
        cores
            .filter(|core| core.area.height >= MIN_CORE_SIDE && core.chance >= MIN_MEAN_CHANCE)
            .map(|core| self.expanded(core.area))
            .collect()
    }

    fn expanded(&self, core: Area) -> Area {
        let growth = EXPANSION * core.length * core.height / (core.length + core.height);
        Area {
            centre: self.to_picture * core.centre,
            angle: core.angle
                + if self.pass == Pass::Turned {
                    FRAC_PI_2
                } else {
                    0.0
                },
            length: (core.length + growth) / self.scale,
            height: (core.height + growth) / self.scale,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(width: u32, height: u32) -> Grid {
        Grid::of(
            &Picture::new(width, height, vec![0; (width * height) as usize]).unwrap(),
            Pass::AsItIs,
        )
    }

    #[test]
    fn tiles_cover_any_picture_once() {
        for (width, height) in [
            (1, 1),
            (1700, 2400),
            (500, 32_000),
            (32_000, 9),
            (4000, 4000),
        ] {
            let grid = grid(width, height);
            let tiles = grid.tiles();
            let pixels: usize = tiles
                .iter()
                .map(|(columns, rows)| columns.len() * rows.len())
                .sum();
            assert_eq!(pixels, grid.width * grid.height);
            assert!(grid.width.max(grid.height) <= u16::MAX.into());
            assert!(
                tiles
                    .iter()
                    .all(|(columns, rows)| columns.len() <= MAX_TILE.0 && rows.len() <= MAX_TILE.1)
            );
        }
    }

    #[test]
    fn a_line_is_joined_across_tiles_and_a_faint_one_is_dropped() {
        let bar = |top: u16, x: Range<u16>, chance| {
            (top..top + 9).map(move |y| Run {
                y,
                x: x.clone(),
                chance,
            })
        };
        let runs = Vec::from_iter(
            bar(100, 50..150, 250)
                .chain(bar(300, 50..250, 60))
                .chain(bar(100, 150..250, 250)),
        );
        let [line] = grid(800, 800).areas(runs)[..] else {
            panic!("not one line")
        };
        assert!(
            line.centre.distance((150.0, 104.5).into()) < 0.1,
            "{line:?}"
        );
        assert!(
            line.angle.sin().abs() < 0.01 && line.length > 200.0,
            "{line:?}"
        );
    }
}
